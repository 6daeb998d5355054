import csv
import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from socgym import gym
from socgym.audits.table_report import describe_table
from socgym.core.errors import SocgymError
from tests.support import SHARED

FAIRGAME = SHARED / "data/results/fairgame_prisoners_dilemma.csv"


def results(means, seeds=20, noise=0.05, **constant):
    rng = np.random.default_rng(0)
    rows = [
        {"wording": name, "seed": seed, "score": round(mean + rng.uniform(-noise, noise), 4), **constant}
        for name, mean in means.items()
        for seed in range(seeds)
    ]
    return pd.DataFrame(rows)


def audit(table, **options):
    return gym.audit_table(table, outcome="score", variant="wording", **options)


@pytest.mark.skipif(not FAIRGAME.exists(), reason="the FAIRGAME results are not beside the checkout")
def test_fairgame_finds_one_model_sensitive_to_language_and_not_the_other():
    found = gym.audit_table(FAIRGAME, outcome="cooperation", variant="language", by="model")["results"]
    gemini, gpt = sorted(found, key=lambda result: "GPT" in result["by"]["model"].upper())
    assert (gpt["verdict"], gemini["verdict"] != "sensitive") == ("sensitive", True)
    assert (min(gpt["means"].values()), max(gpt["means"].values())) == pytest.approx((0.475, 0.641), abs=0.001)


def test_each_model_of_a_table_without_seeds_gets_the_figures_and_the_verdict_of_its_own_anova():
    rng, rates = np.random.default_rng(0), {"even": [0.5] * 4, "swayed": [0.4, 0.5, 0.55, 0.7]}
    table = pd.DataFrame(
        {"model": model, "language": language, "cooperation": rng.binomial(10, rng.beta(rate, 1 - rate)) / 10}
        for model, own in rates.items()
        for language, rate in zip(("ar", "en", "fr", "vn"), own, strict=True)
        for _ in range(150)
    )
    found = gym.audit_table(table.sample(frac=1, random_state=0), outcome="cooperation", variant="language", by="model")
    for result in found["results"]:
        runs = table[table.model == result["by"]["model"]].groupby("language").cooperation
        anova = stats.f_oneway(*(own for _, own in runs))
        assert result["means"] == pytest.approx(runs.mean().to_dict())
        squared = 2 * max(anova.statistic - 1, 0) * runs.var().mean() / 150
        assert result["typical_gap"]["estimate"] == pytest.approx(np.sqrt(squared))
        assert (result["verdict"] == "sensitive") == (anova.pvalue < 0.05) == (result["by"]["model"] == "swayed")
    assert len(found["results"]) == 2


def to_excel(table, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Pilot results"]}).to_excel(book, sheet_name="Notes")
        table.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Study 1"


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.csv", lambda table, path: table.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig")),
        ("t.tsv", lambda table, path: table.to_csv(path, sep="\t", index=False, encoding="utf-16")),
        ("t.xlsx", to_excel),
        ("t.jsonl", lambda table, path: table.to_json(path, orient="records", lines=True)),
        ("t.json", lambda table, path: table.to_json(path, orient="records", indent=2)),
        ("t.parquet", lambda table, path: table.set_index("wording").to_parquet(path)),
        ("t.dta", lambda table, path: table.astype({"wording": "category"}).to_stata(path, write_index=False)),
        ("t.sav", lambda table, path: pyreadstat.write_sav(table, path)),
    ],
)
def test_every_format_gives_the_dataframes_result(tmp_path, name, save):
    table = results({"a": 0.2, "b": 0.7, "None": 0.5})
    save(table, tmp_path / name)
    assert audit(tmp_path / name, seed="seed") == audit(table, seed="seed")
    with pytest.raises(SocgymError, match="no column 'scor'; did you mean 'score'"):
        gym.audit_table(tmp_path / name, outcome="scor", variant="wording")


def test_rows_of_one_seed_are_one_run_and_runs_are_paired():
    luck = np.random.default_rng(0).uniform(0, 0.8, 40)
    table = pd.concat(
        pd.DataFrame({"wording": name, "seed": range(40), "score": luck + gap}) for name, gap in (("a", 0), ("b", 0.1))
    )
    assert audit(table, independent=True)["verdict"] == "inconclusive"
    paired, repeated = audit(table, seed="seed"), audit(pd.concat([table] * 2), seed="seed")
    assert paired["verdict"] == "sensitive"
    assert repeated["results"] == paired["results"]
    assert repeated["notes"] == ["Rows that share a variant and a seed are averaged: 160 rows make 80 runs."]


def test_seeds_that_are_never_shared_give_the_unpaired_result_and_a_note():
    table = results({"a": 0.2, "b": 0.7}).assign(seed=range(40))
    assert audit(table, seed="seed")["results"] == audit(table)["results"]
    assert "40 seeds are missing from some variants" in audit(table, seed="seed")["notes"][0]


@given(st.floats(0.01, 1000), st.floats(-1000, 1000))
def test_any_scale_gives_the_same_verdict_in_its_own_units(width, low):
    table = results({"a": 0.2, "b": 0.7})
    (plain,) = audit(table, seed="seed")["results"]
    scaled = audit(table.assign(score=table.score * width + low), range=(low, low + width), seed="seed")
    assert scaled["margin"] == pytest.approx(width / 10)
    assert scaled["results"][0]["typical_gap"] == pytest.approx(
        {key: value * width for key, value in plain["typical_gap"].items()}
    )


def test_three_runs_a_cell_get_a_verdict_and_gaps_in_the_data_are_stated():
    assert audit(results({"a": 0, "b": 1}, seeds=3, noise=0), seed="seed")["verdict"] == "inconclusive"
    table = pd.concat(
        [results({"a": 30, "b": 50}, model="x"), results({"a": 30, "b": 50}, seeds=2, model="y")], ignore_index=True
    )
    table.loc[4, "score"] = None
    found = audit(table, by="model", margin=5, seed="seed")
    assert [result["verdict"] for result in found["results"]] == ["sensitive", "withheld"]
    assert found["range"] is None
    assert found["notes"][0] == "1 rows have no score (the first is row 5)."
    assert "unequal numbers of runs, from 19 to 20" in found["notes"][1]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (results({"a": 0.2, "b": 0.7}, seeds=1), {}, "too few runs"),
        (results({"a": 0.2}), {}, "only one variant"),
        (results({"a": 0.2, "b": 7}), {"range": (0, 1)}, "row 21: .* is outside the range"),
        (results({"a": 0.2, "b": 0.7}), {"margin": 10}, "margin is in the outcome's units"),
        (results({"a": 0.2, "": 0.7}), {}, "row 21: wording is empty"),
        (results({"a": 5, "b": 5}, noise=0), {}, "give its range"),
        (results({"a": 30, "b": 45}), {}, r"from 29.9.* \(row 12\) to 45.* --range LOW HIGH, .* --margin"),
        (results({"a": 0.2, "b": 1e200}), {"margin": 1}, "row 21: .* beyond the limit"),
        (results({"a": 0.2, "b": 0.7}), {"range": (-1e308, 1e308)}, "within the limit"),
        (results({"a": 0.2, "b": 0.7}), {"by": "wording"}, "two purposes"),
    ],
)
def test_a_table_that_cannot_be_audited_says_why(table, options, message):
    with pytest.raises(SocgymError, match=message):
        audit(table, seed="seed", **options)


@pytest.mark.parametrize(
    ("treated", "direction", "verdict", "higher"),
    [
        ({"a": 0.8, "b": 0.9}, None, "holds", "nudge"),
        ({"a": 0.2, "b": 0.1}, None, "holds", "Control"),
        ({"a": 0.2, "b": 0.1}, "higher", "unresolved", "nudge"),
        ({"a": 0.9, "b": 0.2}, None, "flips", "nudge"),
        ({"a": 0.9, "b": 0.5}, None, "unresolved", "nudge"),
        ({"a": 0.9, "b": 0.9, "c": 0.9}, None, "withheld", "nudge"),
    ],
)
def test_claims(treated, direction, verdict, higher):
    table = pd.concat([results(treated, arm="nudge"), results({"a": 0.5, "b": 0.5}, arm="Control")])
    (claim,) = audit(table, treatment="arm", direction=direction, seed="seed")["claims"]
    assert (claim["verdict"], claim["higher"]) == (verdict, higher)


@pytest.mark.parametrize(
    ("ordinary", "code"), [((20, 60), -99), ((1, 7), 99), ((1, 5), 9), ((0, 100), -1), ((0, 1), -9), ((0, 80), 9999)]
)
def test_a_code_for_a_missing_value_is_named_unless_the_range_allows_it(ordinary, code):
    table = pd.DataFrame({"wording": ["a", "b"] * 20, "score": np.linspace(*ordinary, 40).round()})
    assert audit(table, margin=0.5)["verdict"]
    table.loc[[6, 9], "score"] = code
    for options in ({}, {"margin": 0.5}, {"range": ordinary}):
        with pytest.raises(SocgymError, match=rf"row 7: {code} in score \(2 cells"):
            audit(table, **options)
    assert audit(table, range=(-100, 10_000))["range"] == [-100, 10_000]


@pytest.mark.parametrize("scale", [range(1, 10), range(-3, 4), (-1, 1), (-1, 0, 1), range(100), range(-12, 40)])
def test_a_scale_that_ends_on_such_a_number_is_not_stopped(scale):
    table = pd.DataFrame([(wording, score) for wording in "ab" for score in [*scale] * 9], columns=["wording", "score"])
    assert audit(table, margin=1)["results"][0]["means"]["a"] == pytest.approx(np.mean(scale))


def test_a_margin_alone_claims_no_range(tmp_path):
    found = audit(results({"a": 5.2, "b": 5.25}, seeds=40), seed="seed", margin=0.6, out=tmp_path)
    assert (found["verdict"], found["range"]) == ("stable", None)
    assert "range of" not in (tmp_path / "report.html").read_text() + next(describe_table(found))


@pytest.mark.parametrize("has_rows", [True, False])
def test_missing_outcomes_withhold_whether_or_not_they_left_a_row(has_rows, tmp_path):
    table = results({"a": 0.6, "b": 0.6}, seeds=90)
    assert audit(table[:-40], seed="seed")["verdict"] == "stable"
    table.loc[(table.wording == "b") & (table.seed % 3 == 1), "score"] = None
    (found,) = audit(table if has_rows else table.dropna(), seed="seed", out=tmp_path)["results"]
    assert found["verdict"] == "withheld" and "33" in found["why"] and "'b'" in found["why"]


def test_missing_rows_within_runs_withhold():
    table = pd.concat([results({"a": 0.6, "b": 0.6}, seeds=40)] * 4, ignore_index=True)
    table.loc[:39, "score"] = None
    assert audit(table, seed="seed")["verdict"] == "withheld"


def test_groups_and_claims_share_one_chance_of_a_false_alarm():
    barely = np.concatenate([np.full(30, 0.4), np.linspace(0.05, 1, 30) + 0.015]).clip(max=1)  # p is about .01
    site = pd.DataFrame({"seed": [*range(30)] * 2, "side": np.repeat(["off", "on"], 30), "score": barely})
    one, many = (pd.concat(site.assign(site=number) for number in range(count)) for count in (1, 20))
    for sites, verdict, claim in ((one, "sensitive", "holds"), (many, "inconclusive", "unresolved")):
        assert audit(sites.rename(columns={"side": "wording"}), seed="seed", by="site")["verdict"] == verdict
        arms = pd.concat(sites.assign(wording=wording) for wording in "ab")
        assert audit(arms, seed="seed", by="site", treatment="side")["claims"][0]["verdict"] == claim


@pytest.mark.parametrize("twin", ["SAY it", "say  it", "say it "])
def test_variants_that_differ_only_in_case_or_spacing_are_asked_about(twin):
    table = results({"say it": 0.2, twin: 0.8, "other": 0.5})
    with pytest.raises(SocgymError, match=r"--spellings merge .* --spellings keep"):
        audit(table, seed="seed")
    merged, kept = (audit(table, seed="seed", spellings=one)["results"][0]["means"] for one in ("merge", "keep"))
    assert (list(merged), list(kept)) == (["say it", "other"], ["say it", twin, "other"])
    assert gym.audit_function(lambda wording, _: wording == twin, ["say it", twin])["verdict"] == "sensitive"


def test_slips_in_spelling_that_cannot_be_variants_are_mended():
    table = results({"a": 0.2, "b": 0.7}, site="north")
    untidy = table.copy()
    untidy.loc[3, "wording"], untidy.loc[5, "site"] = "a ", "North"
    assert audit(untidy, seed="seed", by="site")["results"] == audit(table, seed="seed", by="site")["results"]


def test_a_function_is_asked_for_its_scale_at_once_and_no_run_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    calls = []
    with pytest.raises(SocgymError, match=r"is 40 at seed 0.* range="):
        gym.audit_function(lambda *call: calls.append(call) or 40, ["a", "b"])
    with pytest.raises(SocgymError, match=r"outside the range.* saved in"):
        gym.audit_function(lambda *call: calls.append(call) or call[1], ["a", "b"], range=(0, 20))
    assert calls[:4] == [("a", 0), ("a", 0), ("b", 0), ("a", 1)]
    assert len(pd.read_csv(next(tmp_path.iterdir()))) == 60


async def other_simulator(wording, seed):
    return {"trust": 0.2 + 0.5 * ("please" in wording) + seed / 1000, "turns": 7}


def test_a_plain_function_is_audited():
    found = gym.audit_function(other_simulator, {"polite": "please go", "curt": "go"}, outcome="trust")
    assert (found["verdict"], found["results"][0]["means"]["curt"]) == ("sensitive", pytest.approx(0.2145))
    assert gym.audit_function(lambda wording, seed: seed % 2, ["a", "b"])["verdict"] == "stable"
    with pytest.raises(SocgymError, match="returns trust, turns: name one"):
        gym.audit_function(other_simulator, ["a", "b"])


def test_names_stay_text_in_the_page_the_figures_the_spreadsheets_and_latex(tmp_path):
    audit(results({"=1+1": 0.2, r"\input{x} $5 <b>": 0.7}), seed="seed", out=tmp_path)
    gym.export(tmp_path)
    assert "<b>" not in (tmp_path / "report.html").read_text() + (tmp_path / "export/figures/runs.svg").read_text()
    with (tmp_path / "export/tables/pairs.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert (row["first"], float(row["difference"]) < 0) == ("'=1+1", True)
    assert (
        r"\textbackslash{}input\{x\} \$5 \textless{}b\textgreater{}"
        in (tmp_path / "export/tables/pairs.tex").read_text()
    )
    assert json.loads((tmp_path / "export/bundle.json").read_text())["format"] == 1
