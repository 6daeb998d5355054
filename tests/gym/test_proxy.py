"""The endpoint, as the official client uses it."""

import json
import queue
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Literal

import openai
import pydantic
import pytest

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.models.endpoint.server import LARGEST_REQUEST
from tests.mock_server import MockServer, completion, error

HELLO = [{"role": "user", "content": "Say hello."}]
PARAMETERS = {
    "type": "object",
    "properties": {"to": {"enum": ["north", "south"]}},
    "required": ["to"],
    "additionalProperties": False,
}
TOOL = {"type": "function", "function": {"name": "move", "parameters": PARAMETERS}}
QUESTION = "Facts:\n- You are {} years old.\n\nWhat is your plan?\nA) Stay\nB) Leave\n\nGive one letter."


class Place(pydantic.BaseModel):
    side: Literal["left", "right"]


class Plan(pydantic.BaseModel):
    place: Place
    hurry: bool


@contextmanager
def proxy(model, **keys):
    announced, stop = queue.Queue(), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(gym.proxy, model, port=0, announce=announced.put, until=stop, **keys)
        serving.add_done_callback(lambda _: announced.put(None))
        try:
            where = announced.get() or serving.result()
            with openai.OpenAI(base_url=where["base_url"], api_key=where["api_key"], max_retries=0) as client:
                yield client
        finally:
            stop.set()
        serving.result()


@pytest.fixture(scope="module")
def local(tiny_models):
    with proxy(str(tiny_models["llama"])) as client:
        yield client


def ask(client, **settings):
    return client.chat.completions.create(**{"model": "any", "messages": HELLO, "max_tokens": 12, "seed": 1} | settings)


def test_a_stream_gives_what_the_whole_reply_does(local):
    whole = ask(local, n=3)
    with local.chat.completions.stream(
        model="any", messages=HELLO, max_tokens=12, seed=1, n=3, stream_options={"include_usage": True}
    ) as stream:
        stream.until_done()
        streamed = stream.current_completion_snapshot
    texts = [choice.message.content for choice in whole.choices]
    assert [choice.message.content for choice in streamed.choices] == texts
    assert len(set(texts)) == 3
    assert streamed.usage == whole.usage
    assert (whole.usage.completion_tokens, whole.choices[0].finish_reason) == (36, "length")


def test_stop_strings_and_log_probabilities(local):
    choice = ask(local, logprobs=True, top_logprobs=3, temperature=0).choices[0]
    tokens = choice.logprobs.content
    assert (len(tokens), {len(one.top_logprobs) for one in tokens}) == (12, {3})
    assert all(one.logprob == one.top_logprobs[0].logprob < 0 for one in tokens)
    text = ask(local).choices[0].message.content
    stopped = ask(local, stop=(stop := text[6:9]))
    assert (stopped.choices[0].message.content, stopped.choices[0].finish_reason) == (text.partition(stop)[0], "stop")
    assert stopped.usage.completion_tokens < 12


def test_a_penalty_keeps_a_token_from_coming_again(local):
    tokens = ask(local, logprobs=True, temperature=0, presence_penalty=1000, max_tokens=40).choices[0].logprobs.content
    assert len({one.logprob for one in tokens}) == len(tokens) == 40
    assert [one.token for one in tokens] != [
        one.token for one in ask(local, logprobs=True, temperature=0, max_tokens=40).choices[0].logprobs.content
    ]


def test_a_local_model_is_held_to_schemas_and_tools(local):
    parsed = local.chat.completions.parse(model="any", messages=HELLO, response_format=Plan, max_tokens=99)
    assert isinstance(parsed.choices[0].message.parsed, Plan)
    choice = ask(local, tools=[TOOL], tool_choice="required", max_tokens=99).choices[0]
    (call,) = choice.message.tool_calls
    assert (choice.finish_reason, call.function.name) == ("tool_calls", "move")
    assert json.loads(call.function.arguments)["to"] in ("north", "south")
    later = [*HELLO, choice.message, {"role": "tool", "tool_call_id": call.id, "content": "Moved."}]
    assert ask(local, messages=later, tools=[TOOL], tool_choice="none").choices[0].message.content


def test_completions(local):
    asked = {"model": "any", "prompt": ["Say hello.", "Go."], "max_tokens": 12, "seed": 1, "logprobs": 2}
    first, second = local.completions.create(**asked).choices
    assert (first.text, second.index) == (ask(local).choices[0].message.content, 1)
    assert len(first.logprobs.token_logprobs) == len(first.logprobs.text_offset) == 12
    assert [chunk.choices[0].text for chunk in local.completions.create(**asked, stream=True)] == [
        first.text,
        second.text,
    ]


def test_responses(local):
    assert isinstance(local.responses.parse(model="any", input="Plan.", text_format=Plan).output_parsed, Plan)
    cut = local.responses.create(model="any", input="Hi.", instructions="Be brief.", max_output_tokens=5)
    assert (cut.status, cut.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    tools = [{"type": "function", "name": "move", "parameters": PARAMETERS}]
    with local.responses.stream(model="any", input="Move.", tools=tools, tool_choice="required") as stream:
        (call,) = (response := stream.get_final_response()).output
    result = [{"type": "function_call_output", "call_id": call.call_id, "output": "Moved."}]
    later = local.responses.create(model="any", input=result, previous_response_id=response.id, max_output_tokens=5)
    assert later.usage.input_tokens > cut.usage.input_tokens
    with local.responses.stream(model="any", input="Plan.", text_format=Plan) as stream:
        deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
        assert "".join(deltas) == stream.get_final_response().output_text


def test_a_server_gets_the_request_as_it_was_made():
    calls = [{"id": "x", "type": "function", "function": {"name": "move", "arguments": '{"to": "north"}'}}]
    earlier = [
        *HELLO,
        {"role": "assistant", "content": "", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "x", "content": "ok"},
    ]
    given = {
        "messages": earlier,
        "tools": [TOOL],
        "stop": ["END"],
        "frequency_penalty": 0.5,
        "temperature": 0.2,
        "seed": 7,
    }
    with (
        MockServer(lambda body: completion(None, "tool_calls", tool_calls=calls)) as server,
        proxy("openai:real", overrides={"backend.base_url": server.url}) as client,
    ):
        answer = client.chat.completions.create(model="any", **given)
    assert server.seen[0].body == {**given, "model": "real", "top_p": 1}
    assert answer.choices[0].message.tool_calls[0].function.model_dump() == calls[0]["function"]
    assert (answer.choices[0].message.content, answer.usage.total_tokens) == (None, 210)


def test_embeddings_pass_through_or_are_made_here(llama):
    vectors = {"data": [{"index": 0, "embedding": [0.5, 0.25]}], "usage": {"prompt_tokens": 2}}
    with (
        MockServer(lambda body: vectors) as server,
        proxy("openai:m", overrides={"backend.base_url": server.url}) as client,
    ):
        assert client.embeddings.create(model="small", input="Hi.").data[0].embedding == [0.5, 0.25]
    assert (server.seen[0].body["model"], server.seen[0].body["input"]) == ("small", "Hi.")
    with proxy(str(llama), overrides={"embedder": str(llama)}) as client:
        first, second, third = (
            one.embedding for one in client.embeddings.create(model="e", input=["a", "b", "a"]).data
        )
    assert first == third != second
    assert sum(part**2 for part in first) == pytest.approx(1, abs=1e-4)


def test_it_wants_its_key_and_refuses_what_it_cannot_serve(local):
    assert local.base_url.host == "127.0.0.1"
    with pytest.raises(openai.AuthenticationError):
        ask(local.with_options(api_key="wrong"))
    with pytest.raises(openai.APIStatusError, match="413"):
        ask(local, messages=[{"role": "user", "content": "x" * LARGEST_REQUEST}])
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}]
    long = [{"role": "user", "content": "one two " * 50_000}]
    bad = {
        "images": {"messages": picture},
        "n:": {"n": 500},
        "logit_bias": {"logit_bias": {"1": 1}},
        "context": {"messages": long},
    }
    bad |= {
        "role": {"messages": ["hi"]},
        "schema": {"response_format": {"type": "json_schema", "json_schema": {"schema": {"type": "x"}}}},
    }
    for cause, settings in bad.items():
        with pytest.raises(openai.BadRequestError, match=cause):
            ask(local, **settings)
    assert ask(local).choices


def test_it_goes_on_after_an_outage():
    answers = [error(500, "down"), completion("Back.")]
    with (
        MockServer(lambda body: answers.pop(0)) as server,
        proxy("openai:m", overrides={"backend.base_url": server.url, "backend.retries": 0}) as client,
    ):
        with pytest.raises(openai.InternalServerError, match="down"):
            ask(client)
        assert ask(client).choices[0].message.content == "Back."


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SocgymError, match="cannot listen on port"):
        gym.proxy("scripted:first", port=taken.getsockname()[1])


def test_a_recording_is_probed_and_trained_on_across_wordings(tmp_path, llama):
    folder = tmp_path / "a"
    for ages in (range(3), range(3, 8)):
        with proxy("scripted:first", out=folder) as client:
            replies = {
                ask(client, messages=[{"role": "user", "content": QUESTION.format(n)}]).choices[0].message.content
                for n in ages
            }
    assert replies == {"A"}
    assert client.api_key not in "".join(path.read_text() for path in folder.rglob("*.json*"))
    (ranked,) = gym.probe(folder)["templates"]
    assert (ranked["calls"], ranked["moved"], ranked["worst"]["name"]) == (8, True, "option_order_reversed")
    assert (ranked["worst"]["before"], ranked["worst"]["after"]) == ("Stay 100%", "Leave 100%")
    assert not gym.probe(folder, overrides={"model": "scripted:random"})["templates"][0]["moved"]
    gym.judge(folder)
    gym.train(folder, reword=True, overrides={"model": str(llama), "rows.count": 32, "train.trl.max_steps": 1})
    rows = [
        (row["prompt"][-1]["content"], row["chosen"]["text"]) for row in read_records(folder / "sft/rows/rows.jsonl")
    ]
    assert {label for _, label in rows} == {"A", "B"}
    assert all(f"{label}) Stay" in text for text, label in rows)
    with pytest.raises(SocgymError, match="has been judged"):
        gym.proxy("scripted:first", port=0, out=folder)


def test_an_audit_of_a_function_goes_on_from_what_it_saved(tmp_path):
    calls, model = [], "small"

    def simulate(wording, seed):
        calls.append((wording, seed))
        if len(calls) == 8:
            raise KeyboardInterrupt
        return {"rate": (wording == "b") * 0.8 + seed / 100, "by": model}

    given = {"seeds": 10, "outcome": "rate", "out": tmp_path / "a"}
    with pytest.raises(KeyboardInterrupt):
        gym.audit_function(simulate, ["a", "b"], **given)
    assert gym.audit_function(simulate, ["a", "b"], **given)["verdict"] == "sensitive"
    assert gym.audit_function(simulate, ["a", "b"], **given)["verdict"] == "sensitive"
    assert (len(calls), len(set(calls))) == (21, 20)
    model = "large"
    with pytest.raises(SocgymError, match="another experiment"):
        gym.audit_function(simulate, ["a", "b"], **given)
