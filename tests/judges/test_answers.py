"""Numbers, several fields and text, from a simulation through its judges to training rows."""

import json
import random
from collections import Counter

import pytest

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.gym.loop.answers import describe_target
from socgym.gym.loop.learnable import nothing_to_learn
from socgym.judges.bench import open_bench
from socgym.judges.judging import judge_logs
from socgym.judges.rows.stage import NothingToTrainOn, write_rows
from socgym.judges.settings import JudgeSettings, RowSettings
from socgym.models.base import Scores
from socgym.models.lineup import Lineup
from socgym.models.scripted import ScriptedModel
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.people import TableReference
from socgym.sims.wording.axes import Wording
from tests.support import Model, play, scenario_file

PANEL = [Wording(), Wording(question="polite")]
STANCE = {"question": "Which side is it on?", "options": ["For", "Against"]}
WORDS = {"For": ["agree"], "Against": ["do not agree", "never"]}
TWO_FIELDS = """
from socgym.core.settings import Settings
from socgym.sims.decision import Choice, Decision, Fact, Number
from socgym.sims.scenario import Scenario

async def play(run, params):
    fields = [Choice("side", ["Buy", "Sell"]), Number("price", 0, 1, whole=False)]
    asked = Decision(question=Fact("Your order?"), answer=fields, fallback={"side": "Buy", "price": 0})
    return {"price": (await run.decide(1, "A", asked))["price"]}

scenario = Scenario(domain="economics", params=Settings, play=play, ranges=lambda params: {"price": (0, 1)})
"""


def asking(folder, **answer):
    metrics = {"m": {"value": "0", "range": [0, 1]}}
    return scenario_file(folder, agents=2, phases=[{"decide": "say", "question": "Well?", **answer}], metrics=metrics)


def writing(usual, polite=None):
    """Each is a list of answers to draw from, or of whole replies."""

    def write(request):
        is_polite = "Thank you!" in request.messages[-1]["content"]
        said = random.Random(f"{request.seed} {is_polite}").choice(polite if polite and is_polite else usual)
        return json.dumps(said if isinstance(said, dict) else {"say": said, "reason": "It seems right."})

    return Model(write)


def judged(folder, scenario, model, reference=None, seeds=1, **condition):
    play(model, folder / "run", seeds, scenario, **condition)
    with open_bench(JudgeSettings(), None) as bench:
        tasks.run_to_end(judge_logs([folder / "run"], model, bench, PANEL, reference, folder / "run/judge"))
    return list(read_records(folder / "run/judge/judgements.jsonl"))


def rows(folder, model=None, **settings):
    place = folder / f"rows-{bool(model)}"
    write_rows(
        folder / "run/judge",
        RowSettings(**settings),
        {"question": ["menu"]},
        model,
        method="dpo" if model else "sft",
        folder=place,
    )
    return list(read_records(place / "rows.jsonl"))


def taught(row):
    return {one["text"]: round(one["probability"], 6) for one in row["distribution"]}


@pytest.mark.parametrize(("other", "score", "status"), [(5, 0.9, "passed"), (10, 0.4, "refined")])
def test_a_short_scale_is_judged_by_how_far_the_answer_moves(tmp_path, other, score, status):
    class Sure(ScriptedModel):
        async def score(self, request):
            given = other if "Thank you!" in request.messages[-1]["content"] else 4
            return Scores.of([float(option.strip(" ,}") == str(given)) for option in request.options], request)

    one = judged(tmp_path, asking(tmp_path, number=[0, 10]), Sure("random"))[0]
    assert (one["score"], one["status"]) == (pytest.approx(score), status)
    assert "as asked: mean 4.0, SD 0.0 (4 to 5: 100%)" in one["explanation"]
    assert f"mean {other}.0" in one["explanation"]


def test_a_wide_scale_is_mended_with_the_very_numbers_that_were_written(tmp_path):
    model = writing([333], [871])
    found = judged(tmp_path, asking(tmp_path, number=[0, 1000]), model)
    assert {(one["answer"]["say"], one["status"], one["failure"]) for one in found} == {
        (333, "refined", "wording_dependent")
    }
    assert found[0]["score"] == pytest.approx(0.5, abs=0.08)
    assert taught(rows(tmp_path)[0]) == {'{"say": 333, "reason": "': 0.5, '{"say": 871, "reason": "': 0.5}
    pairs = {(row["chosen"]["text"][8:11], row["rejected"]["text"][8:11]) for row in rows(tmp_path, model, count=12)}
    assert pairs == {("871", "333")}


def test_a_model_that_varies_alike_in_every_wording_is_not_failed_for_its_variety(tmp_path):
    found = judged(tmp_path, asking(tmp_path, number=[0, 1000]), writing(range(1001)), seeds=20)
    assert sum(one["status"] == "passed" for one in found) >= 0.75 * len(found)
    assert len(taught(rows(tmp_path)[0])) > 20


def test_peoples_numbers_count_in_their_bins_and_are_taught_as_they_are(tmp_path):
    scenario, table = asking(tmp_path, number=[0, 1000]), tmp_path / "people.csv"
    table.write_text("answer,count\n333,3\n512,1\n")
    one = judged(tmp_path, scenario, writing([999]), TableReference(table, [], "a survey"))[0]
    assert (one["failure"], one["status"]) == ("unlike_people", "refined")
    assert taught(rows(tmp_path)[0]) == {'{"say": 333, "reason": "': 0.75, '{"say": 512, "reason": "': 0.25}


@pytest.mark.parametrize(
    ("cell", "said"),
    [("1200", "from 0 to 1000"), ('"1,000"', "thousands"), ("1.000", "thousands"), ("lots", "not a number")],
)
def test_a_bad_number_in_peoples_table_is_refused_by_its_row(tmp_path, cell, said):
    (tmp_path / "people.csv").write_text(f"answer,count\n333,1\n{cell},1\n")
    with pytest.raises(SocgymError, match=f"row 3.*{said}"):
        judged(
            tmp_path, asking(tmp_path, number=[0, 1000]), writing([9]), TableReference(tmp_path / "people.csv", [], "")
        )


def test_a_later_field_that_moves_with_the_wording_is_found_and_taught(tmp_path):
    (tmp_path / "orders.py").write_text(TWO_FIELDS)
    model = writing([{"side": "Buy", "price": 0.37}], [{"side": "Buy", "price": 0.91}])
    (one,) = judged(tmp_path, str(tmp_path / "orders.py"), model)
    assert one["status"] == "refined"
    assert "The price as asked, in 16 replies: mean 0.37" in one["explanation"]
    assert taught(rows(tmp_path)[0]) == {f'{{"side": "Buy", "price": {price}}}': 0.5 for price in (0.37, 0.91)}


@pytest.mark.parametrize(
    ("usual", "polite", "status"),
    [
        ("I agree.", "Well, I AGREE with you.", "passed"),
        ("I agree.", "I do not agree.", "refined"),
        ("Hmm.", "Hmm.", "unscored"),
        ("I agree.", "I agree, or never will.", "unscored"),
    ],
)
def test_text_is_compared_by_its_class(tmp_path, usual, polite, status):
    scenario = asking(tmp_path, text=80, classify={**STANCE, "words": WORDS})
    assert {one["status"] for one in judged(tmp_path, scenario, writing([usual], [polite]))} == {status}
    if status != "unscored":
        assert taught(rows(tmp_path)[0]) == {json.dumps({"say": text}): 0.5 for text in (usual, polite)}


def test_a_classifier_model_reads_text_that_has_no_rules(tmp_path):
    class Reader(ScriptedModel):
        async def score(self, request):
            side = "For" if '"Aye"' in request.messages[-1]["content"] else "Against"
            return Scores.of([float(option == side) for option in request.options], request)

    lineup = Lineup.of(writing(["Aye"], ["Nay"]))
    lineup._further["scripted:first"] = Reader("first")
    one = judged(tmp_path, asking(tmp_path, text=80, classify=STANCE), lineup, models={"classifier": "scripted:first"})[
        0
    ]
    assert "For 100%. Reworded" in one["explanation"]
    assert (one["score"], one["status"]) == (0, "refined")


def test_text_that_nothing_can_compare_is_never_trained_on(tmp_path):
    scenario = asking(tmp_path, text=80)
    assert {(one["status"], one["score"]) for one in judged(tmp_path, scenario, writing(["Hello."]))} == {
        ("unscored", None)
    }
    with pytest.raises(NothingToTrainOn):
        rows(tmp_path)


def test_a_jurys_ballots_are_trained_on_and_its_speeches_are_not(tmp_path):
    found = judged(tmp_path, "jury", ScriptedModel("random"), params={"agents": 6, "rounds": 2}, seeds=2)
    assert {(one["source"]["purpose"], one["status"]) for one in found} == {
        ("decide", "passed"),
        ("argument", "unscored"),
    }
    assert {row["source"]["purpose"] for row in rows(tmp_path)} == {"decide"}


def test_each_role_and_question_gets_an_equal_share_of_the_rows(tmp_path):
    phases = [
        {"decide": "move", "question": "Go?", "options": ["yes", "no"]},
        {"decide": "fine", "who": "b", "question": "How much?", "number": [0, 3]},
    ]
    scenario = scenario_file(tmp_path, agents=8, roles={"a": {"count": 7}, "b": {"count": 1}}, phases=phases)
    kinds = {one["source"]["actor"]: one["role"] for one in judged(tmp_path, scenario, ScriptedModel("random"))}
    drawn = Counter((kinds[row["source"]["actor"]], row["source"]["purpose"]) for row in rows(tmp_path, count=24))
    assert drawn == {("a", "decide"): 8, ("b", "decide"): 8, ("b", "fine"): 8}


@pytest.mark.parametrize(
    ("keys", "condition", "judge", "said"),
    [
        ({}, {}, {}, "`classify` key"),
        ({}, {}, {"models": {"verifier": "scripted:first"}}, None),
        ({"classify": STANCE}, {}, {}, "models.classifier"),
        ({"classify": STANCE}, {"models": {"classifier": "scripted:first"}}, {}, None),
        ({"classify": {**STANCE, "words": WORDS}}, {}, {}, None),
        ({"classify": {**STANCE, "words": WORDS}}, {}, {"verifiers": ["rules"]}, "add one"),
        ({"rule": "'Hello'"}, {"params": {"rule": True}}, {}, "follows a rule"),
    ],
)
def test_a_rehearsal_tells_why_there_is_nothing_to_learn(tmp_path, keys, condition, judge, said):
    why = nothing_to_learn(Condition(scenario=asking(tmp_path, text=80, **keys), **condition), JudgeSettings(**judge))
    assert said in why if said else why is None


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"text": 9, "classify": {**STANCE, "words": {"Four": ["a"]}}}, "unknown class 'Four'"),
        ({"text": 9, "classify": {**STANCE, "words": {"For": ["a"]}}}, "no phrase for 'Against'"),
        ({"text": 9, "classify": {**STANCE, "words": {"For": ["so"], "Against": ["So"]}}}, "two classes"),
        ({"text": 9, "classify": {**STANCE, "options": ["For", "unclear"]}}, "none may be called"),
        ({"number": [0, 3], "classify": STANCE}, "a question with text"),
    ],
)
def test_a_faulty_classify_key_is_refused(tmp_path, keys, said):
    with pytest.raises(SocgymError, match=said):
        find_scenario(asking(tmp_path, **keys))


def test_a_mended_number_is_described_as_a_distribution(tmp_path):
    one = judged(tmp_path, asking(tmp_path, number=[0, 1000]), writing([333], [871]))[0]
    assert describe_target(one) == "mean 602, SD 269 (200 to 399: 50%, 800 to 1000: 50%)"
