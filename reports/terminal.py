"""A report's short form, as lines for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from socgym.reports import blocks
from socgym.reports.blocks import Block, Details, Document, Text, plain
from socgym.reports.escaping import printable

_LONGEST_HEADING = 24


def short_lines(document: Document) -> list[str]:
    """The headline, and the blocks that are marked as short."""
    return [_line(document.title), *lines(block for block in document.blocks() if block.short)]


def lines(parts: Iterable[Block]) -> Iterator[str]:
    """Pictures and details are left out."""
    for block in parts:
        match block:
            case blocks.Paragraph(text, style):
                yield "Warning: " * (style == "warning") + _line(text)
            case blocks.Bullets(entries):
                yield from map(_line, entries)
            case blocks.Terms(meanings):
                yield from (f"{_line(term)}: {_line(said)}" for term, said in meanings.items())
            case blocks.Verbatim(text):
                yield from map(printable, plain(text).splitlines())
            case blocks.Box(inside):
                yield from lines(inside)
            case blocks.Table(title=title):
                yield from [" ", f"{_line(title)}:"] * bool(title)
                yield from _table(block.without_remarks)


def _table(rows: Sequence[Sequence[Text | Details]]) -> Iterator[str]:
    """A long heading becomes a footnote."""
    headings = list(map(_line, rows[0]))
    long = [heading for heading in headings if len(heading) > _LONGEST_HEADING]
    marks = {heading: f"[{number}]" for number, heading in enumerate(long, start=1)}
    yield from columns([[marks.get(heading, heading) for heading in headings], *rows[1:]])
    yield from (f"{mark} {heading}" for heading, mark in marks.items())


def columns(rows: Sequence[Sequence[Text | Details]]) -> Iterator[str]:
    cells = [list(map(_line, row)) for row in rows]
    count = max(map(len, cells), default=0)
    widths = [max((len(row[place]) for row in cells if place < len(row) - 1), default=0) for place in range(count)]
    for row in cells:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _line(text: Text | Details) -> str:
    return printable(plain(text))
