"""Writing a report into a folder."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from socgym.core.hashing import digest
from socgym.core.records import write_text
from socgym.core.superseded import remove_superseded
from socgym.reports.blocks import Document, Picture, Table, plain
from socgym.reports.escaping import as_csv, as_latex
from socgym.reports.latex import as_article
from socgym.reports.page import as_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT, LATEX = "report.html", "report.tex"


def figures(document: Document) -> Iterator[tuple[str, "Figure", Picture]]:
    """Each picture's figure, under a name that no other has. Save it before taking the next, while the style holds."""
    from socgym.reports import drawing  # matplotlib is slow to load, and a terminal needs none of it

    uses = Counter[str]()
    with drawing.style():
        for picture in (block for block in document.blocks() if isinstance(block, Picture)):
            uses[picture.name] += 1
            yield (
                picture.name + f" ({uses[picture.name]})" * (uses[picture.name] > 1),
                drawing.draw(picture.plot),
                picture,
            )


def as_svg(figure: "Figure") -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return "<svg" + text.getvalue().partition("<svg")[2]


def write_page(document: Document, folder: Path) -> Path:
    drawn = {picture: as_svg(figure) for _, figure, picture in figures(document)}
    write_text(folder / REPORT, as_page(document, drawn))
    return folder / REPORT


def write_paper(document: Document, folder: Path) -> list[Path]:
    """The page, then the LaTeX, each figure as SVG and PDF, and each named table as CSV and LaTeX."""
    written, drawn, files = [folder / REPORT, folder / LATEX], dict[Picture, str](), dict[Picture, str]()
    for part in ("figures", "tables"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for name, figure, picture in figures(document):
        stem = re.sub(r"\W+", "-", name.lower(), flags=re.ASCII).strip("-")[:80]
        if not stem or f"figures/{stem}.pdf" in files.values():
            stem += f"-{digest(name)[:6]}"
        drawn[picture], files[picture] = as_svg(figure), f"figures/{stem}.pdf"
        written += [folder / f"figures/{stem}.svg", folder / files[picture]]
        write_text(written[-2], drawn[picture])
        figure.savefig(written[-1], metadata={"CreationDate": None})
    for table in (block for block in document.blocks() if isinstance(block, Table) and block.name):
        headings, *rows = (list(map(plain, row)) for row in table.without_remarks)
        for kind, text in {"csv": as_csv(rows, headings), "tex": as_latex(rows, headings)}.items():
            written.append(folder / "tables" / f"{table.name}.{kind}")
            write_text(written[-1], text)
    write_text(folder / REPORT, as_page(document, drawn))
    write_text(folder / LATEX, as_article(document, files))
    remove_superseded(folder, "report", written)
    return written
