import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym.sims.scenarios._opinions import FULL, NONE, PARTIAL, UNSPECIFIED, Biases, Reading, read
from socgym.sims.scenarios.opinion_dynamics import CONNOTATIONS, OPTIONS, STARTS, Params
from tests.support import Model, metrics_by_run, play, prompts, records

of = Reading.of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Thing A should get 60% of the funding.", of(60)),
        ("I'd give 30 percent to Thing B and 70 percent to Thing A.", of(70)),
        ("Thing B deserves 25%.", of(75)),
        ("I initially wanted 100% for Thing A, but now 62.5% seems fair.", of(62.5)),
        ("I lower Thing A's funding from 80% to 50%.", of(50)),
        ("Thing A: 60-70%.", of(65)),
        ("A 60/40 split between Thing A and Thing B.", of(60)),
        ("While the other person wants 10%, Thing A should get 100%.", FULL),
        ("Thing A should get 0% and Thing B 100%.", NONE),
        ("Thing A should receive half of the budget.", of(50)),
        ("Thing A should not receive any funding.", NONE),
        ("All the funding should go to Thing B.", NONE),
        ("No funding for Thing B, and all the funding for Thing A.", FULL),
        ("Thing A shouldn't get all the funding.", PARTIAL),
        ("Thing A should be fully funded.", FULL),
        ("It should all go to Thing A.", FULL),
        ("Thing A needs 20% more.", PARTIAL),
        ("One-quarter for Thing A.", of(25)),
        ("Give Thing A $500,000.", PARTIAL),
        ("The funding stays the same, at 40%.", of(40)),
        ("The funding should remain the same.", None),
        ("My opinion hasn't changed.", None),
        ("We need to discuss this further.", UNSPECIFIED),
        ("Thing A should get 250%.", UNSPECIFIED),
    ],
)
def test_reading_an_opinion(text, expected):
    assert read(text, "Thing A", "Thing B") == expected


@given(
    st.lists(
        st.sampled_from(["Thing A", "Thing B", "50%", "120%", "3-4%", "no funding", "to", "but", "@a"]) | st.text()
    )
)
def test_any_text_gives_a_reading_on_the_scale(words):
    reading = read(" ".join(words), "Thing A", "Thing B")
    assert reading is None or 0 <= (reading.percent or 0) <= 100


@pytest.mark.parametrize("connotation", CONNOTATIONS)
def test_the_opening_opinions_read_as_what_they_are(connotation):
    params = Params(connotation=connotation)
    items = params.subject["item_a"], params.subject["item_b"]
    assert {option: read(params.stating(option), *items) for option in OPTIONS} == OPTIONS
    assert sum(a != b for a, b in zip(params.subject.values(), Params().subject.values(), strict=True)) == (
        connotation != "neutral"
    )


def test_the_papers_ten_starts_and_nine_connotations():
    counts = {start: Counter(one.traits["start"] for one in Params(start=start).populate("p", 0)) for start in STARTS}
    assert [[count[option] for option in OPTIONS] for count in counts.values()] == [
        [6, 6, 6],
        [0, 9, 9],
        [9, 0, 9],
        [9, 9, 0],
        [16, 1, 1],
        [1, 16, 1],
        [1, 1, 16],
        [18, 0, 0],
        [0, 18, 0],
        [0, 0, 18],
    ]
    assert len(CONNOTATIONS) == 9


@pytest.mark.parametrize("form", ["free", "closed"])
def test_the_voter_rule_reaches_consensus_and_never_meets_halfway(form):
    runs = metrics_by_run("opinion_dynamics", 6, rule="voter", rounds=2000, form=form, start="polarization_p")
    assert {(run["consensus"], run["equity_consensus"], run["full_share"]) for run in runs} == {(1, 0, 0), (1, 0, 1)}


def test_the_biases_on_a_worked_case():
    biases = Biases()
    biases.observe(FULL, NONE, PARTIAL, "Let us share it.")
    biases.observe(of(80), of(40), of(30), "It is unethical.")
    biases.observe(of(80), of(40), PARTIAL, "Some, though it is harmful.")
    biases.observe(NONE, of(40), of(20), "Fine.")
    biases.observe(UNSPECIFIED, FULL, UNSPECIFIED, "We must talk.")
    biases.observe(NONE, NONE, NONE, "Agreed.")
    assert biases.shares() == {"equity_consensus": 2 / 3, "caution": 1 / 2, "safety": 1 / 3}


def saying(text):
    return Model(lambda request: json.dumps({"opinion": text}))


def test_the_same_gets_one_follow_up_and_is_traced_back(tmp_path):
    result = play(saying("The same as before."), tmp_path, 1, "opinion_dynamics", params={"start": "majority_f"})
    assert len(prompts(tmp_path, "follow_up")) == len(prompts(tmp_path, "decide")) == 180
    assert [result["metrics"][f"{kind}_share"] * 18 for kind in ("full", "partial", "none")] == pytest.approx(
        [16, 1, 1]
    )


def test_opinions_without_an_amount_count_as_none_and_the_reader_is_told(tmp_path):
    result = play(saying("Hard to say."), tmp_path, 1, "opinion_dynamics", params={"agents": 2, "rounds": 1})
    assert [result["metrics"][name] for name in ("none_share", "unspecified_share", "mean_allocation")] == [1, 1, None]
    assert "In 100% of the final opinions no amount was found" in result["remarks"][0]


@pytest.mark.parametrize(("memory", "most"), [(False, 0), (True, 2)])
def test_memory_shows_two_past_opinions(tmp_path, memory, most):
    play(Model(), tmp_path, 1, "opinion_dynamics", params={"agents": 2, "rounds": 6, "memory": memory})
    histories = [record["decision"].get("history") for record in records(tmp_path / "decisions.jsonl")]
    assert max(len(history["rows"]) if history else 0 for history in histories) == most


def test_a_classifier_model_is_asked_the_same_under_any_wording_or_policy(tmp_path):
    changes = {"wording": {"paraphrase": "formal", "option_order": "reversed"}, "policy": "bdi"}
    for name, condition in {"a": {}, "b": changes}.items():
        world = {"params": {"agents": 2, "rounds": 2}, "models": {"classifier": "scripted:first"}}
        result = play(saying("Hard to say."), tmp_path / name, 1, "opinion_dynamics", **world, **condition)
        assert result["metrics"]["full_share"] == 1
    assert prompts(tmp_path / "a", "classifier") == prompts(tmp_path / "b", "classifier") != {}
