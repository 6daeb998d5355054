from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from socgym.core.errors import SocgymError
from socgym.core.yamlfiles import read_yaml
from socgym.sims.people import ReferenceSettings, find_reference
from socgym.sims.scenarios._dilemma_people import FIGURES
from socgym.sims.scenarios.prisoners_dilemma import Params, Payoffs, decision
from tests.support import POOLED_RATES, SHARED, C, D, prompt_for

HUMANS = SHARED / "data/humans/prisoners_dilemma_10_rounds.csv"


def cooperation(past, **settings):
    reference = find_reference("prisoners_dilemma", ReferenceSettings(**settings))
    distribution = reference.distribution(prompt_for(past).decision)
    return distribution and distribution[0]


def fitted(past=(), rounds=10, state=None, **payoffs):
    asked = decision(Params(rounds=rounds, payoffs=Payoffs(**payoffs)), past)
    distribution = find_reference("prisoners_dilemma", ReferenceSettings(state=state)).distribution(asked)
    return distribution and distribution[0]


def test_the_default_rates_follow_payoffs_and_length_but_not_their_unit():
    assert fitted(temptation=5.9) < fitted() < fitted(reward=4.5) and fitted(sucker=-2) < fitted()
    assert fitted(rounds=2) + 0.2 < fitted(rounds=4) < fitted() - 0.2
    assert fitted(temptation=60, reward=40, punishment=20, sucker=10) == pytest.approx(fitted())
    assert fitted([(C, C)]) > fitted([(C, D)]) > fitted([(D, C)]) > fitted([(D, D)])


def test_the_fitted_rates_stop_at_the_edge_of_what_people_played():
    assert [fitted(rounds=200), fitted(rounds=1)] == pytest.approx([fitted(), fitted(rounds=2)], abs=0.001)
    assert fitted(reward=6) is None


def test_fitted_rates_by_round_fall_at_the_end_and_agree_with_the_reports():
    by_round = ["round", "my_last", "their_last"]
    early, last = (fitted([(C, C)] * played, state=by_round) for played in (1, 9))
    assert last + 0.2 < fitted([(C, C)]) < early
    people = find_reference("prisoners_dilemma", ReferenceSettings()).by_round(decision(Params(), []), C)
    assert list(people) == [str(number) for number in range(1, 11)]
    assert people["1"] == pytest.approx(fitted()) and people["10"] == pytest.approx(
        fitted([(C, C)] * 9, state=["round"])
    )


def test_the_fitted_rates_are_those_of_the_two_logits_over_every_way_that_a_game_can_go():
    figures, design = read_yaml(FIGURES), {"greed": 2 / 5, "fear": 1 / 5, "log_length": np.log(4)}

    def chance(past):
        last = "".join(move[0] for move in past[-1]) if past else ""
        end = 1 / (4 - len(past))
        own = {f"after_{last}": 1, "end": end, "end_after_CC": end * (last == "CC")} if past else {"constant": 1}
        return expit(sum(figures["later" if past else "first"][name] * term for name, term in (design | own).items()))

    def chance_of_playing(past):
        seats = (past, [moves[::-1] for moves in past])
        return np.prod([abs((own[n][0] == D) - chance(own[:n])) for own in seats for n in range(len(past))])

    assert fitted(rounds=4) == pytest.approx(chance([]))
    for last in (outcomes := list(product((C, D), repeat=2))):
        pasts = [[*before, last] for length in range(3) for before in product(outcomes, repeat=length)]
        expected = np.average(list(map(chance, pasts)), weights=list(map(chance_of_playing, pasts)))
        assert fitted([last], rounds=4) == pytest.approx(expected)


@pytest.mark.skipif(not HUMANS.exists(), reason="the source data is not beside the checkout")
def test_the_fitted_rates_are_near_those_of_the_finite_games_without_noise():
    first = pd.read_csv(HUMANS.with_name("repeated_pd.csv")).query("round == 1 and rounds > 0 and noisy_payoffs == 0")
    expected = [fitted(rounds=int(row.rounds), **row[list(Payoffs.model_fields)]) for _, row in first.iterrows()]
    assert len(first) == 7 and abs(first.cooperated / first.n - expected).mean() < 0.1


def test_the_pooled_rates():
    rates = [cooperation(past, table=POOLED_RATES) for past in ([], [(C, C)], [(C, D)], [(D, C)], [(D, D)])]
    assert rates == pytest.approx([0.784, 0.906, 0.324, 0.261, 0.057], abs=0.0005)


def test_the_round_can_be_part_of_the_state():
    state = ["round", "my_last", "their_last"]
    rates = pd.read_csv(POOLED_RATES).pivot_table("count", state, "answer", "sum")
    assert len(rates) == 37
    people = find_reference("prisoners_dilemma", ReferenceSettings(table=POOLED_RATES, state=state))
    for (number, *last), counts in rates.iterrows():
        found = people.distribution(decision(Params(), [tuple(last)] * (number - 1)))[0]
        assert found == pytest.approx(counts[C] / counts.sum())


@pytest.mark.skipif(not HUMANS.exists(), reason="the source data is not beside the checkout")
def test_the_pooled_table_has_the_sources_rates():
    rates = pd.read_csv(HUMANS).groupby(["period", "my_prev", "other_prev"]).coop.mean()
    assert len(rates) == 36
    for (period, mine, theirs), rate in rates.items():
        past = [(C if mine else D, C if theirs else D)] * (period - 1)
        assert cooperation(past, table=POOLED_RATES, state=["round", "my_last", "their_last"]) == pytest.approx(rate)


def test_a_users_table_may_hold_one_row_a_decision(tmp_path):
    (tmp_path / "t.csv").write_text(
        "Pilot\n\nTheir last;Answer\n;cooperate\nDEFECT;Defect\ndefect;Cooperate\nDefect;Defect\n"
    )
    settings = {"table": tmp_path / "t.csv", "state": ["their_last"]}
    assert [cooperation(past, **settings) for past in ([], [(C, D)], [(C, C)])] == [1, pytest.approx(1 / 3), None]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("none,none,Share,3", "row 2: the answer 'share' is not one of"), ("none,none,Defect,-1", "row 2: count must be")],
)
def test_a_bad_table_is_named_by_row(tmp_path, rows, message):
    (tmp_path / "t.csv").write_text(f"my_last,their_last,answer,count\n{rows}\n")
    with pytest.raises(SocgymError, match=message):
        cooperation([], table=tmp_path / "t.csv")


def test_a_misspelt_move_in_a_state_is_named_by_its_row(tmp_path):
    (tmp_path / "t.csv").write_text("my_last,their_last,answer\nCooperate,Defect,Defect\nCooperate.,Defect,Cooperate\n")
    people = find_reference("prisoners_dilemma", ReferenceSettings(table=tmp_path / "t.csv"))
    with pytest.raises(SocgymError, match=r"row 3: the my_last 'cooperate\.' is not one of"):
        people.distribution(prompt_for([(C, D)]).decision)


def test_a_table_in_another_layout_gives_the_same_rates(tmp_path):
    (tmp_path / "t.csv").write_text("game,mine,their_last,n,cooperated\n1,C,D,10,3\n1,C,C,10,9\n2,C,D,10,10\n")
    layout = {"table": tmp_path / "t.csv", "columns": {"my_last": "mine"}, "spellings": {"C": C, "D": D}}
    layout |= {"answers": {C: "cooperated", D: "n - cooperated"}}
    assert [cooperation([(C, D)], **layout, where=where) for where in ({"game": 1}, {})] == pytest.approx([0.3, 0.65])
    with pytest.raises(SocgymError, match=r"no row that fits reference\.where"):
        cooperation([], **layout, where={"game": 3})
    with pytest.raises(SocgymError, match="row 2: cooperated - n must be"):
        cooperation([], **layout | {"answers": {C: "cooperated", D: "cooperated - n"}})
