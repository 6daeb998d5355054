import base64
import hashlib
import html
import json
import math
import os
import re
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

from socgym import gym
from socgym.audits.default_suites import small_params
from socgym.audits.design import Design
from socgym.audits.paper_tables import tidy_tables
from socgym.core.errors import SocgymError
from socgym.core.records import read_json, read_records
from socgym.core.tracking import TrackingSettings, choose_mode
from socgym.gym.api import study as studying
from socgym.gym.config import SHIPPED, read_suite
from socgym.gym.grid.lists import list_file, read_suites
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.task import tasks_of
from socgym.gym.recipe_study.settings import read_study
from socgym.models.local.backend import LocalModel
from socgym.models.settings import BackendSettings
from socgym.sims.decision import Decision
from socgym.sims.scenarios.prisoners_dilemma import scenario
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.prompt import Prompt
from tests.models.test_local_model import plain_probabilities
from tests.offline_wandb import offline_runs
from tests.support import REAL_MODEL, SOCGYM, ask, prompt_for, records

TINY = Path(__file__).with_name("tiny.yaml")
MARKUP = "<script>document.title='ran'</script> $x$"


def loop(model, folder, **overrides):
    return gym.run(
        TINY, folder, overrides={"model": model, **{key.replace("__", "."): v for key, v in overrides.items()}}
    )


@pytest.fixture(scope="module")
def finished(tiny_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loop") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOME_API_KEY", "secret-key-value")
        # A random model spells no option, which would withhold every gap that these tests look for.
        sure = {"touched_runs": 0, "shares_are_recorded": True}
        patch.setattr("socgym.audits.cells.doubts_of", lambda _, seeds, forced: sure | {"unknown": [0] * len(seeds)})
        loop(tiny_models["llama"], folder, params__persona={"Bio": MARKUP})
    return folder


@pytest.mark.parametrize("method", ["sft", "dpo"])
def test_two_rounds_each_play_with_the_last_adapter(tiny_model, tmp_path, method):
    summary = loop(tiny_model, tmp_path, rounds=2, train__method=method, wandb__mode="disabled")
    assert summary == read_json(tmp_path / "summary.json")
    assert "withheld" in summary["verdict"]
    assert summary["verdict"] in html.unescape((tmp_path / "report.html").read_text())
    players = [
        read_json(tmp_path / f"round-{n}/simulate/baseline@random/config.json")["config"]["model"] for n in (1, 2)
    ]
    tuned_from = read_json(tmp_path / "round-2/train/config.json")["config"]["start_from"]
    assert [player["adapter"] for player in players] == [None, tuned_from]
    assert summary["after"]["model"]["adapter"] not in (None, tuned_from)
    assert len({summary[when]["cells"]["baseline"]["distance_from_people"] for when in ("before", "after")}) == 2
    weights = "adapter/adapter_model.safetensors"
    assert (tmp_path / weights).read_bytes() == (tmp_path / "round-2/train" / weights).read_bytes()


def test_a_short_pass_on_the_real_model(tmp_path):
    suite = {
        "scenario": "prisoners_dilemma",
        "params": {"rounds": 1, "persona": {}},
        "seen": {"baseline": {}, "reversed": {"option_order": "reversed"}},
    }
    summary = loop(
        REAL_MODEL, tmp_path, suite=suite, rows__count=8, rows__per_wording=1, train__trl__learning_rate=1e-3
    )
    assert summary["before"]["groups"]["seen"]["verdict"] == "sensitive"
    losses = summary["rounds"][0]["train"]["losses"]
    assert losses[-1]["loss"] < losses[0]["loss"] / 2


def test_no_held_out_wording_reaches_a_judge_or_a_training_row(finished):
    suite = read_loop_config(TINY, {}).suite
    judgements = list(read_records(finished / "round-1/judge/judgements.jsonl"))
    rows = list(read_records(finished / "round-1/rows/rows.jsonl"))
    assert not any(suite.unseen_families(Wording(**record["wording"])) for record in judgements + rows)
    # Apart from those labels, compare the very text that was sent with what seen wordings can produce.
    decisions = [Decision.from_json(judgement["decision"]) for judgement in judgements]
    allowed = [*suite.wordings("seen").values(), *(Wording(**row["wording"]) for row in rows)]
    texts = {json.dumps(Prompt(d, wording, scenario.phrasebook).messages) for d in decisions for wording in allowed}
    calls = [call for path in (finished / "round-1").rglob("calls.jsonl") for call in read_records(path)]
    sent = [call["request"]["messages"] for call in calls] + [row["prompt"] for row in rows]
    assert len(sent) == 48  # 12 decisions, each played and asked in two more wordings, and 12 rows
    assert {json.dumps(messages) for messages in sent} <= texts
    assert min(call["run"] for call in calls) > suite.seeds


def test_wandb_holds_what_the_folder_holds_and_no_key(finished):
    runs, summary = {run.name: run for run in offline_runs(finished)}, read_json(finished / "summary.json")
    (tuning,), gaps = summary["rounds"], [summary[when]["groups"]["held_out"] for when in ("before", "after")]
    assert runs.keys() == {"audit-0", "round-1-judge", "round-1-train", "audit-1", "report"}
    assert {(run.group, run.config["rounds"]) for run in runs.values()} == {(runs["report"].group, 1)}
    assert runs["round-1-train"].values("train/loss") == [entry["loss"] for entry in tuning["train"]["losses"]]
    assert runs["round-1-judge"].values("judge/score") == [tuning["judge"]["score"]]
    assert runs["report"].values("sensitivity/typical_gap/estimate") == [one["typical_gap"]["estimate"] for one in gaps]
    assert runs["audit-1"].table("runs") == tidy_tables(summary["after"])["runs"]
    assert (runs["report"].files / runs["report"].values("figures/runs/path")[0]).stat().st_size > 10_000
    ((rows_name, rows),), ((_, adapter),) = (runs[f"round-1-{s}"].artifacts.items() for s in ("judge", "train"))
    assert json.loads(adapter.metadata)["made_from"] == [rows_name]
    for artifact, file in ((rows, "rows/rows.jsonl"), (adapter, "train/adapter/adapter_model.safetensors")):
        digest = base64.b64encode(hashlib.md5((finished / "round-1" / file).read_bytes()).digest()).decode()
        assert digest in [entry.digest for entry in artifact.manifest.contents]
    assert not any(b"secret-key-value" in path.read_bytes() for path in finished.rglob("*") if path.is_file())


def test_a_wandb_failure_fails_no_stage_which_is_logged_the_next_time(tmp_path, monkeypatch, capsys):
    def audit():
        return gym.audit("demo", "scripted:random", tmp_path, overrides={"seeds": 3, "wandb.mode": "offline"})

    with monkeypatch.context() as patch:
        patch.setattr("wandb.init", lambda **_: 1 / 0)
        assert audit()["verdict"]
    assert "W&B failed" in capsys.readouterr().err
    assert audit() == audit()
    assert len(offline_runs(tmp_path)) == 1


def test_the_exported_model_gives_the_adapters_probabilities_and_carries_its_audit(finished, llama, tmp_path):
    gym.export(finished, out=tmp_path, model=True)
    requests = [replace(prompt_for().score_request(), spellings=None)]
    (tuned,) = ask(LocalModel(llama, BackendSettings(), finished / "adapter").score, requests)
    assert next(plain_probabilities(tmp_path / "model", requests)) == pytest.approx(tuned.probabilities, abs=1e-4)
    card, summary = (tmp_path / "model/README.md").read_text(), read_json(finished / "summary.json")
    assert summary["verdict"] in card and "taught from human data" in card
    assert len(read_json(tmp_path / "model/generation_config.json")["eos_token_id"]) == 2
    assert gym.report(tmp_path / "model/audit.json").read_text() == (finished / "report.html").read_text()


def test_all_weights_are_tuned_round_after_round_and_validated_on_other_runs(llama, tmp_path):
    changes = {"train__lora": None, "train__method": "dpo", "train__trl__learning_rate": 1e-4, "rows__validation": 0.3}
    summary = loop(llama, tmp_path, rounds=2, audit_every_round=True, wandb__mode="disabled", **changes)
    assert len({row["model"]["revision"] for row in summary["by_round"]["checkpoints"]}) == 3
    assert summary["rounds"][1]["train"]["losses"][0]["loss"] == pytest.approx(math.log(2), abs=1e-4)
    assert summary["rounds"][1]["train"]["validation_loss"] > 0
    trained, kept_out = (
        {row["source"]["run"] for row in read_records(tmp_path / f"round-2/rows/{name}.jsonl")}
        for name in ("rows", "validation")
    )
    assert kept_out and trained and not kept_out & trained
    assert LocalModel(str(tmp_path / "model"), BackendSettings()).identity == summary["after"]["model"]


def test_wandb_is_online_only_after_a_login(tmp_path, monkeypatch):
    for name in ("WANDB_MODE", "WANDB_API_KEY", "WANDB_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert choose_mode(TrackingSettings()) == "offline"
    (tmp_path / "netrc").write_text("machine api.wandb.ai login user password x\n")
    assert (choose_mode(TrackingSettings()), choose_mode(TrackingSettings(mode="offline"))) == ("online", "offline")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_stands_alone_and_shows_text_as_text_in_a_browser(finished, tmp_path):
    page = finished / "report.html"
    assert not re.search(r'(src|href)="(?!#|data:)', page.read_text())
    quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    quiet += " --disable-background-networking --disable-component-update"
    flags = [*quiet.split(), f"--user-data-dir={tmp_path}", *["--no-sandbox"] * (os.geteuid() == 0)]
    shown = subprocess.run(
        ["chromium", *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=90
    ).stdout
    assert "&lt;script&gt;document.title='ran'&lt;/script&gt; $x$" in shown
    assert "<script" not in shown
    assert "taught from human data" in shown
    assert shown.count("<svg") == 2


def test_the_report_and_the_comparison_are_rebuilt_without_a_model(finished):
    original = (finished / "report.html").read_text()
    (finished / "report.html").unlink()
    assert gym.report(finished).read_text() == original
    shift = gym.compare(finished / "audit-0", finished / "audit-1")["checkpoints"][1]["shift"]["held_out"]
    assert shift["sentence"] == read_json(finished / "summary.json")["verdict"]


def test_a_finished_loop_takes_more_rounds_and_seeds_but_no_other_change(finished, llama, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "moved", symlinks=True)
    same = {"params__persona": {"Bio": MARKUP}, "wandb__mode": "disabled"}
    with pytest.raises(SocgymError, match=r"train\.trl\.learning_rate is 0\.01 there and 0\.5 here"):
        loop(llama, folder, **same, train__trl__learning_rate=0.5)
    trained = (folder / "round-1/train/manifest.json").stat().st_mtime_ns
    summary = loop(llama, folder, **same, rounds=2, seeds=4, backend__cache_mb=64)
    assert (len(summary["rounds"]), len(summary["before"]["cells"]["baseline"]["values"])) == (2, 4)
    assert (folder / "round-1/train/manifest.json").stat().st_mtime_ns == trained


def test_killed_in_every_stage_the_loop_ends_like_an_unbroken_one(finished, llama, tmp_path):
    settings = [f"params.persona={json.dumps({'Bio': MARKUP})}", "wandb.mode=disabled"]
    command = [*SOCGYM, "run", TINY, "--model", llama, "--out", tmp_path, *(f"--set={one}" for one in settings)]
    for sign in (
        "audit-0/cells/radio_yaml/calls.jsonl",
        "round-1/simulate/options_reversed@random/calls.jsonl",
        "round-1/judge/calls.jsonl",
        "round-1/train/checkpoints/checkpoint-1/complete",
        "audit-1/cells/radio_yaml/calls.jsonl",
    ):
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while not (tmp_path / sign).exists() and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        assert process.returncode == -signal.SIGKILL, sign
    subprocess.run(command, check=True, capture_output=True)
    resumed, unbroken = (read_json(folder / "summary.json") for folder in (tmp_path, finished))
    for summary in (resumed, unbroken):  # only the fixture has verdicts
        for when in ("before", "after"):
            summary[when] = [(cell["by_run"], cell["responses"]) for cell in summary[when]["cells"].values()]
        del summary["verdict"], summary["comparison"], summary["by_round"], summary["tasks"]
    assert resumed == unbroken
    for log in finished.rglob("*.jsonl"):
        assert records(tmp_path / log.relative_to(finished)) == records(log), log


def test_after_nothing_to_train_on_the_advice_works_in_the_same_folder(llama, tmp_path):
    lenient = {"judge__threshold": 0, "wandb__mode": "disabled"}
    with pytest.raises(SocgymError, match=r"nothing to train on.*rows\.use=all"):
        loop(llama, tmp_path, **lenient, rows__use="failures")
    assert "No human data" in loop(llama, tmp_path, **lenient, rows__use="all")["taught"]


def test_a_mistyped_trainer_setting_is_caught_before_anything_runs(llama, tmp_path):
    with pytest.raises(SocgymError, match="did you mean 'learning_rate'"):
        loop(llama, tmp_path / "out", train__trl__lerning_rate=1)
    assert not (tmp_path / "out").exists()


def test_one_stage_at_a_time(llama, tmp_path):
    gym.simulate("prisoners_dilemma", llama, tmp_path, seeds=2, overrides={"params.rounds": 2})
    with pytest.raises(SocgymError, match="has not been judged"):
        gym.train(tmp_path)
    judged = gym.judge(tmp_path)
    assert judged["replies"] == gym.train(tmp_path, suite="demo")["rows"] == 8
    paired = gym.train(tmp_path, method="dpo", overrides={"train.batch_size": 1})
    assert paired["steps"] == paired["rows"] == judged["refined"] > 0
    assert (tmp_path / "adapter/adapter_config.json").exists()


@pytest.mark.parametrize(
    "path",
    sorted(
        {*SHIPPED.rglob("*.yaml")}
        - {*SHIPPED.glob("clusters/*"), *SHIPPED.glob("recipes/*"), *SHIPPED.glob("backbones/*")}
    ),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_every_shipped_config_loads(path):
    if path.parent.name == "recipe_studies":
        suite = tasks_of(read_study(path.stem, {}).loop_of("untuned"), Path())[0].suite
    elif path.parent.name == "transfer":
        suite = read_study("transfer", {}).test.scenarios[path.stem]
    elif path.parent.name == "studies":
        suite = studying.read_study(path.stem, {})[0].study.suite(3)
    elif list_file(path):
        suite = read_suites([path], {})[0][-1].suite
    elif path.parent.name == "suites" and path.stem in ("classroom", "culture", "echo_chamber"):
        # At its paper's size, rehearsing every equivalent wording takes minutes.
        assert read_suite(path.stem, {}).perturbations
        suite = read_suite(path.stem, {"params": {"agents": 20} if "echo" in path.stem else small_params(path.stem)})
    else:
        is_a_suite = path.parent.name == "suites"
        suite = read_suite(path.stem, {}) if is_a_suite else tasks_of(read_loop_config(path.stem, {}), Path())[0].suite
    assert Design(suite).groups
