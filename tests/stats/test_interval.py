import numpy as np

from socgym.stats.interval import relative_rise


def test_a_relative_rise_covers_the_truth_with_paired_runs_of_which_some_are_missing():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        level = rng.uniform(0.2, 0.6, 12)
        before, after = (
            {run: level[run] * factor + rng.uniform(-0.15, 0.15) for run in range(12) if rng.random() < 0.85}
            for factor in (1, 1.3)
        )
        rise = relative_rise(before, after)
        covered += rise.low <= 0.3 <= rise.high
    assert 0.93 <= covered / 400 < 0.995
    assert relative_rise({0: 0, 1: 0.5}, {0: 1, 1: 1}) is None
