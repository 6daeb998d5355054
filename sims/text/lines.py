"""Which lines of a message an edit may touch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["free", "option", "format", "verbatim"]
"""`format` lines say how to reply, so the program may parse their like. Code, data and quotations are `verbatim`."""

BULLET = re.compile(r"(\s*)([-*+•–·▪◦»]|->|=>) +(?=\S)")
NUMBERED = re.compile(r"(\s*)(?:\((\d{1,3})\)|(\d{1,3})[.)]) +(?=\S)")
LABELLED = re.compile(r"[ \t]*(?:[-*•] +)?(?i:option |choice )?[(\[]?([A-Za-z]|\d{1,2}) ?[)\].:=](?: +|$)")
SENTENCE_END = re.compile(r"(?:(?<=[a-z]{3}[.?!])|(?<=[?!])|(?<=\d\.)) +(?=[A-Z])")
QUOTES = re.compile(r"""["“”«»`]|(?<!\w)['\u2018]""")
_FENCE = re.compile(r'```|~~~|"""|' + "'''")
_DATA = re.compile(r"""\{|\[\s*(?:["'{\[]|$)""")
_ELEMENT = re.compile(r"<([A-Za-z][\w-]{0,40})[^<>]{0,200}>")
_ASKS_A_FORM = re.compile(
    r"\b(format|template|respon(d|se)|reply|answer|output|return|write|examples?|exactly)\b", re.IGNORECASE
)
_BLANK_TO_FILL = re.compile(r"<[^<>]{1,80}>|\{[^{}]{0,80}\}|: *\[[^\[\]]{0,80}\]|_{3}|: *\.{3}")


@dataclass(frozen=True)
class Line:
    text: str
    kind: Kind = "free"

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def is_open(self) -> bool:
        """Whether white space may go around it."""
        return self.kind in ("free", "option") and not self.is_blank


def lines_of(content: str) -> list[Line]:
    texts = content.split("\n")
    verbatim = set(_verbatim(texts))
    forms = set(_forms(texts))
    return [
        Line(text, "verbatim" if n in verbatim else "format" if n in forms else "free") for n, text in enumerate(texts)
    ]


def _verbatim(texts: Sequence[str]) -> Iterator[int]:
    """What is opened and never closed takes the rest of the message."""
    place = 0
    while place < len(texts):
        text, end = texts[place], None
        bare = text.strip()
        if (fence := _FENCE.search(text)) and text.count(fence[0]) % 2:
            end = _next_with(fence[0], texts, place + 1)
        elif _DATA.match(bare) or bare.endswith("{"):
            end = _end_of_brackets(texts, place)
        elif element := _ELEMENT.match(bare):
            closing = f"</{element[1]}>"
            end = _next_with(closing, texts, place) if element[0] == bare else place
        elif text.count('"') % 2 or text.count("“") > text.count("”"):
            end = _next_with('"' if text.count('"') % 2 else "”", texts, place + 1)
        elif bare.startswith((">", "|")) or (
            bare and text.startswith(("    ", "\t")) and not any(p.match(text) for p in (BULLET, LABELLED))
        ):
            end = place
        if end is not None:
            yield from range(place, end + 1)
        place = (place if end is None else end) + 1


def _next_with(closing: str, texts: Sequence[str], start: int) -> int:
    return next((n for n in range(start, len(texts)) if closing in texts[n]), len(texts) - 1)


def _end_of_brackets(texts: Sequence[str], start: int) -> int:
    depth = 0
    for place in range(start, len(texts)):
        depth += sum(map(texts[place].count, "{[")) - sum(map(texts[place].count, "}]"))
        if depth <= 0:
            return place
    return len(texts) - 1


def _forms(texts: Sequence[str]) -> Iterator[int]:
    """A paragraph after "Reply in this format:", a line with a blank, and a last line that the reply completes."""
    is_announced = is_within = False
    for place, text in enumerate(texts):
        if not text.strip():
            is_within = False
        elif text.rstrip("*_ \r").endswith(":") and _ASKS_A_FORM.search(text):
            is_announced = True
        elif is_announced:
            is_announced, is_within = False, True
        if is_announced or is_within or _BLANK_TO_FILL.search(text):
            yield place
    last = max((place for place, text in enumerate(texts) if text.strip()), default=0)
    if not texts[last].rstrip("\r").endswith((".", "?", "!", '"', ")")) or texts[last].endswith(" "):
        yield from range(last, len(texts))
