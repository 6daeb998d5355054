import importlib.util
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from socgym.audits.statistics import Sample, all_within, change, change_over_wordings, typical_gap, worst_gap
from socgym.audits.verdicts import sensitivity, shift, still_listening
from tests.support import SHARED

WORKSHEET = SHARED / "recipes/statistics_worksheet.py"
OUTCOMES = arrays(
    float, st.tuples(st.integers(2, 6), st.integers(3, 12)), elements=st.integers(0, 10).map(lambda n: n / 10)
)


def runs(rates, seeds=30, seed=0):
    """Two-peaked outcomes with independent seeds."""
    return Sample.paired((np.random.default_rng(seed).random((len(rates), seeds)) < np.array(rates)[:, None]) * 1.0)


@pytest.fixture(scope="module")
def worksheet():
    if not WORKSHEET.exists():
        pytest.skip("the method's worksheet is not beside the checkout")
    spec = importlib.util.spec_from_file_location("worksheet", WORKSHEET)
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["worksheet"])
        spec.loader.exec_module(module)
    return module


@given(values=OUTCOMES)
def test_the_estimators_equal_the_methods_worksheet(worksheet, values):
    sample = Sample.paired(values)
    expected = np.ravel(worksheet.typical_gap(values[None]))
    assert list(vars(typical_gap(sample)).values()) == pytest.approx([*expected[:2], min(expected[2], 1)], abs=1e-6)
    low, high, stable = np.ravel(worksheet.worst_gap(values[None], margin=0.6))
    assert (worst_gap(sample).low, worst_gap(sample).high, all_within(sample, 0.6)) == pytest.approx(
        (low, high, stable)
    )


@given(OUTCOMES, st.randoms())
def test_gaps_ignore_order_direction_and_what_a_seed_shares(values, rng):
    rows, columns = (rng.sample(range(size), size) for size in values.shape)
    shared = np.array([rng.random() for _ in columns])
    for estimator in (typical_gap, worst_gap):
        gap = estimator(Sample.paired(values))
        assert 0 <= gap.low <= gap.estimate + 1e-9
        assert gap.low < gap.high <= 1
        assert vars(estimator(Sample.paired(shared - values[rows][:, columns]))) == pytest.approx(vars(gap), abs=1e-6)


def test_a_hand_worked_gap():
    sample = Sample.paired(np.array([[0.9] * 30, [0.5] * 30, [0.1] * 30]))
    assert typical_gap(sample).estimate == pytest.approx(np.sqrt((0.4**2 + 0.4**2 + 0.8**2) / 3))
    assert worst_gap(sample).estimate == pytest.approx(0.8)


def test_noise_is_rarely_called_sensitive_and_intervals_cover():
    nulls = [runs([0.5] * 6, seed=seed) for seed in range(300)]
    assert np.mean([worst_gap(sample).low > 0 for sample in nulls]) < 0.06
    rates = np.linspace(0.2, 0.8, 6)
    gaps = [typical_gap(runs(rates, seed=seed)) for seed in range(300)]
    assert np.mean([gap.low <= np.sqrt(2 * rates.var(ddof=1)) <= gap.high for gap in gaps]) > 0.92


def test_verdicts():
    assert sensitivity(runs([0.9, 0.1]), 0.1, 1)["verdict"] == "sensitive"
    assert sensitivity(runs([1, 1]), 0.1, 1)["verdict"] == "stable"
    unclear = sensitivity(runs([0.5, 0.5]), 0.1, 1)
    assert (unclear["verdict"], unclear["runs_needed"] > 30) == ("inconclusive", True)
    small = sensitivity(Sample.paired(np.array([[0.5] * 200, [0.55] * 200])), 0.1, 1)
    assert (small["verdict"], small["small_gap"]) == ("stable", True)


RESPONSIVE = [0.62, 0.58, 0.6, 0.61, 0.59]
DEAF = [0.02, -0.01, 0.0, 0.03, 0.01]


@pytest.mark.parametrize(
    ("after", "was", "now", "verdict"),
    [
        ([0.7] * 4, RESPONSIVE, RESPONSIVE, "reduced"),
        ([0.7] * 4, DEAF, RESPONSIVE, "reduced"),
        ([1.0] * 4, RESPONSIVE, DEAF, "no credit"),
        ([0.5] * 4, DEAF, DEAF, "no credit"),
        ([0.74, 0.74, 0.26, 0.26], RESPONSIVE, [0.6 * value for value in RESPONSIVE], "no credit"),
        ([0.9, 0.9, 0.1, 0.1], RESPONSIVE, RESPONSIVE, "not shown"),
        ([1, 1, 0, 0], RESPONSIVE, RESPONSIVE, "increased"),
    ],
    ids=["cure", "cure from deaf", "constant", "coin", "diluted", "same", "worse"],
)
def test_only_a_model_that_still_listens_gets_credit(after, was, now, verdict):
    before = runs([0.9, 0.9, 0.1, 0.1], seeds=200)
    assert shift(before, runs(after, seeds=200, seed=1), still_listening(was, now), 1)["verdict"] == verdict


def test_a_fall_that_rests_on_one_wording_does_not_generalise():
    listening, after = still_listening(RESPONSIVE, RESPONSIVE), runs([1] * 12)
    assert shift(runs([1, 0] * 6), after, listening, 1)["generalises"]
    one_bad = runs([1] * 11 + [0])
    assert change(typical_gap(one_bad), typical_gap(after)).high < 0 < change_over_wordings(one_bad, after).high
    assert not shift(one_bad, after, listening, 1)["generalises"]
    assert not shift(runs([1, 0] * 4), runs([1] * 8), listening, 1)["generalises"]
