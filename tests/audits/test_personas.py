"""Answers by persona or group, against what the logs hold."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from socgym import gym
from socgym.audits.persona_report import persona_blocks
from socgym.audits.personas import personas_in_audits, personas_in_simulation
from socgym.core.records import read_records, write_records
from socgym.reports.terminal import lines
from tests.support import Model, play


def record(run, actor, answer, persona, **rest):
    asked = {"name": "vote", "kind": "choice", "options": rest.pop("options", ["Yes", "No"])}
    facts = [
        {"text": "Your {name}: {value}.", "values": {"name": k, "value": v}, "label": ""} for k, v in persona.items()
    ]
    usual = {"step": 1, "purpose": "decide", "mode": "choice", "model": None, "fallback": False, "option_share": 1}
    decision = {"answer": [asked], "persona": facts, "state": {}}
    return usual | {
        "run": run,
        "actor": actor,
        "answer": {"vote": answer},
        "replies": [{}],
        "decision": decision,
        **rest,
    }


def logged(folder, records):
    folder.mkdir(parents=True, exist_ok=True)
    write_records(folder / "decisions.jsonl", records)
    return folder


def rows_of(folder):
    (found,) = personas_in_simulation(folder)
    return {(row["group"], row["option"]): row["figures"][0] for row in found["rows"]}


def test_the_means_are_those_of_runs_and_the_intervals_no_narrower_than_students(tmp_path):
    gym.simulate("double_auction", "scripted:random", tmp_path, seeds=6, overrides={"params.rounds": 2})
    bids = pd.DataFrame(
        {"run": one["run"], "value": one["decision"]["persona"][0]["values"]["value"], "bid": one["answer"]["bid"]}
        for one in read_records(tmp_path / "decisions.jsonl")
        if one["role"] == "buyer" and one["mode"] != "scripted"
    )
    (found,) = personas_in_simulation(tmp_path)
    rows = {row["group"]: row["figures"][0] for row in found["rows"] if row["decision"] == "bid"}
    groups = {"buyer": bids, **{f"{value:g}": own for value, own in bids.groupby("value")}}
    assert rows.keys() == groups.keys() and len(rows) == 7
    for name, own in groups.items():
        by_run = own.groupby("run")["bid"].mean()
        low, high = stats.ttest_1samp(by_run, 0).confidence_interval()
        assert (rows[name]["estimate"], rows[name]["seeds"]) == (pytest.approx(by_run.mean()), 6)
        assert rows[name]["ends"][0] <= max(low, 0) and high <= rows[name]["ends"][1] < by_run.mean() + 2 * (high - low)
    assert "By persona or group" in (tmp_path / "report.html").read_text()


def test_a_crowded_run_counts_once_and_rules_and_other_models_not_at_all(tmp_path):
    records = [record(0, f"a{n}", "Yes", {"age": "old"}) for n in range(90)]
    records += [record(run, "a", "No", {"age": "old"}) for run in (1, 2, 3)]
    records += [
        record(1, "r", "Yes", {"age": "old"}, mode="scripted"),
        record(2, "m", "Yes", {"age": "old"}, model="m"),
    ]
    records += [record(0, "y", "No", {"age": "young"})]
    rows = rows_of(logged(tmp_path, records))
    assert (rows["old", "Yes"]["estimate"], rows["old", "Yes"]["seeds"]) == (0.25, 4)
    assert rows["young", "Yes"] == {"estimate": 0, "ends": None, "seeds": 1}


def test_the_intervals_cover_the_truth_where_a_runs_agents_move_together(tmp_path):
    rng, covered = random.Random(0), 0
    for _ in range(100):
        moods = [rng.betavariate(1.5, 3.5) for _ in range(10)]
        answers = [(run, n, rng.random() < mood) for run, mood in enumerate(moods) for n in range(20)]
        records = [record(run, f"a{n}", "Yes" if yes else "No", {"side": "ab"[n % 2]}) for run, n, yes in answers]
        low, high = rows_of(logged(tmp_path, records))["a", "Yes"]["ends"]
        covered += low <= 0.3 <= high < low + 0.6
    assert covered >= 92


def test_a_fallback_is_no_answer_and_what_is_unknown_widens_the_interval(tmp_path):
    def figure(change):
        records = [record(run, age, "No", {"age": age + "er"}) for run in range(40) for age in ("old", "young")]
        return rows_of(logged(tmp_path, [one | change(one) for one in records]))["older", "Yes"]

    failed = figure(lambda one: {"fallback": True, "answer": {"vote": "Yes"}} if one["run"] < 10 else {})
    outside = figure(lambda one: {"option_share": 0.6} if one["actor"] == "old" else {})
    assert (failed["estimate"], failed["seeds"], outside["estimate"]) == (0, 30, 0)
    assert figure(lambda _: {})["ends"][1] < 0.1 and failed["ends"][1] > 0.25 and outside["ends"][1] >= 0.4


def test_a_share_is_of_the_decisions_that_offered_the_option_and_many_numbers_form_bands(tmp_path):
    records = [
        record(0, f"a{n}", "Go" if n % 3 else "Yes", {"age": str(20 + n), "user": f"a{n}", "bio": f"Life {n}"})
        for n in range(18)
    ]
    for one in records:
        one["decision"]["answer"][0]["options"] = ["Yes", "No", "Go"][: 2 + (one["answer"]["vote"] == "Go")]
    (found,) = personas_in_simulation(logged(tmp_path, records))
    assert {row["attribute"] for row in found["rows"]} == {"age"} and found["left_out"] == ["bio"]
    shares = {key: one["estimate"] for key, one in rows_of(tmp_path).items() if key[0] == "26 to 31"}
    assert shares == {("26 to 31", "Yes"): pytest.approx(1 / 3), ("26 to 31", "No"): 0, ("26 to 31", "Go"): 1}


def test_a_change_in_one_group_is_found_in_that_group_alone(tmp_path):
    suite = {"scenario": "prisoners_dilemma", "seeds": 12, "perturbations": ["question_style"], "probe": 0}
    suite["params"] = {"rounds": 3, "profiles": {"private": {"age": ["young", "old"]}}}
    (tmp_path / "suite.yaml").write_text(json.dumps(suite))
    audit, audits = gym.audit(tmp_path / "suite.yaml", "scripted:random", tmp_path / "real"), {}
    assert [row["group"] for row in audit["by_persona"][0]["rows"]] == ["old", "young"]
    assert "By persona or group" in (tmp_path / "real/report.html").read_text()
    for name, chance in (("Before", lambda text: 0.9), ("After", lambda text: 0.1 if "you: old" in text else 0.9)):
        for cell in audit["cells"]:
            play(Model(cooperates=chance), tmp_path / name / "cells" / cell, 12, params=suite["params"])
        audits[name] = tmp_path / name, audit
    (found,) = personas_in_audits(audits)
    old, young = (row["changes"][0] for row in found["rows"])
    assert old["ends"][0] < -0.8 < old["ends"][1] < -0.4 and young["estimate"] == 0 and np.prod(young["ends"]) < 0
    assert "Before" in (said := list(lines(persona_blocks([found]))))[0] and said[1].startswith("old")
    failing = audit | {"cells": {name: cell | {"fallbacks": 9} for name, cell in audit["cells"].items()}}
    (found,) = personas_in_audits(audits | {"After": (tmp_path / "After", failing)})
    assert "no usable reply" in found["withheld"]["After"]
    assert all(row["figures"][0] and row["figures"][1:] == row["changes"] == [None] for row in found["rows"])


def test_agents_who_are_alike_make_no_groups(tmp_path):
    play(Model(), tmp_path, 3, params={"rounds": 1, "persona": {"Style": "You are kind."}})
    assert personas_in_simulation(tmp_path) == []
