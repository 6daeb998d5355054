"""A report as plain parts. Text is never markup: each renderer escapes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from socgym.reports.plots import Plot

NOTHING = "–"


@dataclass(frozen=True)
class Span:
    text: str
    meaning: str = ""
    """Of a computed result that a model's prose refers to."""
    style: Literal["plain", "strong", "quiet", "code", "verdict", "identifier", "hint", "aside"] = "plain"
    folder: str = ""
    """One within the result's own, which the workbench lets it open."""

    @property
    def printed(self) -> str:
        return self.text.replace("_", " ") if self.style == "identifier" else self.text


Text = str | Span | Sequence[str | Span]


@dataclass(frozen=True, eq=False)
class _Part:
    short: bool = field(default=False, kw_only=True)
    """Whether it belongs to the report's short form, which a terminal prints."""


@dataclass(frozen=True)
class Paragraph(_Part):
    text: Text
    style: Literal["plain", "note", "warning", "quiet", "heading"] = "plain"


@dataclass(frozen=True)
class Bullets(_Part):
    entries: Sequence[Text]


@dataclass(frozen=True)
class Terms(_Part):
    meanings: Mapping[str, Text]


@dataclass(frozen=True)
class Verbatim(_Part):
    """Its lines are kept, as in a prompt."""

    text: Text


@dataclass(frozen=True)
class Table(_Part):
    rows: Sequence[Sequence["Text | Details"]]
    """The headings first. In a row with too few cells, the last takes the rest of the width."""
    title: str = ""
    name: str = ""
    """Of its file, if it is to be exported."""

    @property
    def without_remarks(self) -> list[Sequence["Text | Details"]]:
        return [row for row in self.rows if not isinstance(row, Remark)]


class Remark(list[Text]):
    """A row that explains the one above it, across the table's width. A terminal and a spreadsheet leave it out."""

    def __init__(self, text: str) -> None:
        super().__init__([quiet(text)])


@dataclass(frozen=True, eq=False)
class Picture(_Part):
    name: str
    """Of its files."""
    plot: Plot
    caption: str = ""


@dataclass(frozen=True)
class Details(_Part):
    """Folded on a page, and left out elsewhere. As a table's cell, its summary stays."""

    summary: Text
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Box(_Part):
    blocks: Sequence["Block"]


Block = Paragraph | Bullets | Terms | Verbatim | Table | Picture | Details | Box


@dataclass(frozen=True)
class Section:
    title: str
    """It may be empty. A section with no blocks is left out."""
    blocks: Sequence[Block]
    author: str | None = None
    """The model that wrote it."""


@dataclass
class Document:
    title: Text
    """The headline."""
    about: str
    sections: list[Section] = field(default_factory=list)

    def blocks(self) -> Iterator[Block]:
        """Those within others too."""
        return _within(block for section in self.sections for block in section.blocks)


def _within(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Details | Box):
            yield from _within(block.blocks)
        elif isinstance(block, Table):
            yield from _within(cell for row in block.rows for cell in row if isinstance(cell, Details))


def spans(text: Text | Details) -> list[Span]:
    if isinstance(text, Details):
        return spans(text.summary)
    parts = [text] if isinstance(text, str | Span) else text
    return [span for span in (Span(part) if isinstance(part, str) else part for part in parts) if span.text]


def plain(text: Text | Details) -> str:
    return "".join(span.text for span in spans(text) if span.style not in ("hint", "aside"))


def verdict(word: str) -> Span:
    """Coloured by its word."""
    return Span(word, style="verdict")


def strong(text: str) -> Span:
    return Span(text, style="strong")


def quiet(text: str) -> Span:
    return Span(text, style="quiet")


def code(text: str) -> Span:
    return Span(text, style="code")


def identifier(name: str) -> Span:
    """Underscores stay in a terminal, where users copy the name into commands. In print they are spaces."""
    return Span(name, style="identifier")


def hint(text: str) -> Span:
    """Quiet, and left out in a terminal."""
    return Span(text, style="hint")


def aside(text: str) -> Span:
    """A hint on a line of its own."""
    return Span(text, style="aside")
