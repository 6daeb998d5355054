import pyarrow as pa
import pytest

from socgym import gym
from socgym.gym.web.charts import Palette, charts_of
from socgym.sims.index import index_of


def drawn(decisions):
    """The chart of answers, and its lines' values, read back from where they are drawn."""
    (chart,) = charts_of(decisions, Palette(decisions), [], 1)
    low, high = chart["ends"][2:]
    return chart, {one["name"]: [high - y * (high - low) / 100 for _, y in one["points"]] for one in chart["lines"]}


def table(*rows):
    usual = {"step": 1, "answer": "", "number": None, "fallback": False, "by": ""}
    return pa.Table.from_pylist([usual | row for row in rows])


def test_the_shares_are_those_of_the_result_and_leave_out_a_scripted_opponent(tmp_path):
    settings = {"params.opponent": "always_defect", "params.rounds": 8}
    result = gym.simulate("prisoners_dilemma", "scripted:random", tmp_path, seeds=1, overrides=settings)
    chart, lines = drawn(index_of(tmp_path / "decisions.jsonl").find())
    assert lines["Cooperate"] == [counts.get("Cooperate", 0) for counts in result["answers_by_step"].values()]
    assert 1 in lines["Cooperate"] and "8 by a rule" in chart["note"]


def test_a_mean_leaves_out_fallbacks():
    chart, lines = drawn(table({"number": 4.0}, {"number": 0.0, "fallback": True}, {"step": 2, "number": 6.0}))
    assert lines == {"mean": [4, 6]} and "1 with no usable reply" in chart["note"]


def test_rare_answers_are_counted_together():
    assert drawn(table(*({"answer": name} for name in "abcdefghij")))[1]["(the rest)"] == [pytest.approx(0.2)]


def test_a_long_game_that_alternates_is_not_drawn_at_one_extreme():
    chart, lines = drawn(table(*({"step": step, "answer": "CD"[step % 2]} for step in range(600))))
    assert set(lines["C"]) == {0.5} and "mean of 2" in chart["step"]
