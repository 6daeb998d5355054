from statistics import fmean

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

from socgym.core.errors import SocgymError
from socgym.models.scripted import ScriptedModel
from socgym.sims.people import ReferenceSettings, find_reference
from socgym.sims.scenario import SHIPPED
from socgym.sims.scenarios.public_goods import Lead, Params, decision, effects, ranges
from tests.support import SHARED, Model, metrics_by_run, play


@pytest.mark.parametrize(("slope", "forced"), [(0.5, 1), (0, -1.5), (0.3, 0)])
def test_planted_effects_are_recovered(slope, forced):
    runs = metrics_by_run("public_goods", 5, rule={"base": 3.5, "slope": slope, "forced": forced, "noise": 0.8})
    found = [fmean(run[name] for run in runs) for name in ("slope", "forced_effect", "spread")]
    assert found == pytest.approx([slope, forced, (0.8**2 + 1 / 12) ** 0.5], abs=0.07)


@given(
    st.lists(st.sampled_from([0, 10]) | st.integers(0, 10), min_size=12, max_size=40).filter(
        lambda gifts: len(set(gifts)) > 1
    )
)
def test_effects_agree_with_statsmodels_and_stay_in_range(gifts):
    params = Params(agents=len(gifts))
    observed = [(*params.cells[place % 6], gift) for place, gift in enumerate(gifts)]
    table = pd.DataFrame(
        [(how == "forced", *rest) for how, *rest in observed], columns=["forced", "amount", "gift"]
    ).astype(float)
    raw, standard = (smf.ols("gift ~ amount + forced", one).fit().params for one in (table, table / table.std()))
    spread = smf.ols("gift ~ C(amount) * forced", table).fit().scale ** 0.5
    found = effects(observed)
    assert list(found.values()) == pytest.approx([fmean(gifts), *raw[1:], *standard[1:], spread], abs=1e-7)
    assert all(low - 1e-9 <= found[name] <= high + 1e-9 for name, (low, high) in ranges(params).items())


def test_followers_who_all_give_the_same_have_no_standardised_effect(tmp_path):
    metrics = play(ScriptedModel("last"), tmp_path, 1, "public_goods", params={"agents": 12})["metrics"]
    assert list(metrics.values()) == [10, 0, 0, None, None, 0]


def test_the_users_own_people_stand_beside_the_agents(tmp_path):
    table = tmp_path / "people.csv"
    table.write_text("Mechanism;Leader;Contribution\nVoluntary;2;1\nvoluntary;8;4\nFORCED;2;3\nforced;8;6\n")
    params = {"agents": 12, "people": str(table)}
    beside = play(Model(), tmp_path / "a", 1, "public_goods", params=params)["beside"]["Your people (4 rows)"]
    assert (beside["slope"], beside["forced_effect"]) == pytest.approx((0.5, 2))
    table.write_text(table.read_text() + "forsed;2;3\n")
    with pytest.raises(SocgymError, match="row 6: unknown mechanism 'forsed'; did you mean 'forced'"):
        Params.parse(params, "params")


def test_the_stand_in_reference_has_its_tables_shares_and_no_other_endowment():
    table = pd.read_csv(SHIPPED / "public_goods.people.csv").pivot_table("count", "answer", "level", "sum")
    reference = find_reference("public_goods", ReferenceSettings())
    for amount, level in {2: "low", 5: "medium", 8: "high"}.items():
        shares = (table[level] / table[level].sum()).reindex(range(11), fill_value=0)
        assert reference.distribution(decision(Params(), Lead("leader", 1, "forced", amount))) == pytest.approx(
            list(shares)
        )
    assert reference.distribution(decision(Params(endowment=20), Lead("leader", 1, "forced", 5))) is None


def test_the_stand_in_reference_has_the_sources_means():
    if not (source := SHARED / "data/humans/sequential_dilemma.csv").exists():
        pytest.skip("the source data are not here")
    people, reference = pd.read_csv(source), find_reference("public_goods", ReferenceSettings())
    for amount, column in {2: "ccL", 5: "ccM", 8: "ccH"}.items():
        chances = reference.distribution(decision(Params(), Lead("leader", 1, "forced", amount)))
        assert sum(gift * chance for gift, chance in enumerate(chances)) == pytest.approx(people[column].mean() / 10)
