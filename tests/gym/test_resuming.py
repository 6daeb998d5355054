import json

import pytest

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.gym.states import state_of
from tests.mock_server import MockServer, completion
from tests.support import Model, socgym


def test_resume_gives_the_same_command_again(tmp_path, monkeypatch):
    expected = gym.simulate("jury", "scripted:random", tmp_path / "whole", seeds=2)
    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        dying = Model(dies_after=0)
        patch.setattr("socgym.core.models.opening.ScriptedModel", lambda name: dying)
        gym.simulate("jury", "scripted:random", tmp_path / "a", seeds=2)
    assert (state_of(tmp_path / "a")["state"], state_of(tmp_path / "a")["why"]) == ("failed", "killed")
    assert "killed" in socgym("status", tmp_path / "a").stdout and gym.cancel(tmp_path / "a") == []
    assert json.loads(socgym("resume", tmp_path / "a", "--json").stdout) == expected


def test_a_command_that_is_turned_away_leaves_no_trace(tmp_path):
    first = gym.simulate("jury", "scripted:random", tmp_path, seeds=2)
    with pytest.raises(SocgymError, match="another experiment"):
        gym.simulate("jury", "scripted:first", tmp_path, seeds=2)
    assert state_of(tmp_path)["state"] == "finished" and gym.resume(tmp_path) == first


def test_an_agent_is_asked_with_what_it_knew_then(tmp_path):
    with MockServer() as server:
        settings = {"backend.base_url": [server.url], "mode": "free", "params.rounds": 3}
        gym.simulate("prisoners_dilemma", "openai:mock", tmp_path, seeds=1, overrides=settings)
        played, server.answer = [seen.body["messages"] for seen in server.seen], lambda body: completion("I trust.")
        assert gym.ask(tmp_path, "Why?", agent="A", step=2)["answer"] == "I trust."
        *prompt, reply, question = server.seen[-1].body["messages"]
    assert prompt in played[2:4] and "Trust." in reply["content"] and question["content"].endswith("Why?")
    with pytest.raises(SocgymError, match="no agent 'Z'"):
        gym.ask(tmp_path, "Why?", agent="Z")
