"""No finding may rest on a difference that a model's 16-bit rounding could have made."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import cast

import numpy as np

from socgym.audits.result_types import CellResult, OutcomeScale, Played
from socgym.models.base import Sampling
from socgym.sims.simulation import model_decisions
from socgym.stats.interval import Array

COULD_BE_ROUNDING = "16-bit rounding could account for the difference; backend.dtype=float32 would tell"
_COLDEST = 0.3
"""Written replies show no odds, and colder sampling than this would put any outcome at all down to rounding."""


def room_in(folder: Path, cell: CellResult, outcome: OutcomeScale, sampling: Sampling, reach: float) -> float:
    """As a share of the range, how far an error of `reach` in every prompt's log-odds could move a cell's mean."""
    mean = min(max((fmean(cell["values"]) - outcome["low"]) / (outcome["high"] - outcome["low"]), 0), 1)
    written = _moved([mean, 1 - mean], Sampling(temperature=max(sampling.temperature, _COLDEST)), reach, tempered=True)
    odds = (record["probabilities"] for record in model_decisions(folder))
    return round(fmean([_moved(one, sampling, reach) if one else written for one in odds] or [0]), 9)


def _moved(probabilities: Sequence[float], sampling: Sampling, reach: float, tempered: bool = False) -> float:
    """The most probability that changes hands if the likelier answers gain or lose that much against the others."""
    ranked = sorted((one**sampling.temperature if tempered else one for one in probabilities), reverse=True)
    chances = sampling.reshape(ranked)
    below_half = int((np.cumsum(chances) < 0.5).sum())

    def tilted(split: int, factor: float) -> float:
        changed = sampling.reshape([one * factor for one in ranked[:split]] + ranked[split:])
        return abs(sum(changed[:split]) - sum(chances[:split]))

    return max(tilted(split, math.exp(way)) for split in (below_half, below_half + 1) for way in (reach, -reach))


def evened(audit: Played, groups: Iterable[Sequence[str]]) -> Played | None:
    """With each group's means as alike as rounding allows. None if there was no rounding."""
    cells, low, span = dict(audit["cells"]), audit["outcome"]["low"], audit["outcome"]["high"] - audit["outcome"]["low"]
    if not any(cell.get("rounding") for cell in cells.values()):
        return None
    for names in groups:
        runs = [(np.array(audit["cells"][name]["values"]) - low) / span for name in names]
        means = np.array([one.mean() for one in runs])
        targets = _closest(means, np.array([cells[name].get("rounding", 0) for name in names]))
        for name, values, mean, target in zip(names, runs, means, targets, strict=True):
            # Toward an end of the scale and never past it. The spread is as it was, less what the end takes.
            moved = np.clip(values + target - mean, 0, 1)
            end = float(target > moved.mean())
            moved += (end - moved) * abs(target - moved.mean()) / max(abs(end - moved.mean()), 1e-12)
            cells[name] = {**cells[name], "values": (low + span * moved).tolist()}
    return cast(Played, {**audit, "cells": cells})


def _closest(means: Array, room: Array) -> Array:
    centre = np.clip(((means - room).max() + (means + room).min()) / 2, means.min(), means.max())
    return np.asarray(np.clip(centre, means - room, means + room))


def describe_rounding(cells: Iterable[CellResult]) -> list[str]:
    most = max((cell.get("rounding", 0) for cell in cells), default=0)
    return [
        f"The model computes in 16 bits, which could move a wording's mean by up to {100 * most:.2g}% of the range. "
        "The intervals describe the model as it ran, and no verdict rests on a difference that rounding could make."
    ] * (most > 0)
