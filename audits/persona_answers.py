"""The model's answers in one simulation's log, summed by run and by what each agent was told about itself."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from socgym.audits.cells import doubts_of
from socgym.core.records import Json
from socgym.sims.index import decision_name
from socgym.sims.simulation import model_decisions

MOST_GROUPS = 12
ROLE, PERSONA = "role", "persona"
_BILLION = 10**9
Level = float | str | tuple[str, ...]
"""An attribute's value. That of `PERSONA` is the sentences that name no attribute."""


class Attribute(NamedTuple):
    """Of the agents who make one kind of decision."""

    decision: str
    name: str
    sentence: str = ""
    """Tells apart two that have one name."""


@dataclass
class Sums:
    """Over the decisions that offered an option, or asked for a number."""

    asked: int = 0
    answered: int = 0
    total: float = 0
    outside: int = 0
    """The probability outside the options, in billionths, so that the log's order changes no digit."""

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(own + theirs for own, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def share_outside(self) -> float:
        return self.outside / _BILLION / self.asked


@dataclass
class Answers:
    sums: dict[Attribute, dict[tuple[Level, str | None, int], Sums]] = field(default_factory=dict)
    """By level, option and seed. A number's option is None."""
    options: dict[str, set[tuple[str, ...]]] = field(default_factory=lambda: defaultdict(set))
    ends: dict[str, set[float]] = field(default_factory=lambda: defaultdict(set))
    """Both by decision."""
    too_varied: set[Attribute] = field(default_factory=set)
    touched: set[int] = field(default_factory=set)
    """The seeds whose runs a fallback or a retry leaves unknown."""


def read_answers(folder: Path, *, forced: bool) -> Answers:
    """Problems with people's answers are left out: they differ from agent to agent, and have a table of their own."""
    found, in_doubt, unlike_ids = Answers(), set[int](), set[Attribute]()
    words = defaultdict[Attribute, set[Level]](set)
    counts = defaultdict[Attribute, Counter[tuple[Level, int, tuple[str, ...], str | float | None]]](Counter)
    outside = defaultdict[Attribute, Counter[tuple[Level, int, tuple[str, ...], str | float | None]]](Counter)
    for record in model_decisions(folder):
        if record["fallback"] or record["replies"][1:]:
            in_doubt.add(record["run"])
        if (asked := record["decision"]["answer"][0])["kind"] == "text" or "problem" in record["decision"]["state"]:
            continue
        name, options = decision_name(record["purpose"], asked["name"]), tuple(asked.get("options", ()))
        if options:
            found.options[name].add(options)
        else:
            found.ends[name] |= {asked["low"], asked["high"]}
        answer = None if record["fallback"] else record["answer"][asked["name"]]
        share = None if forced or record["mode"] != "choice" else record.get("option_share")
        for attribute, level in _attributes(name, record):
            if level != _as_level(record["actor"]):
                unlike_ids.add(attribute)
            if not isinstance(level, float) and len(words[attribute]) <= MOST_GROUPS:
                words[attribute].add(level)
            if len(words[attribute]) <= MOST_GROUPS:
                counts[attribute][level, record["run"], options, answer] += 1
                if share is not None and share < 1:
                    outside[attribute][level, record["run"], options, answer] += round((1 - share) * _BILLION)
    found.too_varied = {one for one in unlike_ids if len(words[one]) > MOST_GROUPS}
    for attribute in unlike_ids - found.too_varied:
        sums = found.sums[attribute] = defaultdict(Sums)
        for key, count in sorted(counts[attribute].items(), key=repr):
            level, seed, options, given = key
            for option in options or [None]:
                value = 0 if given is None else float(given == option if options else given)
                sums[level, option, seed] += Sums(
                    count, count * (given is not None), count * value, outside[attribute][key]
                )
    if seeds := sorted(in_doubt):
        unknown = doubts_of(folder, seeds, forced)["unknown"]
        found.touched = {seed for seed, share in zip(seeds, unknown, strict=True) if share == 1}
    return found


def _attributes(decision: str, record: Json) -> Iterator[tuple[Attribute, Level]]:
    found, plain = dict[Attribute, Level](), defaultdict[str, list[str]](list, {"": []})
    if record.get("role"):
        found[Attribute(decision, ROLE)] = record["role"]
    for fact in record["decision"]["persona"]:
        if (values := fact["values"]).keys() == {"name", "value"}:
            found[Attribute(decision, str(values["name"]), fact["text"])] = _as_level(values["value"])
        elif values:
            found |= {Attribute(decision, key, fact["text"]): _as_level(value) for key, value in values.items()}
        else:
            plain[fact["label"].lower()].append(fact["text"])
    yield from found.items()
    yield from ((Attribute(decision, label or PERSONA, f"({label})"), tuple(said)) for label, said in plain.items())


def _as_level(value: str | float) -> Level:
    """A table's numbers come as text."""
    try:
        return number if math.isfinite(number := float(value)) and "_" not in str(value) else str(value)
    except ValueError:
        return str(value)
