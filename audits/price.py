"""What some work will cost, known before anything is spent."""

from dataclasses import astuple, dataclass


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

    def __add__(self, other: "Price") -> "Price":
        return Price(*(one + another for one, another in zip(astuple(self), astuple(other), strict=True)))
