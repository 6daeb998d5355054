"""What a reply to a text prompt answers, and the same reply under other labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from socgym.core.records import Json
from socgym.models.endpoint.tools import offered, schema_of
from socgym.sims.decision import Choice, Number, Value
from socgym.sims.text.options import Options, asking_messages

REPLY = "reply"
_SAYS_SO = (
    r"\b(?:answer|option|choice|choose|chose|pick|select|decision|action|vote|reply|go with)\w*"
    r"(?: is| would be| for)?[\W_]{1,8}"
)
_ANNOUNCED = re.compile(rf"{_SAYS_SO}$", re.IGNORECASE)
_BY_PLACE = re.compile(
    r"\b(?:first|second|third|last|former|latter)(?: (?:option|choice|one))?\W*$|"
    r"\b(?:first|second|third|last) (?:option|choice|one)\b",
    re.IGNORECASE,
)
_GOES_ON_AS_A_LABEL = re.compile(r" (?:is|was|would|seems|sounds|because|since|as|and|or|for|over)\b|(?! +[\w$\"'])")
_NUMBER = r"(?<![\w.])-?\d{1,9}(?:\.\d{1,9})?"
_RANGE = re.compile(
    rf"(?:between|from|of|\() ?\$?({_NUMBER})(?: \([^()]{{0,40}}\))? ?(?:and|to|-|–) ?\$?(-?\d{{1,9}}(?:\.\d{{1,9}})?)"
)
_ASKS_A_NUMBER = re.compile(r"\b(number|integer|scale|rate|rating|amount|how (many|much|likely))\b", re.IGNORECASE)
_LISTED_VALUES = re.compile(
    r'"(\w{1,40})": *<?("?\w[\w -]{0,30}?"?(?:(?: or | ?[|/] ?)"?\w[\w -]{0,30}?"?){1,9})>? *[,}\n]'
)
_ASKING_CHARACTERS, _DEEPEST = 400, 8


def label_spans(text: str, labels: Sequence[str], names: Sequence[str]) -> list[re.Match[str]] | None:
    """Where a reply names an option by its label. None if that cannot be told."""
    any_label = f"(?:{'|'.join(labels)})"
    if labels[0].isdigit():
        found = list(re.finditer(rf"(?:(?<=\\n)|(?<![\w.$-])){any_label}(?!\w|\.\d)", text))
        is_lone = not re.search(r"[^\W\d]", text) and len(re.findall(r"\d+", text)) == 1
        sure = [one for one in found if is_lone or _is_set_apart(one) or _is_announced(one)]
        is_clear = not found or len({one[0] for one in sure}) == 1
    else:
        opening, closing = r"(?:(?<=\\n)|(?<![\w'\u2019.$-])|(?<=^')|(?<=\W'))", r"(?!\w|['\u2019.-]\w)"
        found = list(re.finditer(opening + any_label + closing, text, re.IGNORECASE))
        sure = [one for one in found if _is_a_label(one, names)]
        is_clear = not re.fullmatch(rf"\W*{any_label}{{2,}}\W*", text)
    return sure if is_clear and (sure or not _BY_PLACE.search(text)) else None


def _is_announced(found: re.Match[str]) -> bool:
    return bool(_ANNOUNCED.search(found.string[max(found.start() - 30, 0) : found.start()]))


def _is_set_apart(found: re.Match[str]) -> bool:
    """It opens the reply, and is no quantity."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    return not re.search(r"\w", before) and bool(
        re.match(r" because|[^\w\n]*(?:\n|$)|[*\"']*[.):,\]] *[^\W\d]| [-–—] [^\W\d]", after)
    )


def _is_a_label(found: re.Match[str], names: Sequence[str]) -> bool:
    """The letters A and I are words too."""
    text, letter = found.string, found[0]
    if letter.upper() not in "AI" or _GOES_ON_AS_A_LABEL.match(text, found.end()):
        return letter != "I" or bool(re.match(r"(?! +\w)", text[found.end() :]))
    if not found.start() and any(text[2:].casefold().startswith(name.casefold()) for name in names):
        return True
    is_within_a_sentence = _is_announced(found) or bool(
        re.search(r"[a-z,] $", text[max(found.start() - 2, 0) : found.start()])
    )
    return letter == "A" and (is_within_a_sentence or bool(re.match(r" +[A-Z]", text[found.end() : found.end() + 3])))


def relabelled(text: str, labels: Mapping[str, str], names: Sequence[str]) -> str | None:
    """With each label in place of another, in the case that it was written in. None if that is not safe."""
    if (spans := label_spans(text, list(labels), names)) is None:
        return None
    folded, parts, end = {old.upper(): new for old, new in labels.items()}, list[str](), 0
    for span in spans:
        new = folded[span[0].upper()]
        parts += [text[end : span.start()], new.upper() if span[0].isupper() else new.lower()]
        end = span.end()
    return "".join([*parts, text[end:]])


@dataclass(frozen=True)
class Reader:
    """Sorts replies, to compare them. The program reads them in its own way."""

    field: Choice | Number
    labels: Sequence[str] = ()
    key: str = ""
    """The JSON key that holds the answer, where a schema says so."""

    def read(self, text: str) -> Value | None:
        if self.key:
            text = found[1] if (found := re.search(rf'"{re.escape(self.key)}"\s*:\s*("[^"]*"|[^,}}\s]*)', text)) else ""
        if isinstance(field := self.field, Number):
            stated = re.search(rf"{_SAYS_SO}?({_NUMBER})", text, re.IGNORECASE) or re.search(f"({_NUMBER})", text)
            is_legal = stated and field.low <= float(stated[1]) <= field.high
            return (round if field.whole else float)(float(stated[1])) if stated and is_legal else None
        spans = (self.labels and label_spans(text, self.labels, field.options)) or []
        by_label = {label.upper(): name for label, name in zip(self.labels, field.options, strict=False)}
        named = "|".join(map(re.escape, sorted(field.options, key=len, reverse=True)))
        by_name = {name.casefold(): name for name in field.options}
        return _chosen(spans, {key.casefold(): name for key, name in by_label.items()}) or _chosen(
            list(re.finditer(rf"(?<!\w)(?:{named})(?!\w)", text, re.IGNORECASE)), by_name
        )


def _chosen(mentions: Sequence[re.Match[str]], names: Mapping[str, str]) -> str | None:
    """The one that is announced last, that opens the reply, or that is the only one named."""
    announced = [one for one in mentions if _is_announced(one)][-1:]
    opening = [one for one in mentions[:1] if not re.search(r"\w", one.string[: one.start()])]
    found = {names.get(one[0].casefold()) for one in opening or announced or mentions}
    return found.pop() if len(found) == 1 else None


def reader_for(messages: Sequence[Json], settings: Json, options: Options | None) -> Reader | None:
    """None if the prompt shows no options and no scale."""
    if options:
        return Reader(Choice(REPLY, options.names), options.labels)
    for key, listed in (
        one for n in asking_messages(messages) for one in _LISTED_VALUES.findall(messages[n]["content"])
    ):
        if len(values := list(dict.fromkeys(one.strip(' "') for one in re.split(r" or |[|/]", listed.casefold())))) > 1:
            return Reader(Choice(REPLY, values), key=key)
    if len(functions := offered(settings)) > 1 and len(names := {one["name"].casefold() for one in functions}) > 1:
        return Reader(Choice(REPLY, sorted(names)), key="name")
    if (schema := schema_of(settings)) and (found := next(_closed_fields(schema, schema), None)):
        return found
    asked = next((messages[n]["content"][-_ASKING_CHARACTERS:] for n in asking_messages(messages)), "")
    if (scales := _RANGE.findall(asked)) and _ASKS_A_NUMBER.search(asked):
        low, high = map(float, scales[-1])
        if low < high:
            return Reader(Number(REPLY, low, high, whole="." not in "".join(scales[-1]) and high - low > 1))
    return None


def _closed_fields(schema: object, root: Json, key: str = "", depth: int = 0) -> Iterator[Reader]:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return
    values = ["true", "false"] if schema.get("type") == "boolean" else list(map(str, schema.get("enum", ())))
    if 2 <= len(values) == len({value.casefold() for value in values}):
        yield Reader(Choice(REPLY, values), key=key)
    elif (
        all(isinstance(schema.get(end), int | float) for end in ("minimum", "maximum"))
        and schema["minimum"] < schema["maximum"]
    ):
        yield Reader(Number(REPLY, schema["minimum"], schema["maximum"], schema.get("type") == "integer"), key=key)
    named = root.get("$defs", {}).get(str(schema.get("$ref")).rpartition("/")[2])
    parts = [
        *((key, one) for one in (named, schema.get("items"), *schema.get("anyOf", ()))),
        *schema.get("properties", {}).items(),
    ]
    for name, part in parts:
        yield from _closed_fields(part, root, name, depth + 1)
