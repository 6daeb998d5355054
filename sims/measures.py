"""Arithmetic for metrics. Each gives None where the data leave it undefined."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Self, TypeVar

import numpy as np

Group = TypeVar("Group", bound=Hashable)
UNKNOWN = float("nan")
"""A metric that has a value, which the run could not find out. A mean without that run would select on the result."""


class Between(float):
    """An unknown metric with known bounds. An audit's verdict stands if it would wherever the metric lay."""

    bounds: tuple[float, float]

    def __new__(cls, low: float, high: float) -> Self:
        unknown = super().__new__(cls, UNKNOWN)
        unknown.bounds = float(low), float(high)
        return unknown


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def assortativity(mixing: Counter[tuple[Group, Group]]) -> float | None:
    """Newman's coefficient, from how often each group addressed each group."""
    sent, received, total = Counter[Group](), Counter[Group](), mixing.total()
    for (source, target), count in mixing.items():
        sent[source] += count
        received[target] += count
    by_chance = sum(sent[group] * received[group] for group in sent)
    return share(total * sum(mixing[group, group] for group in sent) - by_chance, total**2 - by_chance)


def z_scores(values: Sequence[float]) -> list[float]:
    """All zero if the values do not vary."""
    array = np.asarray(values, dtype=float)
    return list(((array - array.mean()) / array.std()).tolist()) if np.ptp(array) else [0.0] * len(array)


def ranks(values: Sequence[float]) -> list[float]:
    """From 1 up. Equal values share their mean rank, also if only rounding parts them."""
    _, places, counts = np.unique(np.round(values, 9), return_inverse=True, return_counts=True)
    return list((np.cumsum(counts) - (counts - 1) / 2)[places].tolist())


def spearman(one: Sequence[float], other: Sequence[float]) -> float | None:
    both = np.array([ranks(one), ranks(other)])
    return float(np.corrcoef(both)[0, 1]) if np.ptp(both, axis=1).all() else None
