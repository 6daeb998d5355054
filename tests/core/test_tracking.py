import socket

import pytest

from socgym import gym
from socgym.core.errors import SocgymError


def test_syncing_without_a_connection_ends_and_keeps_the_runs(tmp_path, monkeypatch):
    assert gym.sync(tmp_path) == 0
    (run := tmp_path / "wandb/offline-run-1/run-1.wandb").parent.mkdir(parents=True)
    run.touch()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("WANDB_API_KEY", "k" * 40)
        with pytest.raises(SocgymError, match="cannot reach W&B"):
            gym.sync(tmp_path)
    assert run.exists()
