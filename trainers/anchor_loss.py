"""The divergence from the untuned model on the anchor's pieces, which the examples carry between them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import torch

from socgym.core.records import Json

PIECE = "anchor_piece"
_FLOOR = 1e-6
_MOST_AN_EXAMPLE = 8


def divergence(model: Any, piece: Json, device: torch.device) -> torch.Tensor:
    """KL from the untuned model, in nats a token. All but its likeliest tokens count as one."""
    tokens, likeliest, before = (
        torch.tensor(piece[key], device=device) for key in ("input_ids", "likeliest", "chances")
    )
    logits = model(input_ids=tokens[None], logits_to_keep=len(likeliest), use_cache=False).logits[0].float()
    kept = logits.gather(1, likeliest)
    others = logits.scatter(1, likeliest, torch.finfo(logits.dtype).min).logsumexp(1, keepdim=True)
    before = torch.cat([before, (1 - before.sum(1, keepdim=True)).clamp(min=0)], 1)
    return (before * (before.clamp(min=_FLOOR).log() - torch.cat([kept, others], 1).log_softmax(1))).sum(1).mean()


@dataclass
class WithPieces:
    """Passes each example's piece on to the loss."""

    collate: Callable[[list[Json]], Json]

    def __call__(self, examples: list[Json]) -> Json:
        return {**self.collate(examples), PIECE: [number for example in examples for number in example.get(PIECE, ())]}


@dataclass(frozen=True)
class Anchor:
    pieces: Sequence[Json]
    weight: float

    def deal(self, examples: list[Json]) -> list[Json]:
        """By the example, so that neither the number of GPUs nor a restart changes which a step sees.

        In a short training each gets several, since one piece a step would leave most instructions unguarded.
        """
        each = min(math.ceil(len(self.pieces) / len(examples)), _MOST_AN_EXAMPLE)
        numbers = cycle(range(len(self.pieces)))
        return [{**example, PIECE: list(islice(numbers, each))} for example in examples]

    def loss(self, model: Any, numbers: Sequence[int], device: torch.device) -> torch.Tensor:
        return self.weight * torch.stack([divergence(model, self.pieces[one], device) for one in numbers]).mean()
