import asyncio
import itertools
import json
import math
import time
from email.utils import formatdate

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.models.base import ScoreRequest
from socgym.models.served import client, top_tokens
from socgym.models.served.faults import fault_in, retry_after
from socgym.sims.simulation import model_decisions
from tests.mock_server import ANSWER, MockServer, completion, error
from tests.support import C, D, records, socgym

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def quick_retries_and_a_key(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0.002)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def play(servers, folder, seeds=2, rounds=2, mode="free", **settings):
    urls = [server.url for server in (servers if isinstance(servers, list) else [servers])]
    overrides = {"mode": mode, "params.rounds": rounds, "params.agents": 1, "backend.base_url": urls}
    overrides |= {key.replace("__", "."): value for key, value in settings.items()}
    return gym.simulate("prisoners_dilemma", "openai:mock", folder, seeds=seeds, overrides=overrides)


def first_then(first, times=1):
    count = itertools.count()
    return lambda body: first() if next(count) < times else completion()


def by_seed(body):
    return completion(json.dumps({"action": [C, D][body["seed"] % 2]}))


def stored_text(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def test_a_simulation_from_the_command_line_tallies_tokens_and_cost(tmp_path):
    with MockServer() as server:
        flags = ["--base-url", server.url, "--seeds", 3, "--mode", "free", "--out", tmp_path]
        prices = ["--set", "backend.prices.prompt=2", "--set", "backend.prices.reply=10"]
        done = socgym("simulate", "prisoners_dilemma", "--model", "openai:mock", *flags, *prices)
    assert "so far: 60, with 12,000 prompt and 600 reply tokens, cost 0.0300" in done.stdout
    assert {seen.headers["Authorization"] for seen in server.seen} == {f"Bearer {KEY}"}
    assert len({seen.body["seed"] for seen in server.seen}) == 60
    assert KEY not in stored_text(tmp_path) + done.stdout + done.stderr


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        (lambda: error(401, f"Incorrect API key provided: {KEY}"), "rejects the key in OPENAI_API_KEY", 1),
        (lambda: error(404, "The model `mock` does not exist", code="model_not_found"), "unknown model 'mock'", 1),
        (lambda: error(404, "No such deployment", code="DeploymentNotFound"), "unknown model 'mock'", 1),
        (lambda: error(400, "Too long", code="context_length_exceeded"), "longer than the context", 1),
        (lambda: error(429, "Check your plan", code="insufficient_quota"), "out of credit", 1),
        (lambda: error(402, "Pay up"), "out of credit", 1),
        (lambda: web.Response(status=404, text="Not Found"), "usually ends in /v1", 1),
        (lambda: web.Response(status=307, headers={"Location": "/elsewhere"}), "no such route", 1),
        (lambda: error(400, "Odd field"), "rejects the request .*Odd field", 1),
        (lambda: error(429, "Later", {"Retry-After": "7200"}), "a wait of 120 minutes", 1),
        (lambda: error(429, "Slow down"), "keeps answering with its rate limit", 3),
        (lambda: error(500, "Oops"), "keeps failing", 3),
        (lambda: {"error": {"code": 502, "message": "Provider down"}}, "keeps failing .*Provider down", 3),
        (lambda: web.Response(text="<html>Log in</html>"), "does not answer as an OpenAI-compatible", 3),
        (lambda: {"choices": []}, "does not answer as an OpenAI-compatible", 3),
    ],
)
def test_each_cause_has_its_message_and_is_retried_only_if_that_can_help(tmp_path, answer, message, requests):
    with MockServer(lambda body: answer()) as server, pytest.raises(SocgymError, match=message) as stop:
        play(server, tmp_path, seeds=1, backend__retries=2)
    assert len(server.seen) == requests
    assert KEY not in str(stop.value) + stored_text(tmp_path)
    assert not list(read_records(tmp_path / "calls.jsonl"))


def test_a_time_out_and_a_server_that_is_off_are_told_apart(tmp_path):
    with MockServer(latency=30) as server, pytest.raises(SocgymError, match=r"timed out .*backend\.timeout"):
        play(server, tmp_path, backend__timeout=0.1, backend__retries=1)
    with pytest.raises(SocgymError, match="cannot reach"):
        play(server, tmp_path, backend__retries=1)


@pytest.mark.parametrize(
    ("answer", "kind", "why"),
    [
        (lambda: completion(None, refusal="I will not."), "refused", "refused to answer"),
        (lambda: completion(ANSWER, "content_filter"), "refused", "filter stopped"),
        (lambda: error(400, "Filtered", code="content_filter"), "refused", "filter rejects the prompt"),
        (lambda: completion(ANSWER, "length"), "truncated", "cut off"),
        (lambda: completion(f"<think>Maybe {ANSWER}", "length"), "truncated", "thinking used up"),
        (lambda: completion(f"<think>Maybe {ANSWER}"), "unparsed", "only thinking"),
        (lambda: completion(None, reasoning_content=ANSWER), "unparsed", "only thinking"),
        (lambda: completion([{"type": "thinking", "thinking": ANSWER}]), "unparsed", "only thinking"),
        (lambda: completion(ANSWER, "paused"), "truncated", "ended the reply with 'paused'"),
        (lambda: completion(ANSWER, "SAFETY"), "refused", "filter stopped"),
        (lambda: completion(None, "length", reasoning=ANSWER), "truncated", "thinking used up"),
        (lambda: completion(""), "unparsed", "empty"),
        (lambda: completion(None, "tool_calls", tool_calls=[{}]), "unparsed", "called a tool"),
        (lambda: completion('{"action": "Sulk"}'), "unparsed", "not one of"),
    ],
)
def test_an_unusable_reply_is_counted_by_kind_whatever_the_schema_promised(tmp_path, answer, kind, why):
    with MockServer(first_then(answer)) as server:
        result = play(server, tmp_path, seeds=1, mode="constrained")
    assert server.seen[0].body["response_format"]["json_schema"]["strict"]
    assert {name: count for name, count in result["invalid"].items() if count} == {kind: 1}
    assert why in next(model_decisions(tmp_path))["replies"][0]["why"]


@pytest.mark.parametrize(
    "answer",
    [
        completion(f'<think>{{"action": "Defect"}}? No.</think>\n{ANSWER}'),
        completion(f'{{"action": "Defect"}}? No.</think>{ANSWER}'),
        completion(ANSWER, reasoning_content='{"action": "Defect"}? No.'),
    ],
)
def test_thinking_is_logged_and_never_taken_for_the_answer(tmp_path, answer):
    with MockServer(lambda body: answer) as server:
        assert play(server, tmp_path)["metrics"]["cooperation_rate"] == 1
    assert all("No." in call["reply"]["thinking"] for call in read_records(tmp_path / "calls.jsonl"))


def test_one_call_that_always_fails_is_a_counted_transport_failure(tmp_path):
    def answer(body):
        return error(500, "Oops") if body["seed"] == server.seen[0].body["seed"] else completion()

    with MockServer(answer) as server:
        result = play(server, tmp_path, seeds=4, backend__retries=3)
    assert (result["invalid"]["transport"], result["fallbacks"]) == (1, 1)
    assert result["usage"]["faults"] == {"server_error": 4}


def test_an_outage_stops_the_run_and_leaves_no_fallback_behind(tmp_path):
    with MockServer(lambda body: error(500, "Oops") if len(server.seen) > 30 else completion(), 0.005) as server:
        with pytest.raises(SocgymError, match="keeps failing"):
            play(server, tmp_path, seeds=40, backend__concurrency=8, backend__retries=3)
        server.answer = lambda body: completion()
        result = play(server, tmp_path, seeds=40)
    assert (result["fallbacks"], result["usage"]["calls"]) == (0, 80)


def test_a_prompt_that_the_server_cuts_gives_no_answer(tmp_path):
    persona = {"Bio": "You grew up by the sea, and remember it well. " * 200}
    with MockServer() as server, pytest.raises(SocgymError, match=r"server cut the prompt \(it read 200 of about"):
        play(server, tmp_path, params__persona=persona)


def test_retry_after_pauses_every_request(tmp_path):
    with MockServer(first_then(lambda: error(429, "Wait", {"Retry-After": "0.4"}))) as server:
        result = play(server, tmp_path, seeds=4, backend__concurrency=1)
    assert server.seen[1].at - server.seen[0].at >= 0.4
    assert (result["usage"]["faults"], result["fallbacks"]) == ({"rate_limited": 1}, 0)


def test_retry_after_is_read_in_all_its_spellings():
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after({"retry-after": formatdate(time.time() + 60, usegmt=True)}) == pytest.approx(60, abs=5)
    assert [retry_after({"retry-after": text}) for text in ("soon", "-1", "nan")] == [None] * 3


def test_concurrency_is_bounded_and_shrinks_to_what_the_server_takes(tmp_path):
    with MockServer(latency=0.02) as server:
        play(server, tmp_path / "bounded", seeds=40, backend__concurrency=8)
    assert server.most_busy == 8
    taken = 0

    async def four_at_once(body):
        nonlocal taken
        if taken >= 4:
            return error(429, "Busy")
        taken += 1
        await asyncio.sleep(0.02)
        taken -= 1
        return completion()

    with MockServer(four_at_once) as server:
        result = play(server, tmp_path / "limited", seeds=64, rounds=4)
    assert result["fallbacks"] == 0
    assert result["usage"]["faults"]["rate_limited"] < 200


def test_a_run_stays_on_one_replica_and_moves_when_that_fails(tmp_path):
    with MockServer(by_seed) as one, MockServer(by_seed) as two:
        play([one, two], tmp_path / "both", seeds=6, rounds=3)
        run_of = {call["request"]["seed"] % 2**31: call["run"] for call in read_records(tmp_path / "both/calls.jsonl")}
        assert [{run_of[seen.body["seed"]] for seen in server.seen} for server in (one, two)] == [{0, 2, 4}, {1, 3, 5}]
        two.answer = lambda body: error(503, "Down") if len(two.seen) > 12 else by_seed(body)
        result = play([one, two], tmp_path / "failing", seeds=6, rounds=3)
    assert 0 < result["usage"]["faults"]["server_error"] <= 3
    assert records(tmp_path / "failing/calls.jsonl") == records(tmp_path / "both/calls.jsonl")


def test_one_large_run_uses_every_replica_and_keeps_each_agent_on_one(tmp_path, monkeypatch):
    monkeypatch.setattr("socgym.sims.simulation._CROWD", 10)
    with MockServer(lambda _: completion("nothing")) as one, MockServer(lambda _: completion("nothing")) as two:
        overrides = {"mode": "free", "params": {"agents": 9, "rounds": 9}, "backend.base_url": [one.url, two.url]}
        gym.simulate("culture", "openai:mock", tmp_path, seeds=1, overrides=overrides)
    actor_of = {call["request"]["seed"] % 2**31: call["actor"] for call in read_records(tmp_path / "calls.jsonl")}
    first, second = ({actor_of[seen.body["seed"]] for seen in server.seen} for server in (one, two))
    assert first and second and not first & second


def test_a_further_model_has_its_own_server_and_key(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "sk-other-0123456789")
    with MockServer() as own, MockServer() as other:
        further = {"openai:b": {"base_url": other.url, "api_key_env": "OTHER_KEY"}}
        body = {"api_key": "sk-own-0123456789", "reasoning_effort": "low"}
        settings = {"backend__further": further, "backend__extra_body": body}
        result = play(own, tmp_path, params__agents=2, models={"B": "openai:b"}, **settings)
    assert [body.keys() & server.seen[0].body.keys() for server in (own, other)] == [set(body), {"reasoning_effort"}]
    asked = [{(seen.body["model"], seen.headers["Authorization"]) for seen in server.seen} for server in (own, other)]
    assert asked == [{("mock", f"Bearer {KEY}")}, {("b", "Bearer sk-other-0123456789")}]
    assert result["usage"]["calls"] == 8


@pytest.mark.parametrize(("cap", "low", "high"), [("max_calls", 7, 100), ("max_cost", 0.003, 1)])
def test_a_cap_stops_the_run_and_no_call_is_paid_twice(tmp_path, cap, low, high):
    prices = {"backend__prices": {"prompt": 1, "reply": 1}, "seeds": 10}
    with MockServer(by_seed, latency=0.01) as server:
        for _ in range(2):
            with pytest.raises(SocgymError, match=f"stopped at the cap backend.{cap}"):
                play(server, tmp_path / "capped", **prices, **{f"backend__{cap}": low})
            assert 7 <= len(server.seen) <= (7 if cap == "max_calls" else low / 210e-6)
        result = play(server, tmp_path / "capped", **prices, **{f"backend__{cap}": high})
        assert len(server.seen) == result["usage"]["calls"] == 20
        play(server, tmp_path / "unbroken", **prices)
    assert records(tmp_path / "capped/decisions.jsonl") == records(tmp_path / "unbroken/decisions.jsonl")


def test_replay_is_exact_with_the_server_off(tmp_path):
    with MockServer(by_seed) as server:
        first = play(server, tmp_path, seeds=5)
    (tmp_path / "manifest.json").unlink()
    assert play(server, tmp_path, seeds=5) == first


def reasoning_model(body):
    if "max_tokens" in body:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", param="max_tokens")
    for name in {"temperature", "top_p"} & body.keys():
        return error(400, f"Unsupported parameter: '{name}'.", param=name)
    return completion()


def test_a_rejected_parameter_is_dropped_only_if_the_result_stays_the_one_asked_for(tmp_path):
    with MockServer(reasoning_model) as server:
        assert play(server, tmp_path / "one")["fallbacks"] == 0
        assert server.seen[-1].body["max_completion_tokens"] == 128
        with pytest.raises(SocgymError, match=r"rejects temperature .* --set sampling\.temperature=1"):
            play(server, tmp_path / "cool", sampling__temperature=0.3)


def written(*steps):
    """Each step is the likeliest tokens with their chances; the first is the one written."""
    ranked = [[{"token": token, "logprob": math.log(chance)} for token, chance in step.items()] for step in steps]
    return [{**top[0], "top_logprobs": top} for top in ranked]


def test_choice_mode_reads_probabilities_off_the_likeliest_tokens(tmp_path):
    tokens = written({'{"': 1}, {"action": 1}, {'":': 1}, {' "': 1}, {"Co": 0.6, "Def": 0.3, "De": 0.1}, {"operate": 1})
    with MockServer(lambda body: completion(logprobs={"content": tokens})) as server:
        play(server, tmp_path, seeds=8, rounds=1, mode="choice")
    assert [record["probabilities"] for record in model_decisions(tmp_path)] == [pytest.approx([0.6, 0.4])] * 8
    assert len({seen.body["seed"] for seen in server.seen}) == 8


def test_options_that_begin_alike_are_followed_or_refused():
    tokens = written({"Give": 0.8, "Keep": 0.2}, {" all": 0.75, " none": 0.25})
    options = ScoreRequest([], "", ["Give all", "Give none", "Keep"])
    assert top_tokens.option_scores(tokens, options).probabilities == pytest.approx([0.6, 0.2, 0.2])
    with pytest.raises(top_tokens.Unreadable, match="same token"):
        top_tokens.option_scores(written({"Keep": 0.6, "Give": 0.4}), options)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (completion, "accepts logprobs and sends none back"),
        (lambda: error(400, "logprobs are not supported", param="logprobs"), "rejects logprobs"),
        (lambda: completion(logprobs={"content": written({"Well": 1})}), "does not begin as asked"),
    ],
)
def test_a_server_that_cannot_score_says_so_and_gives_no_probability(tmp_path, answer, why):
    with MockServer(lambda body: answer()) as server, pytest.raises(SocgymError, match=f"{why}.*--mode constrained"):
        play(server, tmp_path, mode="choice")
    assert not list(read_records(tmp_path / "calls.jsonl"))


def test_a_server_that_answers_under_any_name_is_held_to_its_list(tmp_path):
    listed = [{"id": "mocha", "owned_by": "llamacpp"}]
    with MockServer(models=listed) as server, pytest.raises(SocgymError, match=r"unknown model 'mock'.*mocha"):
        play(server, tmp_path)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"backend.base_url": f"http://127.0.0.1:1/v1?key={KEY}"}, "cannot hold a login or a query"),
        ({"backend.base_url": "localhost:8000"}, "not an address"),
        ({"backend.api_key_env": KEY}, "not the key"),
        ({"backend.max_cost": 5}, "needs prices"),
        ({"backend.extra_body.temperature": 0}, "socgym sets it"),
    ],
)
def test_bad_settings_are_refused_without_echoing_a_key(tmp_path, setting, message):
    with MockServer() as server, pytest.raises(SocgymError, match=message) as stop:
        play(server, tmp_path, **setting)
    assert KEY not in str(stop.value)


def test_doctor_finds_what_a_server_lacks():
    with MockServer(reasoning_model) as server:
        done = socgym("doctor", "--model", "openai:mock", "--base-url", server.url, "--json")
    checks = {check["name"]: check for check in json.loads(done.stdout)}
    assert (done.returncode, checks["train extra"]["ok"], checks["free mode"]["ok"]) == (0, True, True)
    assert "sampling.temperature=1" in checks["sampling"]["fix"]
    assert checks["constrained mode"]["found"] == "a schema is accepted and not enforced"
    assert "sends none back" in checks["choice mode"]["found"]


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["error", "choices", "code", "message", "finish_reason", "object"]), inner)
    ),
    max_leaves=8,
)


@given(st.integers(201, 599), _VALUES)
def test_no_body_makes_an_error_status_a_success(status, body):
    assert fault_in(status, body, json.dumps(body), {}).kind
