"""What the ranking of a program's templates stores."""

from typing import Literal, TypedDict

from socgym.models.base import Message


class WorstWording(TypedDict):
    name: str
    shift: float
    """From the baseline. It was picked as the largest, so it overstates."""
    diff: str
    before: str
    after: str
    """The example's answers, in words."""


class RankedTemplate(TypedDict):
    template: str
    """Its question."""
    calls: int
    prompts_asked: int
    wordings: int
    """Those that changed it."""
    compared: Literal["options", "numbers", "words"]
    gap: float | None
    """The typical gap between two wordings, from 0 to 1, with sampling noise removed. None if none changed it."""
    p: float | None
    """Corrected for the number of templates."""
    moved: bool
    example: list[Message]
    worst: WorstWording | None
