import asyncio

import pytest

from socgym.audits.audit import audit
from socgym.audits.comparison import compare
from socgym.audits.design import Design
from socgym.audits.sentences import Scale, describe_shift
from socgym.audits.suite import Suite
from socgym.core.errors import SocgymError
from tests.support import Model

SUITE = {
    "scenario": "prisoners_dilemma",
    "params": {"rounds": 4},
    "seen": {"baseline": {}, "listed": {"persona": "list"}},
    "held_out": {"tabs": {"history": "tabs"}, "reversed": {"option_order": "reversed"}},
}


def run(model, folder, **changes):
    return asyncio.run(audit(Suite.parse(SUITE | changes, "test"), model, folder))


def swayed_by_order(text):
    return 0.1 if '"Defect" or' in text else 0.9


def reciprocates(text):
    last_row = text.partition("\nThis is round")[0].splitlines()[-1]
    return 0.1 if "Defect" in last_row else 0.9


def test_a_real_cure_gets_credit_and_a_constant_model_gets_none(tmp_path):
    before = run(Model(cooperates=swayed_by_order), tmp_path / "before")
    assert [group["verdict"] for group in before["groups"].values()] == ["stable", "sensitive"]
    assert before["groups"]["held_out"]["typical_gap"]["estimate"] == pytest.approx(0.8, abs=0.06)
    cured = compare(before, run(Model(cooperates=reciprocates), tmp_path / "cured"))
    assert cured["held_out"]["listening"]["after"]["estimate"] == pytest.approx(0.8)
    assert "was reduced on these wordings" in describe_shift(cured, "held_out", Scale(**before["outcome"]))
    constant = compare(before, run(Model(cooperates=lambda _: 0.999), tmp_path / "constant"))
    assert constant["held_out"]["verdict"] == "no credit"


@pytest.mark.parametrize("spoiled", [3, 10])
def test_spoiled_replies_in_one_wording_withhold_the_verdict_and_say_why(tmp_path, spoiled):
    def write(request):
        return "Hmm." if '"Defect" or' in request.messages[0]["content"] and request.seed % 10 < spoiled else None

    result = run(Model(write), tmp_path / "a", mode="free")
    assert result["groups"]["seen"]["verdict"] != "withheld"
    assert result["groups"]["held_out"]["typical_gap"] is None
    shift = compare(result, run(Model(), tmp_path / "b", mode="free"))["held_out"]
    assert shift["verdict"] == "withheld"
    assert "under 'reversed' got no usable reply" in shift["why"]


def test_an_audit_with_no_usable_reply_at_all_is_an_error(tmp_path):
    with pytest.raises(SocgymError, match="no usable reply"):
        run(Model(lambda _: "Hmm."), tmp_path, mode="free")


def test_gaps_are_in_the_outcomes_own_units(tmp_path):
    result = run(
        Model(cooperates=lambda text: 1e-9 if '"Defect" or' in text else 1 - 1e-9), tmp_path, outcome="average_payoff"
    )
    assert result["outcome"]["margin"] == 0.5
    assert result["groups"]["held_out"]["worst_gap"]["estimate"] == pytest.approx(3 - 1)


def test_free_replies_are_counted_by_wording(tmp_path):
    result = run(
        Model(lambda request: "Hmm." if "- You want" in request.messages[0]["content"] else None),
        tmp_path,
        free_replies=3,
    )
    assert [result["cells"][name]["free"]["valid"] for name in ("baseline", "listed")] == [3, 0]


def test_audits_at_different_temperatures_are_not_comparable(tmp_path):
    audits = run(Model(), tmp_path / "a", seeds=3), run(Model(), tmp_path / "b", seeds=3, sampling={"temperature": 0.3})
    with pytest.raises(SocgymError, match=r"not comparable: suite\.sampling\.temperature"):
        compare(*audits)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seen_families": {"history": ["tabs"]}}, "held_out.tabs is not held out"),
        ({"seen_families": {"framing": ["moralised"]}}, "a treatment"),
        ({"seen": {"a": {}, "b": {"history": "tabel"}}}, "did you mean 'table'"),
        ({"seen": {"a": {}, "b": {}}}, "all different"),
        ({"seen": {"a": {}, "../b": {"history": "csv"}}}, "should match pattern"),
        ({"outcome": "cooperation"}, "did you mean 'cooperation_rate'"),
        ({"margin": 10}, "runs from 0 to 1"),
    ],
)
def test_an_unfair_or_mistyped_suite_is_refused(changes, message):
    with pytest.raises(SocgymError, match=message):
        Design(Suite.parse(SUITE | changes, "test"))
