"""All the functions that an expression can call."""

import math
import random
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from socgym.core.errors import unknown
from socgym.sims.declared.terms import Kind, Mistake, Term, bounded, common_kind, each, joined, shared, texts_of


def nearest_whole(number: float) -> int:
    """Python would round halves to the even number."""
    return math.floor(round(number, 9) + 0.5)


def most_common(rng: random.Random, values: Sequence[Any]) -> Any:
    """Ties are drawn."""
    counts = Counter(values)
    most = max(counts.values())
    return rng.choice(sorted(value for value, count in counts.items() if count == most))


_ON_NUMBERS: dict[str, tuple[int, Callable[..., Any]]] = {
    "abs": (1, abs),
    "round": (1, nearest_whole),
    "floor": (1, lambda number: math.floor(round(number, 9))),
    "sqrt": (1, math.sqrt),
    "exp": (1, math.exp),
    "log": (1, math.log),
    "clip": (3, lambda number, low, high: min(max(number, low), high)),
}
_RANDOM: dict[str, tuple[int, Callable[..., Any]]] = {
    "chance": (1, lambda rng, share: rng.random() < share),
    "uniform": (2, lambda rng, low, high: rng.uniform(low, high)),
    "normal": (2, lambda rng, mean, sd: rng.gauss(mean, sd)),
    "randint": (2, lambda rng, low, high: rng.randint(math.ceil(low), math.floor(high))),
}
_ON_LISTS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "sum": math.fsum,
    "count": sum,
    "mean": statistics.fmean,
    "median": statistics.median,
    "sd": lambda values: statistics.pstdev(map(float, values)),
    "min": min,
    "max": max,
}
_DRAWS_FROM_LISTS: dict[str, Callable[..., Any]] = {"mode": most_common, "pick": lambda rng, values: rng.choice(values)}
FUNCTIONS = [*_ON_NUMBERS, *_RANDOM, *_ON_LISTS, *_DRAWS_FROM_LISTS, "known", "default"]


def call(name: str, parts: Sequence[Term]) -> Term:
    def takes(count: int) -> None:
        if len(parts) != count:
            raise Mistake("type", f"{name} takes {count} value{'s' * (count > 1)}, and gets {len(parts)}")

    def numbers() -> list[Term]:
        return [part.needs("number", name) for part in parts]

    def one_of(work: Callable[..., Any], **how: bool) -> Term:
        return replace(each(work, common_kind([one.kind for one in parts], name), parts, **how), texts=texts_of(parts))

    if name in _ON_NUMBERS or name in _RANDOM:
        count, work = (_ON_NUMBERS | _RANDOM)[name]
        takes(count)
        return each(work, "flag" if name == "chance" else "number", numbers(), random=name in _RANDOM)
    if name in ("min", "max") and len(parts) > 1:
        return each(lambda *values: _ON_LISTS[name](values), "number", numbers())
    if name == "pick" and len(parts) > 1:
        return one_of(lambda rng, *values: rng.choice(values), random=True)
    if name == "default":
        takes(2)
        return one_of(lambda value, otherwise: otherwise if value is None else value, sees_missing=True)
    if name not in FUNCTIONS:
        raise Mistake("name", unknown("function", name, FUNCTIONS))
    takes(1)
    if name == "known":
        return each(lambda value: value is not None, "flag", parts, sees_missing=True)
    return _of_a_list(name, parts[0])


def _of_a_list(name: str, values: Term) -> Term:
    if not values.over:
        raise Mistake("type", f"{name} needs a list, such as ROLE.variable or neighbours.variable, and gets one value")
    draws = name in _DRAWS_FROM_LISTS
    kind: Kind | None = values.kind if draws else "number"
    if not draws:
        values.needs("flag" if name == "count" else "number", name)

    def run(frame: Any) -> Any:
        if not (known := [value for value in values.run(frame) if value is not None]):
            return 0 if name in ("sum", "count") else None
        return _DRAWS_FROM_LISTS[name](frame.rng, known) if draws else bounded(_ON_LISTS[name](known))

    term = shared(joined(run, kind, [values], random=draws))
    return replace(term, over=None, crowd=False, texts=values.texts)
