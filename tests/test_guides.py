"""The guides, with their files and commands read from the pages. The third needs Slurm: see tests/cluster."""

import os
import sys
from pathlib import Path

import pytest

from socgym.core.records import read_json
from tests.pages import blocks, commands, follow, save_files
from tests.support import ROOT


@pytest.fixture
def guide(tmp_path, monkeypatch):
    """Returns what each command printed. `smaller` has further arguments for some of them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def run(page, model, **smaller):
        save_files(page, tmp_path)
        return {name: follow(name, *arguments, *smaller.get(name, ())) for name, *arguments in commands(page, model)}

    return run


def test_the_guide_to_auditing_a_program_runs_as_written(guide, tmp_path):
    page, folder = ROOT / "docs/guide-audit.md", tmp_path / "runs/evacuate"
    printed = guide(page, "scripted:first", audit=["--seeds=4", "--set=perturbations=[option_order]"])
    edits, result = blocks(page, "text")
    assert all(part in printed["wordings"] for part in edits.split("…\n"))
    assert printed["audit"].splitlines()[-1] == result.splitlines()[-1]
    audit = read_json(folder / "manifest.json")["result"]
    assert [audit["cells"][name]["values"] for name in ("baseline", "option_order_reversed")] == [[0] * 4, [1] * 4]
    assert (audit["verdict"], audit["templates"][0]["template"]) == ("sensitive", "What do you do?")
    assert (folder / "export/report.tex").exists()


def test_the_guide_to_tuning_runs_as_written(guide, llama, tmp_path):
    page, folder = ROOT / "docs/guide-tune.md", tmp_path / "runs/flood"
    smaller = ["seeds=3", "params.agents=2", "collect.seeds=1", "rows.count=12", "guard_pairs=1"]
    smaller += ["evaluation.seeds=0", "train.stop_on_harm=false", "wandb.mode=disabled"]
    printed = guide(page, llama, run=[f"--set={one}" for one in smaller])
    checked, result = blocks(page, "text")
    assert printed["check"] == checked
    assert printed["run"].splitlines()[-1] == result.splitlines()[-1]
    after = read_json(folder / "audit-1/manifest.json")["result"]
    assert len(after["groups"]["held_out"]["cells"]) == 24
    assert after["model"]["adapter"]
    assert "cautious" in printed["run"]
    assert (folder / "export/model/model.safetensors").exists()
