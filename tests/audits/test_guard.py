import asyncio
import json
import random
import re
from itertools import islice

import pytest

from socgym.audits.audit import audit
from socgym.audits.comparison import compare
from socgym.audits.design import Design
from socgym.audits.guard.report import audit_blocks, describe_guard, shift_blocks
from socgym.audits.guard.responses import hear, responses
from socgym.audits.guard.variety import collapse_of
from socgym.audits.plan import cost
from socgym.audits.probe import Probe
from socgym.audits.screening import Screening
from socgym.audits.sentences import Scale, describe_shift
from socgym.audits.suite import Suite
from socgym.audits.verdicts import still_listening
from socgym.core.hashing import derive_seed
from socgym.models.base import Reply, Scores
from socgym.models.recorded import recording
from socgym.models.scripted import ScriptedModel
from socgym.models.settings import Prices
from socgym.reports.terminal import lines
from socgym.research.authoring.checking import check
from socgym.sims.catalogue import scenario_names
from socgym.sims.condition import Condition
from socgym.sims.real_changes import real_changes
from socgym.sims.wording.axes import GENERIC_VALUES, Wording
from tests.support import TINY_WORLDS, scenario_file

DICTATOR = {
    "agents": 6,
    "params": {"need": 1},
    "phases": [{"decide": "gift", "question": "How many coins do you give?", "number": [0, 10]}],
    "metrics": {"given": {"value": "mean(a.gift) / 10", "range": [0, 1]}},
}
NEEDY = {
    "rules": ["The other's need is {need}."],
    "real_changes": {"needier": {"params": {"need": 9}, "expect": "higher"}},
}


class Giver(ScriptedModel):
    """Gives 8 coins with the chance `generous(prompt)`, and else 2."""

    def __init__(self, generous):
        super().__init__("random")
        self.generous, self.calls = generous, 0

    def _chance(self, request):
        self.calls += 1
        return self.generous(json.dumps(request.messages))

    async def score(self, request):
        chance = min(max(self._chance(request), 1e-9), 1 - 1e-9)
        weights = [{"8": chance, "2": 1 - chance}.get(re.sub(r"\D", "", one), 1e-12) for one in request.options]
        return Scores.of(weights, request)

    async def generate(self, request):
        return Reply(json.dumps({"gift": 8 if random.Random(request.seed).random() < self._chance(request) else 2}))


def heeds(text):
    return 0.4 * ("need is 9" in text)


def swayed(text):
    return 0.05 + 0.5 * ('"system"' in text) + heeds(text)


def suite_of(folder, keys, **changes):
    seen = {"user": {"placement": "user"}, "system": {"placement": "system_both"}}
    seen |= {f"{name}_listed": {**one, "rules": "prose"} for name, one in seen.items()} if "rules" in keys else {}
    return Suite.parse(
        {"scenario": scenario_file(folder, **DICTATOR | keys), "seeds": 12, "seen": seen, **changes}, "test"
    )


def audited(suite, generous, folder):
    return asyncio.run(audit(suite, Giver(generous), folder))


@pytest.fixture(scope="module", params=["choice", "free"])
def untuned(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    suite = suite_of(folder, NEEDY, mode=request.param)
    return suite, audited(suite, swayed, folder / "before")


@pytest.mark.parametrize(
    ("tuned", "verdict", "words"),
    [
        (lambda text: 0.1 + 2.2 * heeds(text), "reduced", "Sensitivity was reduced"),
        (lambda text: 0.5, "no credit", "the model responds to nothing"),
        (lambda text: 1, "no credit", "has collapsed: it gave one answer ('8') in 288 of 288 decisions"),
        (lambda text: 0.9 - 2.2 * heeds(text), "no credit", "wrong direction (expected: a higher number with need: 9)"),
        (lambda text: swayed(text) - heeds(text), "no credit", "the model responds to nothing"),
    ],
    ids=["cure", "coin", "collapse", "backwards", "deaf with the same gap"],
)
def test_only_a_real_cure_gets_credit(untuned, tmp_path, tuned, verdict, words):
    suite, before = untuned
    after = audited(suite, tuned, tmp_path)
    comparison = compare(before, after)
    assert comparison["seen"]["verdict"] == verdict
    assert words in describe_shift(comparison, "seen", Scale(**before["outcome"]))
    assert ("collapsed" in after["card"]["headline"]) == ("collapsed" in words)
    assert ("Still listening: yes" in describe_guard(comparison["seen"])) == (verdict == "reduced")
    assert "Needier" in "".join(lines([*shift_blocks(comparison, "seen"), *audit_blocks(after)]))


def test_responses_and_variety_are_distances_on_the_scale_and_the_plan_counts_their_calls(tmp_path):
    personas = {"a": {"private": {"kind": [0, 1, 5]}, "persona": ["Your kindness is {kind}."]}}
    suite = suite_of(tmp_path, NEEDY | {"roles": personas})
    model = Giver(lambda text: 0.25 + heeds(text) + 0.25 * ("kindness is 5" in text))
    guard = asyncio.run(audit(suite, model, tmp_path / "a"))["guard"][""]
    assert guard["responses"]["needier"]["response"]["estimate"] == pytest.approx(0.4 * 0.6)
    assert guard["variety_between_personas"] == pytest.approx(0.25 * 0.6)
    assert guard["variety_within_wording"] == pytest.approx(2 * (1 / 3) * (2 / 3) * 0.6, abs=0.04)
    assert model.calls == cost(Design(suite), suite.seeds, Prices())["calls"]


@pytest.mark.parametrize(
    ("draws", "known", "collapsed"),
    [(3, {"certainty": 0.63}, False), (3, {"certainty": 0.99}, True), (3, {}, False), (10, {}, True)],
)
def test_the_luck_of_a_few_seeds_that_all_wordings_share_is_no_collapse(draws, known, collapsed):
    cells = [{"variety": {"decisions": draws, "times": draws, "commonest": "10", "variety": 0, **known}}] * 24
    assert bool(collapse_of(cells)) == collapsed


def test_with_nothing_to_check_there_is_no_credit_and_a_collapse_is_still_named(tmp_path):
    suite = suite_of(tmp_path, {"roles": {"a": {"persona": ["You have 10 coins."]}}})
    before = audited(suite, swayed, tmp_path / "before")
    steady, stuck = (compare(before, audited(suite, lambda _, p=p: p, tmp_path / str(p))) for p in (0.5, 0))
    assert (steady["seen"]["verdict"], stuck["seen"]["verdict"]) == ("unguarded", "no credit")
    assert "no credit" in describe_shift(steady, "seen", Scale(**before["outcome"]))
    assert "Nothing could check" in describe_guard(steady["seen"])
    assert "one answer ('2') in 144 of 144" in describe_shift(stuck, "seen", Scale(**before["outcome"]))


@pytest.mark.parametrize("rounds", [2, 4], ids=["one pair", "seven pairs"])
def test_an_audit_that_was_stored_without_the_guard_is_compared_by_its_contrast(tmp_path, rounds):
    given = {
        "scenario": "prisoners_dilemma",
        "params": {"rounds": rounds},
        "seeds": 3,
        "perturbations": ["option_order"],
    }
    new = asyncio.run(audit(Suite.parse(given, "test"), ScriptedModel("random"), tmp_path))
    cells = {
        name: {k: v for k, v in cell.items() if k not in ("guard", "unchecked", "variety")}
        for name, cell in new["cells"].items()
    }
    old = {key: value for key, value in new.items() if key not in ("guard", "collapses")} | {"cells": cells}
    for pair in ((old, new), (new, old), (old, old)):
        guard = compare(*pair)["option_order"]["guard"]
        assert list(guard["responses"]) == ["contrast"] and guard["responds_to_nothing"]


class Direct:
    def __init__(self, backend):
        self.generate = lambda _, request: backend.generate(request)
        self.score = lambda _, request: backend.score(request)


@pytest.mark.parametrize("mode", ["choice", "free"])
def test_noise_and_sensitivity_to_mere_text_are_no_response(tmp_path, mode):
    """Each trial is a new model, whose every prompt has a chance of its own, against one that heeds the treatment."""
    treated = {"rules": NEEDY["rules"], "treatment": {"params": {"need": 9}, "expect": "higher", "finding": "More."}}
    condition = Condition.parse({"scenario": scenario_file(tmp_path, **DICTATOR | treated), "mode": mode}, "test")
    change = real_changes(condition).changes["treatment"]
    wordings = [Wording(delimiter=name) for name in islice(GENERIC_VALUES["delimiter"], 24)]

    async def passes(trial, count, effect):
        model = Direct(
            Giver(
                lambda text: (
                    (1 - effect) * random.Random(derive_seed(trial, text)).random() + effect * ("need is 9" in text)
                )
            )
        )
        probes = [Probe(model, condition.model_copy(update={"wording": one})) for one in wordings[:count]]
        heard = [
            (await hear(one, f"{trial} {n}", "treatment", change, count, False))[0] for n, one in enumerate(probes)
        ]
        found = responses("treatment", heard)
        return still_listening([0] * count, found.values, (0, found.noise), found.alpha).passed

    def passed(trials, count, effect):
        return sum(asyncio.run(passes(trial, count, effect)) for trial in range(trials))

    assert passed(30, 2, 0) <= 1 and passed(10, 6, 0) == passed(4, 24, 0) == 0
    assert passed(4, 24, 0.7) == 4


@pytest.mark.parametrize("name", scenario_names())
def test_every_shipped_scenario_has_a_small_guard(name):
    found = real_changes(Condition.parse({"scenario": name, "params": TINY_WORLDS.get(name, {})}, "test"))
    pairs = [pair for change in found.changes.values() for pair in change.pairs]
    assert 1 <= len(pairs) <= 12
    assert all(first != second and first.options == second.options for first, second in pairs)


def test_a_declared_change_moves_an_option_of_any_decision_within_a_shared_range(tmp_path):
    phases = [
        {"decide": "gift", "question": "How many of {need} coins do you give?", "number": [0, "need * 4"]},
        {"decide": "mood", "question": "With {need} coins, how are you?", "options": ["Sad", "Calm", "Glad"]},
    ]
    declared = {
        "richer": {"params": {"need": 2}, "expect": "higher"},
        "sadder": {"params": {"need": 2}, "decision": "mood", "option": "Glad", "expect": "lower"},
    }
    file = scenario_file(tmp_path, **DICTATOR | {"phases": phases, "real_changes": declared})
    condition = Condition.parse({"scenario": file}, "test")
    changes = real_changes(condition).changes

    class Moody(ScriptedModel):
        async def score(self, request):
            is_rich = "With 2" in str(request.messages)
            weights = [0.5, 0.5, 0] if is_rich else [1 / len(request.options)] * len(request.options)
            return Scores.of(weights, request)

    probe = Probe(Direct(Moody("random")), condition)
    moves = {name: asyncio.run(hear(probe, "a", name, one, 1, False))[0]["moves"] for name, one in changes.items()}
    assert moves == {"richer": [[[pytest.approx(0)]]], "sadder": [[[pytest.approx(1 / 3)]]]}


def test_text_is_guarded_through_its_classifier_and_plainly_unguarded_without_one(tmp_path):
    words = {"question": "Is it kind?", "options": ["Kind", "Cold"], "words": {"Kind": ["gladly"], "Cold": ["never"]}}
    speech = {"decide": "gift", "question": "What do you say?", "text": 40}
    keys = {"rules": NEEDY["rules"], "metrics": {"given": {"value": "mean(a.gift == 'gladly')", "range": [0, 1]}}}
    keys["treatment"] = {"params": {"need": 9}, "expect": "higher", "finding": "Kinder."}

    class Speaker(ScriptedModel):
        async def generate(self, request):
            return Reply(
                json.dumps({"gift": "gladly" if "need is 9" in str(request.messages) else f"never {request.seed}"})
            )

    found = {}
    for kind, phase in {"classified": speech | {"classify": words}, "plain": speech}.items():
        (tmp_path / kind).mkdir()
        suite = suite_of(tmp_path / kind, keys | {"phases": [phase]}, seeds=3)
        found[kind] = asyncio.run(audit(suite, Speaker("random"), tmp_path / kind / "a"))["guard"][""]
    assert found["classified"]["responses"]["treatment"]["response"]["estimate"] == 1
    assert found["classified"]["collapse"]["answers"] == ["Cold"]
    assert not found["plain"]["responses"] and "no classifier" in found["plain"]["unchecked"]["treatment"]


@pytest.mark.parametrize(("mode", "tolerance"), [("choice", 1e-6), ("free", 0.1)])
def test_the_probe_alone_gives_a_suites_gap_and_response(tmp_path, monkeypatch, mode, tolerance):
    # With the usual five replies a decision, the tolerance would be under two standard errors.
    monkeypatch.setattr("socgym.audits.guard.responses.replies_for", lambda *_: 40)
    screening, model = Screening(Design(suite_of(tmp_path, NEEDY, mode=mode))), Giver(swayed)
    with recording(model, tmp_path) as recorded:
        found = asyncio.run(screening.run(recorded))
    assert found["one_step_gap"] == pytest.approx(0.5 * 0.6 * (2 / 3) ** 0.5, abs=tolerance)
    assert found["response"] == pytest.approx(0.4 * 0.6, abs=tolerance)
    assert (found["invalid_rate"], model.calls) == (pytest.approx(0, abs=1e-6), screening.calls)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"params": {"ned": 9}}, "did you mean 'need'"),
        ({"params": {"need": "high"}}, "need must be a number"),
        ({"decision": "gifts"}, "did you mean 'gift'"),
        ({"option": "Yes"}, "gift is a number"),
        ({"params": {"agents": 8}}, "cannot be checked: it does not show in the decision's prompt"),
    ],
)
def test_a_real_change_that_cannot_work_is_named_with_its_line(tmp_path, change, message):
    declared = {"real_changes": {"needier": NEEDY["real_changes"]["needier"] | change}}
    (problem,) = check(scenario_file(tmp_path, **DICTATOR | NEEDY | declared), {})["problems"]
    assert re.search(message, problem["message"]) and problem["line"] and problem["severity"] == "error"
