"""Which lines of a message an edit may touch."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")
Kind = Literal["free", "option", "format", "verbatim"]
"""`format` lines say how to reply, so the program may parse their like. Code, data and quotations are `verbatim`."""

BULLET = re.compile(r"(\s*)([-*+•–·▪◦»]|->|=>) +(?=\S)")
NUMBERED = re.compile(r"(\s*)(?:\((\d{1,3})\)|(\d{1,3})[.)]) +(?=\S)")
LABELLED = re.compile(r"[ \t]*(?:[-*•] +)?(?i:option |choice )?[(\[]?([A-Za-z]|\d{1,2}) ?[)\].:=](?: +|$)")
SENTENCE_END = re.compile(r"(?:(?<=[a-z]{3}[.?!])|(?<=[?!])|(?<=\d\.)) +(?=[A-Z])")
QUOTES = re.compile(r"""["“”«»`]|(?<!\w)['\u2018]""")
_LINES_REMEMBERED, _LONGEST_REMEMBERED = 8192, 2000
_FENCE = re.compile(r'```|~~~|"""|' + "'''")
_DATA = re.compile(r"""\{|\[\s*(?:["'{\[]|$)""")
_ELEMENT = re.compile(r"<([A-Za-z][\w-]{0,40})[^<>]{0,200}>")
_ASKS_A_FORM = re.compile(
    r"\b(format|template|respon(d|se)|reply|answer|output|return|write|examples?|exactly)\b", re.IGNORECASE
)
_LISTED = re.compile(r"\s*(?:[-*+•] +\w.*[^:]|(?!Answer|Decision|Response)\w[\w ]{1,30}: +\w.*)$")
_BLANK_TO_FILL = re.compile(r"<[^<>]{1,80}>|\{[^{}]{0,80}\}|: *\[[^\[\]]{0,80}\]|_{3}|: *\.{3}")


class Line(NamedTuple):
    text: str
    kind: Kind = "free"

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def is_open(self) -> bool:
        """Whether white space may go around it."""
        return self.kind in ("free", "option") and not self.is_blank


class _Traits(NamedTuple):
    """What a line shows by itself."""

    opens: Literal["", "itself", "fence", "brackets"]
    closing: str
    announces_a_form: bool
    has_a_blank: bool


def remembered(judge: Callable[[str], T]) -> Callable[[str], T]:
    """A program repeats most of its lines in every call. Long ones are not kept."""
    cached = lru_cache(_LINES_REMEMBERED)(judge)
    return lambda text: cached(text) if len(text) <= _LONGEST_REMEMBERED else judge(text)


@remembered
def _traits(text: str) -> _Traits:
    bare = text.strip()
    forms = bool(bare.rstrip("*_").endswith(":") and _ASKS_A_FORM.search(text)), bool(_BLANK_TO_FILL.search(text))
    if (fence := _FENCE.search(text)) and text.count(fence[0]) % 2:
        return _Traits("fence", fence[0], *forms)
    if _DATA.match(bare) or bare.endswith("{"):
        return _Traits("brackets", "", *forms)
    if element := _ELEMENT.match(bare):
        return _Traits("fence" if element[0] == bare else "itself", f"</{element[1]}>", *forms)
    if text.count('"') % 2 or text.count("“") > text.count("”"):
        return _Traits("fence", '"' if text.count('"') % 2 else "”", *forms)
    is_code = bare and text.startswith(("    ", "\t")) and not (BULLET.match(text) or LABELLED.match(text))
    return _Traits("itself" if is_code or bare.startswith((">", "|")) else "", "", *forms)


@lru_cache(4)
def lines_of(content: str) -> Sequence[Line]:
    texts = content.split("\n")
    traits = list(map(_traits, texts))
    kinds: dict[int, Kind] = dict.fromkeys(_forms(texts, traits), "format")
    kinds |= dict.fromkeys(_verbatim(texts, traits), "verbatim")
    return tuple(Line(text, kinds.get(place, "free")) for place, text in enumerate(texts))


def _verbatim(texts: Sequence[str], traits: Sequence[_Traits]) -> Iterator[int]:
    """What is opened and never closed takes the rest of the message."""
    end = -1
    for place, (opens, closing, *_) in enumerate(traits):
        if opens and place > end:
            if opens == "brackets":
                end = _end_of_brackets(texts, place)
            else:
                later = (n for n in range(place + 1, len(texts)) if closing in texts[n])
                end = place if opens == "itself" else next(later, len(texts) - 1)
            yield from range(place, end + 1)


def _end_of_brackets(texts: Sequence[str], start: int) -> int:
    depth = 0
    for place in range(start, len(texts)):
        depth += sum(map(texts[place].count, "{[")) - sum(map(texts[place].count, "}]"))
        if depth <= 0:
            return place
    return len(texts) - 1


def _forms(texts: Sequence[str], traits: Sequence[_Traits]) -> Iterator[int]:
    """A paragraph after "Reply in this format:", a line with a blank, and a last line that the reply completes."""
    is_announced = is_within = False
    opening = ""
    for place, text in enumerate(texts):
        if not text.strip():
            is_within = False
        elif traits[place].announces_a_form:
            is_announced = True
        elif is_announced:
            is_announced, is_within, opening = False, True, _opening(text)
        elif opening and not is_within:  # a form may have several paragraphs, which begin alike
            opening *= (is_within := _opening(text) == opening)
        if is_announced or is_within or traits[place].has_a_blank:
            yield place
    last = max((place for place, text in enumerate(texts) if text.strip()), default=0)
    is_whole = texts[last].rstrip("\r").endswith((".", "?", "!", '"', ")")) or _LISTED.match(texts[last])
    if not is_whole or texts[last].endswith(" "):
        yield from range(last, len(texts))


def _opening(text: str) -> str:
    found = re.match(r"#+|\*\*|\[|=+|[A-Z][\w ]{0,30}(:)", text.strip())
    return (found[1] or found[0]) if found else ""
