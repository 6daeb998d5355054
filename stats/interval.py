"""An estimate with its bounds, which is the one form of every method's figures, and the usual ways to get one."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy import special

from socgym.stats.conventions import ALPHA

Array = NDArray[np.float64]
Z = float(special.ndtri(1 - ALPHA / 2))


class StoredInterval(TypedDict):
    """An interval as results hold it."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    def scaled(self, factor: float) -> "Interval":
        return self.through(lambda value: value * factor)

    def through(self, rising: Callable[[float], float]) -> "Interval":
        return Interval(rising(self.estimate), rising(self.low), rising(self.high))

    def within(self, low: float, high: float) -> "Interval":
        return Interval(self.estimate, max(self.low, low), min(self.high, high))

    def covering(self, *others: "Interval") -> "Interval":
        """The same estimate, with bounds wide enough for it and for the others."""
        ends = [self.estimate, *(end for one in (self, *others) for end in (one.low, one.high))]
        return Interval(self.estimate, min(ends), max(ends))

    def as_json(self) -> StoredInterval:
        return {"estimate": self.estimate, "low": self.low, "high": self.high}


def t_quantile(tail: float, degrees: float | Array) -> Array:
    return np.asarray(-special.stdtrit(degrees, tail), dtype=np.float64)


def t_interval(estimate: float, error: float, degrees: float, alpha: float = ALPHA) -> Interval:
    reach = float(t_quantile(alpha / 2, degrees)) * error
    return Interval(float(estimate), float(estimate - reach), float(estimate + reach))


def normal_interval(estimate: float, variance: float) -> Interval:
    return Interval(estimate, estimate - Z * math.sqrt(variance), estimate + Z * math.sqrt(variance))


def mean_interval(values: Sequence[float] | Array, alpha: float = ALPHA) -> Interval:
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return t_interval(float(np.mean(values)), error, len(values) - 1, alpha)


def share_interval(hits: int, trials: int) -> Interval:
    """Wilson's."""
    from scipy import stats  # a second to load

    low, high = stats.binomtest(hits, trials).proportion_ci(1 - ALPHA, "wilson")
    return Interval(hits / trials, float(low), float(high))


def clustered_interval(values: Sequence[float], clusters: Sequence[str]) -> Interval:
    """Of the mean, where values in one cluster are alike. By leaving out each cluster; one alone bounds nothing."""
    places, mean = np.unique(clusters, return_inverse=True)[1], float(np.mean(values))
    sizes, sums = np.bincount(places), np.bincount(places, values)
    if len(sizes) < 2:
        return Interval(mean, -math.inf, math.inf)
    without = (sums.sum() - sums) / (sizes.sum() - sizes)
    return t_interval(mean, math.sqrt((len(sizes) - 1) * without.var()), len(sizes) - 1)


def relative_rise(before: Mapping[int, float], after: Mapping[int, float]) -> Interval | None:
    """Of the mean, as a share of what it was. Units that share a key are paired, and one may be on one side alone.

    By leaving out each unit, on the scale of logarithms. None if that leaves a side with nothing above zero.
    """
    units = sorted(before.keys() | after.keys())
    means = []
    for side in (before, after):
        if sum(value > 0 for value in side.values()) < 2:
            return None
        total = sum(side.values())
        means.append([(total - side.get(unit, 0)) / (len(side) - (unit in side)) for unit in units])
    without = np.log(np.divide(means[1], means[0]))
    whole = math.log(sum(after.values()) / len(after) * len(before) / sum(before.values()))
    degrees = min(len(before), len(after)) - 1
    return t_interval(whole, math.sqrt((len(units) - 1) * without.var()), degrees).through(math.expm1)


def median_interval(values: Sequence[float], lowest: float, highest: float) -> Interval:
    """Between two of the values, by the sign test. Fewer than six bound nothing."""
    count, ordered = len(values), [lowest, *sorted(values), highest]
    outside = int((special.bdtr(np.arange(count), count, 0.5) <= ALPHA / 2).sum())
    return Interval(float(np.median(values)), ordered[outside], ordered[-1 - outside])
