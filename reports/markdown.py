"""Blocks as Markdown, for the cards of models and data sets."""

from collections.abc import Iterable, Iterator

from socgym.reports import blocks
from socgym.reports.blocks import Block, Details, Text, plain
from socgym.reports.escaping import markdown_text


def as_markdown(parts: Iterable[Block]) -> str:
    """Pictures and details are left out."""
    return "\n\n".join(filter(None, ("\n".join(_block(block)) for block in parts)))


def _block(block: Block) -> Iterator[str]:
    match block:
        case blocks.Paragraph(text, style):
            yield {"heading": "### ", "warning": "**Warning:** "}.get(style, "") + _text(text)
        case blocks.Bullets(entries):
            yield from (f"- {_text(entry)}" for entry in entries)
        case blocks.Terms(meanings):
            yield from (f"- **{_text(term)}:** {_text(said)}" for term, said in meanings.items())
        case blocks.Verbatim(text):
            yield from (f"    {line}" for line in plain(text).splitlines())
        case blocks.Box(inside):
            yield as_markdown(inside)
        case blocks.Table(title=title):
            headings, *body = (list(map(_text, row)) for row in block.without_remarks)
            yield from [f"### {_text(title)}", ""] * bool(title)
            yield from (f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *body])


def _text(text: Text | Details) -> str:
    return markdown_text(plain(text))
