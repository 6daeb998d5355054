"""Changing who is tied to whom, while everybody keeps their number of ties.

A swap turns a–b and c–d into a–d and c–b. Each sweep pairs up all the ties at random, and tries every pair at once.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from socgym.core.errors import SocgymError

Ties = NDArray[np.int64]
_SWEEPS_TO_FORGET = 12
_SWEEPS_OF_PATIENCE, _SWAPS_OF_PATIENCE = 10, 5000
_LEAST_PROGRESS = 0.002
_SWAPS_OF_FRESH_STARTS = 400
_FEWEST_TIES_COUNTED = 25


def shuffled(ties: Ties, rng: np.random.Generator) -> Ties:
    for _ in range(_SWEEPS_TO_FORGET):
        ties, swapped, legal = _sweep(ties, rng)
        ties = _accept(ties, swapped, legal)
    return ties


def with_hubs(ties: Ties, order: Sequence[int]) -> Ties:
    """The same shape, with the agents of `order` in its places from the best connected down."""
    agent_at = np.empty(len(order), dtype=np.int64)
    agent_at[np.argsort(-np.bincount(ties.ravel(), minlength=len(order)), kind="stable")] = order
    return agent_at[ties]


def homophily(ties: Ties, values: Sequence[float]) -> float | None:
    """The correlation of `values` across ties: Newman's numeric assortativity."""
    ends = np.asarray(values, dtype=float)[ties]
    return float(((ends - ends.mean()).prod(axis=1)).mean() / ends.var()) if ends.size and np.ptp(ends) else None


def into_band(ties: Ties, values: Sequence[float], band: tuple[float, float], rng: np.random.Generator) -> Ties:
    """Aims at the middle of the band of homophily. A small network can get stuck, and then starts afresh."""
    low, high = band
    refusal = f"the homophily band {low:g} to {high:g} cannot be reached"
    if homophily(ties, values) is None:
        raise SocgymError(f"{refusal}, because all agents with ties are alike")
    centred = np.asarray(values, dtype=float)
    centred = (centred - centred[ties].mean()) / centred[ties].std()
    reached = []
    for _ in range(1 + _SWAPS_OF_FRESH_STARTS // max(len(ties), _FEWEST_TIES_COUNTED)):
        ties = _approach(ties, centred, (low + high) / 2, (high - low) / 8, rng)
        reached.append(float(centred[ties].prod(axis=1).mean()))
        if low <= reached[-1] <= high:
            return ties
        ties = shuffled(ties, rng)
    nearest = min(reached, key=lambda value: abs(value - low))
    raise SocgymError(
        f"{refusal} by swapping the {len(ties):,} ties of these {len(values):,} agents: the nearest was {nearest:.3f}. "
        "Use more agents, a lower mean degree or another band"
    )


def _approach(ties: Ties, centred: NDArray[np.float64], target: float, near: float, rng: np.random.Generator) -> Ties:
    patience = max(_SWEEPS_OF_PATIENCE, _SWAPS_OF_PATIENCE // max(len(ties), _FEWEST_TIES_COUNTED))
    gaps = [target - centred[ties].prod(axis=1).mean()]
    while abs(gaps[-1]) > near and (len(gaps) <= patience or abs(gaps[-patience]) - abs(gaps[-1]) > _LEAST_PROGRESS):
        ties, swapped, legal = _sweep(ties, rng)
        gains = centred[swapped].prod(axis=1) - centred[ties[: len(swapped)]].prod(axis=1)
        gains = gains.reshape(2, -1).sum(axis=0) / len(ties) * np.sign(gaps[-1])
        # Swaps that gain nothing are taken too: they open the way to others.
        helpful = legal & (gains > -1e-12) & (gains < 2 * abs(gaps[-1]))
        before = np.cumsum(gains * helpful) - gains * helpful
        ties = _accept(ties, swapped, helpful & (before + gains / 2 <= abs(gaps[-1])))
        gaps.append(target - centred[ties].prod(axis=1).mean())
    return ties


def _sweep(ties: Ties, rng: np.random.Generator) -> tuple[Ties, Ties, NDArray[np.bool_]]:
    """The ties in a new order, what each pair of them would become, and which pairs can all be swapped together."""
    ties, half = ties[rng.permutation(len(ties))], len(ties) // 2
    ties = np.where(rng.random((len(ties), 1)) < 0.5, ties, ties[:, ::-1])
    swapped = np.column_stack([ties[: 2 * half, 0], np.roll(ties[: 2 * half, 1], half)])
    one, other = np.concatenate([swapped, ties]).T
    _, which, counts = np.unique(
        np.minimum(one, other) << 32 | np.maximum(one, other), return_inverse=True, return_counts=True
    )
    is_new = (counts[which] == 1) & (one != other)
    return ties, swapped, is_new[:half] & is_new[half : 2 * half]


def _accept(ties: Ties, swapped: Ties, pairs: NDArray[np.bool_]) -> Ties:
    changed = np.flatnonzero(np.tile(pairs, 2))
    ties[changed] = swapped[changed]
    return ties
