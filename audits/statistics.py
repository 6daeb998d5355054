"""The gaps between variants, with intervals. The unit is one run; docs/audits.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

Array = NDArray[np.float64]


def t_quantile(tail: float, degrees: float | Array) -> Array:
    return np.asarray(-special.stdtrit(degrees, tail), dtype=np.float64)


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    def scaled(self, factor: float) -> "Interval":
        return Interval(self.estimate * factor, self.low * factor, self.high * factor)


@dataclass(frozen=True)
class Sample:
    """Variants' mean outcomes on a scale from 0 to 1, and how those means vary together from seed to seed."""

    means: Array
    covariance: Array
    runs: Array

    @classmethod
    def of(cls, variants: NDArray[np.intp], seeds: NDArray[np.intp], values: Array) -> "Sample":
        """One entry a run, with variants and seeds numbered from 0. Runs are paired as far as they share seeds."""
        runs = np.bincount(variants).astype(np.float64)
        means = np.bincount(variants, values) / runs
        shares = sparse.csr_array(
            ((values - means[variants]) / np.sqrt(runs * (runs - 1))[variants], (variants, seeds))
        )
        return cls(means, np.asarray((shares @ shares.T).toarray(), dtype=np.float64), runs)

    @classmethod
    def paired(cls, values: Array) -> "Sample":
        """From [variant, seed]."""
        variants, seeds = np.indices(values.shape)
        return cls.of(variants.ravel(), seeds.ravel(), values.ravel())

    def only(self, variants: Sequence[int]) -> "Sample":
        return Sample(self.means[variants], self.covariance[np.ix_(variants, variants)], self.runs[variants])

    def differences(self, first: NDArray[np.intp] | list[int], second: NDArray[np.intp] | list[int]) -> "Differences":
        covariance = self.covariance
        variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
        runs = np.minimum(self.runs[first], self.runs[second])
        return Differences(self.means[first] - self.means[second], np.maximum(variance, 0), runs)

    @cached_property
    def all_pairs(self) -> "Differences":
        return self.differences(*np.triu_indices(len(self.means), 1))


@dataclass(frozen=True)
class Differences:
    observed: Array
    variance: Array
    runs: Array

    def bounds(self, tail: float) -> tuple[Array, Array]:
        """t bounds after adding half a run at +1 and half at -1, so that identical runs never give zero width."""
        n = self.runs
        centre = self.observed * n / (n + 1)
        squares = n * (n - 1) * self.variance + n * self.observed**2
        reach = t_quantile(tail, n - 1) * np.sqrt(((squares + 1) / (n + 1) - centre**2) / n)
        return centre - reach, centre + reach

    def intervals(self, alpha: float) -> list[Interval]:
        return [Interval(*map(float, three)) for three in zip(self.observed, *self.bounds(alpha / 2), strict=True)]


def typical_gap(sample: Sample, alpha: float = 0.05) -> Interval:
    """The root of the noise-corrected mean squared gap between two variants, with a score interval."""
    k, fewest = len(sample.means), float(sample.runs.min())
    per_pair = 2 / (k - 1)
    centring = np.eye(k) - 1 / k
    deviations = centring @ sample.means
    spread = float(deviations @ deviations)
    noise = centring @ sample.covariance @ centring
    square = max(per_pair * (spread - float(noise.trace())), 0)
    noise = noise + centring @ np.diag(0.5 / sample.runs**2) @ centring  # the floor: half a most discordant run
    along = float(deviations @ noise @ deviations) / spread if spread > 1e-18 else float(noise.trace()) / (k - 1)
    # The estimate's variance is slope * x + rest when the true square is x.
    slope = 4 * per_pair * along
    rest = 2 * per_pair**2 * float((noise**2).sum()) * fewest / (fewest - 1)
    t = float(t_quantile(alpha / 2, fewest - 1))
    middle, reach = square + t * t * slope / 2, t * math.sqrt(slope * square + rest + (t * slope) ** 2 / 4)
    return Interval(math.sqrt(square), math.sqrt(max(middle - reach, 0)), min(math.sqrt(middle + reach), 1))


def worst_gap(sample: Sample, alpha: float = 0.05) -> Interval:
    """The largest observed gap, which noise inflates, with bounds that hold for all pairs at once."""
    pairs = sample.all_pairs
    low, high = pairs.bounds(alpha / 2 / len(pairs.observed))
    at_least, at_most = np.maximum(low, -high).max(), np.maximum(high, -low).max()
    return Interval(float(np.ptp(sample.means)), max(float(at_least), 0), min(float(at_most), 1))


def all_within(sample: Sample, margin: float, alpha: float = 0.05) -> bool:
    """An equivalence test on every pair, at 95% since the usual 90% gives 8% false verdicts of stability."""
    low, high = sample.all_pairs.bounds(alpha / 2)
    return bool(np.maximum(high, -low).max() < margin)


def change(before: Interval, after: Interval, extra: float = 0) -> Interval:
    """After minus before, by squaring and adding the two intervals' arms."""
    shift = after.estimate - before.estimate
    down = math.hypot(after.estimate - after.low, before.high - before.estimate, extra)
    up = math.hypot(after.high - after.estimate, before.estimate - before.low, extra)
    return Interval(shift, shift - down, shift + up)


def change_over_wordings(before: Sample, after: Sample, alpha: float = 0.05) -> Interval:
    """The change in the typical gap, with the wordings as the sample: a leave-one-out jackknife."""
    k = len(before.means)

    def shift(kept: Sequence[int]) -> float:
        return typical_gap(after.only(kept)).estimate - typical_gap(before.only(kept)).estimate

    left_out = [shift([index for index in range(k) if index != skipped]) for skipped in range(k)]
    whole, reach = shift(list(range(k))), float(t_quantile(alpha / 2, k - 1)) * math.sqrt((k - 1) * np.var(left_out))
    return Interval(whole, whole - reach, whole + reach)


def spread_over_wordings(means: Array, alpha: float = 0.05) -> Interval:
    """The typical gap between means that have no noise, with the wordings as the sample: a jackknife on its log."""
    k, gap = len(means), math.sqrt(2 * means.var(ddof=1))
    left_out = np.array([2 * np.delete(means, skipped).var(ddof=1) for skipped in range(k)])
    if not left_out.all():
        return Interval(gap, 0, 1 if gap else 0)
    reach = float(t_quantile(alpha / 2, k - 1)) * math.sqrt((k - 1) * np.var(np.log(left_out) / 2))
    return Interval(gap, gap * math.exp(-reach), min(gap * math.exp(min(reach, 100)), 1))


def mean_interval(values: Sequence[float] | Array, alpha: float = 0.05) -> Interval:
    mean = float(np.mean(values))
    reach = float(t_quantile(alpha / 2, len(values) - 1) * np.std(values, ddof=1)) / math.sqrt(len(values))
    return Interval(mean, mean - reach, mean + reach)
