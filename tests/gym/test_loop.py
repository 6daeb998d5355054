import json
import os
import re
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

from socgym import gym
from socgym.audits.design import Design
from socgym.core.errors import SocgymError
from socgym.core.records import read_json, read_records
from socgym.core.tracking import TrackingSettings, choose_mode
from socgym.gym.config import SHIPPED, read_loop_config, read_suite
from socgym.sims.decision import Decision
from socgym.sims.prompt import Prompt
from socgym.sims.scenarios.prisoners_dilemma import scenario
from socgym.sims.wording import Wording
from tests.support import REAL_MODEL, SOCGYM, records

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
        loop(tiny_models["llama"], folder, params__persona={"Bio": MARKUP})
    return folder


@pytest.mark.parametrize("method", ["sft", "dpo"])
def test_two_rounds_each_play_with_the_last_adapter(tiny_model, tmp_path, method):
    summary = loop(tiny_model, tmp_path, rounds=2, train__method=method, wandb__mode="disabled")
    assert summary == read_json(tmp_path / "summary.json")
    assert summary["verdict"] in (tmp_path / "report.html").read_text()
    players = [
        read_json(tmp_path / f"round-{n}/simulate/baseline@random/config.json")["config"]["model"] for n in (1, 2)
    ]
    tuned_from = read_json(tmp_path / "round-2/train/config.json")["config"]["start_from"]
    assert [player["adapter"] for player in players] == [None, tuned_from]
    assert summary["after"]["model"]["adapter"] not in (None, tuned_from)
    assert summary["after"]["cells"]["baseline"]["responses"] != summary["before"]["cells"]["baseline"]["responses"]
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


def wandb_records(folder):
    from wandb.proto.wandb_internal_pb2 import Record

    data = next(folder.rglob("*.wandb")).read_bytes()
    place, pending = 7, b""
    while place + 7 <= len(data):
        if (left := 32768 - place % 32768) < 7:
            place += left
            continue
        _, length, kind = struct.unpack_from("<IHB", data, place)
        pending += data[place + 7 : place + 7 + length]
        place += 7 + length
        if kind in (1, 4):
            yield Record.FromString(pending)
            pending = b""


def test_wandb_holds_what_the_folder_holds_and_no_key(finished):
    logged, summary = list(wandb_records(finished)), read_json(finished / "summary.json")
    history = [(item.key or item.nested_key[0], json.loads(item.value_json)) for r in logged for item in r.history.item]
    assert [value for key, value in history if key == "train/loss"] == [
        e["loss"] for e in summary["rounds"][0]["train"]["losses"]
    ]
    assert dict(history)["judge/score"] == summary["rounds"][0]["judge"]["score"]
    assert dict(history)["shift/held_out/change/estimate"] == summary["comparison"]["held_out"]["change"]["estimate"]
    assert [key for key, _ in history].count("audit/held_out/typical_gap/estimate") == 2
    assert "suite" in {item.key for record in logged for item in record.run.config.update}
    assert not any(b"secret-key-value" in path.read_bytes() for path in finished.rglob("*") if path.is_file())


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
    assert read_json(tmp_path / "summary.json") == read_json(finished / "summary.json")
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
    assert gym.judge(tmp_path)["replies"] == 8
    assert gym.train(tmp_path, suite="demo")["rows"] == 8
    assert gym.train(tmp_path, method="dpo")["steps"] == 2
    assert (tmp_path / "adapter/adapter_config.json").exists()


@pytest.mark.parametrize("path", sorted({*SHIPPED.rglob("*.yaml")} - {*SHIPPED.glob("clusters/*")}), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_shipped_config_loads(path):
    suite = read_suite(path.stem, {}) if path.parent.name == "suites" else read_loop_config(path.stem, {}).suite
    assert Design(suite).groups
