import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from socgym import gym
from socgym.core.errors import SocgymError
from tests.support import reply_with, socgym


def table(shifts=(0, 1), runs=20, seed=0, names=("control", "treated", "other")):
    rng = np.random.default_rng(seed)
    rows = [(name, run, rng.normal(shift)) for name, shift in zip(names, shifts, strict=False) for run in range(runs)]
    return pd.DataFrame(rows, columns=["arm", "trial", "score"])


def ask(rows, **more):
    return gym.analyze(rows, outcome="score", group="arm", **more)["answers"][0]


def test_the_command_leaves_a_report_and_means(tmp_path):
    table().to_csv(tmp_path / "t.csv", index=False)
    done = socgym(
        "analyze", tmp_path / "t.csv", "--outcome", "score", "--group", "arm", "--out", tmp_path / "a", "--json"
    )
    assert json.loads(done.stdout)["means"] == pytest.approx(table().groupby("arm")["score"].mean().to_dict())
    page = (tmp_path / "a/report.html").read_text()
    assert "exploratory" in page and "<svg" in page and "made from templates" in page
    (tmp_path / "a/report.html").unlink()
    assert gym.report(tmp_path / "a").read_text() == page
    assert gym.report(gym.export(tmp_path / "a")[0]).read_text() == page


def test_a_spreadsheets_habits_change_nothing(tmp_path):
    messy = table().assign(arm=lambda rows: rows["arm"].where(rows.index % 7 != 3, rows["arm"].str.upper()))
    text = messy.rename(columns=str.title).to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "t.csv").write_text(f"Results\n\n{text}\n;;\n", encoding="utf-8-sig")
    found = ask(tmp_path / "t.csv")
    assert found["analyses"][0]["tests"][0]["p"] == pytest.approx(ask(table())["analyses"][0]["tests"][0]["p"])
    assert "letter case" in found["notes"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.iloc[:22], "too few runs: the group 'treated' has 2"),
        (lambda rows: rows.assign(score=3), r"score is constant \(3 in every run\)"),
        (lambda rows: rows.assign(arm="a"), "arm is constant"),
        (lambda rows: rows.assign(score=None), "no row has score"),
        (lambda rows: rows.assign(score=rows["score"].astype(object).where(rows.index != 4, "high")), "row 5: 'high'"),
    ],
)
def test_what_cannot_be_tested_gets_a_message(change, message):
    with pytest.raises(SocgymError, match=message):
        ask(change(table()))


def test_every_exclusion_is_stated():
    rows = table((0, 1, 2))
    rows.loc[(rows.index == 2) | (rows["arm"] == "other"), "score"] = None
    rows.loc[25, "arm"] = None
    notes = " ".join(ask(rows, seed="trial")["notes"])
    for said in (
        "lack of score: 21 of 60 rows (the first is row 3)",
        "whole group 'other'",
        "lack of arm: 1",
        "same seed: 2",
    ):
        assert said in notes


def test_many_rows_of_one_run_count_once():
    once = ask(table(), seed="trial")
    often = ask(pd.concat([table()] * 30), seed="trial")
    assert often["analyses"][0]["tests"][0]["p"] == pytest.approx(once["analyses"][0]["tests"][0]["p"])
    assert "add --seed run" in ask(pd.concat([table()] * 2).rename(columns={"trial": "run"}))["notes"][-1]


def test_tests_are_corrected_and_marked():
    rows = table((0, 0.7, 0.3))
    tests = [test for analysis in ask(rows)["analyses"] for test in analysis["tests"]]
    smallest = min(tests, key=lambda test: test["p"])
    assert len(tests) == 3 and smallest["p_holm"] == pytest.approx(3 * smallest["p"])
    assert [ask(rows, planned=planned)["analyses"][0]["exploratory"] for planned in (False, True)] == [True, False]


def test_a_null_needs_a_narrow_interval():
    def verdict(runs, shift=0):
        return ask(table((0, shift), runs), margin=0.3)["analyses"][0]["tests"][0]["verdict"]

    assert [verdict(10), verdict(1000), verdict(5000, 0.1), verdict(100, 1)] == [
        "inconclusive",
        "null",
        "negligible",
        "effect",
    ]


def test_a_failed_assumption_adds_a_check_and_keeps_the_test():
    rows = table(runs=15).assign(score=lambda rows: np.exp(3 * rows["score"]))
    first, second = ask(rows)["analyses"]
    assert [first["method"], first["assumptions"][1]["holds"]] == ["welch_t", False]
    assert [second["method"], second["role"]] == ["mann_whitney", "check"]


def test_types_choose_the_method():
    def methods(score):
        return [one["method"] for one in ask(table().assign(score=score))["analyses"]]

    assert methods(["Cooperate", "Defect", "defect", "Defect"] * 10) == ["fisher_exact"]
    assert methods(["red", "green", "blue", "red"] * 10) == ["chi_square"]
    assert methods([2] * 20 + [5] * 20) == ["mann_whitney"]


def test_a_method_that_ignores_the_question_is_refused():
    with pytest.raises(SocgymError, match=r"welch_t does not answer .* ignores predictors \(trial\)"):
        ask(table(), predictors="trial", method="welch_t")


def test_the_review_sends_back_a_models_choice(tmp_path, monkeypatch):
    replies = iter(
        [
            {"method": "pearson", "plot": "dots"},
            {"method": "welch_anova", "plot": "dots"},
            {"answers": False, "why": "It gives no direction."},
            {"method": "mann_whitney", "plot": "dots"},
            {"answers": True, "why": "Yes."},
        ]
    )
    requests = reply_with(monkeypatch, lambda *_: next(replies))
    found = ask(table(), model="openai:m", out=tmp_path, question="Is treated higher?")
    assert [back["method"] for back in found["sent_back"]] == ["pearson", "welch_anova"]
    assert [(one["method"], one["chosen_by"]) for one in found["analyses"]] == [("mann_whitney", "openai:m")]
    assert not any(f"{table()['score'].mean():.2f}" in request.messages[-1]["content"] for request in requests)


def test_agreement_with_people():
    people = table((0, 1, 2), 200, 1).assign(
        score=lambda rows: 2 * rows["score"], arm=lambda rows: rows["arm"].str.title()
    )
    agents = table((0, 1, 2), 200)
    found = gym.analyze(agents, outcome="score", group="arm", people=people)["people"]
    means = [rows.groupby("arm")["score"].mean().to_numpy() for rows in (agents, people)]
    variances = [rows.groupby("arm")["score"].var().mean() for rows in (agents, people)]
    assert found["correlation"] == pytest.approx(stats.pearsonr(*means).statistic)
    assert found["mean_gap"] == pytest.approx(np.abs(means[0] - means[1]).mean())
    assert found["variance_ratio"]["estimate"] == pytest.approx(variances[0] / variances[1])
    assert 0.19 < found["variance_ratio"]["low"] < 0.25 < found["variance_ratio"]["high"] < 0.33
    effect = found["effects"][1]
    assert [effect[side][key] for side in ("agents", "people") for key in ("estimate", "d")] == pytest.approx(
        [2, 2, 4, 2], abs=0.4
    )


def test_run_folders_are_tables_of_runs(tmp_path):
    audit = gym.audit("trails_persona", "scripted:random", tmp_path / "a", overrides={"seeds": 4, "params.rounds": 3})
    found = gym.analyze(tmp_path / "a", group="variant")
    for variant, mean in found["means"].items():
        assert mean == pytest.approx(np.mean([c["values"] for c in audit["cells"].values() if c["variant"] == variant]))
    gym.simulate("culture", "scripted:random", tmp_path / "s", seeds=5, preset="small")
    trend = gym.analyze(tmp_path / "s", time="round")["answers"][0]["analyses"][0]
    assert (trend["method"], trend["tests"][0]["runs"], trend["tests"][0]["verdict"]) == ("run_trend", 5, "effect")
