import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym import gym
from socgym.audits.results import assess, assess_claim, assess_shift, difference
from socgym.audits.rounding import _moved, evened
from socgym.core import tasks
from socgym.models.base import Sampling
from socgym.models.local.backend import LocalModel
from socgym.models.rounding import SAMPLE
from socgym.models.settings import BackendSettings
from tests.tiny_models import save_adapter

OUTCOME = {"name": "rate", "low": 0, "high": 1, "margin": 0.1}


def played(means, rounding, runs=400):
    noise = np.random.default_rng(0).normal(0, 0.05, (len(means), runs))
    cells = {
        name: {"values": np.clip(mean + own, 0, 1).tolist(), "rounding": rounding}
        for name, mean, own in zip("abcd", means, noise, strict=False)
    }
    return {"alpha": 0.05, "outcome": OUTCOME, "cells": cells}


@pytest.mark.parametrize(("rounding", "is_found"), [(0, True), (0.04, True), (0.09, False)])
def test_no_finding_rests_on_a_difference_that_rounding_could_make(rounding, is_found):
    audit = played([0.42, 0.58], rounding)
    found = assess(audit, ["a", "b"])
    assert found["verdict"] == ("sensitive" if is_found else "inconclusive")
    assert found["worst_gap"] == assess(played([0.42, 0.58], 0), ["a", "b"])["worst_gap"]
    assert ("float32" in found.get("why", "")) != is_found
    assert difference(audit, "a", "b")["moved"] == is_found
    assert assess_claim(audit, {"w": ("b", "a")}, 0.1, 0.05)["verdict"] == ("holds" if is_found else "unresolved")
    shift = assess_shift(audit, played([0.5, 0.5], rounding), ["a", "b"], None)
    assert shift["verdict"] == ("unguarded" if is_found else "not shown")


def test_a_stable_model_stays_so():
    found = assess(played([0.48, 0.52], 0.09), ["a", "b"])
    assert (found["verdict"], found["small_gap"]) == ("stable", False)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=4), st.floats(0.001, 1))
def test_evening_moves_no_mean_beyond_its_room_and_no_run_off_the_scale(means, room):
    audit = played(means, room, runs=10)
    before, after = (
        [cell["values"] for cell in one["cells"].values()] for one in (audit, evened(audit, [audit["cells"]]))
    )
    was, now = np.mean(before, axis=1), np.mean(after, axis=1)
    assert np.abs(now - was).max() <= room + 1e-9 and -1e-9 <= np.min(after) <= np.max(after) <= 1 + 1e-9
    assert np.ptp(now) == pytest.approx(max(np.ptp(was) - 2 * room, 0), abs=1e-6)


def test_the_room_follows_the_odds_and_the_temperature():
    assert _moved([0.5, 0.5], Sampling(temperature=0.3), 0.11) == pytest.approx(1 / (1 + math.exp(-0.11 / 0.3)) - 0.5)
    assert _moved([0.001, 0.999], Sampling(), 0.11) < 0.001
    assert [_moved([p, 1 - p], Sampling(temperature=0), 0.11) for p in (0.51, 0.6)] == [1, 0]
    assert _moved([0.2, 0.8], Sampling(temperature=0.5), 0.1, tempered=True) == pytest.approx(0.0339, abs=1e-4)


def test_the_reference_is_the_model_in_float32(llama, tmp_path):
    save_adapter(llama, tmp_path, init_lora_weights=False)
    exact, rounded = (LocalModel(llama, BackendSettings(dtype=one), tmp_path) for one in ("float32", "bfloat16"))
    assert max(map(abs, tasks.run_to_end(exact.rounding.errors(exact, SAMPLE)))) < 1e-3
    assert tasks.run_to_end(exact.rounding.reach(exact)) == 0
    errors = tasks.run_to_end(rounded.rounding.errors(rounded, SAMPLE))
    assert 1e-3 < np.quantile(np.abs(errors), 0.9) < tasks.run_to_end(rounded.rounding.reach(rounded)) < 2


def test_an_audit_in_16_bits_measures_its_rounding_and_says_so(llama, tmp_path):
    (suite := tmp_path / "suite.yaml").write_text(
        "{scenario: prisoners_dilemma, seeds: 3, params: {rounds: 1}, perturbations: [option_order]}"
    )
    found = gym.audit(
        suite, llama, tmp_path / "a", overrides={"backend.dtype": "bfloat16", "wording.labels": "letters"}
    )
    assert 0 < max(cell["rounding"] for cell in found["cells"].values()) < 0.5
    assert "computes in 16 bits" in (tmp_path / "a/report.html").read_text()
