import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socgym.stats.kernels import distance_between, spread_beyond_chance


def drawn(rates, draws, rng):
    return np.eye(2)[(rng.random((len(rates), draws)) < np.array(rates)[:, None]).astype(int)]


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.floats(0, 1), st.floats(0, 1))
def test_the_distance_is_the_squared_gap_with_no_bias_from_few_draws(first, second):
    rng = np.random.default_rng(0)
    found = [distance_between(*drawn([first, second], 4, rng)) for _ in range(1500)]
    assert np.mean(found) == pytest.approx((first - second) ** 2, abs=0.03)


def test_differences_between_blocks_raise_no_alarm_and_one_within_them_does():
    rng = np.random.default_rng(0)
    alarms = [spread_beyond_chance([drawn([rate] * 4, 6, rng) for rate in (0.2, 0.7)])[1] <= 0.05 for _ in range(60)]
    assert sum(alarms) <= 6
    square, p = spread_beyond_chance([drawn([0, 0, 1], 5, rng)])
    assert (square, p < 0.01) == (pytest.approx(2 / 3), True)
