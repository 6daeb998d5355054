"""Keys are planted, and every byte that is written is searched for them."""

import json
import os

import pytest
from aiohttp import web

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.keys import with_keys
from socgym.core.records import read_json
from socgym.core.tracking import TrackingSettings, tracking
from tests.mock_server import MockServer, completion, error

IN_BODY, IN_PATH = "swordfish", "q7Zr2LmX90aPt4Vb"
SHORT = {"mode": "free", "params.rounds": 2}
SUITE = {"seeds": 3, "perturbations": ["option_order"], "claim": None, "settings": {}, "probe": 0, **SHORT}


@pytest.fixture
def gateway(monkeypatch):
    """It answers only below the key."""
    for method in ("add_post", "add_get"):
        add = getattr(web.UrlDispatcher, method)
        monkeypatch.setattr(web.UrlDispatcher, method, lambda to, path, on, add=add: add(to, f"/{IN_PATH}{path}", on))
    with MockServer() as server:
        url = server.url.replace("/v1", f"/{IN_PATH}/v1")
        server.settings = {"backend.base_url": [url], "backend.extra_body": {"vendor": {"api_key": IN_BODY}}}
        yield server


def holding_keys(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    planted = (IN_BODY.encode(), IN_PATH.encode())
    return [path for path in files if any(key in path.read_bytes() + bytes(path) for key in planted)]


def start_afresh(monkeypatch):
    for name in [name for name in os.environ if name.startswith("SOCGYM_KEY_")]:
        monkeypatch.delenv(name)


def test_keys_reach_the_server_and_nothing_else(gateway, tmp_path):
    gateway.answer = lambda body: completion(json.dumps({"action": "Defect", "reason": f"I came by {IN_PATH}."}))
    given = SUITE | gateway.settings | {"wandb.mode": "offline"}
    result = gym.audit("trails_framing", "openai:m", tmp_path, overrides=given)
    gym.export(tmp_path)
    assert {seen.body["vendor"]["api_key"] for seen in gateway.seen} == {IN_BODY}
    assert list(tmp_path.rglob("*.wandb")) and not holding_keys(tmp_path) and IN_BODY not in json.dumps(result)


def test_an_echo_is_not_stored_and_resuming_asks_for_the_keys(gateway, tmp_path, monkeypatch):
    gateway.answer = lambda body: error(401, f"POST /{IN_PATH}/v1 with {body['vendor']} is not allowed")
    with pytest.raises(SocgymError, match="is not allowed"):
        gym.simulate("prisoners_dilemma", "openai:m", tmp_path, seeds=1, overrides=SHORT | gateway.settings)
    assert not holding_keys(tmp_path)
    gateway.answer = lambda body: completion()
    start_afresh(monkeypatch)
    with pytest.raises(SocgymError, match="was not stored: give that setting again"):
        gym.resume(tmp_path)
    assert gym.resume(tmp_path, overrides=gateway.settings)["runs"] == 1 and not holding_keys(tmp_path)


def test_a_variable_is_filled_in_settings_and_never_in_a_prompt(gateway, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", IN_BODY)
    given = gateway.settings | {"backend.extra_body": {"a": "${MY_KEY}"}, "params.persona": {"Bio": "${MY_KEY}"}}
    gym.simulate("prisoners_dilemma", "openai:m", tmp_path, seeds=1, overrides=SHORT | given)
    body = gateway.seen[0].body
    assert body["a"] == IN_BODY and "${MY_KEY}" in str(body["messages"]) and not holding_keys(tmp_path)


def test_jobs_and_study_files_hold_no_key(gateway, tmp_path):
    judge = {"model": "openai:j", "backend": {key[8:]: value for key, value in gateway.settings.items()}}
    sweep = {"judge.models.verifier.backend.extra_body.api_key": [IN_BODY, IN_PATH]}
    given = {"judge.models.verifier": judge}
    gym.submit("demo", "example", tmp_path / "jobs", sweep=sweep, dry_run=True, overrides=given)
    question = "Does punishment raise giving in a public goods game?"
    gym.study(question, tmp_path / "study", model="openai:m", planner="scripted:first", overrides=gateway.settings)
    assert (tmp_path / "study/study.yaml").exists() and not holding_keys(tmp_path)


def test_vllm_is_given_no_key_to_log(tmp_path):
    flags = {"backend.vllm.flags": ["--ssl-keyfile-password", IN_BODY]}
    with pytest.raises(SocgymError, match="flags holds a key"):
        gym.simulate("prisoners_dilemma", "vllm:org/name", tmp_path, overrides=flags)


def test_a_folder_that_holds_its_keys_opens_and_passes_none_on(gateway, tmp_path, monkeypatch):
    given, run = SHORT | gateway.settings, tmp_path / "run"
    first = gym.simulate("prisoners_dilemma", "openai:m", run, seeds=2, overrides=given)
    stored = {path: with_keys(read_json(path)) for path in run.glob("*.json")}
    stored[run / "manifest.json"]["config_digest"] = digest(stored[run / "config.json"]["config"])
    for path, contents in stored.items():
        path.write_text(json.dumps(contents))
    start_afresh(monkeypatch)
    gym.export(run, out=tmp_path / "export")
    assert holding_keys(run) and not holding_keys(tmp_path / "export")
    gateway.seen.clear()
    assert gym.simulate("prisoners_dilemma", "openai:m", run, seeds=2, overrides=given) == first and not gateway.seen


def test_an_offline_run_that_holds_a_key_is_not_synced(tmp_path, monkeypatch):
    config = {"notes": "x" * 40_000, "model": {"extra_body": {"api_key": IN_BODY}}}
    with monkeypatch.context() as patch:
        patch.setattr("socgym.core.tracking.without_keys", lambda config: config)
        with tracking(TrackingSettings(), tmp_path, "audit", "audit", config) as tracker:
            tracker.log("audit", {"gap": 1})
    monkeypatch.setattr("socgym.core.tracking.is_logged_in", lambda: False)
    with pytest.raises(SocgymError, match="has a key in its settings"):
        gym.sync(tmp_path)
