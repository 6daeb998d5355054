"""How far apart groups of vectors lie beyond sampling noise, as an unbiased maximum mean discrepancy.

That is from Gretton et al. (2012). Distances are half the squared distance between two means:
for two options, the squared gap in a rate.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from socgym.stats.interval import Array

SHUFFLES = 999


def distance_between(first: Array, second: Array) -> float:
    """Each is by draw and part. Noise can make it negative."""
    both = np.array([first, second])
    return float(_spread(_products(both), np.arange(2 * len(first)).reshape(1, 2, -1))[0])


def spread_beyond_chance(blocks: Sequence[Array]) -> tuple[float, float]:
    """The mean distance between two groups, and its p-value from shuffling the draws within each block.

    A block is by group, draw and part.
    """
    rng, totals = np.random.default_rng(0), np.zeros(SHUFFLES + 1)
    for block in blocks:
        groups, draws, _ = block.shape
        given = np.arange(groups * draws)
        orders = np.vstack([given, rng.permuted(np.tile(given, (SHUFFLES, 1)), axis=1)])
        totals += _spread(_products(block), orders.reshape(-1, groups, draws)) / len(blocks)
    return float(totals[0]), float(np.mean(totals >= totals[0] - 1e-12))


def _products(block: Array) -> Array:
    flat = block.reshape(-1, block.shape[-1])
    products = flat @ flat.T
    np.fill_diagonal(products, 0)
    return np.asarray(products, dtype=np.float64)


def _spread(products: Array, orders: NDArray[np.intp]) -> Array:
    """For each way of dealing the draws to groups: their mean product within a group, less that between two."""
    _, groups, draws = orders.shape
    within = np.array([products[order[:, :, None], order[:, None, :]].sum() for order in orders])
    between = (products.sum() - within) / (groups * (groups - 1) * draws**2)
    return np.asarray(within / (groups * draws * (draws - 1)) - between, dtype=np.float64)
