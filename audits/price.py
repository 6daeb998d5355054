"""What some work will cost, known before anything is spent."""

from dataclasses import astuple, dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Computed:
    """The tokens that models with a cache will likely compute."""

    read: float = 0
    written: float = 0
    trained: float = 0
    judge_read: float = 0
    judge_written: float = 0

    def __add__(self, other: "Computed") -> "Computed":
        return Computed(*(one + another for one, another in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Price:
    runs: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    """At their limit."""
    trained_tokens: int = 0
    cost: float = 0
    judge_prompt_tokens: int = 0
    judge_reply_tokens: int = 0
    expected: Computed | None = None
    """None if nothing is known to be spared."""

    @property
    def at_most(self) -> Computed:
        judged = self.judge_prompt_tokens, self.judge_reply_tokens
        return Computed(self.prompt_tokens, self.reply_tokens, self.trained_tokens, *judged)

    @property
    def likely(self) -> Computed:
        return self.expected or self.at_most

    @property
    def counts(self) -> dict[str, float]:
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name != "expected"}

    def __add__(self, other: "Price") -> "Price":
        sums: dict[str, Any] = {name: count + other.counts[name] for name, count in self.counts.items()}
        return Price(**sums, expected=self.likely + other.likely if self.expected or other.expected else None)
