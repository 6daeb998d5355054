"""The estimators of gaps, against other routes to the same figures: enumeration, scipy and statsmodels."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from socgym.stats.gaps import Sample, change, change_over_wordings, typical_gap, unseen_share, worst_gap
from socgym.stats.interval import Interval


def outcomes(means, seeds, seed=0):
    """By variant and seed. A seed's luck is shared."""
    rng = np.random.default_rng(seed)
    return np.array(means)[:, None] + rng.normal(0, 0.03, (len(means), seeds)) + rng.normal(0, 0.04, seeds)


def typical_by_enumeration(values):
    """Two seeds' gaps are independent, so the mean of their products is the squared gap, free of noise."""
    products = [one * other for a, b in combinations(values, 2) for one, other in permutations(a - b, 2)]
    return np.sqrt(max(np.mean(products), 0))


@pytest.mark.parametrize("means", [(0.5, 0.5), (0.4, 0.6), (0.5, 0.5, 0.52), (0.3, 0.4, 0.4, 0.5, 0.7)])
@pytest.mark.parametrize("seeds", [3, 12])
def test_the_gaps_are_those_found_by_going_through_every_pair(means, seeds):
    sample = Sample.paired(values := outcomes(means, seeds))
    assert sample.covariance == pytest.approx(np.cov(values) / seeds)
    assert typical_gap(sample).estimate == pytest.approx(typical_by_enumeration(values))
    assert worst_gap(sample).estimate == pytest.approx(np.ptp(values.mean(axis=1)))


@pytest.mark.parametrize("formula", ["C(variant) + C(seed)", "C(variant)"])
def test_the_typical_gap_is_the_variance_component_of_an_anova(formula):
    values = outcomes((0.3, 0.45, 0.5, 0.52), 9)
    variants, seeds = (one.ravel() for one in np.indices(values.shape))
    table = anova_lm(
        ols(f"y ~ {formula}", pd.DataFrame({"y": values.ravel(), "variant": variants, "seed": seeds})).fit()
    )
    sample = Sample.of(variants, seeds if "seed" in formula else np.arange(values.size), values.ravel())
    component = (table.mean_sq["C(variant)"] - table.mean_sq["Residual"]) / 9
    assert typical_gap(sample).estimate == pytest.approx(np.sqrt(2 * component))


@pytest.mark.parametrize("groups", [1, 5])
def test_with_many_runs_the_worst_gaps_bounds_are_scipys_paired_ones_with_bonferroni_below(groups):
    values = outcomes((0.4, 0.45, 0.5), 5000)
    found, widest = worst_gap(Sample.paired(values), groups=groups), stats.ttest_rel(values[2], values[0])
    low, high = widest.confidence_interval(1 - 0.05 / 3 / groups).low, widest.confidence_interval().high
    assert (found.estimate - found.low, found.high - found.estimate) == pytest.approx(
        (found.estimate - low, high - found.estimate), rel=0.02
    )


def test_with_many_runs_the_typical_gaps_interval_is_the_bootstraps():
    values = outcomes((0.4, 0.45, 0.47, 0.5), 2000)

    def between_means(seeds):
        return np.sqrt(np.mean([(a - b) ** 2 for a, b in combinations(values[:, seeds].mean(axis=1), 2)]))

    rng, found = np.random.default_rng(0), typical_gap(Sample.paired(values))
    reach = 1.96 * np.std([between_means(rng.integers(0, 2000, 2000)) for _ in range(2000)])
    assert (found.estimate - found.low, found.high - found.estimate) == pytest.approx((reach, reach), rel=0.05)


@pytest.mark.parametrize(("before", "after"), [((3, 10), (0, 20)), ((48, 80), (56, 70))])
def test_a_change_between_two_wilson_intervals_is_newcombes(before, after):
    was, now = (Interval(k / n, *proportion_confint(k, n, method="wilson")) for k, n in (before, after))
    found = change(was, now)
    assert (found.low, found.high) == pytest.approx(confint_proportions_2indep(*after, *before, method="newcomb"))


def test_a_change_over_wordings_has_the_t_interval_of_the_jackknifes_pseudo_values():
    before, after = outcomes((0.3, 0.4, 0.5, 0.55, 0.7), 6), outcomes((0.45, 0.5, 0.5, 0.55, 0.6), 6, seed=1)

    def shift(left_out):
        return np.subtract(*(typical_by_enumeration(np.delete(one, left_out, axis=0)) for one in (after, before)))

    error = stats.sem([5 * shift([]) - 4 * shift([wording]) for wording in range(5)])
    found = change_over_wordings(Sample.paired(before), Sample.paired(after))
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 4, shift([]), error))


@pytest.mark.parametrize("runs", [3, 30])
def test_the_share_that_runs_could_miss_is_the_exact_binomial_bound(runs):
    assert unseen_share(runs, 0.05) == pytest.approx(stats.binomtest(0, runs, alternative="less").proportion_ci().high)
