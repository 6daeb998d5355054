"""A report as plain parts, from which both the page and the LaTeX are made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from socgym.core.records import Json


@dataclass(frozen=True)
class Span:
    text: str
    meaning: str = ""
    """Of a computed result that a model's prose refers to."""


@dataclass(frozen=True)
class Paragraph:
    spans: Sequence[Span]
    style: Literal["plain", "note", "quiet", "heading"] = "plain"
    kind: Literal["paragraph"] = "paragraph"


@dataclass(frozen=True)
class Bullets:
    entries: Sequence[str]
    kind: Literal["bullets"] = "bullets"


@dataclass(frozen=True)
class Grid:
    name: str
    rows: Sequence[Sequence[str]]
    """The headings first."""
    kind: Literal["grid"] = "grid"


@dataclass(frozen=True)
class Picture:
    name: str
    plot: Json
    caption: str
    kind: Literal["picture"] = "picture"


Block = Paragraph | Bullets | Grid | Picture


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    author: str | None = None
    """The model that wrote it."""


@dataclass
class Document:
    title: str
    about: str
    sections: list[Section] = field(default_factory=list)

    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]

    def as_text(self, titles: Sequence[str]) -> str:
        """The prose of these sections."""
        blocks = [block for section in self.sections if section.title in titles for block in section.blocks]
        lines = ["".join(span.text for span in block.spans) for block in blocks if isinstance(block, Paragraph)]
        return "\n".join([*lines, *(line for block in blocks if isinstance(block, Bullets) for line in block.entries)])


def said(text: str, style: Literal["plain", "note", "quiet", "heading"] = "plain") -> Paragraph:
    return Paragraph([Span(text)], style)
