"""Any recipe, on any backbone, on any tasks."""

import html
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import read_json, read_records
from socgym.gym.config import SHIPPED
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.task import tasks_of
from socgym.judges.rows.mix import shares
from socgym.models.of_folder import recorded_player
from socgym.sims.catalogue import scenario_names
from tests.support import socgym

DICTATOR = """\
format: 1
description: A dictator splits ten coins with a stranger.
domain: economics
params: {pie: {default: 10, min: 2, max: 20}}
agents: 2
rounds: 1
roles: {dictator: {}}
rules: ["You have {pie} coins, and may give some to a stranger."]
phases:
  - {decide: gift, question: "How many do you give?", number: [0, pie]}
metrics:
  given: {value: mean(dictator.gift) / pie, range: [0, 1]}
"""
CHAT = DICTATOR.replace("number: [0, pie]", "text: 20").replace("mean(dictator.gift) / pie", "1")
FEW = {
    "seeds": 3,
    "seen": {"baseline": {}, "reversed": {"option_order": "reversed"}},
    "validation": {},
    "held_out": {"typed": {"question": "typed"}, "polite": {"question": "polite"}},
    "control": None,
    "collect.seeds": 1,
    "evaluation.seeds": 0,
    "rows.count": 12,
    "wandb.mode": "disabled",
}
SMALL = {"params": {"agents": 3, "rounds": 1}}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dictator.yaml").write_text(DICTATOR)
    Path("copy.yaml").write_text(DICTATOR)
    Path("chat.yaml").write_text(CHAT)
    return tmp_path


def written(**config):
    Path("many.yaml").write_text(json.dumps(config))
    return "many.yaml"


def calls_in(folder):
    return Counter(json.dumps(call) for path in Path(folder).rglob("calls.jsonl") for call in read_records(path))


@pytest.mark.parametrize("scenario", [*scenario_names(), "dictator.yaml"])
def test_every_shipped_config_plans_on_every_scenario(scenario, home):
    for path in sorted(SHIPPED.glob("*.yaml")):
        planned = gym.run(path, plan=True, overrides={"suite": scenario})
        assert planned["plan"]["calls"] > planned["plan"]["runs"] > 2 * 24 * 10, path
        assert planned["plan"]["trained_tokens"] > 0
    assert {path.name for path in home.iterdir()} == {"dictator.yaml", "copy.yaml", "chat.yaml"}


def test_every_recipe_combines_with_every_backbone_and_names_no_scenario(home):
    for recipe in SHIPPED.glob("recipes/*.yaml"):
        for backbone in SHIPPED.glob("backbones/*.yaml"):
            parts = [f"recipes/{recipe.stem}", f"backbones/{backbone.stem}"]
            config = read_loop_config(written(extends=parts, suite="dictator.yaml"), {})
            assert config.collect.settings == {"plain": {}}
            assert (
                config.rows.count == read_loop_config(written(extends=parts[0], suite="dictator.yaml"), {}).rows.count
            )
            assert config.model == read_loop_config(written(extends=parts[1], suite="dictator.yaml"), {}).model


def test_what_a_config_holds_for_its_scenario_goes_to_that_scenario_alone(home):
    config = read_loop_config(written(extends="default", suite=["held_out_24", "dictator.yaml"]), {"seeds": 4})
    dilemma, dictator = tasks_of(config, home)
    assert (list(dilemma.collect.settings), dilemma.collect.temperature) == (["persona", "short", "long"], 10)
    assert (list(dictator.collect.settings), dictator.collect.temperature) == (["plain"], None)
    assert (dilemma.rows.persona_share, dictator.rows.persona_share) == (0.3, None)
    assert dilemma.suite.seeds == dictator.suite.seeds == 4
    assert gym.run("many.yaml", plan=True)["plan"]["calls"] > gym.run("dictator.yaml", plan=True)["plan"]["calls"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"suite": ["jury", "trsut"]}, "unknown suite 'trsut'; did you mean 'trust'"),
        ({"suite": ["trust", "trust"]}, "lists the task 'trust' twice"),
        ({"suite": ["dictator.yaml", "copy.yaml"]}, r"'dictator' \(also listed as 'copy'\) is repeated"),
        ({"suite": ["trust", "dictator.yaml"], "transfer": ["trust"]}, "'trust' is both trained on and under transfer"),
        ({"suite": "dictator.yaml", "transfer": ["copy.yaml"]}, "both trained on and under transfer"),
        ({"suite": ["dictator.yaml", "chat.yaml"]}, "^chat: there is nothing to learn from"),
        ({"suite": [{"extends": "trust", "params": {"rule": True}}]}, "^trust: there is nothing to learn from"),
        ({"suite": ["jury"], "transfer": ["jury_small"]}, "both trained on and under transfer"),
        ({"suite": ["battery"]}, "battery lists suites for socgym audit"),
        ({"suite": []}, "suite must name a scenario"),
        ({"suite": ["trust", {"extends": "dictator.yaml", "weight": 1e-3}], "rows": {"count": 9}}, "would get none"),
    ],
)
def test_a_bad_list_is_refused_before_anything_is_spent(config, message, home):
    with pytest.raises(SocgymError, match=message):
        gym.run(written(**config), "out")
    assert not Path("out").exists()


def test_a_family_that_one_task_trains_on_is_held_out_from_no_other(home):
    own = {"seen": FEW["seen"], "validation": {}, "seen_families": {}}
    first = {"scenario": "dictator.yaml", **own, "held_out": FEW["held_out"]}
    second = {"scenario": "trust", **own, "seen_families": {"question": ["typed"]}}
    with pytest.raises(SocgymError, match=r"dictator: held_out\.typed is not held out, since 'trust' trains on"):
        gym.run(written(suite=[first, second]), plan=True)


def test_a_scenario_file_can_ask_for_a_fraction(home):
    Path("half.yaml").write_text(DICTATOR.replace("number: [0, pie]", "number: [0.25, 0.5], fractions: true"))
    means = [
        gym.simulate("half.yaml", f"scripted:{end}", end, seeds=1)["metrics"]["given"] for end in ("first", "last")
    ]
    assert means == pytest.approx([0.025, 0.05])
    assert (
        gym.run("half.yaml", plan=True)["plan"]["reply_tokens"]
        > gym.run("dictator.yaml", plan=True)["plan"]["reply_tokens"]
    )


def test_a_stable_audit_of_a_model_that_hears_nothing_says_so_and_fails_the_strict_gate(home):
    Path("suite.yaml").write_text(json.dumps({"scenario": "thresholds", "perturbations": ["option_order"], **SMALL}))
    audit = ["audit", "suite.yaml", "--model=scripted:random", "--out=a", "--fail-on=inconclusive", "--set=margin=0.5"]
    done = socgym(*audit)
    assert (done.returncode, read_json(Path("a/manifest.json"))["result"]["verdict"]) == (3, "stable")
    assert "not shown to respond to any real change" in done.stdout


@given(st.integers(1000, 10**6), st.lists(st.floats(0.1, 10), min_size=1, max_size=8))
def test_shares_add_up_and_follow_the_weights(total, weights):
    counts = shares(total, dict(enumerate(weights)))
    assert sum(counts.values()) == total
    assert list(counts.values()) == pytest.approx([total * weight / sum(weights) for weight in weights], abs=1.001)


def test_a_finished_loop_takes_more_tasks_and_repeats_no_call(llama, home):
    settings, bystander = FEW | {"model": llama}, {"extends": "bystander", **SMALL}
    lone = gym.run(written(suite="dictator.yaml"), "out", overrides=settings)
    assert (list(lone["tasks"]), lone["general"]["perplexity_ratio"] > 0) == (["dictator"], True)
    assert "Thin lines" not in Path("out/report.html").read_text()  # it has one round
    gym.export("out")
    untuned = calls_in("out/audit-0") + calls_in("out/round-1")
    logs = {path.stat().st_ino for path in Path("out").rglob("calls.jsonl")}

    listed = ["dictator.yaml", {"extends": "thresholds", "weight": 2, **SMALL}]
    both = gym.run(written(suite=listed), "out", overrides=settings)
    assert calls_in("out/tasks/dictator/audit-0") + calls_in("out/tasks/dictator/round-1") == untuned
    assert logs <= {path.stat().st_ino for path in Path("out").rglob("calls.jsonl")}
    rows = list(read_records(Path("out/round-1/mix/rows.jsonl")))
    assert Counter(row["task"] for row in rows) == {"dictator": 4, "thresholds": 8}
    assert len({(row["group"], row["task"]) for row in rows}) == len({row["group"] for row in rows})
    (earlier,) = Path("out/earlier").iterdir()
    assert read_json(earlier / "export/bundle.json") == lone and not Path("out/export").exists()
    assert both["models"]["after"]["adapter"] != lone["after"]["model"]["adapter"]

    before = calls_in("out")
    three = gym.run(written(suite=listed[::-1], transfer=[bystander]), "out", overrides=settings)
    assert calls_in("out") - calls_in("out/tasks/bystander") == before
    assert three["models"] == both["models"] and three == read_json(Path("out/summary.json"))
    assert {name: (task["trained"], task["rows"]) for name, task in three["tasks"].items()} == {
        "thresholds": (True, 8),
        "dictator": (True, 4),
        "bystander": (False, 0),
    }
    assert not list(Path("out/tasks/bystander").glob("round-*"))
    page = html.unescape(Path("out/report.html").read_text())
    assert all(task["explanation"] in page for task in three["tasks"].values())
    assert all(title in page for title in ("Rebellious", "Costlier", "General ability", "By persona or group"))
    with pytest.raises(SocgymError, match="also holds the task 'thresholds'"):
        gym.run(written(suite=["dictator.yaml"], transfer=[bystander]), "out", overrides=settings)

    assert recorded_player(Path("out/tasks/bystander/audit-1/cells/typed"))["adapter"].endswith("round-1/train/adapter")
    gym.export("out", model=True)
    card = Path("out/export/model/README.md").read_text()
    assert "bystander" in card and "Perplexity on ordinary text" in card
    assert {"dictator-round-1-sft.jsonl", "thresholds-round-1-sft.jsonl"} < {
        p.name for p in gym.export("out", dataset=True)
    }
    assert gym.report("out/tasks/thresholds").is_file()
    with pytest.raises(SocgymError, match="name one of them, such as out/tasks/"):
        gym.review("out", export="sheet.csv")
    gym.review("out/tasks/dictator", export="sheet.csv")
    for name in ("many.yaml", "dictator.yaml"):
        Path(name).unlink()
    assert gym.resume(shutil.copytree("out", "moved"))["tasks"].keys() == three["tasks"].keys()


def test_a_sweep_runs_here_and_a_harmed_model_gets_no_credit(llama, home):
    sweep = {"train.trl.learning_rate": [1e-6, 0.2]}
    result = gym.run(
        written(suite="dictator.yaml"), "out", sweep=sweep, overrides=FEW | {"model": llama, "train.lora": None}
    )
    assert [row["name"] for row in result["checkpoints"]] == ["base", "learning_rate-1e-06", "learning_rate-0.2"]
    mild, wild = (read_json(Path("out", row["name"], "summary.json")) for row in result["checkpoints"][1:])
    assert mild["before"] == wild["before"]
    assert (mild["general"]["harmed"], wild["general"]["harmed"]) == (False, True)
    assert wild["general"]["why"] in wild["verdict"]
    assert wild["general"]["why"] in gym.compare(*(f"out/learning_rate-0.2/audit-{n}" for n in (0, 1)))["headline"]
    assert ["harm" in row["shift"]["held_out"] for row in result["checkpoints"][1:]] == [False, True]
