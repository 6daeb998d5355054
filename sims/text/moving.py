"""Whether a prompt's options can change places: it must stay true, and the reply mappable. In doubt, they stay."""

import re
from collections.abc import Callable, Sequence

from socgym.core.records import Json
from socgym.sims.text.lines import remembered
from socgym.sims.text.options import Options, enumeration

_GOES_BY_PLACE = re.compile(
    r"\b(of the above|(for|to|rate|per) (each |every )?option|each of|rank\w*|in order|order (shown|given|listed)|"
    r"(same|displayed|given|listed) order|probabilit\w+|scale|rat(e|ing)|former|latter|respectively|all that apply|"
    r"one or more|(first|second|third|last) (option|choice|one|is|will|or|and|wins|costs|pays))\b",
    re.IGNORECASE,
)
_POINTS_AT_ANOTHER = re.compile(
    r"(both|neither|either|all|none)\W*$|.*\b(the same|above|previous|ditto|of (these|them))\b", re.IGNORECASE
)
_ASKS_FOR_A_PLACE = re.compile(r"\b(number|index|position|letter|code)\b|\b[01] or [12]\b", re.IGNORECASE)
_ASKS_FOR_MORE_NUMBERS = re.compile(r"\b(then|comma|followed by|separated)\b", re.IGNORECASE)
_COUNTS = (
    "years?|months?|weeks?|days?|hours?|minutes?|rounds?|times?|kids?|child|children|people|persons?|friends?|"
    "neighbou?rs?|players?|others?|points?|dollars?|euros?|coins?|tokens?|options?|words?|sentences?|miles?|km"
)
_NUMBERS_A_THING = "round|day|week|month|year|step|turn|period|agent|player|person|question|rule"
_CHARACTERS_BEFORE = 200
_goes_by_place = remembered(_GOES_BY_PLACE.search)


def can_move(options: Options, messages: Sequence[Json], settings: Json) -> bool:
    texts = [message["content"] for message in messages]
    own, start, end = texts[options.message], options.slots[0][0], options.slots[-1][1]
    around = "\n".join([own[max(start - _CHARACTERS_BEFORE, 0) : start], own[end:], *texts[options.message + 1 :]])
    if any(_goes_by_place(line) for text in {own, texts[-1]} for line in text.split("\n")):
        return False
    if any(map(_POINTS_AT_ANOTHER.match, options.texts)) or (options.has_own_lines and _goes_on(own, options)):
        return False
    if not options.labels:
        return not any(options.has_own_lines or found[0][0].isdigit() for found in _ASKS_FOR_A_PLACE.finditer(around))
    if options.labels[0].isdigit() and _ASKS_FOR_MORE_NUMBERS.search(own[end:]):
        return False
    is_beyond_the_text = any(map(settings.get, ("logprobs", "logit_bias"))) or any(
        "tool_calls" in one for one in messages
    )
    if is_beyond_the_text or not all(options.texts):
        return False
    for first, last in options.label_slots[::-1]:
        own = own[:first] + own[last:]
    texts[options.message], every, mention = own, enumeration(options.labels), _mention_of(options.labels)
    described = (str(settings.get(key, "")) for key in ("tools", "response_format"))
    return not any(mention(every.sub("", text)) for text in (*texts, *described))


def _goes_on(content: str, options: Options) -> bool:
    """Whether the line after the last option belongs to it."""
    start, end = options.slots[-1]
    line, after = content[content.rfind("\n", 0, start) + 1 : end], content[end:].partition("\n")[2].partition("\n")[0]
    is_indented = len(after) - len(after.lstrip()) > len(line) - len(line.lstrip())
    return bool(after.strip()) and (is_indented or after.lstrip()[0] in "(-*•" or after.lstrip()[0].islower())


def _mention_of(labels: Sequence[str]) -> Callable[[str], object]:
    """A label's digit counts as one unless it plainly counts or numbers something else."""
    any_label = f"(?:{'|'.join(labels)})"
    if labels[0].isdigit():
        harmless = re.compile(
            rf"\b(?:{_NUMBERS_A_THING})s? #?\d+(?: of \d+)?|\d+ ?(?:%|(?:{_COUNTS})\b)|[$£€]\d[\d.,]*", re.IGNORECASE
        )
        digit = re.compile(rf"(?<![^\W_])(?<!\d\.){any_label}(?!\w|\.\d|,\d{{3}})")
        return lambda text: digit.search(text) and digit.search(harmless.sub("", text))
    # An article is followed by a noun, and a label by a verb, which ends in s.
    article = r"(?!a [A-Za-z\d$])" if labels[0] == "a" else r"(?!(?<![a-z,] )A [a-z-]+(?<![^su]s)\b)"
    alone = rf"(?={any_label})(?<![\w'\u2019.-]){article}(?!I\b){any_label}(?![\w'\u2019-]|\.\w)"
    return re.compile(rf"{alone}|_(?i:{any_label})\b").search
