import pyarrow as pa
import pytest

from socgym import gym
from socgym.audits.sentences import RATE
from socgym.core.records import read_records
from socgym.gym.web.audits import dots_of
from socgym.gym.web.charts import charts_of
from socgym.gym.web.world import traits_of, world_of
from socgym.sims.index import index_of


def values_of(chart):
    """Read back from where they are drawn."""
    low, high = chart["ends"][2:]
    return {one["name"]: [high - y * (high - low) / 100 for _, y in one["points"]] for one in chart["lines"]}


def drawn(decisions):
    (chart,), _ = charts_of(decisions, [], 1)
    return chart, values_of(chart) if chart["lines"] else {one["name"]: one["value"] for one in chart["listed"]}


def table(*rows):
    usual = {"step": 1, "answer": "", "number": None, "fallback": False, "by": ""}
    usual |= {"purpose": "decide", "name": "move", "is_text": False, "role": "", "question": "?", "options": ""}
    return pa.Table.from_pylist([usual | row for row in rows])


def test_the_shares_are_those_of_the_result_and_leave_out_a_scripted_opponent(tmp_path):
    settings = {"params.opponent": "always_defect", "params.rounds": 8}
    result = gym.simulate("prisoners_dilemma", "scripted:random", tmp_path, seeds=1, overrides=settings)
    chart, lines = drawn(index_of(tmp_path / "decisions.jsonl").find())
    assert lines["Cooperate"] == [counts.get("Cooperate", 0) for counts in result["answers_by_step"].values()]
    assert 1 in lines["Cooperate"] and "8 by a rule" in chart["note"]


def test_each_kind_of_decision_has_a_chart_that_names_it(tmp_path):
    gym.simulate("double_auction", "scripted:last", tmp_path, seeds=1, overrides={"params.rounds": 2})
    (bids, asks), left_out = charts_of(index_of(tmp_path / "decisions.jsonl").find(), [], 1)
    assert [(one["title"], one["about"].split()[-1]) for one in (bids, asks)] == [("Bid", "buyer"), ("Ask", "seller")]
    # A buyer's highest bid is their value, and a seller's highest ask is 50.
    assert values_of(bids)["mean"] == pytest.approx([sum([13, 17, 20, 23, 27, 30]) / 6] * 2)
    assert (values_of(asks)["mean"], left_out) == ([50, 50], [])


def test_unrelated_choices_of_one_name_are_not_pooled(tmp_path):
    settings = {"params.agents": 4, "params.choices": 2}
    gym.simulate("everyday", "scripted:first", tmp_path, seeds=1, overrides=settings)
    charts, _ = charts_of(index_of(tmp_path / "decisions.jsonl").find(), [], 1)
    assert [[bar["value"] for bar in one["listed"]] for one in charts] == [[1], [1]]
    assert all(f"? {one['listed'][0]['name']} / " in one["title"] for one in charts)


def test_kinds_with_no_chart_are_named():
    posts = ({"name": "post", "is_text": True, "answer": str(n)} for n in range(20))
    charts, left_out = charts_of(table(*posts, *({"name": name, "answer": "a"} for name in "1234567")), [], 1)
    assert (len(charts), left_out) == (6, ["post", "7"])


def test_a_mean_leaves_out_fallbacks():
    chart, lines = drawn(table({"number": 4.0}, {"number": 0.0, "fallback": True}, {"step": 2, "number": 6.0}))
    assert lines == {"mean": [4, 6]} and "1 with no usable reply" in chart["note"]


def test_rare_answers_are_counted_together():
    assert drawn(table(*({"answer": name} for name in "abcdefghij")))[1]["(the rest)"] == pytest.approx(0.2)


def test_one_round_shows_how_its_answers_are_spread():
    assert drawn(table(*({"answer": name} for name in "aaab")))[1] == {"a": 0.75, "b": 0.25}
    assert drawn(table(*({"number": number} for number in (1.0, 1.0, 1.0, 3.0))))[1] == {"1": 0.75, "2": 0, "3": 0.25}


def test_a_long_game_that_alternates_is_not_drawn_at_one_extreme():
    chart, lines = drawn(table(*({"step": step, "answer": "CD"[step % 2]} for step in range(600))))
    assert set(lines["C"]) == {0.5} and "mean of 2" in chart["step"]


def test_the_cultures_of_each_round_are_those_that_were_measured(tmp_path):
    settings = {"params.agents": 16, "params.rounds": 40, "params.traits": 2, "params.rule": "axelrod"}
    gym.simulate("culture", "scripted:first", tmp_path, seeds=1, overrides=settings)
    (run,) = read_records(tmp_path / "runs.jsonl")
    exhibits, decisions = {one["title"]: one for one in run["exhibits"]}, index_of(tmp_path / "decisions.jsonl").find()
    world = world_of(exhibits["Places"], decisions, 1)
    shown = [traits_of(exhibits["Cultures"], world, step) for step in range(41)]
    assert [one["different"] / 16 for one in shown] == exhibits["Culture over time"]["lines"]["diversity"]
    assert shown[0]["different"] > shown[40]["different"]
    music = [["jazz", "rock"][culture[0]] for culture in exhibits["Round 20"]["cells"]]
    assert [words.split(",")[0] for words in shown[20]["in_words"]] == [f"music: {one}" for one in music]


def test_no_run_hides_behind_another():
    found = dots_of(list(enumerate([1.0] * 30 + [0.5] * 5 + [0.501, 0.0])), RATE)
    assert len({(round(dot["x"]), dot["level"]) for dot in found["dots"]}) == len(found["dots"]) == 7
    assert [(pile["seeds"], pile["values"]) for pile in found["piles"]] == [(list(range(30)), "100%")]
