"""A report as a self-contained page, and as LaTeX with its figures."""

import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from socgym.audits import figures
from socgym.audits.paper_tables import as_csv, latex_text
from socgym.audits.report import REPORT
from socgym.core.records import Json, write_text
from socgym.research.analysis.plots import draw_plot
from socgym.research.reports.authoring import with_prose
from socgym.research.reports.document import Grid, Picture
from socgym.research.reports.outlines import outline

LATEX = "report.tex"
_AS_MATHS = {"−": "-", "×": r"\times", "η": r"\eta", "β": r"\beta", "χ": r"\chi", "²": "{}^2", "·": r"\cdot"}
_LONGEST_WORD = 24


def write_document(result: Json, folder: Path) -> list[Path]:
    """The page comes first. `result["writing"]` holds a model's prose, if there is any."""
    document = with_prose(outline(result), result, result.get("writing"))
    written, drawn = [folder / REPORT, folder / LATEX], {}
    for part in ("figures", "tables"):
        (folder / part).mkdir(exist_ok=True)
    with figures.style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for block in document.blocks():
            if isinstance(block, Picture):
                drawn[block.name] = Markup(figures.as_svg(figure := draw_plot(block.plot)))
                written.append(folder / "figures" / f"{block.name}.pdf")
                figure.savefig(written[-1], metadata={"CreationDate": None})
            elif isinstance(block, Grid):
                written.append(folder / "tables" / f"{block.name}.csv")
                write_text(written[-1], as_csv(block.rows[1:], block.rows[0]))
    loader = ChoiceLoader([PackageLoader("socgym.research.reports"), PackageLoader("socgym.audits")])
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    write_text(folder / REPORT, pages.get_template("document.html.j2").render(document=document, drawn=drawn))
    # Every value is escaped, unless the template marks it as LaTeX.
    papers = Environment(
        "<%", "%>", "<<", ">>", "<#", "#>", loader=loader, undefined=StrictUndefined, trim_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else _latex(str(value)),
    )  # fmt: skip
    papers.filters["columns"] = _columns
    body = papers.get_template("document.tex.j2").render(document=document)
    write_text(folder / LATEX, body.replace("%UNICODE\n", _stand_ins(body), 1))
    return written


def _latex(text: str) -> str:
    """A long word may break anywhere, so that it stays within its column."""

    def escaped(word: str) -> str:
        pieces = [word[start : start + 8] for start in range(0, len(word), 8)] if len(word) > _LONGEST_WORD else [word]
        return r"\allowbreak{}".join(map(latex_text, pieces)).replace('"', r"\textquotedbl{}")

    printable = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFC", text))
    words = " ".join(map(escaped, printable.split(" "))).replace(r"\textless{} ", r"\textless{}~")
    return words.translate({ord(symbol): f"\\ensuremath{{{maths}}}" for symbol, maths in _AS_MATHS.items()})


def _stand_ins(body: str) -> str:
    """pdfLaTeX stops at a character that it does not know, so each of those is printed as its code."""
    return "".join(
        f"\\ifcsname u8:\\detokenize{{{c}}}\\endcsname\\else"
        f"\\DeclareUnicodeCharacter{{{ord(c):04X}}}{{(U+{ord(c):04X})}}\\fi\n"
        for c in sorted(set(body))
        if not c.isascii()
    )


def _columns(rows: Sequence[Sequence[str]]) -> Markup:
    widths = [min(max(map(len, column)), 40) + 4 for column in zip(*rows, strict=True)]
    return Markup("".join(f"L{{{width / sum(widths):.3f}}}" for width in widths))
