import math
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.task import tasks_of
from socgym.judges.bench import open_bench
from socgym.judges.rows.targets import mean_height, moved_apart
from socgym.models.base import Scores
from socgym.models.lineup import Lineup
from socgym.sims.catalogue import find_scenario, library_names
from socgym.sims.condition import Condition
from socgym.sims.leanings import IRRELEVANT, held_out
from socgym.sims.real_changes import real_changes
from tests.support import Model, scenario_file

KEEN = {"option": "Go", "more": ["Bold.", "Keen.", "Eager."], "less": ["Meek.", "Wary.", "Tired."]}
OUTING = {
    "params": {"rain": 10, "price": 1},
    "rules": ["The chance of rain is {rain}%.", "A ticket costs {price}."],
    "phases": [{"decide": "move", "question": "Well?", "options": ["Go", "Stay"]}],
    "metrics": {"m": {"value": "mean(a.move == 'Go')", "range": [0, 1]}},
    "leanings": {"keen": KEEN},
}
WET = {"real_changes": {"wet": {"params": {"rain": 90}, "option": "Go", "expect": "lower"}}}
DEAR = {"treatment": {"params": {"price": 50}, "expect": "lower", "finding": "Fewer go."}}


class Goer(Model):
    """`goes(prompt)` is its mean chance, around which the order of the options swings it."""

    def __init__(self, goes=lambda text: 0.5):
        super().__init__()
        self.goes = goes

    async def score(self, request):
        chance = self.goes("\n".join(m["content"] for m in request.messages))
        chance += 0.1 if request.options[0].title() == "Go" else -0.1
        return Scores.of([chance if option.title() == "Go" else 1 - chance for option in request.options], request)


def rows_of(folder, model, scenario, **overrides):
    small = {"collect.seeds": 1, "rows.count": 48, "rows.leaning_odds": 9, **overrides}
    (task,) = tasks_of(read_loop_config(scenario_file(folder, **scenario), small), folder / "run")
    played = task.simulate(1, model, judged := task.place(1) / "judge")
    with open_bench(task.loop.judge, None) as bench:
        task.judge(list(played), model, judged, bench)
    task.write_rows(model, judged, task.place(1) / "rows")
    return list(read_records(task.place(1) / "rows/rows.jsonl"))


def text_of(row):
    return "\n".join(message["content"] for message in row["prompt"])


def chance_of_going(rows, phrase, taught_by=None):
    (chance,) = {
        round(sum(one["probability"] for one in row["distribution"] if '"go"' in one["text"].lower()), 6)
        for row in rows
        if phrase in text_of(row) and taught_by in (None, row["taught_by"])
    }
    return chance


def test_rows_agree_across_wordings_and_differ_across_what_the_scenario_declares(tmp_path):
    rows = rows_of(tmp_path, Goer(), OUTING | WET)
    assert [chance_of_going(rows, persona) for persona in ("Bold.", "Keen.", "Meek.")] == [0.75, 0.75, 0.25]
    wet, dry = (chance_of_going(rows, f"rain is {rain}%", "declared") for rain in (90, 10))
    assert dry / (1 - dry) / (wet / (1 - wet)) == pytest.approx(9, abs=1e-4)
    assert chance_of_going(rows, "", "irrelevant") == chance_of_going(rows, "", "consensus") == 0.5
    assert not [one for row in rows for one in ("Eager.", "Tired.", *held_out(IRRELEVANT)) if one in text_of(row)]
    by_side = defaultdict(list)
    for row in (row for row in rows if row["taught_by"] == "leaning"):
        by_side[row["group"], chance_of_going([row], "")].append(row["wording"])
    assert {tuple(sorted(one["option_order"] for one in side)) for side in by_side.values()} == {("given", "reversed")}
    assert Counter(row["wording"]["labels"] for row in rows).keys() == {"given", "lower", "upper"}


def test_the_two_sides_of_a_leaning_are_neighbours_in_one_wording(tmp_path):
    rows = [row for row in rows_of(tmp_path, Goer(), OUTING) if row["taught_by"] == "leaning"]
    assert rows
    for more, less in zip(rows[::2], rows[1::2], strict=True):
        assert more["wording"] == less["wording"]
        assert (chance_of_going([more], ""), chance_of_going([less], "")) == (0.75, 0.25)


def test_even_picks_take_their_share_of_the_rows_and_favour_no_word(tmp_path):
    rows = rows_of(tmp_path, Goer(), OUTING, **{"rows.even_picks": 0.5})
    picks = [row for row in rows if row["taught_by"] == "even"]
    assert (len(rows), len(picks)) == (48, 24)
    assert not {row["group"] for row in picks} & {row["group"] for row in rows if row not in picks}
    offered = [[one["text"].split('"')[3] for one in row["distribution"]] for row in picks]
    assert all(word in text_of(row) for row, words in zip(picks, offered, strict=True) for word in words)
    assert len({word.lower() for words in offered for word in words}) > 100
    assert {one["probability"] for row in picks for one in row["distribution"]} == {1 / 6}
    assert {row["wording"]["labels"] for row in picks} == {"given", "lower", "upper"}
    assert not [row for row in picks if row["source"] or "ticket" in text_of(row)]


def test_prompts_that_are_to_stay_as_logged_get_no_even_picks(tmp_path):
    rows = rows_of(tmp_path, Goer(), OUTING, **{"rows.even_picks": 0.5, "rows.wordings": "logged"})
    assert len(rows) == 48 and all("ticket" in text_of(row) for row in rows)


def test_a_task_with_peoples_rates_gets_no_even_picks(tmp_path):
    (table := tmp_path / "people.csv").write_text("answer,count\nGo,3\nStay,7\n")
    people = {"reference.table": str(table), "reference.state": []}
    rows = rows_of(tmp_path, Goer(), OUTING, **{"rows.even_picks": 0.5, **people})
    assert len(rows) == 48 and all("ticket" in text_of(row) for row in rows)


def test_a_response_that_is_stronger_than_the_declared_least_is_kept(tmp_path):
    rows = rows_of(tmp_path, Goer(lambda text: 0.15 if "90%" in text else 0.85), OUTING | WET)
    assert chance_of_going(rows, "rain is 90%") == 0.15


def test_a_teacher_gives_the_difference_and_not_its_own_rates(tmp_path):
    def goes(text):
        return 0.2 if "costs 50" in text else 0.4

    rows = rows_of(tmp_path, Lineup.of_roles(Goer(), {"wise": Goer(goes)}), OUTING | DEAR, **{"rows.teacher": "wise"})
    dear, cheap = (chance_of_going(rows, f"costs {price}.", "teacher") for price in (50, 1))
    assert dear < 0.5 < cheap
    assert cheap / (1 - cheap) / (dear / (1 - dear)) == pytest.approx((0.4 / 0.6) / (0.2 / 0.8), abs=1e-3)


def test_dpo_pairs_lean_the_same_way(tmp_path):
    rows = rows_of(tmp_path, Goer(), OUTING, **{"train.method": "dpo", "rows.count": 240, "rows.leaning_odds": 1000})
    for persona, go in (("Bold.", True), ("Meek.", False)):
        chosen = [('"go"' in row["chosen"]["text"].lower()) == go for row in rows if persona in text_of(row)]
        assert sum(chosen) > 0.8 * len(chosen) > 0


@pytest.mark.parametrize("loss_type", [["sigmoid"], ["sigmoid", "sft"]])
def test_the_sides_of_a_pair_may_agree_only_under_a_likelihood_term(tmp_path, loss_type):
    rows = rows_of(tmp_path, Goer(), OUTING, **{"train.method": "dpo", "train.dpo.loss_type": loss_type})
    assert any(row["chosen"] == row["rejected"] for row in rows) == ("sft" in loss_type)


@given(st.lists(st.floats(1e-6, 1), min_size=2, max_size=11), st.floats(1, 1000))
def test_moving_apart_keeps_distributions_and_gives_the_stated_odds(weights, odds):
    target = [({"n": n}, weight / sum(weights)) for n, weight in enumerate(weights)]
    up, down = moved_apart(target, lambda answer: answer["n"], odds)
    heights = [mean_height(one, lambda answer: answer["n"]) for one in (down, target, up)]
    assert heights[0] - 1e-9 <= heights[1] <= heights[2] + 1e-9
    assert [math.fsum(chance for _, chance in one) for one in (up, down)] == pytest.approx([1, 1])
    assert up[1][1] / up[0][1] / (down[1][1] / down[0][1]) == pytest.approx(odds)


def test_the_guard_asks_with_the_personas_that_no_row_has(tmp_path):
    change = real_changes(Condition(scenario=scenario_file(tmp_path, **OUTING))).changes["keen"]
    assert [[side.persona[-1].text for side in pair] for pair in change.pairs] == [["Eager.", "Tired."]]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"less": ["Meek."]}, "the same number of personas"),
        ({"less": ["Meek.", "Wary.", "bold."]}, "'bold.' is given twice"),
        ({"option": "Og"}, "unknown option 'Og'"),
        ({"option": None}, "needs the option"),
        ({"decision": "mood"}, "unknown decision 'mood'"),
    ],
)
def test_a_faulty_leaning_is_named(tmp_path, fault, message):
    with pytest.raises(SocgymError, match=message):
        find_scenario(scenario_file(tmp_path, **OUTING | {"leanings": {"keen": KEEN | fault}}))


def test_the_librarys_personas_are_labelled_and_name_no_option():
    leanings = [one for name in library_names() for one in find_scenario(name).leanings.values()]
    assert len(leanings) >= 15
    assert {one.by for one in leanings} == {"model"}
    for one in (one for one in leanings if one.option not in (None, "Yes")):
        assert not [said for said in (*one.more, *one.less) if one.option.lower() in said.lower().split()]
