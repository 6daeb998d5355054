"""Whether a reasoner names the fault that was planted, and whether a refiner mends it."""

import random
from collections.abc import Sequence
from dataclasses import asdict

from socgym.core import tasks
from socgym.core.progress import progress
from socgym.core.records import Json
from socgym.judges.bench import Sitting
from socgym.judges.cases import Case
from socgym.judges.checks.planted import OF_CONTENT, Planted, Subject
from socgym.judges.judge import Judge, flaw_in
from socgym.judges.reasoners import ModelReasoner
from socgym.judges.refiners import ModelRefiner
from socgym.judges.rubric import OF_THE_TEXT
from socgym.sims.decision import Number
from socgym.stats import agreement

_GOOD_ENOUGH = 0.7


def _one_fault_each(subject: Subject, known: Sequence[str]) -> list[tuple[Planted, str]]:
    """Both sides of a decision get the same fault."""
    planted = [
        (one, [fault for fault in OF_CONTENT if fault in one.faulty and fault in known]) for one in subject.cases
    ]
    return [(one, faults[number // 2 % len(faults)]) for number, (one, faults) in enumerate(planted) if faults]


async def measure_reasoner(sitting: Sitting, subject: Subject) -> Json | None:
    """It is told nothing of what the verifiers found. None if only one kind of fault could be planted."""
    cases = _one_fault_each(subject, list(sitting.rubric.failures))
    if len(kinds := {fault for _, fault in cases}) < 2:
        return None

    async def is_named(case: tuple[Planted, str]) -> bool:
        named = await ModelReasoner(sitting).diagnose(case[0].faulty[case[1]], {"score": 0, "explanation": "A fault."})
        advance(1)
        return named.get("failure") == case[1]

    with progress("Checking the reasoner", len(cases)) as advance:
        right = agreement.rate(await tasks.each(cases, is_named))
    chance = max(sum(fault == kind for _, fault in cases) for kind in kinds) / len(cases)
    return {"cases": len(cases), "right": asdict(right), "chance": chance, "beats_chance": right.low > chance}


async def measure_refiner(sitting: Sitting, judge: Judge, subject: Subject) -> Json | None:
    """With the faulty reply in view and, if that mends too few, without it. The better way is given."""
    if not (cases := _one_fault_each(subject, list(sitting.rubric.failures))):
        return None
    found = [await _mended(ModelRefiner(sitting), judge, cases)]
    if found[0]["mended"]["estimate"] < _GOOD_ENOUGH:
        found.append(await _mended(ModelRefiner(sitting, is_afresh=True), judge, cases))
    return max(found, key=lambda one: one["mended"]["estimate"])


async def _mended(refiner: ModelRefiner, judge: Judge, cases: Sequence[tuple[Planted, str]]) -> Json:
    async def outcome(case: tuple[Planted, str]) -> tuple[bool, bool]:
        planted, fault = case
        faulty, action = planted.faulty[fault], _action_in(planted.clean)
        keeps = {"own_answer": action} if action is not None and fault in OF_THE_TEXT else {}
        verdict = {"score": 0, "failed": ["model"], "explanation": refiner.sitting.rubric.failures[fault], **keeps}
        better = await refiner.refine(faulty, verdict, random.Random(0))
        is_valid = is_mended = better is not None and not await flaw_in(better.case, faulty, verdict)
        if better and is_valid:
            again = await judge.verify(better.case)
            is_right = action is None or _is_on_its_side(better.case, planted.clean) == (fault in OF_THE_TEXT)
            is_mended = is_right and again["score"] is not None and not again["failed"]
        advance(1)
        return is_valid, is_mended

    with progress("Checking the refiner", len(cases)) as advance:
        valid, mended = zip(*await tasks.each(cases, outcome), strict=True)
    rates = {"valid": asdict(agreement.rate(valid)), "mended": asdict(agreement.rate(mended))}
    return {"cases": len(cases), "is_afresh": refiner.is_afresh, **rates}


def _action_in(case: Case) -> object:
    action = case.prompt and case.prompt.decision.action
    return case.answer[action.name] if action and case.answer else None


def _is_on_its_side(case: Case, clean: Case) -> bool:
    """A planted number lies at one end of its scale, whose half counts as its side."""
    assert clean.prompt
    given, planted = _action_in(case), _action_in(clean)
    if isinstance(field := clean.prompt.decision.action, Number):
        return abs(float(str(given)) - float(str(planted))) < (field.high - field.low) / 2
    return given == planted
