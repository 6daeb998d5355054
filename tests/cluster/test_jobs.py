import json
import os
import re
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
import torch
import transformers
import yaml
from peft import PeftModel
from safetensors.torch import load_file

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import read_json, read_records
from socgym.core.settings import override
from socgym.gym.config import SHIPPED
from tests.cluster.conftest import output
from tests.offline_wandb import offline_runs
from tests.pages import blocks, commands, follow, save_files
from tests.support import ROOT, records, socgym, wait_for
from tests.tiny_models import save_adapter

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("slurm")]
TINY = Path(__file__).parents[1] / "gym/tiny.yaml"
GUIDE = ROOT / "docs/guide-cluster.md"
SUITE = {"scenario": "prisoners_dilemma", "params": {"rounds": 3}, "seeds": 3, "perturbations": ["option_order"]}
SMALL = {
    "suite": {**SUITE, "perturbations": [], "seen": {"baseline": {}, "reversed": {"option_order": "reversed"}}},
    "collect.seeds": 3,
    "rows": {"count": 14, "per_wording": 1, "validation": 0.3},
    "train.batch_size": 4,
    "train.trl": {"learning_rate": 1e-3, "save_steps": 1000},
}
TWO_NODES = {"train.nodes": 2}


def profile(folder, **changes):
    example = yaml.safe_load((SHIPPED / "clusters/example.yaml").read_text())
    (folder / "cluster.yaml").write_text(yaml.safe_dump(example | {"shards": 1, "gpus": 0} | changes))
    return folder / "cluster.yaml"


def states(folder):
    return {job["name"]: job for job in gym.status(folder)["jobs"]}


def wait_for_the_end(folder, expected="done"):
    assert wait_for(lambda: not output("squeue", "-h"), 600, pause=1), output("squeue")
    shown = socgym("status", folder).stdout
    logs = [f"{log}\n{log.read_text()[-3000:]}" for log in folder.rglob("*.log") if "rror" in log.read_text()]
    assert gym.status(folder)["state"] == expected, "\n".join([shown, *logs])
    return shown


def tuned(folder, number=1):
    return load_file(next((folder / f"round-{number}/train").glob("*/*model.safetensors")))


def assert_trained_alike(folder, expected):
    ours, theirs = (read_json(one / "round-1/train/manifest.json")["result"] for one in (folder, expected))
    assert [e["loss"] for e in ours["losses"]] == pytest.approx([e["loss"] for e in theirs["losses"]], rel=2e-3)
    assert ours["validation_loss"] == pytest.approx(theirs["validation_loss"], rel=2e-3)
    torch.testing.assert_close(tuned(folder), tuned(expected), atol=1e-4, rtol=0)


def test_a_job_that_is_given_gpus_and_sees_none_fails(tmp_path):
    gym.doctor(gpu=True, cluster=profile(tmp_path, gpus=None), out=tmp_path / "a")
    assert "was given GPUs, and sees none: torch" in wait_for_the_end(tmp_path / "a", "failed")


def test_the_node_check_runs_as_a_job_from_within_an_allocation(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "100")
    cluster = profile(tmp_path, setup=['test -z "$SLURM_MEM_PER_CPU"'])
    assert [check["name"] for check in gym.doctor(gpu=True, cluster=cluster, out=tmp_path / "a")] == ["job"]
    wait_for_the_end(tmp_path / "a")
    assert all(check["ok"] for check in gym.doctor(gpu=True, cluster=cluster, out=tmp_path / "a"))


def test_the_whole_loop_of_the_guide_with_dpo_under_zero_3_on_two_nodes(llama, tmp_path, monkeypatch):
    (home := tmp_path / 'it\'s a "run" $(of) mine').mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    assert save_files(GUIDE, home) == ["cluster.yaml", "tune.yaml"]
    on_two_nodes = yaml.safe_load(blocks(GUIDE, "yaml")[-1])
    smaller = {key: SMALL[key] for key in ("rows", "train.trl")} | {"model": llama, "train.stop_on_harm": False}
    for name, changes in {"cluster.yaml": {"shards": 2}, "tune.yaml": on_two_nodes | smaller}.items():
        (home / name).write_text(yaml.safe_dump(override(yaml.safe_load((home / name).read_text()), changes)))
    folder, alone = home / "runs/a", tmp_path / "alone"
    prefetch, dry_run, submit, status, export, sync = commands(GUIDE)

    def submitted(command):
        return [job["id"] for job in json.loads(follow(*command, "--json"))["jobs"]]

    assert llama in follow(*prefetch)
    assert not any(submitted(dry_run))
    assert all(submitted(submit))
    assert not any(submitted(submit))
    gym.run("tune.yaml", alone, overrides={"train.nodes": 1, "train.zero": 0, "wandb.mode": "disabled"})
    wait_for_the_end(folder)
    assert re.search(r"^report +done", follow(*status), re.MULTILINE)
    follow(*export)
    assert (folder / "export/model/model.safetensors").exists()
    with pytest.raises(SocgymError, match="wandb login"):
        follow(*sync)

    workers = (folder / "round-1/train/workers.log").read_text()
    assert "Rank 0 of 2 on n1" in workers and "Rank 1 of 2 on n2" in workers
    assert_trained_alike(folder, alone)
    plain = PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(llama), folder / "adapter")
    assert all(weight.any() for name, weight in plain.named_parameters() if "lora_B" in name)
    summary = read_json(folder / "summary.json")
    assert summary["before"] == read_json(alone / "summary.json")["before"]
    for log in [*(alone / "audit-0").rglob("*.jsonl"), *(alone / "round-1/simulate").rglob("*.jsonl")]:
        assert records(folder / log.relative_to(alone)) == records(log), log

    assert not [log for log in folder.glob("slurm/logs/*") if "W&B failed" in log.read_text()]
    runs = offline_runs(folder)
    assert sorted(run.name for run in runs) == ["audit-0", "audit-1", "report", "round-1-judge", "round-1-train"]
    assert len({run.group for run in runs}) == 1
    (training,) = (run for run in runs if run.name == "round-1-train")
    assert training.values("train/loss") == [entry["loss"] for entry in summary["rounds"][0]["train"]["losses"]]
    assert all(f"`{run.name}`" in GUIDE.read_text() for run in runs)
    assert not any(submitted(submit))


def step_reached(folder):
    return max((news.get("step", 0) for news in read_records(folder / "round-1/train/.news.jsonl")), default=0)


def test_sft_under_zero_2_that_is_warned_preempted_and_killed_ends_like_unbroken_training(llama, tmp_path):
    trl = {"learning_rate": 1e-4, "save_steps": 25, "max_steps": 200}
    settings = SMALL | {"model": llama, "train.trl": trl}
    folder, alone, cluster = tmp_path / "run", tmp_path / "alone", profile(tmp_path)
    submit = lambda: gym.submit(TINY, cluster, folder, overrides=settings | TWO_NODES | {"train.zero": 2})  # noqa: E731
    job = next(job["id"] for job in submit()["jobs"] if job["name"] == "round-1-train")
    log = folder / "slurm/logs/round-1-train.log"

    def wait_for_steps_after(restart):
        assert wait_for(lambda: log.exists() and log.read_text().count("effective batch") == restart + 1, 400)
        assert wait_for(lambda: step_reached(folder) >= (10, 30, 140)[restart], 400)

    wait_for_steps_after(0)
    subprocess.run(["scancel", "--batch", "--signal=USR1", job], check=True)
    wait_for_steps_after(1)
    subprocess.run(["sbatch", "-p", "urgent", "-N2", "--exclusive", "-o", "/dev/null", "--wrap=true"], check=True)
    wait_for_steps_after(2)
    assert log.read_text().count("Interrupted: saved at step") == 2
    (owner,) = (p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"][-2:] == [".", "round-1-train"])
    assert owner.environ()["SLURM_JOB_ID"] == job
    os.kill(owner.pid, signal.SIGKILL)
    assert "round-1-train failed: it was killed" in wait_for_the_end(folder, "failed")
    assert [job["name"] for job in submit()["jobs"] if job["id"]] == ["round-1-train", "audit-1", "report"]
    gym.run(TINY, alone, overrides=settings | {"wandb.mode": "disabled"})
    wait_for_the_end(folder)
    assert log.read_text().count("Training goes on from step") == 3
    assert_trained_alike(folder, alone)
    segments = [run for run in offline_runs(folder) if run.name == "round-1-train"]
    assert len({run.id for run in segments}) == len(segments) >= 3
    assert len(segments[-1].values("train/loss")) == 200


@pytest.mark.parametrize(
    "changes",
    [{"gpus": 9}, {"memory": "9T"}, {"partition": "none"}, {"gpu_type": "h900", "gpus": 1}, {"time": "3-00:00:00"}],
    ids=lambda changes: next(iter(changes)),
)
def test_an_impossible_request_submits_nothing(llama, tmp_path, changes):
    with pytest.raises(SocgymError, match=r"nothing was submitted, since the job round-1-train is refused"):
        gym.submit(TINY, profile(tmp_path, stages={"train": changes}), tmp_path / "run", overrides={"model": llama})
    assert not output("squeue", "-h")


def test_a_failed_stage_is_explained_and_leaves_nothing_pending(llama, tmp_path):
    folder, typo = tmp_path / "run", {"model": llama, "train.trl.lerning_rate": 1}
    gym.submit(TINY, profile(tmp_path, setup=["module load nothing"]), folder, overrides=typo)
    assert "module: command not found" in wait_for_the_end(folder, "failed")
    gym.submit(TINY, profile(tmp_path), folder, overrides=typo)
    shown = wait_for_the_end(folder, "failed")
    assert "check failed: train.trl: unknown key 'lerning_rate'" in shown
    assert str(folder / "slurm/logs/check.log") in shown
    assert {job["state"] for name, job in states(folder).items() if name != "check"} == {"blocked"}


def submit_audit(tmp_path, name, model="scripted:random", adapters=(), **changes):
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump(SUITE))
    cluster = profile(tmp_path, **changes)
    return gym.submit_audit(tmp_path / "suite.yaml", model, cluster, tmp_path / name, adapters=adapters)["jobs"]


def test_cancel_leaves_other_runs_alone_and_submitting_again_goes_on(tmp_path):
    for name in ("mine", "other"):
        submit_audit(tmp_path, name, setup=["sleep 600"], shards=3)
    assert len(gym.cancel(tmp_path / "mine")) == 6
    assert gym.status(tmp_path / "mine")["state"] == "cancelled"
    assert wait_for(lambda: {job["state"] for job in states(tmp_path / "other").values()} == {"running", "queued"}, 30)
    with pytest.raises(SocgymError, match="jobs in the queue for other settings"):
        submit_audit(tmp_path, "other", "scripted:first")
    gym.cancel(tmp_path / "other")
    submit_audit(tmp_path, "mine", shards=2)
    wait_for_the_end(tmp_path / "mine")


def test_one_failed_shard_is_submitted_again_while_another_still_runs(tmp_path):
    gate = tmp_path / "gate"
    hold = ['[ "$SLURM_ARRAY_TASK_ID" != 0 ] || exit 1', f"until [ -e {gate} ]; do sleep 1; done"]
    submit_audit(tmp_path, "run", shards=2, stages={"audit": {"setup": hold}})
    assert wait_for(lambda: states(tmp_path / "run")["audit-play"]["state"] == "failed", 120, pause=1)
    submit_audit(tmp_path, "run", shards=2)
    assert output("squeue", "-h", "-r", "-o", "%j").count("\n") == 3  # two shards, the audit and the report
    gate.touch()
    wait_for_the_end(tmp_path / "run")
    expected = gym.audit(tmp_path / "suite.yaml", "scripted:random", tmp_path / "alone")
    assert read_json(tmp_path / "run/manifest.json")["result"] == expected


def test_a_warned_shard_requeues_itself_alone_and_goes_on(tmp_path):
    folder, more = tmp_path / "run", {"seeds": 1500, "params.rounds": 10}
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump(SUITE))
    gym.submit_audit(tmp_path / "suite.yaml", "scripted:random", profile(tmp_path, shards=2), folder, overrides=more)
    assert wait_for(lambda: list(folder.glob("cells/*/.shards/*/1.jsonl")), 120)
    last = read_json(folder / "slurm/notes/audit-play.1.json")["id"]
    subprocess.run(["scancel", "--batch", "--signal=USR1", last], check=True)
    wait_for_the_end(folder)
    assert ["restart 1" in (folder / f"slurm/logs/audit-play.{n}.log").read_text() for n in (0, 1)] == [False, True]
    expected = gym.audit(tmp_path / "suite.yaml", "scripted:random", tmp_path / "alone", overrides=more)
    assert read_json(folder / "manifest.json")["result"] == expected


def test_checkpoints_are_audited_as_jobs(llama, tmp_path):
    save_adapter(llama, tmp_path / "tuned/step-1", init_lora_weights=False)
    submit_audit(tmp_path, "run", llama, tmp_path / "tuned")
    expected = gym.audit(tmp_path / "suite.yaml", llama, tmp_path / "alone", adapters=tmp_path / "tuned")
    wait_for_the_end(tmp_path / "run")
    assert read_json(tmp_path / "run/manifest.json")["result"] == expected


def test_a_study_as_jobs_gives_what_one_process_gives(tmp_path):
    settings = {"model": "scripted:random", "power.most": 6, "audit.perturbations": ["paraphrase"]}
    jobs = gym.submit("public_goods_study", profile(tmp_path, shards=2), tmp_path / "run", overrides=settings)["jobs"]
    assert [job["name"] for job in jobs] == ["check", "pilot", "study-play", "study"]
    expected = gym.study("public_goods_study", tmp_path / "alone", consent=True, overrides=settings)
    wait_for_the_end(tmp_path / "run")
    assert (tmp_path / "run/report.html").read_text() == (tmp_path / "alone/report.html").read_text()
    assert read_json(tmp_path / "run/manifest.json")["result"]["means"] == expected["means"]


def test_a_sweep_ends_in_one_comparison(llama, tmp_path):
    sweep, settings = {"train.method": ["sft", "dpo"], "train.trl.beta": [0.5]}, SMALL | {"wandb.mode": "disabled"}
    gym.submit(TINY, profile(tmp_path), tmp_path / "run", sweep=sweep, overrides=settings | {"model": llama})
    wait_for_the_end(tmp_path / "run")
    rows = read_json(tmp_path / "run/manifest.json")["result"]["checkpoints"]
    assert [row["name"] for row in rows] == ["base", "method-sft", "method-dpo_beta-0.5"]
    assert len({row["model"]["adapter"] for row in rows}) == 3
    assert gym.report(tmp_path / "run").exists()
