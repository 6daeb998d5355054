"""What the train stage stores."""

from typing import NotRequired, TypedDict


class Loss(TypedDict):
    step: int
    loss: float


class Stop(TypedDict):
    kept: int
    """The step whose weights were kept; 0 for those that the training began with."""
    why: str


class TrainResult(TypedDict):
    examples: int
    batch: int
    processes: int
    zero: int
    steps: int
    losses: list[Loss]
    validation_loss: float | None
    stopped: NotRequired[Stop]
    """If it passed the limit on general ability."""
    sft: NotRequired["TrainResult"]
    """Of the first part of `sft+dpo`."""
