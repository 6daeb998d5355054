"""A start that cannot work is turned down on the form, and one that fails later can be mended or discarded."""

import ast
import html
import json
import os
import re
import socket

import pytest
from playwright.sync_api import expect

from socgym import gym
from socgym.core.activity import as_request, note_activity, read_activity
from socgym.core.errors import SocgymError
from socgym.gym.discarding import discard
from socgym.gym.folder_status import state_of
from socgym.gym.web.form_words import in_form_words
from socgym.gym.web.going_on import as_a_form
from socgym.gym.web.pages import settings_in
from socgym.gym.web.start_checks import checked_arguments
from tests.mock_server import completion, error
from tests.support import ROOT, records, wait_for
from tests.web.test_journeys import click

GAME = {"what": "simulate:prisoners_dilemma", "model": "scripted:random", "name": "never"}
SMALL_AUDIT = {"seeds": 3, "params.rounds": 2, "perturbations": ["option_order"], "claim": None}
SERVED = {"mode": "free", "params.rounds": 3, "backend.retries": 0}


@pytest.fixture
def mock(server):
    server.seen, server.latency, server.models, server.answer = [], 0, (), lambda body: completion()
    yield server
    server.models, server.answer = (), lambda body: completion()


def refusal(bench, **form):
    status, text = bench.ask("/start", GAME | form)
    assert status == 422 and not (bench.folder / "never").exists()
    return html.unescape(re.search(r'role="alert">(.*?)</p>', text, re.DOTALL)[1])


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ({"model": "scripted:frist"}, "did you mean 'first'"),
        ({"model": "scripted:frist", "what": "study:classroom_study"}, "did you mean 'first'"),
        ({"what": "run:demo"}, "no weights to tune"),
        ({"model": str(ROOT / "docs")}, "is not a model folder"),
        ({"settings": "seeds=0"}, "from 1 to 1,000,000, not 0"),
        ({"settings": "seeds=true"}, "whole number"),
        ({"settings": "params.round=3"}, "did you mean 'rounds'"),
        ({"settings": "backend.api_key=sk-1"}, "did you mean 'api_key_env'"),
        ({"settings": "models.judge=scripted:first"}, "unknown role"),
        ({"settings": "models.A=scripted:frist"}, "did you mean 'first'"),
        ({"settings": "backend.max_calls=5"}, "has no server"),
        ({"what": "audit:echo_chamber", "model": "scripted:frist"}, "did you mean 'first'"),
        ({"settings": "seeds 3"}, "Each line of the settings takes key=value"),
        ({"model": "", "what": "study:classroom_study", "settings": "model=null"}, "fill in the Model field"),
    ],
)
def test_a_mistake_is_shown_on_the_form_and_uses_up_no_name(bench, form, said):
    assert said in (why := refusal(bench, **form)) and "--" not in why


def test_a_large_world_is_not_rehearsed_whole_while_the_form_waits(tmp_path, monkeypatch):
    monkeypatch.setattr("socgym.audits.design.rehearsal_of", lambda condition: pytest.fail("It was rehearsed."))
    arguments, to_agree_to = checked_arguments("audit", "echo_chamber", {"model": "scripted:first"}, tmp_path)
    assert (arguments["suite"], to_agree_to) == ("echo_chamber", [])


def test_a_server_is_tried_without_a_paid_call(bench, mock):
    with socket.socket() as ours:  # bound, and not listening
        ours.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        assert "Cannot reach" in refusal(bench, model="openai:mock", base_url=closed)
    assert "usually ends in /v1" in refusal(bench, model="openai:mock", base_url=mock.url.removesuffix("/v1"))
    mock.models = [{"id": "mock", "owned_by": "vllm"}]
    assert "did you mean 'mock'" in refusal(bench, model="openai:mokc", base_url=mock.url)
    mock.models, mock.answer = [{"id": "mock"}], lambda body: error(404, "The model does not exist")
    assert "Unknown model 'mokc'" in refusal(bench, model="openai:mokc", base_url=mock.url)
    assert [seen.body for seen in mock.seen] == [{"model": "mokc"}]


def test_a_reached_cap_is_raised_and_another_experiment_is_refused(open_page, bench, mock):
    page, folder = open_page("/start?what=simulate:prisoners_dilemma"), bench.folder / "capped"
    page.get_by_label("Model", exact=True).fill("openai:mock")
    page.get_by_label("Server").fill(mock.url)
    page.get_by_label("Settings").fill(given := "seeds=1\nmode=free\nparams.rounds=4\nbackend.max_calls=4")
    page.get_by_label("folder's name").fill("capped")
    click(page, "Start", "button")
    expect(page.locator("pre")).to_contain_text("about 8 calls, so backend.max_calls=4 will probably stop it")
    click(page, "Start with this cap", "button")
    expect(page.get_by_role("alert")).to_contain_text("after 4 calls. Raise it in the settings")
    expect(page.get_by_role("button", name="Discard")).to_have_count(0)
    assert "not discarded" in bench.ask("/discard", {}, path="capped")[1]
    paid, asked = (folder / "calls.jsonl").read_bytes(), read_activity(folder)["request"]

    click(page, "Change settings and go on")
    expect(page.get_by_label("Settings")).to_have_value(given)
    expect(page.locator("pre")).to_contain_text("rounds: 4")
    page.get_by_label("Model", exact=True).fill("openai:other")
    click(page, "Go on with these settings", "button")
    expect(page.locator("#live")).to_contain_text(re.compile("were refused.*holds another experiment.*openai:other"))
    assert (read_activity(folder)["request"], (folder / "calls.jsonl").read_bytes()) == (asked, paid)

    click(page, "Change settings and go on")
    page.get_by_label("Settings").fill("seeds=2\nmode=free\nparams.rounds=4")
    click(page, "Go on with these settings", "button")
    expect(page.locator("h1")).to_contain_text("finished")
    expect(page.locator(".report")).to_contain_text("cooperation")
    assert len(mock.seen) == 16 and (folder / "calls.jsonl").read_bytes().startswith(paid)


@pytest.mark.parametrize("command", ["simulate", "audit", "study"])
def test_a_folder_with_no_results_is_discarded_and_its_name_is_free(bench, mock, command):
    folder, mock.answer = bench.folder / "nothing", lambda body: error(401, "Wrong key")
    settings = {"mode": "free", "backend.base_url": [mock.url]} | (SMALL_AUDIT if command == "audit" else {})
    with pytest.raises(SocgymError, match="Wrong key"):
        if command == "study":
            gym.study("classroom_study", folder, model="openai:mock", consent=True, overrides=settings)
        else:
            getattr(gym, command)("prisoners_dilemma", "openai:mock", folder, overrides=settings)
    assert ">Discard<" in bench.read("/experiment", path="nothing")
    for name, text in (("notes.txt", "mine"), (".shards/0/calls.jsonl", "{}")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        assert "not discarded" in bench.ask("/discard", {}, path="nothing")[1]
        (folder / name).unlink()
    assert bench.ask("/discard", {}, path="nothing") == (303, "/")
    assert not list(bench.folder.glob("*nothing*"))


def test_neither_a_paid_call_nor_a_running_command_is_discarded(tmp_path, mock):
    mock.answer = lambda body: {"usage": completion()["usage"]}  # paid for, and of no use
    with pytest.raises(SocgymError):
        gym.simulate("jury", "openai:mock", tmp_path / "a", seeds=1, overrides=SERVED | {"backend.base_url": mock.url})
    assert not (tmp_path / "a/calls.jsonl").read_text()
    with pytest.raises(SocgymError, match="paid calls"):
        discard(tmp_path / "a")
    (tmp_path / "b").mkdir()
    note_activity(tmp_path / "b", as_request("simulate"), os.getppid())
    with pytest.raises(SocgymError, match="still running"):
        discard(tmp_path / "b")


def test_a_folder_with_no_results_takes_any_change_and_stores_no_key(bench, mock):
    folder, mock.answer = bench.folder / "mended", lambda body: error(401, "Wrong key")
    with pytest.raises(SocgymError):
        gym.simulate("jury", "openai:mock", folder, overrides={"mode": "free", "backend.base_url": [mock.url]})
    assert "did you mean" in bench.ask("/settings", {"model": "scripted:frist"}, path="mended")[1]
    mock.answer, key = lambda body: completion(), "sk-typed-into-the-form-123456"
    lines = f"seeds=1\nmode=free\nbackend.extra_body.api_key={key}\nbackend.max_calls=2"
    assert (
        bench.ask("/settings", {"model": "openai:b", "base_url": mock.url, "settings": lines}, path="mended")[0] == 303
    )
    assert wait_for(lambda: "after 2 calls" in (state_of(folder)["why"] or ""), 60)
    assert (mock.seen[-1].body["model"], mock.seen[-1].body["api_key"]) == ("b", key)
    assert not any(key.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert key not in bench.read("/settings", path="mended") + bench.read("/experiment", path="mended")


def test_an_opponents_first_moves_do_not_hold_a_folder_to_a_model_that_never_answered(tmp_path, mock):
    mock.answer, settings = lambda body: error(404, "The model does not exist"), SMALL_AUDIT | {"mode": "free"}
    with pytest.raises(SocgymError, match="unknown model"):
        gym.audit("prisoners_dilemma", "openai:x", tmp_path / "a", overrides=settings | {"backend.base_url": mock.url})
    assert any(log.stat().st_size for log in tmp_path.rglob("decisions.jsonl"))
    gym.resume(tmp_path / "a", overrides={"model": "scripted:last", "params.rounds": 1}, unset=["backend.base_url"])
    gym.audit("prisoners_dilemma", "scripted:last", tmp_path / "b", overrides=settings | {"params.rounds": 1})
    mended, fresh = ([records(log) for log in sorted((tmp_path / one).rglob("decisions.jsonl"))] for one in "ab")
    assert mended == fresh != []


def test_resume_adds_seeds_and_takes_a_setting_back(tmp_path, mock):
    settings = SERVED | {"backend.base_url": [mock.url], "backend.max_calls": 3}
    with pytest.raises(SocgymError, match="cap"):
        gym.simulate("prisoners_dilemma", "openai:mock", tmp_path, seeds=1, overrides=settings)
    with pytest.raises(SocgymError, match=r"did you mean 'backend\.max_calls'"):
        gym.resume(tmp_path, unset=["backend.max_call"])
    with pytest.raises(SocgymError, match="another experiment"):
        gym.resume(tmp_path, unset=["params.rounds"])
    assert gym.resume(tmp_path, overrides={"seeds": 2}, unset=["backend.max_calls"])["runs"] == 2
    assert len(mock.seen) == 12


def test_settings_come_back_from_their_form_as_they_were():
    given = {"a": "yes", "b": "12", "c": "x: y", "d": "two\nlines", "e": {"f": [1e-7, None, "é"]}, "g": "", "h": " i"}
    given |= {"backend.base_url": ["http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"], "model": ["a", "b"]}
    assert settings_in(as_a_form(json.loads(json.dumps({"arguments": {"overrides": given}})))) == given


def test_nothing_vanishes_from_the_lists(bench):
    (home := bench.folder / "lists").mkdir()
    for name in ("adapter", "usage", "wandb"):
        gym.simulate("jury", "scripted:first", home / name, seeds=1)
        assert f">lists/{name}</a>" in bench.read("/")
    files = {"key": "scenaro: jury", "syntax": "scenario: jury\nseeds: [3", "program": "command: x", "other": "a: 1"}
    for name, text in files.items():
        (home / f"{name}.yaml").write_text(text)
    form = bench.read("/start")
    assert all(f'value="audit:lists/{name}.yaml"' in form for name in ("key", "syntax", "program"))
    assert "lists/syntax.yaml (cannot be read)" in form
    assert "lists/other.yaml" in form.partition("in the list</h2>")[2], "beside any that other tests have left"
    assert "did you mean 'scenario'" in refusal(bench, what="audit:lists/key.yaml")
    assert "line" in refusal(bench, what="audit:lists/syntax.yaml")


def test_no_message_that_a_form_can_lead_to_advises_a_flag():
    places = ("core", "models", "sims", "gym/loop", "gym/grid", "gym/api/scenarios.py", "research/authoring")
    ours = re.compile(r"--(set|mode|model|base-url|adapter|from)\b")
    messages = []
    for place in places:
        for file in [*(ROOT / place).rglob("*.py"), *[ROOT / place] * place.endswith(".py")]:
            nodes = list(ast.walk(ast.parse(file.read_text())))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
            messages += [text for text in texts if isinstance(text, str) and " " in text and ours.search(text)]
    assert len(messages) > 15
    assert [text for text in messages if ours.search(in_form_words(text))] == []
