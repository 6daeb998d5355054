"""Hosted providers' own ways, on mocks written from their documentation and from users' reports."""

import pytest
from aiohttp import web

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.tracking import is_logged_in
from tests.mock_server import ANSWER, MockServer, completion, error


def play(server, folder, model="m", **settings):
    overrides = {"params.rounds": 2, "params.agents": 1, "backend.base_url": server.url}
    overrides |= {key.replace("__", "."): value for key, value in settings.items()}
    return gym.simulate("prisoners_dilemma", f"openai:{model}", folder, seeds=2, overrides=overrides)


def claude(body):
    both = "temperature" in body and "top_p" in body
    return error(400, "`temperature` and `top_p` cannot both be specified for this model.") if both else completion()


def test_claude_gets_the_one_of_temperature_and_top_p_that_matters(tmp_path):
    for key, other in (("temperature", "top_p"), ("top_p", "temperature")):
        with MockServer(claude) as server:
            play(server, tmp_path / key, "claude-x", mode="free", **{f"sampling__{key}": 0.3})
        assert (server.seen[-1].body[key], other in server.seen[-1].body) == (0.3, False)
    with MockServer(claude) as server, pytest.raises(SocgymError, match=r"sampling\.top_p=1"):
        play(server, tmp_path / "both", "claude-x", mode="free", sampling={"temperature": 0.3, "top_p": 0.9})


def test_what_claude_would_ignore_is_not_recorded_as_used(tmp_path):
    with MockServer(claude) as server:
        assert play(server, tmp_path / "a", "claude-x", mode="constrained")["modes"] == {"free": 4}
        with pytest.raises(SocgymError, match="above 1 as 1"):
            play(server, tmp_path / "b", "claude-x", mode="free", sampling__temperature=1.5)


@pytest.mark.parametrize("refusal", [None, "You are not allowed to request logprobs from this model"])
def test_a_first_command_works_without_a_mode_and_one_that_was_asked_for_stands(tmp_path, refusal):
    with MockServer(lambda body: error(403, refusal) if refusal and "logprobs" in body else completion()) as server:
        assert play(server, tmp_path / "a")["mode"] == "free"
        calls = len(server.seen)
        assert (play(server, tmp_path / "a")["mode"], len(server.seen)) == ("free", calls)
        small = {"seeds": 3, "params.rounds": 1, "perturbations": ["option_order"], "backend.base_url": server.url}
        assert (
            gym.audit("trails_persona", "openai:m", tmp_path / "b", overrides=small | {"settings": {}, "claim": None})[
                "suite"
            ]["mode"]
            == "free"
        )
        with pytest.raises(SocgymError, match="no probabilities"):
            play(server, tmp_path / "c", mode="choice")


def test_geminis_wait_is_read_from_the_body(tmp_path):
    limited = [{"error": {"code": 429, "message": "Quota exceeded", "details": [{"retryDelay": "700s"}]}}]
    said = r"a wait of 12 minutes \(HTTP 429: Quota exceeded"
    with (
        MockServer(lambda body: web.json_response(limited, status=429)) as server,
        pytest.raises(SocgymError, match=said),
    ):
        play(server, tmp_path, mode="free")


def test_openrouter_must_route_to_a_provider_that_has_every_setting(tmp_path):
    def answer(body):
        lacking = "seed" in body or "response_format" in body
        return error(404, "No endpoints found that can handle the requested parameters.") if lacking else completion()

    with MockServer(answer, models=[{"id": "m", "supported_parameters": []}]) as server:
        play(
            server,
            tmp_path / "a",
            mode="free",
            sampling__temperature=0.3,
            backend__extra_body={"provider": {"sort": "price"}},
        )
        assert server.seen[-1].body["provider"] == {"require_parameters": True, "sort": "price"}
        assert server.seen[-1].body["temperature"] == 0.3
        with pytest.raises(SocgymError, match="cannot be constrained"):
            play(server, tmp_path / "b", mode="constrained")


def test_ollama_is_asked_with_its_top_k_off(tmp_path):
    said = {
        "model": "m",
        "message": {"content": ANSWER},
        "done_reason": "stop",
        "prompt_eval_count": 200,
        "eval_count": 9,
    }
    with MockServer(lambda body: said, models=[{"id": "m", "owned_by": "library"}]) as server:
        result = play(server, tmp_path, mode="constrained", sampling__temperature=0.7)
    options = server.seen[0].body["options"]
    assert (options["top_k"], options["temperature"], options["num_predict"]) == (0, 0.7, 128)
    assert "action" in server.seen[0].body["format"]["properties"]
    assert (result["metrics"]["cooperation_rate"], result["usage"]["reply_tokens"]) == (1, 36)


def test_a_users_vllm_writes_with_the_template_that_it_scores_with(tmp_path):
    with MockServer(models=[{"id": "m", "owned_by": "vllm"}]) as server:
        play(server, tmp_path, mode="free", backend__extra_body={"chat_template_kwargs": {"own": 1}})
    assert server.seen[0].body["chat_template_kwargs"] == {
        "date_string": "26 Jul 2024",
        "enable_thinking": False,
        "own": 1,
    }


def test_a_login_at_another_wandb_host_is_noticed(tmp_path, monkeypatch):
    for name in ("WANDB_API_KEY", "WANDB_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    (tmp_path / "netrc").write_text("machine wandb.example\n  login user\n  password none\n")
    assert not is_logged_in()
    (tmp_path / "settings").write_text("[default]\nbase_url = https://wandb.example\n")
    assert is_logged_in()
