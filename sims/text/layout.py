"""Edits of a message's lists, headings, fields and sections. Each keeps every word."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise

from socgym.sims.text.lines import BULLET, NUMBERED, QUOTES, Line, remembered
from socgym.sims.text.styles import FIELDS, HEADINGS, MARKERS

_TITLE = r"([^\W\d_][\w'&/-]{0,30}(?: [\w'&/-]{1,30}){0,4})"
_HEADING = re.compile(
    rf"#{{1,6}} {_TITLE}:?|\*\*{_TITLE}:?\*\*:?|\[{_TITLE}\]|[=-]{{2,40}} ?{_TITLE} ?[=-]{{2,40}}|{_TITLE}:"
)
_RULE = re.compile(r"([-=*_#])\1{2,}")
_FIELD = re.compile(r"(?:[-*•] )?([^\W\d_][\w'/-]{1,30}(?: [\w'/()-]{1,30}){0,3}): +(\S[^|;\t]{0,80})")
_NO_FIELD = re.compile(r"question|answer|option|choice|user|assistant|system|you|me", re.IGNORECASE)
_SPEECH = re.compile(r"[.?!,:]$|\b(I|we|me|my|you|your|let's)\b", re.IGNORECASE)
_HOLDS_SPEECH = re.compile(r"conversation|dialog|chat|transcript|messages|said|posts|feed", re.IGNORECASE)
_POINTS = re.compile(
    r"\b(above|below|preceding|aforementioned|(next|previous|following|last|first) section|order|former|latter|"
    r"respectively|the (first|second) (or|one|of))\b",
    re.IGNORECASE,
)
_IN_SEQUENCE = re.compile(
    r"\d|\b(first|second|third|then|next|later|earlier|before|after|finally|now|\w+day|tomorrow|tonight|morning|noon|"
    r"afternoon|evening|night|spring|summer|autumn|fall|winter|january|february|march|april|may|june|july|august|"
    r"(septem|octo|novem|decem)ber|(round|step|part|phase|stage|week|year|day) \w+)\b",
    re.IGNORECASE,
)
_OF_ANY_TITLE = {"Your", "The", "About"}
_MOST_WORDS_A_VALUE, _MOST_HEADINGS = 8, 500


def with_markers(lines: Sequence[Line], style: str) -> list[Line]:
    """The numbers of options stay, since the reply repeats them."""
    bullet, number = MARKERS[style]
    # Two kinds of bullet, such as for pros and cons, tell their items apart.
    kinds = {found[2] for line in lines if (found := BULLET.match(line.text)) and not found[1]}
    if len(kinds) > 1 or any(f"({kind} " in line.text for kind in kinds for line in lines):
        return list(lines)

    def marked(line: Line) -> Line:
        if (found := BULLET.match(line.text)) and line.is_open and line.text.strip("-* "):
            is_a_sign = found[2] in "+-" and line.text[found.end()].isdigit()
            return line if is_a_sign else Line(f"{found[1]}{bullet} {line.text[found.end() :]}", line.kind)
        if line.kind == "free" and (found := NUMBERED.match(line.text)):
            return line._replace(text=f"{found[1]}{number.format(found[2] or found[3])} {line.text[found.end() :]}")
        return line

    return list(map(marked, lines))


def _titles(lines: Sequence[Line]) -> dict[int, str]:
    """By line."""
    found = {}
    for place, line in enumerate(lines[:-1]):
        if line.kind == "free" and (title := _title_in(line.text)):
            found[place] = title
    return found


@remembered
def _title_in(text: str) -> str:
    """Lines such as "Alice says:" and "You may:" begin a sentence, and are no headings."""
    if not (match := _HEADING.fullmatch(text.strip())):
        return ""
    title: str = next(filter(None, match.groups()))
    return (
        "" if match[5] and re.search(r"\b(you|are|is|were|says?|said|wrote|follows)\b", title, re.IGNORECASE) else title
    )


def with_headings(lines: Sequence[Line], style: str) -> list[Line]:
    """Headings of several levels keep them, and so does anything that the prompt refers to by its look."""
    (heading, rule), titles = HEADINGS[style], _titles(lines)
    if (
        len({len(lines[n].text) - len(lines[n].text.lstrip("#")) for n in titles} - {0}) > 1
        or len(titles) > _MOST_HEADINGS
    ):
        titles = {}
    rules = {line.text.strip() for line in lines if _RULE.fullmatch(line.text.strip())}
    whole = "\n".join(line.text for line in lines if line.text.strip() not in rules)
    rules = {one for one in rules if one not in whole}

    def restyled(place: int, line: Line) -> Line:
        if place in titles and whole.count(line.text.strip()) == 1:
            return Line(heading.format(titles[place]))
        return Line(rule) if line.kind == "free" and line.text.strip() in rules else line

    return [restyled(*one) for one in enumerate(lines)]


def with_fields(lines: Sequence[Line], style: str) -> list[Line]:
    """Two or more lines of `key: value`. Speakers with their words look alike, and stay."""

    def field_in(line: Line) -> tuple[str, str] | None:
        found = _FIELD.fullmatch(line.text.strip()) if line.kind == "free" else None
        return (found[1], found[2]) if found else None

    edited: list[Line] = []
    for _, group in groupby(lines, lambda line: bool(field_in(line))):
        run = list(group)
        pairs = list(filter(None, map(field_in, run)))
        is_speech = bool(edited and _HOLDS_SPEECH.search(edited[-1].text)) or any(
            _SPEECH.search(value)
            or QUOTES.search(value)
            or len(value.split()) > _MOST_WORDS_A_VALUE
            or _NO_FIELD.fullmatch(key.split()[0])
            for key, value in pairs
        )
        is_a_record = 2 <= len(pairs) == len(dict(pairs)) and not is_speech
        edited += [Line(text, "verbatim") for text in FIELDS[style](pairs)] if is_a_record else run
    return edited


def with_sections(lines: Sequence[Line], style: str) -> list[Line]:
    """Neighbouring paragraphs that each have a heading change places. The last, which asks, stays last."""
    titles, spans = _titles(lines), list(_paragraphs(lines))
    # Sections such as "Candidate A" and "Candidate B" may be told apart by their places.
    are_alike = len({title.split()[0] for title in titles.values()} - _OF_ANY_TITLE) < sum(
        title.split()[0] not in _OF_ANY_TITLE for title in titles.values()
    )
    if are_alike or any(_POINTS.search(line.text) for line in lines):
        return list(lines)
    moved = [list(lines[start:end]) for start, end in spans]

    def can_move(number: int) -> bool:
        """A paragraph without a heading may go on with the section before it."""
        start, end = spans[number]
        after = spans[number + 1][0] if number + 1 < len(spans) else None
        is_whole = after is not None and (after in titles or number + 2 == len(spans) or "?" in lines[after].text)
        return is_whole and start in titles and end - start > 1 and not _IN_SEQUENCE.search(titles[start])

    for is_movable, group in groupby(range(len(spans)), can_move):
        first, *others = numbers = list(group)
        if is_movable:
            order = numbers[::-1] if style == "reversed" else [*others, first]
            moved[first : first + len(numbers)] = [moved[number] for number in order]
    gaps = [lines[end:start] for (_, end), (start, _) in pairwise([(0, 0), *spans, (len(lines), 0)])]
    return [*chain.from_iterable([*gap, *paragraph] for gap, paragraph in zip(gaps, [*moved, []], strict=True))]


def _paragraphs(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    for is_gap, group in groupby(range(len(lines)), lambda n: lines[n].is_blank and lines[n].kind == "free"):
        if not is_gap:
            places = list(group)
            yield places[0], places[-1] + 1
