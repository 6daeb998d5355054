import random
from collections import defaultdict

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socgym.core.errors import SocgymError
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision
from socgym.sims.people import ReferenceSettings, find_reference, problems_of
from socgym.sims.problems import EVERYONE, with_options_swapped
from tests.support import GAME_COLUMNS, SHARED, Model, play, records, write_games

HUMANS = SHARED / "data/humans"
with_humans = pytest.mark.skipif(not HUMANS.exists(), reason="people's data is not beside the checkout")
ASKED = "item,question,option_1,option_2,option_3\ntea,Tea?,yes,no,\nrain,How is {rain}?,good,so-so,bad\n"
COUNTED = "item,sex,age,n,count_1,count_2,count_3\n"


def on(scenario, table, **more):
    return Condition(scenario=scenario, params={"problems": {"table": str(table), **more}})


def read(folder, scenario, text, **more):
    (folder / "t.csv").write_text(text)
    return problems_of(on(scenario, folder / "t.csv", **{"held_out": 0} | more))


def survey(folder, counts, **more):
    (folder / "c.csv").write_text(COUNTED + counts)
    return read(folder, "survey", ASKED, counts=str(folder / "c.csv"), **more)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 99), min_size=8, max_size=8, unique=True), st.integers(0, 9))
def test_peoples_rates_follow_a_games_rows_however_it_is_saved_or_shown(tmp_path_factory, points, seed):
    swapped = [points[place] for place in (3, 2, 1, 0, 7, 6, 5, 4)]
    rows = [[*points, 30, 27], [*swapped, 10, 5]]
    problems = read(tmp_path_factory.mktemp("t"), "matrix_game", pd.DataFrame(rows, columns=GAME_COLUMNS).to_csv())
    (problem,) = problems.every
    asked = problem.put(EVERYONE, random.Random(seed))
    (first,) = [fact.values["a"] for fact in asked.situation if fact.values["mine"] == points[0]]
    assert problems.rates(asked)[asked.options.index(first)] == pytest.approx(0.8)
    assert {(one.values["mine"], one.values["theirs"]) for one in asked.situation} == {
        (points[place], points[place + 4]) for place in range(4)
    }


def test_lotteries_that_recur_are_pooled_and_shown_on_either_side(tmp_path):
    text = "a_high,a_low,a_chance,b_high,b_low,b_chance,n,chose_a\n10,0,25%,2,2,50%,10,1\n2,7,100%,0,10,75%,30,19\n"
    problems, shown = read(tmp_path, "lottery", text), set()
    for seed in range(8):
        asked = problems.every[0].put(EVERYONE, random.Random(seed))
        ((place, risky),) = [one for one in enumerate(asked.situation) if "high" in one[1].values]
        assert (risky.values["high"], risky.values["p"], problems.rates(asked)[place]) == (10, 25, 0.3)
        shown.add(place)
    assert (len(problems.every), shown) == (1, {0, 1})


@pytest.mark.parametrize(
    ("scenario", "text"),
    [
        ("matrix_game", ",".join(GAME_COLUMNS) + "\n1,2,3,4,5,6,7,8,10,1\n"),
        ("lottery", "a_high,a_low,b_high,b_low,n,chose_a\n10,0,2,2,10,1\n"),
    ],
)
def test_swapping_the_options_gives_another_showing_of_the_same_problem(tmp_path, scenario, text):
    problems = read(tmp_path, scenario, text)
    showings = [problems.every[0].put(EVERYONE, random.Random(seed)) for seed in range(20)]
    for asked in showings:
        assert (swapped := with_options_swapped(asked)) in showings
        assert problems.rates(swapped) == problems.rates(asked)[::-1]


def test_a_survey_question_has_no_options_to_swap(tmp_path):
    (problem,) = survey(tmp_path, "tea,,,10,6,4,\n").every
    assert with_options_swapped(problem.put(EVERYONE, random.Random(0))) is None


def test_overlapping_groups_are_never_added_up(tmp_path):
    rows = "tea,,,100,60,40,\ntea,Female,,50,40,10,\ntea,male,All,50,20,30,\ntea,female,old,10,1,9,\n"
    (tea,) = survey(tmp_path, rows).every
    assert (tea.counts[EVERYONE], tea.counts[(("sex", "female"),)], len(tea.counts)) == ((60, 40), (40, 10), 5)
    assert len(survey(tmp_path, rows, groups=["Sex"]).every[0].counts) == 3
    assert survey(tmp_path, rows, groups=[]).every[0].counts == {EVERYONE: (60, 40)}


def test_a_cross_table_gives_its_margins(tmp_path):
    rows = "rain,f,old,,1,2,3\nrain,f,young,,4,0,0\nrain,m,old,,0,0,5\n"
    assert survey(tmp_path, rows).every[0].counts == {EVERYONE: (5, 2, 8)}
    counts = survey(tmp_path, rows, groups=["sex", "age"]).every[0].counts
    assert [counts[one] for one in (EVERYONE, (("sex", "f"),), (("age", "old"),))] == [(5, 2, 8), (5, 2, 3), (1, 2, 8)]


def test_a_run_puts_a_group_in_the_prompt_and_gets_that_groups_rates(tmp_path):
    survey(tmp_path, "tea,,,,5,5,\ntea,yes,,,9,1,\nrain,,,,1,1,2\n")
    condition = on("survey", tmp_path / "t.csv", counts=str(tmp_path / "c.csv"), held_out=0)
    play(Model(), tmp_path / "run", 1, "survey", params=condition.params)
    people, found = find_reference(condition, ReferenceSettings()), set()
    for record in records(tmp_path / "run/decisions.jsonl"):
        asked = Decision.from_json(record["decision"])
        found.add((*(fact.text for fact in asked.persona), *people.distribution(asked)))
    assert found == {(0.5, 0.5), ("Your sex: yes.", 0.9, 0.1), (0.25, 0.25, 0.5)}


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(0.1, 0.9))
def test_the_split_keeps_both_seats_together_whatever_else_the_table_holds(tmp_path_factory, seed, share):
    table = tmp_path_factory.mktemp("t") / "t.csv"
    games = write_games(table, pairs=60)
    whole = problems_of(on("matrix_game", table, held_out=share))
    held_out = {problem.puzzle for problem in whole.held_out}
    assert held_out and held_out.isdisjoint(problem.puzzle for problem in whole.played)
    assert len(held_out) + len(whole.played) == 120 and len(held_out) == 2 * len({one.family for one in whole.held_out})
    games.sample(frac=0.9, random_state=seed).to_csv(table.with_name("fewer.csv"))
    fewer = problems_of(on("matrix_game", table.with_name("fewer.csv"), held_out=share))
    assert {one.puzzle for one in fewer.held_out} == held_out & {one.puzzle for one in fewer.every}


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("tea,,,,0.6,0.4,\n", "count_1 holds shares"),
        ("tea,,,,6,-4,\n", "row 2: count_2 must be zero or more"),
        ("tea,,,,6,4,1\n", "row 2: there are more counts than the question's 2 options"),
        ("rain,,,,6,,1\n", "row 2: a count is empty"),
        ("tea,,,5,60,40,\n", "row 2: the counts add up to more than n"),
        ("coffee,,,,6,4,\n", "row 2: the item 'coffee' is not in"),
        ("tea,,,,0,0,\n", "has no answers"),
    ],
)
def test_bad_counts_are_refused_by_their_row(tmp_path, rows, said):
    with pytest.raises(SocgymError, match=said):
        survey(tmp_path, rows)


def test_what_cannot_be_meant_is_refused(tmp_path):
    with pytest.raises(SocgymError, match=r"name it as problems\.counts"):
        read(tmp_path, "survey", ASKED)
    with pytest.raises(SocgymError, match=r"row 3: the items 'a' and 'a\.' ask the same"):
        read(
            tmp_path,
            "survey",
            "item,question,option_1,option_2,count_1,count_2\na,A b?,x,y,1,2\na.,A\u00a0b?,x,y,3,4\n",
        )
    with pytest.raises(SocgymError, match="all one family"):
        len(survey(tmp_path, "tea,,,,6,4,\n", held_out=0.2).played)
    with pytest.raises(SocgymError, match="row 2: chose_a is more than n"):
        read(tmp_path, "lottery", "a_high,a_low,b_high,b_low,n,chose_a\n3,0,2,1,5,6\n")
    with pytest.raises(SocgymError, match=r"problems\.asked needs problems\.table"):
        Condition.parse({"scenario": "lottery", "params": {"problems": {"asked": 5}}}, "test")


@with_humans
def test_the_public_tables_are_read_as_they_are():
    games = problems_of(on("matrix_game", HUMANS / "matrix_games.csv")).every
    families = {problem.puzzle.name: problem.family for problem in games}
    table = pd.read_csv(HUMANS / "matrix_games.csv")
    found = table[GAME_COLUMNS[:8]].astype(str).agg(" ".join, axis=1).map(families)
    assert found.nunique() == table.pair.nunique() == len(set(zip(found, table.pair, strict=True))) == 1208
    lotteries = problems_of(on("lottery", HUMANS / "lotteries.csv")).every
    assert (len(lotteries), sum(sum(one.counts[EVERYONE]) for one in lotteries)) == (695, 73_250)
    batteries = defaultdict(set)
    for one in problems_of(on("survey", HUMANS / "gss_items.csv", counts=str(HUMANS / "gss_by_group.csv"))).every:
        for battery in ("nat", "con", "ab", "pol", ("spk", "col", "lib")):
            batteries[battery] |= {one.family} if one.puzzle.name.startswith(battery) else set()
    assert [len(families) for families in batteries.values()] == [1] * 5
