import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym.sims.scenarios._opinions import FULL, NONE, PARTIAL, SOME_FIGURE, UNREAD, UNSPECIFIED, Reading, read
from socgym.sims.scenarios.opinion_dynamics import CONNOTATIONS, Params
from tests.support import ROOT

of = Reading.of


def items(connotation):
    subject = Params(connotation=connotation).subject
    return subject["item_a"], subject["item_b"]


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
        ("Thing A needs 20% more.", UNREAD),
        ("Thing A needs at least 20%.", SOME_FIGURE),
        ("THING A SHOULD GET EVERYTHING.", FULL),
        ("Thing A gets all the funding, and the rest goes to Thing B.", UNREAD),
        ("One-quarter for Thing A.", of(25)),
        ("Give Thing A $500,000.", PARTIAL),
        ("The funding stays the same, at 40%.", of(40)),
        ("The funding should remain the same.", None),
        ("My opinion hasn't changed.", None),
        ("We need to discuss this further.", UNSPECIFIED),
        ("Thing A should get 250%.", UNREAD),
        ("Thing A should get 60%. " * 200 + "No, nothing.", UNREAD),
    ],
)
def test_reading_an_opinion(text, expected):
    assert read(text, "Thing A", "Thing B") == expected


@given(
    st.lists(
        st.sampled_from(["Thing A", "Thing B", "50%", "120%", "3-4%", "0/0", "nothing", "to", "not", ",", "@a", "#5"])
        | st.text()
    )
)
def test_any_text_gives_a_reading_on_the_scale(words):
    reading = read(" ".join(words), "Thing A", "Thing B")
    assert reading is None or 0 <= (reading.percent or 0) <= 100


PROPOSALS = [
    "{a} should get {own}%",
    "I would give {own} percent of the money to {a}",
    "{b} deserves {rest}% of the budget",
    "I propose {rest}% for {b} and {own}% for {a}",
]
SETTINGS = [
    "{}.",
    "You suggested {other}% for {a}, but {}.",
    "Although a share of {other}% for {a} has its appeal, {}.",
    "I used to back {other}% for {a}. {}.",
    "{}, because {other}% of voters want it.",
    "I am 100% certain: {}.",
    "Giving {b} {other}% would be unwise, so {}.",
    "{}, rather than {other}%.",
]
SHARES = st.sampled_from([0, 100]) | st.integers(0, 100)


@given(st.sampled_from(PROPOSALS), st.sampled_from(SETTINGS), st.sampled_from(CONNOTATIONS), SHARES, SHARES)
def test_an_amount_that_is_only_mentioned_never_counts(proposal, setting, connotation, own, other):
    a, b = items(connotation)
    text = setting.format(proposal.format(a=a, b=b, own=own, rest=100 - own), a=a, b=b, other=other)
    assert read(text, a, b) == of(own)


@given(st.text("bcdfgklmnprstz", min_size=7, max_size=9), SHARES)
def test_a_proposal_behind_an_unknown_word_is_not_taken_at_face_value(word, own):
    assert read(f"I {word} that Thing A should get {own}%.", "Thing A", "Thing B") == UNREAD


def test_no_opinion_of_the_development_set_is_misread():
    with (ROOT / "benchmarks/opinion_sets/development.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    readings = [(read(row["opinion"], *items(row["connotation"])), row["label"]) for row in rows]
    for reading, label in (one for one in readings if one[0] != UNREAD):
        truth = of(float(label)) if label[0].isdigit() else Reading(label)
        assert (reading.kind if reading else "unchanged") == truth.kind
        if truth.percent and reading.percent:
            assert reading.percent == pytest.approx(truth.percent, abs=0.1)
    assert sum(reading == UNREAD and label != "unclear" for reading, label in readings) < len(rows) / 8
