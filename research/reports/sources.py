"""The files that a user gives to a writing model: a bibliography, and a paper for its style."""

import logging
import re
from pathlib import Path

from pybtex.database import Entry, parse_string
from pybtex.exceptions import PybtexError
from pybtex.richtext import Text
from pypdf import PdfReader
from pypdf.errors import PyPdfError

from socgym.core.errors import SocgymError, first_line
from socgym.core.records import Json
from socgym.core.textfiles import check_file, read_text

MOST_WORKS = 200
_MOST_BIBLIOGRAPHY_BYTES, _MOST_PAPER_BYTES = 2 << 20, 50 << 20
_STYLE_CHARACTERS, _STYLE_PAGES = 3000, 3
_FORMATTING = re.compile(r"\\(?:emph|text(?:it|bf|sc|tt|rm|sl)|it|em|bf|sc|url|enquote|mkbib(?:emph|quote))\b *")


def read_bibliography(path: Path) -> dict[str, Json]:
    """BibTeX. By key, each work as it is cited and as it is listed."""
    try:
        entries = parse_string(read_text(path, _MOST_BIBLIOGRAPHY_BYTES), "bibtex").entries
        works = {key: _work(key, entry) for key, entry in entries.items()}
    except (PybtexError, RecursionError, ValueError) as error:
        raise SocgymError(f"{path} is not readable BibTeX: {first_line(error)}") from None
    if not 0 < len(works) <= MOST_WORKS:
        raise SocgymError(f"{path} has {len(works):,} BibTeX entries, and 1 to {MOST_WORKS} are needed")
    return works


def _plain(latex: str) -> str:
    bare = _FORMATTING.sub("", latex).replace("\\%", "%").replace("%", "\\%")
    return " ".join(Text.from_latex(bare).render_as("text").split())


def _work(key: str, entry: Entry) -> Json:
    people = entry.persons.get("author") or entry.persons.get("editor") or []
    surnames = [_plain(" ".join([*person.prelast_names, *person.last_names])) for person in people]
    fields = {name.lower(): value for name, value in entry.fields.items()}
    year = _plain(fields.get("year") or fields.get("date", "")[:4] or "no date")
    who = f"{surnames[0]} et al." if len(surnames) > 2 or "others" in surnames else " and ".join(surnames) or key
    venue = next((fields[name] for name in ("journal", "journaltitle", "booktitle", "publisher") if name in fields), "")
    parts = [
        f"{'; '.join(_plain(str(person)) for person in people) or key} ({year})",
        _plain(fields.get("title", "")),
        _plain(venue),
    ]
    return {"short": f"{who}, {year}", "full": " ".join(f"{part.rstrip('.')}." for part in parts if part)}


def read_style(path: Path) -> str:
    """The opening of a PDF or a text file."""
    check_file(path, _MOST_PAPER_BYTES)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PK\x03\x04":
        raise SocgymError(f"{path} is not text: save the paper as PDF or as plain text")
    if start == b"%PDF":
        logging.getLogger("pypdf").setLevel(logging.ERROR)
        try:
            text = "\n".join(page.extract_text() for page in PdfReader(path).pages[:_STYLE_PAGES])
        except PyPdfError as error:
            raise SocgymError(f"{path} is not a readable PDF: {first_line(error)}") from None
    else:
        text = read_text(path, _MOST_PAPER_BYTES).rpartition("\\begin{document}")[2]
    if not text.strip():
        raise SocgymError(f"{path} has no text")
    return " ".join(text.split(maxsplit=_STYLE_CHARACTERS))[:_STYLE_CHARACTERS]
