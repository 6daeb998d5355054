"""Edits of white space alone."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from socgym.sims.text.lines import BULLET, LABELLED, QUOTES, SENTENCE_END, Line

_AROUND = {"indented": "  {}", "tabbed": "\t{}", "trailing": "{} ", "crlf": "{}\r", "padded": " {}  "}
_WITHIN: dict[str, Callable[[str], str]] = {
    "sentences": lambda text: SENTENCE_END.sub("\n", text),
    "double": lambda text: SENTENCE_END.sub("  ", text),
    "wrapped": lambda text: _wrapped(text, 72),
    "narrow": lambda text: _wrapped(text, 40),
}
_BLANK = Line("")


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)


def _is_prose(line: Line) -> bool:
    """Words in quotes, or after a speaker's name, are left as they were said."""
    text = line.text
    is_listed = BULLET.match(text) or LABELLED.match(text) or ": " in text[:40]
    return line.kind == "free" and text.rstrip().endswith((".", "?", "!")) and not (is_listed or QUOTES.search(text))


def with_spacing(lines: Sequence[Line], style: str) -> list[Line]:
    if style in _AROUND:
        return [one._replace(text=_AROUND[style].format(one.text)) if one.is_open else one for one in lines]
    if style in _WITHIN:
        return [Line(_WITHIN[style](line.text)) if _is_prose(line) else line for line in lines]
    if style in ("opening", "closing"):
        return [_BLANK, *lines] if style == "opening" else [*lines, *[_BLANK] * lines[-1].is_open]
    return list(_joined(lines) if style == "joined" else _with_gaps(lines, style))


def _joined(lines: Sequence[Line]) -> list[Line]:
    joined: list[list[Line]] = []
    for line in lines:
        if joined and _is_prose(line) and _is_prose(joined[-1][-1]):
            joined[-1].append(line)
        else:
            joined.append([line])
    return [parts[0]._replace(text=" ".join(part.text for part in parts)) for parts in joined]


def _with_gaps(lines: Sequence[Line], style: str) -> Iterator[Line]:
    """A blank line beside a form or a quotation shows where that ends, so it stays."""
    yield lines[0]
    for (before, line), after in zip(pairwise(lines), [*lines[2:], Line("", "verbatim")], strict=False):
        is_gap = line.is_blank and before.kind == line.kind == after.kind == "free"
        if (style == "wide" and is_gap) or (style == "airy" and before.is_open and line.is_open):
            yield _BLANK
        if not (style == "tight" and is_gap):
            yield line
