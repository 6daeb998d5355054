"""What is waited for is said, and a page outlasts a refresh, a cut and a restart."""

import asyncio
import re

import pytest
from playwright.sync_api import expect

from socgym import gym
from socgym.core import progress
from socgym.core.activity import as_request, attending, on_claim, on_doing, read_activity
from socgym.core.records import read_records
from socgym.gym.stage_names import folder_in_words, step_in_words
from socgym.sims.played import prompt_seen
from tests.mock_server import completion, error
from tests.web.conftest import serving
from tests.web.test_journeys import click


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ("hang", r"Waiting for http://\S+: no answer for \d s, with 2 calls under way. A try ends after 5 min 0 s"),
        ("limit", r"Waiting \d s more to try again, since http://\S+ is at its rate limit \(HTTP 429: Slow down\)"),
        ("fault", r"Waiting \d s more to try again, since http://\S+ keeps failing \(HTTP 503: Busy\), on try 1 of 7"),
    ],
)
def test_the_terminal_says_what_is_waited_for(server, tmp_path, monkeypatch, capsys, trouble, said):
    monkeypatch.setattr("socgym.models.served.watch._SECONDS_OF_PATIENCE", 0.3)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOOKS", 0.05)
    monkeypatch.setattr(progress, "_now", progress._Now())
    server.seen, server.latency = [], 0

    async def answer(body):
        if len(server.seen) in (3, 4) and trouble != "hang":
            status, text = (429, "Slow down") if trouble == "limit" else (503, "Busy")
            return error(status, text, {"Retry-After": "1"})
        await asyncio.sleep(len(server.seen) in (3, 4))
        return completion()

    server.answer = answer
    settings = {"backend.base_url": server.url, "mode": "free", "params.rounds": 3, "backend.prices.prompt": 10}
    gym.simulate("prisoners_dilemma", "openai:mock", tmp_path, seeds=1, overrides=settings)
    (line,) = [one for one in capsys.readouterr().err.splitlines() if one.startswith("Waiting")]
    assert re.match(said, line) and line.endswith("Simulating: 2 of 6, 2 server calls so far, costing 0.0040")


def test_replayed_work_does_not_count_toward_the_pace(tmp_path, monkeypatch):
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock)
    clock = 10.0
    with attending(tmp_path, as_request("simulate")), progress.progress("Simulating", 1000) as advance:
        on_claim(tmp_path)
        advance(900)
        for _ in range(10):
            clock += 2
            advance(1)
        assert progress.describe_doing(read_activity(tmp_path)) == "Simulating: 910 of 1,000, about 3 min 0 s left"


def test_stages_are_named_in_plain_words():
    steps = {"general-2": "General ability after round 2", "lr-0.1.audit-0": "lr-0.1: audit before tuning"}
    assert {name: step_in_words(name) for name in steps} == steps
    assert step_in_words("audit-qwen2.5") == "Audit of qwen2.5"
    assert folder_in_words("tasks/jury/round-1/judge") == "Jury: round 1: judge the replies"


def test_a_rate_limit_shows_on_the_page_and_stop_keeps_the_focus(open_page, bench, server):
    server.seen, server.latency = [], 0
    server.answer = lambda body: error(429, "Slow", {"Retry-After": "200"}) if server.seen[2:] else completion()
    form = {"what": "simulate:prisoners_dilemma", "model": "openai:mock", "base_url": server.url, "name": "limited"}
    assert bench.ask("/start", form | {"settings": "seeds=1\nmode=free\nbackend.prices.prompt=10"})[0] == 303
    try:
        page = open_page("/experiment?path=limited")
        (stop := page.get_by_role("button", name="Stop")).focus()
        expect(page.locator("#doing")).to_contain_text(re.compile(r"Waiting 3 min \d+ s more .* rate limit"))
        expect(page.locator("#doing")).to_contain_text("2 of 20, 2 server calls so far, costing 0.0040")
        expect(page.locator("#doing")).not_to_have_text(page.locator("#doing").inner_text())
        expect(stop).to_be_focused()
        assert "is at its rate limit" in bench.read("/")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_contain_text("stopped")
        expect(page.get_by_role("button", name="Resume")).not_to_be_focused()
    finally:
        gym.cancel(bench.folder / "limited")
        server.answer = lambda body: completion()


def test_a_tick_and_its_focus_outlast_a_new_row(open_page, bench):
    (folder := bench.folder / "a-busy").mkdir()
    with attending(folder, as_request("run")):
        on_claim(folder)
        page = open_page()
        (box := page.get_by_label("Compare audit-first")).check()
        gym.simulate("jury", "scripted:first", bench.folder / "a-new", seeds=1)
        on_doing(waiting="Waiting for <b>it</b>.")
        expect(page.locator("#live")).to_contain_text(re.compile("Waiting for <b>it</b>.*a-new", re.DOTALL))
    expect(box).to_be_checked()
    expect(box).to_be_focused()


def test_playback_goes_on_after_a_network_cut(open_page):
    page = open_page("/run?path=game")
    page.context.set_offline(True)
    click(page, "Play", "button")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    page.context.set_offline(False)
    expect(page.locator("#frame h2")).to_have_text("Round 3")
    expect(page.locator("#play")).to_have_text("Play")
    expect(page.locator("#notice")).to_be_hidden()


def test_a_filled_form_outlasts_a_restart(browser, tmp_path):
    (runs := tmp_path / "runs").mkdir()
    with browser.new_context() as context:
        with serving(runs) as first:
            (page := context.new_page()).goto(first.url)
            click(page, "Start")
            page.get_by_label("What").select_option("simulate:jury")
            page.get_by_label("Model", exact=True).fill("scripted:frist")
            page.get_by_label("folder's name").fill("kept")
        click(page, "Start", "button")
        expect(page.locator("#notice")).to_contain_text("what you typed is kept. The workbench does not answer")
        with serving(runs, first.port) as second:
            click(page, "Start", "button")
            expect(page.locator("#notice")).to_contain_text("was restarted")
            page.goto(second.url)
            click(page, "Start")
            expect(page.get_by_label("Model", exact=True)).to_have_value("scripted:frist")
            click(page, "Start", "button")
            expect(page.get_by_role("alert")).to_contain_text("did you mean 'first'")
            click(page, "Start")
            expect(page.get_by_label("folder's name")).to_have_value("")


def test_a_question_goes_to_the_decision_and_not_to_what_followed_from_it(bench, monkeypatch):
    decisions = list(read_records(bench.folder / "forum/decisions.jsonl"))
    post, asked = next(one for one in decisions if one["purpose"] == "message"), []
    monkeypatch.setattr("socgym.gym.api.ask.prompt_seen", lambda _, one: asked.append(one) or prompt_seen(_, one))
    gym.ask(bench.folder / "forum", "Why?", agent=post["actor"], step=post["step"])
    assert [(one["step"], one["purpose"]) for one in asked] == [(post["step"], "decide")]
