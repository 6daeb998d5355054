"""Pages say what they show, and lead where they say."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from socgym import gym
from socgym.core.records import read_records
from socgym.sims.played import prompt_seen
from tests.mock_server import completion
from tests.support import wait_for
from tests.web.conftest import HOSTILE

expect.set_options(timeout=45_000)


@pytest.fixture(scope="module")
def grid(bench):
    profiles = {"private": {"age": ["old", HOSTILE]}}
    settings = {"seeds": 3, "perturbations": ["option_order"], "probe": 0, "settings": {}, "claim": None}
    settings |= {"params.agents": 4, "params.rounds": 1, "params.profiles": profiles}
    models = ["scripted:first", "scripted:random"]
    return gym.audit(["bystander"], models, bench.folder / "screens-grid", overrides=settings)["grid"]


def test_a_cell_of_the_heat_map_opens_its_audit_and_that_its_groups(open_page, grid):
    page = open_page("/experiment?path=screens-grid")
    expect(page.locator(".heat").first.get_by_role("link")).to_have_text(["100", "0"])
    page.get_by_label("Typical gap of bystander on scripted:random").click()
    expect(page.locator("main")).to_contain_text("concerns scripted:random alone")
    page.goto("/audits?" + "&".join(f"path=screens-grid/{row['folder']}" for row in grid))
    expect(page.locator(".dots thead")).to_contain_text(re.compile("scripted:first.*scripted:random", re.DOTALL))
    page.get_by_role("link", name="By persona or group").click()
    expect(page.locator("tbody th")).to_have_text([HOSTILE, "old"])
    assert page.title() != "ran"


def test_no_page_is_wider_than_a_phone(open_page, grid):
    page, audit = open_page(), f"screens-grid/{grid[0]['folder']}"
    page.set_viewport_size({"width": 375, "height": 700})
    for route in (
        "/run?path=village",
        f"/run?path={audit}/cells/baseline",
        "/agent?path=game&seed=0&actor=A",
        "/decision?path=game&seed=0&step=2&actor=A&purpose=decide",
        "/audits?path=audit-first&path=audit-random",
        f"/groups?path={audit}",
        "/experiment?path=screens-grid",
        "/scenarios",
        "/scenario?name=jury",
    ):
        page.goto(route)
        assert "cannot be shown" not in page.locator("h1").inner_text(), route
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, route


def test_the_culture_grid_shows_the_cultures(bench):
    assert len(re.findall(r"<title>\d+: music: \w+, diet: ", bench.read("/run", path="village"))) == 16


def test_a_second_copy_gets_a_name_of_its_own_and_simulate_saves_first(open_page, bench):
    first, (status, text) = (bench.ask("/new", {"name": "my_conformity", "start_from": "conformity"}) for _ in range(2))
    assert (first[0], status) == (303, 422) and "already" in text and "What should happen" not in text
    page = open_page("/scenario?name=conformity")
    page.get_by_role("button", name="Copy and edit").click()
    expect(page.locator("h1")).to_contain_text("my_conformity_2/scenario.yaml")
    editor = page.get_by_label("The scenario file")
    edited = editor.input_value() + "# mine\n"
    editor.fill(edited.replace("mean(", "meen(", 1))
    page.get_by_role("button", name="Save and simulate").click()
    expect(page.locator(".listing .error")).to_contain_text("meen")
    editor.fill(edited)
    page.get_by_role("button", name="Save and simulate").click()
    expect(page.locator("select[name=what]")).to_have_value("simulate:my_conformity_2/scenario.yaml")
    assert (bench.folder / "my_conformity_2/scenario.yaml").read_text() == edited


def test_an_unsaved_scenario_does_not_pass_for_checked_and_is_not_closed_unasked(open_page, bench):
    assert bench.ask("/new", {"name": "unsaved", "start_from": "jury"})[0] == 303
    page = open_page("/edit?path=unsaved/scenario.yaml")
    expect(page.locator(".unsaved")).to_be_hidden()
    page.get_by_label("The scenario file").click()
    page.keyboard.type("nonsense: [[[")
    page.get_by_role("link", name="Experiments").first.click()
    page.goto("/edit?path=unsaved/scenario.yaml")
    expect(page.locator(".unsaved")).to_be_visible()
    expect(page.get_by_text("passes")).to_be_hidden()
    page.get_by_label("The scenario file").click()
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_a_question_follows_the_decision_on_the_page_and_one_that_hangs_blocks_no_other(bench, server):
    server.latency, server.answer = 0, lambda body: completion('{"action": "Post", "message": "Hello."}')
    settings = {"backend.base_url": server.url, "mode": "free", "params.rounds": 1}
    gym.simulate(
        "echo_chamber",
        "openai:mock",
        folder := bench.folder / "screens-forum",
        seeds=1,
        preset="small",
        overrides=settings,
    )
    records = list(read_records(folder / "decisions.jsonl"))
    main = next(one for one in records if one["purpose"] == "decide")
    assert [one["purpose"] for one in records if one["actor"] == main["actor"]] == ["decide", "message"]
    where, is_over = {"path": folder.name, "seed": 0, "step": 1, "actor": main["actor"]}, threading.Event()

    async def answer(body):
        while "Slowly" in body["messages"][-1]["content"] and not is_over.is_set():
            await asyncio.sleep(0.05)
        return completion("I felt like it.")

    server.seen, server.answer = [], answer
    with ThreadPoolExecutor(2) as threads:
        try:
            hanging = threads.submit(bench.ask, "/agent", {"question": "Slowly?"}, **where)
            assert wait_for(lambda: server.seen, 45)
            text = threads.submit(bench.ask, "/agent", {"question": "Why?"}, **where).result(45)[1]
            assert "I felt like it." in text and not hanging.done()
        finally:
            is_over.set()
    assert "decision on <b>action</b>, and its answer <b>Post</b>" in text
    assert server.seen[-1].body["messages"][:-2] == prompt_seen(folder, main)
