"""What the judge stage and the rows stage store."""

from typing import Literal, NotRequired, TypedDict

Way = Literal["grade", "yes_no", "which"]


class Cut(TypedDict):
    way: Way
    at: float
    """Below this figure, a reply misses the criterion."""


class Calibration(TypedDict):
    """How the model judges are asked, as planted faults showed to be best."""

    cuts: dict[str, list[Cut]] | None
    common_persona: list[str]
    """The sentences that all who face one question have in their persona, as digests."""
    diagnoses: bool
    """Whether the reasoner is worth asking."""
    refines_afresh: bool
    """Whether the refiner does better without the faulty reply in view."""


class Moved(TypedDict):
    answer: str
    state: dict[str, str]
    """Empty for all states together."""
    replies: int
    changed: int
    before: dict[str, float]
    """Each option's share, or a number's `mean`."""
    after: dict[str, float]


class JudgedCounts(TypedDict):
    replies: int
    passed: int
    refined: int
    unmended: int
    unscored: int
    reviewed: int
    score: float | None
    scores: dict[str, float]
    """Each verifier's mean."""
    scored_by: dict[str, int]
    failures: dict[str, int]
    refiners: dict[str, int]


class JudgeResult(JudgedCounts):
    logged: int
    """The replies that there were to sample from."""
    state: list[str] | None
    credit: str | None
    idle_verifiers: list[str]
    moves: NotRequired[list[Moved]]


class RowsResult(TypedDict):
    rows: int
    reviews: int
    validation_rows: int
    usable_replies: int
    wordings: int
    taught_by: dict[str, int]
