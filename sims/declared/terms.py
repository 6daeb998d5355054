"""An expression once it is understood: its type, what it reads, and how to work it out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from socgym.sims.declared.world import Frame

Kind = Literal["number", "text", "flag"]
Evaluate = Callable[["Frame"], Any]
ANY_TEXT = "\0"
"""Among a term's `texts`, it says that they cannot be listed."""
LARGEST = 1e15
KIND_NAMES = {"number": "a number", "text": "text", "flag": "true or false"}


class Mistake(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Read(NamedTuple):
    owner: str
    name: str
    foreign: bool = False
    """It belongs to another than the agent who reads it."""


@dataclass(frozen=True)
class Term:
    run: Evaluate = lambda frame: None
    """None stands for a missing value."""
    kind: Kind | None = None
    texts: frozenset[str] = frozenset()
    over: str | None = None
    """If it is a list, whose values it holds."""
    reads: frozenset[Read] = frozenset()
    personal: bool = False
    """It is random, or differs between agents."""
    crowd: bool = False
    """Its list grows with the population."""
    quadratic: bool = False
    """Each agent goes through such a list."""

    @property
    def is_constant(self) -> bool:
        return not (self.reads or self.personal or self.kind is None)

    def needs(self, kind: Kind, what: str) -> "Term":
        if not fits(self.kind, kind):
            raise Mistake("type", f"{what} needs {KIND_NAMES[kind]}, and gets {KIND_NAMES[str(self.kind)]}")
        return self


def fits(given: Kind | None, wanted: Kind | None) -> bool:
    """True and false count as 1 and 0."""
    return given in (None, wanted) or wanted is None or (given, wanted) == ("flag", "number")


def common_kind(kinds: Iterable[Kind | None], what: str) -> Kind | None:
    known = {kind for kind in kinds if kind}
    if "text" in known and len(known) > 1:
        raise Mistake("type", f"{what} mixes text with {KIND_NAMES[min(known)]}")
    return "number" if len(known) > 1 else next(iter(known), None)


def bounded(value: Any) -> Any:
    if isinstance(value, complex) or (isinstance(value, int | float) and not abs(value) <= LARGEST):
        raise Mistake("limit", f"a number is not real, or lies beyond the limit of {LARGEST:g}")
    return value


def constant(value: Any) -> Term:
    bounded(value)
    if isinstance(value, str):
        return Term(lambda frame: value, "text", frozenset([value]))
    return Term(lambda frame: value, "flag" if isinstance(value, bool) else "number")


def texts_of(terms: Iterable[Term]) -> frozenset[str]:
    return frozenset().union(*(term.texts for term in terms))


def joined(run: Evaluate, kind: Kind | None, parts: Sequence[Term], *, random: bool = False) -> Term:
    if len(lists := sorted({part.over for part in parts if part.over})) > 1:
        raise Mistake("type", f"the lists of {lists[0]} and of {lists[1]} do not line up: sum up each first")
    personal, crowd = random or any(part.personal for part in parts), any(part.crowd for part in parts)
    return Term(
        run,
        kind,
        over=lists[0] if lists else None,
        reads=frozenset().union(*(part.reads for part in parts)),
        personal=personal,
        crowd=crowd,
        quadratic=(personal and crowd) or any(part.quadratic for part in parts),
    )


def each(
    work: Callable[..., Any],
    kind: Kind | None,
    parts: Sequence[Term],
    *,
    random: bool = False,
    sees_missing: bool = False,
) -> Term:
    """`work` on single values, and on lists item by item. If `random`, it gets a stream first."""
    runs, are_lists = [part.run for part in parts], [bool(part.over) for part in parts]

    def one(frame: "Frame", values: Sequence[Any]) -> Any:
        if not sees_missing and None in values:
            return None
        return bounded(work(frame.rng, *values) if random else work(*values))

    def run(frame: "Frame") -> Any:
        values = [part(frame) for part in runs]
        if True not in are_lists:
            return one(frame, values)
        size = len(values[are_lists.index(True)])
        columns = [value if is_list else [value] * size for value, is_list in zip(values, are_lists, strict=True)]
        return [one(frame, row) for row in zip(*columns, strict=True)]

    return shared(joined(run, kind, parts, random=random))


def shared(term: Term) -> Term:
    """What goes through a whole role, and is the same for every agent, is worked out once."""
    if term.personal or not term.crowd:
        return term

    def run(frame: "Frame") -> Any:
        if term.run not in frame.world.known:
            frame.world.known[term.run] = term.run(frame)
        return frame.world.known[term.run]

    return replace(term, run=run)
