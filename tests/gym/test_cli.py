import json
import os
import re
import resource
import subprocess
import sys
from importlib import metadata

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from socgym.gym.cli import app
from tests.support import records, socgym

SIMULATE = ["simulate", "prisoners_dilemma", "--model", "scripted:random"]


def assert_one_line(result, message):
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("error: ")
    assert result.stderr.count("\n") == 1
    assert message in result.stderr


@pytest.mark.parametrize("name", get_command(app).commands)
def test_every_command_has_an_example_and_json(name):
    text = CliRunner().invoke(app, [name, "--help"]).output
    assert f"Example: socgym {name}" in text
    assert "--json" in text


def test_help_lists_every_command_once_and_whole():
    listed = [line.split()[0] for line in socgym("--help").stdout.splitlines() if re.match(r"  [a-z-]+  ", line)]
    assert sorted(name for name in listed if name[0] != "-") == sorted(get_command(app).commands)
    assert socgym("--version").stdout == f"socgym {metadata.version('socgym')}\n"


def test_help_loads_nothing_heavy():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "socgym.gym", "--help"], capture_output=True, text=True
    )
    assert "simulate" in imports.stdout
    assert not {"torch", "numpy", "pandas", "pydantic"} & {
        line.rpartition("|")[2].strip() for line in imports.stderr.splitlines()
    }


def test_json_is_alone_on_stdout(tmp_path):
    result = json.loads(
        socgym(*SIMULATE, "--seeds=2", "--mode=free", "--set=params.rounds=5", "--out", tmp_path, "--json").stdout
    )
    assert (result["runs"], result["decisions"], sum(result["invalid"].values())) == (2, 20, 0)
    assert list(result["metrics"]) == ["cooperation_rate", "average_payoff"]
    domains = {one["name"]: one["domain"] for one in json.loads(socgym("scenarios", "--json").stdout)}
    assert (domains["prisoners_dilemma"], domains["jury"]) == ("economics", "law")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simulate", "prisoner_dilemma", "--model", "scripted:random"], "did you mean 'prisoners_dilemma'"),
        ([*SIMULATE, "--set", "params.round=3"], "unknown key 'round'; did you mean 'rounds'"),
        ([*SIMULATE, "--set", "rounds"], "key=value"),
        ([*SIMULATE, "--mode", "fre"], "did you mean 'free'"),
        ([*SIMULATE, "--seeds", "0"], "seeds must be from 1"),
        (["simulate", "prisoners_dilemma", "--model", "scripted:randm"], "did you mean 'random'"),
        (["simulate", "prisoners_dilemma", "--model", "./no/such/folder"], "neither a folder nor a hub name"),
        (["demo", "--set", "judge.treshold=0.5"], "did you mean 'threshold'"),
        (["run", "missing.yaml"], "does not exist"),
        (["run", "demo", "--model", "scripted:random"], "no weights to tune"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(tmp_path, arguments, message):
    assert_one_line(socgym(*arguments, "--out", tmp_path / "out"), message)
    assert not (tmp_path / "out").exists()


def test_a_model_that_cannot_be_downloaded(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    result = socgym("simulate", "prisoners_dilemma", "--model", "some/model", "--out", tmp_path / "out", env=offline)
    assert_one_line(result, "cannot download the model 'some/model'")


def test_a_folder_with_another_experiment_is_left_as_it_is(tmp_path):
    socgym(*SIMULATE, "--seeds=1", "--out", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert_one_line(socgym(*SIMULATE, "--set=params.rounds=3", "--out", tmp_path), "rounds is 10 there and 3 here")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_after_a_failed_write_nothing_is_lost(tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert_one_line(socgym(*SIMULATE, "--out", tmp_path / "a", preexec_fn=no_room), "the disk is full")
    assert records(tmp_path / "a/calls.jsonl")
    resumed, unbroken = (socgym(*SIMULATE, "--json", "--out", tmp_path / name).stdout for name in "ab")
    assert resumed == unbroken != ""
    assert records(tmp_path / "a/decisions.jsonl") == records(tmp_path / "b/decisions.jsonl")
