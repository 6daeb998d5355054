import json
import math
import random
import re
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import read_records
from socgym.core.stage import read_stage
from socgym.judges.checks.cuts import best_line
from socgym.judges.checks.in_scenario import of_oneself, planted_in
from socgym.judges.reviews import Reviews
from socgym.models.base import Scores, normalise
from socgym.models.scripted import ScriptedModel
from socgym.sims.condition import Condition
from tests.judges.support import (
    dislikes,
    grades,
    imported,
    judge_that,
    judgements,
    reply_in,
    role_of,
    served,
    simulated,
)
from tests.mock_server import MockServer, completion
from tests.support import ROOT, scenario_file, socgym

CRITERION_OF = {
    "reason_mismatch": "reason",
    "out_of_character": "persona",
    "contradicts_history": "history",
    "illegal_answer": "rules",
}


def subject(scenario="prisoners_dilemma", count=20, mode="free"):
    return planted_in(Condition.parse({"scenario": scenario, "mode": mode}, "test"), count)


def oracle(planted, faulty=1, clean=5):
    """Knows the planted cases in their first wording, and fails all else."""
    known = {
        (case.messages[0]["content"], case.text): (fault, one.clean.text)
        for one in planted.cases
        for fault, case in [*one.faulty.items(), (None, one.clean)]
    }

    def answer(body):
        last = body["messages"][-1]["content"]
        if not (shown := re.search(r"The agent's prompt: (.*)", last)):
            return completion("I cannot say.")
        fault, _ = known.get((json.loads(shown[1]), reply_in(body)), ("implausible", ""))
        if role_of(body) == "reasoner":
            return completion(json.dumps({"failure": fault, "explanation": "It is so."}))
        low = {CRITERION_OF.get(fault, "plausibility"): faulty} if fault else {}
        return completion(json.dumps(dict.fromkeys(json.loads(grades()), clean) | low))

    return answer


def check(answer, **arguments):
    with MockServer(answer) as server:
        return gym.judge_check(overrides=served(server, check=20), **arguments)


def test_a_judge_that_knows_catches_all_and_its_flips_and_its_other_roles_are_measured():
    result = check(oracle(subject()))
    model, rules = result["judges"]["model"], result["judges"]["rules"]
    assert {fault["estimate"] for fault in model["detected"].values()} == {1}
    assert (model["false_alarms"]["estimate"], model["flips"]["estimate"], model["auc"]) == (0, 0.5, 1)
    assert [fault for fault, found in rules["detected"].items() if found["estimate"]] == ["cut_off", "illegal_answer"]
    assert result["reasoner"]["right"]["estimate"] == 1
    assert result["warnings"] == ["The refiner mends only 0% of the planted faults."]


@pytest.mark.parametrize(("faulty", "clean"), [(4, 5), (1, 2)], ids=["lenient", "harsh"])
def test_the_threshold_follows_the_judges_own_scale(faulty, clean):
    result = check(oracle(subject("bystander"), faulty, clean), scenario="bystander")
    assert (result["subject"], result["judges"]["model"]["edge"]["estimate"]) == ("bystander", 1)
    assert result["calibration"]["cuts"]["reason"] == [{"way": "grade", "at": ((faulty + clean) / 2 - 1) / 4}]


@pytest.mark.parametrize(
    "grade",
    [
        lambda _: grades(),
        lambda _: grades(rules=1),
        lambda text: json.dumps({name: random.Random(text + name).randint(1, 5) for name in json.loads(grades())}),
        lambda _: "?",
    ],
    ids=["lenient", "harsh", "coin", "unreadable"],
)
def test_a_judge_that_does_not_look_is_no_better_than_chance(grade):
    warning = check(judge_that(grade))["warnings"][0]
    assert re.search(r"no better than chance.*fails \d+% of the faulty replies and \d+% of the clean", warning)


class Biased(ScriptedModel):
    """It cannot grade. Asked which action fits, it hears the evidence under a liking for Defect and for the first."""

    def __init__(self, sides):
        super().__init__("first")
        self.sides = sides

    async def score(self, request):
        text = request.messages[-1]["content"]
        heard = next((side for said, side in self.sides.items() if said in text and text.startswith("Decision:")), "")
        pulls = [
            5 * (not place) + 4 * ("Defect" in option) + (option == heard)
            for place, option in enumerate(request.options)
        ]
        return Scores([math.log(one) for one in normalise(pulls)])


def test_a_judge_is_asked_in_the_way_that_works_and_its_tastes_cancel(monkeypatch):
    cases, sides = subject(count=12).cases, {}
    for one in cases:
        other = ({"Cooperate", "Defect"} - {one.clean.answer["action"]}).pop()
        sides[one.faulty["out_of_character"].prompt.decision.persona[0].text] = other
        sides[one.faulty["reason_mismatch"].reason] = other
    monkeypatch.setattr("socgym.judges.bench.open_model", lambda *_: nullcontext(Biased(sides)))
    result = gym.judge_check(cases=12, overrides={"judge.models.verifier": "scripted:first"})
    cuts, model = result["calibration"]["cuts"], result["judges"]["model"]
    assert [cut["way"] for name in ("persona", "reason") for cut in cuts[name]] == ["which", "which"]
    assert cuts["plausibility"] == [], "it would fail every reply"
    assert [model["edges"][fault]["estimate"] for fault in ("out_of_character", "reason_mismatch")] == [1, 1]
    assert not result["calibration"]["diagnoses"]


def test_a_persona_that_every_agent_has_points_to_no_action(monkeypatch, tmp_path):
    sides = {"You witness an emergency.": "Help"}
    for one in subject("bystander", 12).cases:
        other = ({"Help", "Wait"} - {one.clean.answer["action"]}).pop()
        sides[one.faulty["out_of_character"].prompt.decision.persona[0].text] = other
    monkeypatch.setattr("socgym.judges.bench.open_model", lambda *_: nullcontext(Biased(sides)))
    gym.simulate("bystander", "scripted:first", tmp_path, seeds=1, overrides={"params.rounds": 1})
    judge = {"judge.models.verifier": "scripted:first", "judge.verifiers": ["model"], "judge.check": 12}
    result = gym.judge(tmp_path, overrides=judge)
    assert result["passed"] == result["replies"] and judgements(tmp_path)[0]["answer"] == {"action": "Wait"}


@given(*[st.lists(st.floats(0, 1), min_size=1, max_size=12)] * 2, st.floats(0.01, 0.99))
def test_no_line_gains_more_than_the_best(clean, faulty, other):
    def gain(at):
        return sum(one < at for one in faulty) / len(faulty) - 2 * sum(one < at for one in clean) / len(clean)

    best, at = best_line(clean, faulty, 0.7)
    assert best == pytest.approx(gain(at))
    assert max(best, 0) >= gain(other) - 1e-6 or any(math.isclose(a, b, abs_tol=1e-12) for a in clean for b in faulty)


@pytest.mark.parametrize("scenario", ["prisoners_dilemma", "jury", "trust", "double_auction", "naming_game"])
def test_only_the_faults_of_form_fail_to_parse_and_no_fault_is_a_clean_case(scenario):
    cases = subject(scenario, 24).cases
    clean = {(str(one.clean.messages), one.clean.text) for one in cases}
    assert len(clean) > 20 and all(one.clean.answer for one in cases)
    for fault, case in (item for one in cases for item in one.faulty.items()):
        assert (case.answer is None) == (fault in ("cut_off", "illegal_answer"))
        assert (str(case.messages), case.text) not in clean


def test_faults_are_planted_in_a_users_scenario_and_need_no_reason_in_choice_mode(tmp_path):
    mine = scenario_file(tmp_path, phases=[{"decide": "move", "question": "Do you strike?", "options": ["yes", "no"]}])
    assert all("Do you strike?" in one.clean.messages[0]["content"] for one in subject(mine).cases)
    assert set(subject(mine, mode="choice").cases[0].faulty) == {"cut_off", "illegal_answer", "out_of_character"}


def test_what_an_agent_is_told_becomes_what_it_would_say():
    told = "You are proud of your name, and it pains you to lose. They sent you 3, so you were glad."
    assert of_oneself(told) == "I am proud of my name, and it pains me to lose. They sent me 3, so I was glad."


def test_faults_are_planted_in_a_log_whose_own_faults_do_not_lower_the_threshold(tmp_path):
    def grade(text):
        return grades(plausibility=5 if "Fine" in text else 2 if "Rude" in text else 1)

    folder = imported(tmp_path, [f"{'Rude' if n % 2 else 'Fine'} {n}" for n in range(20)])
    with MockServer(judge_that(grade, mended="Fine now.")) as server:
        result = gym.judge(folder, overrides=served(server, check=20))
        checked = gym.judge_check(folder)
    assert (result["passed"], result["refined"]) == (10, 10)
    assert checked["subject"] == "the log itself" and checked["judges"]["model"]["beats_chance"]
    assert not any("Cooperate" in json.dumps(seen.body) for seen in server.seen)


def test_agreement_with_people_is_corrected_for_chance(tmp_path):
    with MockServer(judge_that(dislikes("3"))) as server:
        gym.judge(folder := imported(tmp_path, [f"Reply {n}" for n in range(30)]), overrides=served(server))
        marks = [{"id": one["id"], "grade": 1 if one["text"][-1] == "7" else 5} for one in judgements(folder)]
        Reviews(folder / "judge").add(marks, "test")
        printed = socgym("judge-check", folder, "--cases", 6).stdout
    assert "Against people, model: 80% agreement, kappa -0.11" in printed
    assert "Warning: The model verifier agrees with people no better than chance" in printed


def test_a_loop_refuses_a_blind_judge_before_its_audit_and_goes_on_with_another(llama, tmp_path):
    tiny = ROOT / "tests/gym/tiny.yaml"
    with MockServer(judge_that(lambda _: grades())) as server:
        with pytest.raises(SocgymError, match=r"no better than chance.*Nothing is trained"):
            gym.run(tiny, tmp_path, overrides={"model": llama, **served(server, check=6)})
        assert not (tmp_path / "audit-0/manifest.json").exists()
        summary = gym.run(tiny, tmp_path, overrides={"model": llama, **served(server, name="other")})
    unchecked, same = summary["warnings"]
    assert "judge.check is 0" in unchecked and "is also the training verifier" in same
    assert unchecked in (tmp_path / "report.html").read_text()


def test_judgements_by_a_blind_judge_come_with_a_warning_and_are_not_trained_on(llama, tmp_path):
    with MockServer(judge_that(dislikes("Scripted"))) as server:
        result = gym.judge(simulated(tmp_path), overrides=served(server, check=6))
        assert "no better than chance" in result["notes"][0]
        with pytest.raises(SocgymError, match="Nothing is trained"):
            gym.train(tmp_path, overrides={"model": llama})
        assert gym.judge(tmp_path, overrides={"judge.check": 0})["notes"] == result["notes"]
    assert not (tmp_path / "sft").exists()


def test_judging_goes_on_with_the_thresholds_that_it_began_with(tmp_path):
    with MockServer(oracle(subject(), 4)) as server:
        gym.judge(simulated(tmp_path), overrides=served(server, check=20) | {"judge.sample": 2})
        began = read_stage(tmp_path / "judge").config["judge"]["calibration"]
        gym.judge(tmp_path, overrides={"judge.sample": 4, "judge.check": 0})
    assert read_stage(tmp_path / "judge").config["judge"]["calibration"] == began
    assert len(list(read_records(tmp_path / "judge/judgements.jsonl"))) == 4


def test_entailment_tells_a_fitting_reason_from_its_opposite():
    found = gym.judge_check(cases=6, overrides={"judge.verifiers": ["entailment"]})["judges"]["entailment"]
    assert found["auc"] > 0.7
