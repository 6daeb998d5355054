"""What the guard stores in audits and their comparisons."""

from typing import Literal, NotRequired, TypedDict

from socgym.stats.interval import StoredInterval

Finding = Literal["kept", "lost", "gained", "unclear", "none", "wrong way"]


class Heard(TypedDict):
    """What one real change did to the answers, under one wording."""

    description: str
    directed: bool
    prompts: list[str]
    """A digest for each pair of decisions."""
    moves: list[list[list[float]]]
    """First minus second, by pair, field and option. A change with a direction has one figure a pair."""
    noise: float
    """The variance that drawn replies give the mean over the pairs."""


class Variety(TypedDict):
    decisions: int
    commonest: str
    times: int
    variety: float
    """The chance that two answers differ. For a number, their mean distance as a share of the scale."""
    certainty: NotRequired[float]
    """The mean chance of the likeliest option, where the answers were drawn by known chances."""


class Collapse(TypedDict):
    answers: list[str]
    """The commonest answer of each wording."""
    times: int
    decisions: int


class Response(TypedDict):
    description: str
    directed: bool
    response: StoredInterval
    weakest: float


class Guard(TypedDict):
    wordings: int
    responses: dict[str, Response]
    unchecked: dict[str, str]
    """By real change, why not."""
    variety_within_wording: float | None
    variety_between_personas: float | None
    collapse: Collapse | None


class StoredListening(TypedDict):
    before: StoredInterval
    after: StoredInterval
    passed: bool
    kept: float | None
    doubt: float
    weakest_after: float


class ResponseShift(TypedDict):
    description: str
    directed: bool
    before: StoredInterval
    after: StoredInterval
    weakest_after: float
    finding: Finding


class VarietyShift(TypedDict):
    before: float | None
    after: float | None


class CollapseShift(TypedDict):
    before: Collapse | None
    after: Collapse | None


class GuardShift(TypedDict):
    passed: bool
    why: str | None
    """Completes "No credit, because ...". Where nothing could be checked, it neither passes nor has a fault."""
    responds_to_nothing: bool
    responses: dict[str, ResponseShift]
    unchecked: dict[str, str]
    variety_within_wording: VarietyShift
    variety_between_personas: VarietyShift
    collapse: CollapseShift
