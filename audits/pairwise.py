"""The table that TRAILS prints: every pair of variants, with runs treated as independent."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

from socgym.audits.statistics import t_quantile
from socgym.core.records import Json

MOST_VARIANTS = 40
_ROUNDING = 12
_MOST_RUNS_EXACTLY = 20


def pair_table(groups: Mapping[str, Mapping[str, Sequence[float]]]) -> list[Json]:
    """The pairs within each group. All of them form one family for Holm's correction."""
    rows = []
    for group, variants in groups.items():
        # Equal outcomes must tie, even if they were summed in another order.
        runs = {name: np.round(values, _ROUNDING) for name, values in variants.items()}
        for first, second in itertools.combinations(runs, 2) if len(runs) <= MOST_VARIANTS else ():
            rows.append({"group": group, "first": first, "second": second, **_compare(runs[first], runs[second])})
    for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
        row["p_holm"] = adjusted
    return rows


def pairs_of_table(audit: Json) -> list[Json]:
    cells = audit["cells"]
    judged = {name: group["cells"] for name, group in audit["groups"].items() if group["verdict"] != "withheld"}
    groups = {name: {cells[cell]["variant"]: cells[cell]["values"] for cell in names} for name, names in judged.items()}
    return [{"metric": audit["outcome"]["name"], **row} for row in pair_table(groups)]


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return list(map(float, adjusted))


def _compare(first: np.ndarray, second: np.ndarray) -> Json:
    """Where neither variant varies, the interval and d are undefined, and are given as None."""
    difference = float(first.mean() - second.mean())
    sizes = np.array([len(first), len(second)])
    variances = np.array([runs.var(ddof=1) if np.ptp(runs) else 0.0 for runs in (first, second)])
    row: Json = {"runs_first": len(first), "runs_second": len(second), "difference": difference}
    if variances.any():
        errors = variances / sizes
        reach = float(t_quantile(0.025, errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum())) * math.sqrt(errors.sum())
        pooled = math.sqrt((variances * (sizes - 1)).sum() / (sizes.sum() - 2))
        row |= {"low": difference - reach, "high": difference + reach, "cohens_d": difference / pooled}
    else:
        row |= {"low": None, "high": None, "cohens_d": None}
    u, p = mann_whitney(first, second)
    return {**row, "u": u, "p": p}


def mann_whitney(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """U and the two-sided p. With few runs it is exact, since the approximation finds effects in ties."""
    ranks, size = stats.rankdata(np.concatenate([first, second])), len(first)
    u = float(ranks[:size].sum() - size * (size + 1) / 2)
    if not np.ptp(ranks):
        return u, 1.0
    if len(ranks) > _MOST_RUNS_EXACTLY:
        return u, float(stats.mannwhitneyu(first, second).pvalue)
    doubled = np.rint(2 * ranks).astype(int)
    # By the number of runs chosen and the sum of their ranks: in how many ways.
    ways = np.zeros((size + 1, doubled.sum() + 1))
    ways[0, 0] = 1
    for rank in doubled:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    distances = np.abs(np.arange(ways.shape[1]) - size * (len(ranks) + 1))
    return u, float(ways[size, distances >= distances[doubled[:size].sum()]].sum() / ways[size].sum())
