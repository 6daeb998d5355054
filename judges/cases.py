"""What judges work on, and what they hand back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from socgym.core.records import Json
from socgym.sims.decision import Decision
from socgym.sims.prompt import Prompt
from socgym.sims.wording import Wording

Distribution = list[float]
"""Over a decision's options."""


@dataclass(frozen=True)
class Case:
    """One reply to judge: the model's or a refiner's."""

    prompt: Prompt
    text: str
    lean: Callable[[Wording], Awaitable[Distribution]]
    """How likely the reply's author is to give each option, when the decision is put in some wording."""
    cut_short: str | None = None
    """Why the back end gave no whole reply."""

    @property
    def decision(self) -> Decision:
        return self.prompt.decision


@dataclass(frozen=True)
class Finding:
    score: float
    """From 0 to 1, where 1 is faultless."""
    evidence: Json


def distance(one: Distribution, other: Distribution) -> float:
    """Total variation: for two options, the difference in either's probability."""
    return sum(abs(a - b) for a, b in zip(one, other, strict=True)) / 2
