import json

from playwright.sync_api import expect

from socgym.core.yamlfiles import read_yaml
from tests.gym.test_loop import TINY
from tests.mock_server import completion
from tests.research.test_new import GOOD
from tests.support import wait_for
from tests.web.conftest import HOSTILE

expect.set_options(timeout=45_000)


def click(page, name, role="link"):
    page.get_by_role(role, name=name, exact=True).first.click()


def test_from_audits_to_a_run_a_decision_and_its_other_wording(open_page):
    page = open_page()
    assert "token" not in page.url
    for name in ("first", "random"):
        page.get_by_label(f"Compare audit-{name}").check()
    click(page, "Set the ticked audits side by side", "button")
    expect(page.locator(".dots circle")).to_have_count(32)
    expect(page.locator(".dots thead")).to_contain_text("sensitive")
    page.locator(".dots circle").nth(7).click()
    expect(page.locator("h1")).to_contain_text("Run 7")
    click(page, "Cooperate")
    expect(page.locator("pre").first).to_contain_text(HOSTILE)
    click(page, "Compare", "button")
    expect(page.locator("ins").first).to_have_text("Defect")
    expect(page.get_by_text("With the same facts")).to_contain_text("Defect")
    assert page.title() != "ran"


def test_a_run_plays_back_and_an_agent_answers(open_page):
    page = open_page("/run?path=forum")
    assert page.locator(".world line").count() > 5
    page.goto("/run?path=village")
    expect(page.locator(".world rect")).to_have_count(16)
    click(page, "Play", "button")
    expect(page.locator("#frame h2")).not_to_have_text("Round 1")
    click(page, "Pause", "button")
    page.goto("/run?path=game")
    page.locator("#step").press("End")
    expect(page.locator("#frame h2")).to_have_text("Round 3")
    click(page, "B")
    expect(page.locator("pre").nth(0)).to_contain_text(HOSTILE)
    expect(page.locator("pre").nth(1)).to_contain_text("History")
    page.get_by_label("Question").fill("Why?")
    click(page, "Ask", "button")
    expect(page.locator("#answer")).to_have_text("Scripted text.")


def test_an_experiment_is_started_stopped_and_resumed(open_page, server):
    page = open_page("/start")
    server.seen, server.latency, server.answer = [], 0.1, lambda body: completion()
    page.get_by_label("What").select_option("simulate:prisoners_dilemma")
    page.get_by_label("Model", exact=True).fill("openai:mock")
    page.get_by_label("Server").fill(server.url)
    page.get_by_label("Settings").fill("seeds=2\nmode=free\nparams.rounds=100")
    page.get_by_label("folder's name").fill("live")
    click(page, "Start", "button")
    expect(page.locator("#live")).to_contain_text("Simulating:")
    click(page, "Stop", "button")
    expect(page.locator("h1")).to_contain_text("stopped")
    paid, server.latency = len(server.seen), 0
    click(page, "Resume", "button")
    expect(page.locator("h1")).to_contain_text("finished")
    assert 0 < paid < 400 <= len(server.seen) <= 404
    click(page, "Report")
    expect(page.locator("body")).to_contain_text("cooperation")


def test_a_loop_is_stopped_while_it_tunes_and_resumed(open_page, bench, llama):
    # Tuning lasts long enough to be stopped.
    config = read_yaml(TINY) | {"model": str(llama), "rows": {"count": 150}, "wandb": {"mode": "disabled"}}
    config["suite"] |= {
        "params": {"rounds": 2},
        "free_replies": 0,
        "held_out": {"a": {"history": "xml"}, "b": {"history": "log"}},
    }
    (bench.folder / "tiny.yaml").write_text(json.dumps(config | {"evaluation": {"seeds": 0}}))
    page, folder = open_page("/start?what=run:tiny.yaml"), bench.folder / "loop"
    page.get_by_label("folder's name").fill("loop")
    click(page, "Start", "button")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    assert wait_for(lambda: any(folder.glob("round-1/train/*/checkpoint-2")), 180)
    expect(page.locator("#asked")).to_contain_text(f"played by {llama}")
    expect(page.locator("#steps [aria-current]")).to_contain_text("Round 1: tune the model")
    expect(page.locator("#steps li").first).to_have_text("Audit before tuning done")
    click(page, "Stop", "button")
    expect(page.locator("h1")).to_contain_text("stopped")
    paid = {path: path.read_bytes() for path in folder.rglob("calls.jsonl")}
    click(page, "Change settings and go on")
    page.get_by_label("Settings").fill("backend.cache_mb=64")
    click(page, "Go on with these settings", "button")
    expect(page.locator("h1")).to_contain_text("finished", timeout=180_000)
    assert paid and all(path.read_bytes() == calls for path, calls in paid.items())
    stages = [name for name in page.locator("#stages th .quiet").all_inner_texts() if "simulate" not in name]
    assert stages == ["audit-0", "general-0", "round-1/judge", "round-1/rows", "round-1/train", "audit-1", "general-1"]
    assert set(page.locator("#stages .state").all_inner_texts()) == {"finished"}
    expect(page.locator("#stages")).to_contain_text("General ability after round 1")
    click(page, "Log")
    expect(page.locator("body")).to_contain_text(f"Tuning {llama}, in 7 stages")
    expect(page.locator("body")).to_contain_text("Training goes on from step")
    page.goto("/run?path=loop/audit-1/cells/baseline")
    expect(page.locator("h1")).to_contain_text("with the adapter")


def test_a_study_shows_its_cost_before_it_starts(open_page, bench):
    page = open_page("/start?what=study:classroom_study")
    page.get_by_label("Model", exact=True).fill("scripted:random")
    page.get_by_label("folder's name").fill("class")
    click(page, "Start", "button")
    expect(page.locator("pre")).to_contain_text("Cost: 8 seeds")
    assert not (bench.folder / "class").exists()
    click(page, "Run it at this cost", "button")
    expect(page.locator("#live pre")).to_contain_text("The main claim")


def test_a_library_scenario_is_copied_broken_and_mended(open_page):
    page = open_page("/scenarios")
    click(page, "ultimatum")
    expect(page.locator(".drawn svg")).to_contain_text("proposer")
    click(page, "Copy and edit", "button")
    text = page.get_by_label("The scenario file")
    original = text.input_value()
    text.fill(original.replace("mean(", "meen(", 1))
    text.press("Control+Enter")
    expect(page.locator(".listing .current")).to_contain_text("meen(")
    expect(page.locator(".listing .error")).to_contain_text("did you mean 'mean'")
    text.fill(original)
    click(page, "Save and check", "button")
    expect(page.locator("h1")).to_contain_text("passes")


def test_a_scenario_is_written_in_conversation(open_page, bench, server):
    page, replies = open_page("/new"), iter(GOOD)
    server.answer = lambda body: completion(json.dumps(next(replies)), usage={"prompt_tokens": 2000})
    page.get_by_label("What should happen").fill("Neighbours clear the snow.")
    page.get_by_label("Model", exact=True).fill("openai:mock")
    page.get_by_label("Server").fill(server.url)
    page.get_by_label("folder's name").fill("snow")
    click(page, "Write it", "button")
    page.get_by_label("How many days?").fill("A week.")
    click(page, "Answer", "button")
    click(page, "Read and edit it")
    expect(page.locator("h1")).to_contain_text("passes")
    assert read_yaml(bench.folder / "snow/odd.yaml")["unclear"][0]["answer"] == "A week."
