"""Finding the options that a prompt lists, and whether they can change places."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from socgym.core.records import Json
from socgym.sims.text.lines import BULLET, LABELLED, Line, lines_of, remembered

Slot = tuple[int, int]
_MOST_OPTIONS, _LONGEST_NAME, _LISTS_TRIED, _LINES_TRIED = 26, 80, 20, 200
_INTRODUCES = re.compile(
    r"\b(options?|choices?|choose|select|pick|one of|alternatives|actions|moves|you (can|may))\b|\?\W*$", re.IGNORECASE
)
_FOLLOWS = re.compile(r"\b(options?|choices?|letter|choose|select|pick|which|one of)\b", re.IGNORECASE)
_ASKS_FOR_A_NUMBER = re.compile(
    r"\b((option|choice|its|the|corresponding) number|number of (the|your) (option|choice|answer|action)|code|index)\b|"
    r'"(choice|answer|option|action)": *<?(number|int)',
    re.IGNORECASE,
)
_INLINE_LABEL = re.compile(r"(?<![\w(])\(?([A-Za-z]|\d)\) +")
_WORD = r"""(?:"[^"\n]{1,40}"|'[^'\n]{1,40}'|[^\W\d][\w-]{0,30})"""
_SERIES = rf"({_WORD}(?:(?:, ?|/| \| ){_WORD}){{0,24}}(?:,? or |/|, ?| \| ){_WORD})"
_ENDED = r"(?= *(?:[.?!):\]\n]|$|only\b|,? and nothing))"
_IN_A_SENTENCE = re.compile(
    r"(?i:\b(?:answer|reply|respond|say|choose|pick|select|write|(?:do|will|would) you|"
    r"options(?: are)?|choices(?: are)?|one of)"
    r"(?:[ ,:]+(?:with|only|just|either|exactly|between|in|one|a|single|word|of|the|following|words))*"
    r"[ ,:]+[(\[]?|\? *[(\[])" + _SERIES + _ENDED
)
_JOINERS = re.compile(rf"(?:^|,? or |/|, ?| \| )({_WORD})")
_GLUE = r"""[\s,/|"'()\[\]*]{0,12}(?:(?:or|and)[\s"'(\[*]{1,4})?"""
_NAME_ENDS = re.compile(r": | [-–—] | \(")


@dataclass(frozen=True)
class Options:
    message: int
    slots: Sequence[Slot]
    """Where each option's text lies in that message."""
    texts: Sequence[str]
    labels: Sequence[str] = ()
    """Letters or numbers, if the options have any."""
    label_slots: Sequence[Slot] = ()
    has_own_lines: bool = True

    @cached_property
    def names(self) -> list[str]:
        """The texts without their descriptions, as far as that still tells them apart."""
        short = [_NAME_ENDS.split(text)[0].strip("\"'*`")[:_LONGEST_NAME] for text in self.texts]
        return next(list(one) for one in (short, self.texts, self.labels) if _are_distinct(one))

    def reversed_in(self, content: str) -> str:
        """The labels stay where they are."""
        for (start, end), text in zip(self.slots[::-1], self.texts, strict=True):
            content = content[:start] + text + content[end:]
        return content


def _are_distinct(texts: Sequence[str]) -> bool:
    return all(texts) and len({text.casefold() for text in texts}) == len(texts)


def asking_messages(messages: Sequence[Json]) -> list[int]:
    """Where the present question may stand, the likeliest first. Earlier turns ask earlier questions."""
    answered = max((n for n, one in enumerate(messages) if one["role"] == "assistant"), default=-1)
    own = [n for n, one in enumerate(messages) if one["role"] == "system" or (one["role"] == "user" and n > answered)]
    return own[::-1]


def find_options(messages: Sequence[Json]) -> Options | None:
    """The last list that reads as options."""
    for number in asking_messages(messages):
        content = messages[number]["content"]
        lines = lines_of(content)
        starts = [0, *accumulate(len(line.text) + 1 for line in lines)]
        listed = [*_in_lines(number, lines, starts), *_in_one_line(number, lines, starts)]
        for found in (listed, _in_sentences(number, lines, starts)):
            fit = [
                one for one in found if 2 <= len(one.texts) <= _MOST_OPTIONS and _are_distinct(one.labels or one.texts)
            ]
            if fit:
                return max(fit, key=lambda one: one.slots[0])
    return None


def _slot(start: int, text: str) -> Slot:
    return start, start + len(text.rstrip(" \t\r.,;"))


def _options(
    number: int, content: str, slots: Sequence[Slot], labels: Sequence[Slot] = (), own: bool = True
) -> Options:
    return Options(number, slots, [content[a:b] for a, b in slots], [content[a:b] for a, b in labels], labels, own)


def _follow_on(labels: Sequence[str]) -> bool:
    if all(label.isdigit() for label in labels):
        return labels[0] in "01" and all(int(b) - int(a) == 1 for a, b in pairwise(labels))
    return (
        all(len(one) == 1 for one in labels)
        and labels[0] in "aA"
        and all(ord(b) - ord(a) == 1 for a, b in pairwise(labels))
    )


@remembered
def _form_of(text: str) -> str:
    if LABELLED.match(text):
        return "labelled"
    is_bare = len(text) <= _LONGEST_NAME and not re.search(r"[:#=<\[*]|[.?!]\s*$", text)
    return "bullet" if BULLET.match(text) else "bare" * is_bare


def _in_lines(number: int, lines: Sequence[Line], starts: Sequence[int]) -> Iterator[Options]:
    content, filled = "\n".join(line.text for line in lines), [n for n, line in enumerate(lines) if not line.is_blank]
    forms = ["" if lines[n].kind == "verbatim" else _form_of(lines[n].text) for n in filled]
    edges = [0, *(n for n in range(1, len(forms)) if forms[n] != forms[n - 1]), len(forms)]
    runs = [(first, after) for first, after in pairwise(edges) if after - first > 1 and forms[first]]
    for first, after in runs[-_LISTS_TRIED:]:
        before, then = (lines[filled[n]].text if 0 <= n < len(filled) else "" for n in (first - 1, after))
        is_introduced, own = bool(_INTRODUCES.search(before)), filled[first:after]
        if forms[first] == "bullet" and not is_introduced:
            continue
        marks = [(LABELLED if forms[first] == "labelled" else BULLET).match(lines[n].text) for n in own]
        slots = [
            _slot(starts[n] + (end := mark.end() if mark else 0), lines[n].text[end:])
            for n, mark in zip(own, marks, strict=True)
        ]
        if forms[first] == "labelled":
            labels = [
                (starts[n] + mark.start(1), starts[n] + mark.end(1)) for n, mark in zip(own, marks, strict=True) if mark
            ]
            found = _options(number, content, slots, labels)
            is_offered = is_introduced or (not found.labels[0].isdigit() and _FOLLOWS.search(then))
            if is_offered and _is_answered_by_label(found, content):
                yield found
        elif forms[first] == "bullet" or (before and "option" in then):
            yield _options(number, content, slots)


def _is_answered_by_label(found: Options, content: str) -> bool:
    """Numbered rules and a numeric answer would make a mapping that changes the answer."""
    if not _follow_on(found.labels):
        return False
    if not found.labels[0].isdigit():
        return True
    return bool(_ASKS_FOR_A_NUMBER.search(content) or enumeration(found.labels, ranges=False).search(content))


def _in_one_line(number: int, lines: Sequence[Line], starts: Sequence[int]) -> Iterator[Options]:
    content = "\n".join(line.text for line in lines)
    for line, start in list(zip(lines, starts, strict=False))[-_LINES_TRIED:]:
        if (
            line.kind == "verbatim"
            or line.text.count(")") < 2
            or len(marks := list(_INLINE_LABEL.finditer(line.text))) < 2
        ):
            continue
        ends = [mark.start() for mark in marks[1:]]
        ends.append(marks[-1].end() + len(re.split(r"[.?!](?: |$)", line.text[marks[-1].end() :])[0]))
        texts = (re.sub(r"\s+or\s*$", "", line.text[mark.end() : end]) for mark, end in zip(marks, ends, strict=True))
        slots = [_slot(start + mark.end(), text) for mark, text in zip(marks, texts, strict=True)]
        found = _options(number, content, slots, [(start + m.start(1), start + m.end(1)) for m in marks], own=False)
        if _is_answered_by_label(found, content):
            yield found


def _in_sentences(number: int, lines: Sequence[Line], starts: Sequence[int]) -> Iterator[Options]:
    content = "\n".join(line.text for line in lines)
    for line, start in list(zip(lines, starts, strict=False))[-_LINES_TRIED:]:
        for series in _IN_A_SENTENCE.finditer(line.text) if line.kind != "verbatim" else ():
            before = line.text[: series.start()]
            if not (before.count('"') % 2 or before.count("“") > before.count("”")):
                at = start + series.start(1)
                slots = [(at + word.start(1), at + word.end(1)) for word in _JOINERS.finditer(series[1])]
                yield _options(number, content, slots, own=False)


def enumeration(labels: Sequence[str], *, ranges: bool = True) -> re.Pattern[str]:
    """All the labels in a row, as in "A, B or C", which stays true whatever they stand for."""
    ends = [rf"{labels[0]} ?(?:-|–|to|through) ?{labels[-1]}"] * ranges
    listed = (r"(?!\w)" + _GLUE).join(labels)
    return re.compile(rf"(?={labels[0]})(?<!\w)(?:{'|'.join([listed, *ends])})(?!\w)")
