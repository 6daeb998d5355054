import json

import pytest

from socgym import gym
from tests.support import reply_with

OVERRIDES = {"mode": "free", "params.rounds": 5}


@pytest.mark.parametrize(
    ("retried_runs", "against", "verdict"),
    [(0, 0.6, "effect"), (4, 0, "effect"), (4, 0.6, "withheld"), (0, 0.8, "inconclusive"), (4, 0.8, "withheld")],
)
def test_a_verdict_on_a_run_folder_must_survive_the_runs_that_a_retry_touched(
    tmp_path, monkeypatch, retried_runs, against, verdict
):
    reply_with(monkeypatch, lambda _, request: {"action": "Defect" if request.seed % 5 == 0 else "Cooperate"})
    gym.simulate("prisoners_dilemma", "openai:m", tmp_path, seeds=12, overrides=OVERRIDES)
    log = tmp_path / "decisions.jsonl"
    records = [json.loads(line) for line in log.read_text().splitlines()]
    for record in records:
        record["replies"] *= 1 + (record["run"] < retried_runs)
    log.write_text("".join(json.dumps(record) + "\n" for record in records))
    (found,) = gym.analyze(tmp_path, against=against)["answers"]
    assert found["analyses"][0]["tests"][0]["verdict"] == verdict
    assert any("touched 4 of the 12 runs" in note for note in found["notes"]) == (verdict == "withheld")
