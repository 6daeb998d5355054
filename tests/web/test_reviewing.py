import re
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from playwright.sync_api import expect

from socgym import gym
from socgym.core.records import read_records
from socgym.judges.reviews import Reviews
from tests.judges.support import imported
from tests.support import socgym
from tests.web.conftest import HOSTILE

expect.set_options(timeout=45_000)
# In the page, since a request that follows `page.route` at once now and then gets past it.
HOLD_THE_NEXT_REQUEST = """() => {
  const send = fetch, released = new Promise((release) => (globalThis.release = release));
  globalThis.asked = [];
  globalThis.fetch = async (place, options) => {
    if (asked.push(place.pathname) === 1) await released;
    return send(place, options);
  };
}"""


@pytest.fixture
def judged(bench, request):
    """Its name in the workbench, and its folder."""
    folder = imported(bench.folder / request.node.name[5:25], [f"Reply {number}" for number in range(8)])
    gym.judge(folder)
    return folder.relative_to(bench.folder).as_posix(), folder


def reviewing(open_page, path, name):
    page = open_page(f"/review?path={path}")
    expect(page.locator("#review")).to_have_count(0)
    page.get_by_label("Your name").fill(name)
    press(page, "Enter")
    return page


def leaving(page):
    """`expect_navigation` would end early, when a grade that is saved in the background changes the address."""
    return page.expect_event("load")


def press(page, key):
    with leaving(page):
        page.keyboard.press(key)


def click(page, name, role="button"):
    with leaving(page):
        page.get_by_role(role, name=name, exact=True).click()


def reply_on(page):
    return page.locator("#reply").inner_text()


def reopen(page, reply):
    click(page, "Reviewed replies", "link")
    click(page, reply, "link")


def correct(page, text):
    page.keyboard.type("2dull, sad and unsure")
    page.get_by_label("Better reply").fill(text)
    press(page, "Control+Enter")


def test_two_people_lose_no_correction_on_the_way_to_the_training_set(open_page, judged):
    path, folder = judged
    ann, bob = (reviewing(open_page, path, name) for name in ("Ann", "Bob"))
    first, second = reply_on(ann), reply_on(bob)
    correct(ann, HOSTILE)
    third = reply_on(ann)
    correct(bob, "Better B")
    assert len({first, second, third, reply_on(bob)}) == 4

    reopen(bob, first)
    expect(bob.get_by_label("Better reply")).to_have_value(HOSTILE)
    expect(bob.get_by_label("Explanation")).to_have_value("dull, sad and unsure")
    reopen(ann, first)
    ann.get_by_label("Better reply").fill(f"{HOSTILE}, twice")
    press(ann, "Control+Enter")
    bob.get_by_label("1", exact=True).check()
    click(bob, "Save")
    expect(bob.get_by_role("alert")).to_contain_text("You changed Ann's grade from 2 to 1. Ann's better reply is kept")
    bob.keyboard.type(" bad reason")
    expect(bob.get_by_label("Explanation")).to_have_value("dull, sad and unsure bad reason")
    press(bob, "Control+Enter")

    assert reply_on(ann) == third
    press(ann, "d")
    expect(ann.locator("#news")).to_contain_text("Bob changed your grade from 2 to 1. Your better reply is kept")
    ann.get_by_role("button", name="Got it").click()
    expect(ann.locator("#news")).to_have_count(0)
    reopen(bob, third)
    bob.get_by_label("Better reply").fill("Better C")
    press(bob, "Control+Enter")
    expect(bob.get_by_role("alert")).to_contain_text("would never be used, since Ann dropped it")
    expect(bob.get_by_label("Better reply")).to_have_value("Better C")

    press(ann, "u")
    assert reply_on(ann) == third
    expect(ann.locator("#news")).to_have_count(0)
    ann.keyboard.type("bad sound")
    expect(ann.get_by_label("Explanation")).to_have_value("bad sound")
    press(bob, "Control+Enter")
    press(bob, "u")
    expect(bob.get_by_role("status")).to_contain_text("Better C")
    click(bob, "Restore it")

    assert socgym("export", folder, "--dataset").returncode == 0
    pairs = {
        row["rejected"][0]["content"]: row["chosen"][0]["content"] for row in read_records(folder / "dataset/dpo.jsonl")
    }
    assert pairs == {first: f"{HOSTILE}, twice", second: "Better B", third: "Better C"}
    assert {one["reviewer"] for one in read_records(folder / "reviews.jsonl")} == {"Ann", "Bob"}
    assert "ran" not in (ann.title(), bob.title())


def test_a_correction_that_is_sent_before_its_grade_is_saved_waits_for_it(open_page, judged):
    path, folder = judged
    ann = reviewing(open_page, path, "Ann")
    first = reply_on(ann)
    ann.evaluate(HOLD_THE_NEXT_REQUEST)
    ann.keyboard.type("2dull")
    ann.get_by_label("Better reply").fill("Better")
    ann.keyboard.press("Control+Enter")
    assert ann.evaluate("asked") == ["/review"]
    with leaving(ann):
        ann.evaluate("release()")
    assert reply_on(ann) != first
    assert [*Reviews(folder / "judge").latest().values()] == [
        {"grade": 2, "explanation": "dull", "better_reply": "Better"}
    ]


def test_a_draft_hides_no_newer_correction_and_keys_grade_a_reopened_reply(open_page, judged):
    path, folder = judged
    ann, bob = (reviewing(open_page, path, name) for name in ("Ann", "Bob"))
    first = reply_on(ann)
    correct(ann, "Old")
    reopen(bob, first)
    expect(bob.get_by_label("Explanation")).not_to_be_focused()
    bob.get_by_label("Explanation").fill("Mine")
    reopen(ann, first)
    ann.get_by_label("Better reply").fill("New")
    press(ann, "Control+Enter")
    reopen(bob, first)
    expect(bob.get_by_label("Explanation")).to_have_value("Mine")
    expect(bob.get_by_label("Better reply")).to_have_value("New")
    press(bob, "5")
    (stands,) = Reviews(folder / "judge").latest().values()
    assert (stands["grade"], stands["explanation"], stands["better_reply"]) == (5, "Mine", "New")


def test_a_second_grade_is_given_unseen_and_agreement_is_shown(open_page, judged):
    path, folder = judged
    ann = reviewing(open_page, path, "Ann")
    click(ann, "Reviewed replies", "link")
    ann.get_by_label("Have two people grade").fill("100")
    click(ann, "Set")
    ann.goto(f"/review?path={path}")
    expect(ann.locator("#now-top")).to_contain_text("You are Ann")
    first = reply_on(ann)
    correct(ann, "A secret")
    press(ann, "5")
    bob = reviewing(open_page, path, "Bob")
    assert reply_on(bob) == first and "A secret" not in bob.content()
    bob.keyboard.press("1")
    expect(bob.get_by_label("Better reply")).to_have_value("A secret")
    expect(bob.get_by_label("Explanation")).to_be_focused()
    press(bob, "Control+Enter")
    press(bob, "5")
    click(bob, "Reviewed replies", "link")
    expect(bob.locator(".agreement")).to_contain_text("Ann and Bob: 100% agreement on pass or fail, kappa 1.00")
    assert [one.get("better_reply") for one in Reviews(folder / "judge").latest().values()] == ["A secret", None]


def test_the_queue_has_the_order_of_socgym_review_and_every_write_needs_a_name(bench, judged, tmp_path):
    def shown(name, **query):
        found = re.search(
            r'id="review".*?reply=([\w-]+)', text := bench.read("/review", path=path, reviewer=name, **query)
        )
        return found[1] if found else text

    path, folder = judged
    gym.review(folder, export=tmp_path / "all.csv")
    order = [
        line.split(",")[0].strip('"') for line in re.findall(r'^"?r\d.*', (tmp_path / "all.csv").read_text(), re.M)
    ]
    assert [shown("Ann"), shown("Ann"), shown("Bob"), shown("Ann", after=order[0])] == [order[n] for n in (0, 0, 1, 2)]
    status, text = bench.ask("/review", {"grade": "5", "reviewer": " "}, path=path, reply=order[0])
    assert (status, "needs the reviewer" in text, (folder / "reviews.jsonl").exists()) == (422, True, False)

    bench.ask("/review", {"grade": "5", "reviewer": "Ann"}, path=path, reply=order[0])
    assert "Only Ann can undo" in bench.ask("/review/undo", {}, path=path, reviewer="Bob", reply=order[0], number=1)[1]
    assert bench.ask("/reviews", {"percent": "nan"}, path=path)[0] == 422
    gym.review(folder, export=tmp_path / "cy.csv", reviewer="Cy")
    assert "5 are with Cy" in shown("Di")
    bench.ask("/review/free", {}, path=path, reviewer="Di", holder="Cy")
    assert shown("Di") == order[3]


def test_reviews_that_arrive_at_once_are_all_kept(bench, judged):
    path, folder = judged
    replies = [one["id"] for one in read_records(folder / "judge/judgements.jsonl")]
    forms = [{"reviewer": "Ann", "grade": "2"}, {"reviewer": "Bob", "better_reply": "Better"}]
    with ThreadPoolExecutor(8) as threads:
        for reply, form in product(replies, forms):
            threads.submit(bench.ask, "/review", form, path=path, reply=reply)
    assert Reviews(folder / "judge").latest() == {reply: {"grade": 2, "better_reply": "Better"} for reply in replies}
