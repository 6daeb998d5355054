"""Verify, reason, refine, and verify again: one reply at a time."""

import random
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.judges.bench import Sitting
from socgym.judges.cases import Case, Finding
from socgym.judges.model_verifiers import EntailmentVerifier, ModelVerifier
from socgym.judges.reasoners import ModelReasoner, explain
from socgym.judges.refiners import ConsensusRefiner, ImportedRefiner, ModelRefiner, ReferenceRefiner, Refiner
from socgym.judges.rubric import OF_THE_TEXT
from socgym.judges.settings import OF_RATES, JudgeSettings, VerifierName
from socgym.judges.verifiers import (
    ConsistencyVerifier,
    PersonVerifier,
    RatingVerifier,
    ReferenceVerifier,
    RulesVerifier,
    Verifier,
)
from socgym.judges.ways import Asker
from socgym.sims.decision import Value
from socgym.sims.people import Reference
from socgym.sims.spreads import Spread
from socgym.sims.text.prompt import TextPrompt
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.parsing import Unparsed

STATUSES: Final = ("passed", "refined", "unmended", "unscored")
_DEAR = ("entailment", "model", "person")
_ROUNDING = 1e-9
_MOST_POOLED = 32
_ONLY_PARSED = "It is a valid reply, but no classifier could compare its text across wordings, and no model judged it."


class Judge:
    def __init__(
        self,
        settings: JudgeSettings,
        panel: Sequence[Wording],
        reference: Reference | None,
        sitting: Sitting | None = None,
    ) -> None:
        """`panel` holds the wordings in which a decision may be asked again: seen ones only."""
        if settings.refiner == "reference" and not reference:
            raise SocgymError("the reference refiner needs reference.table, since this scenario ships no human data")
        roles, found = settings.played_by_models, sitting and sitting.calibration
        verifiers: dict[VerifierName, Verifier | None] = {
            "rules": RulesVerifier(),
            "rating": RatingVerifier(),
            "consistency": ConsistencyVerifier(panel),
            "reference": ReferenceVerifier(reference) if reference else None,
            "entailment": EntailmentVerifier(sitting) if sitting else None,
            "model": ModelVerifier(Asker(sitting), found["cuts"] if found else None) if sitting else None,
            "person": PersonVerifier(),
        }
        self._consensus = ConsensusRefiner(panel)
        refiners: dict[str, Refiner | None] = {
            "reference": ReferenceRefiner(reference) if reference else None,
            "consensus": self._consensus,
            "imported": ImportedRefiner(),
            "model": ModelRefiner(sitting, bool(found and found["refines_afresh"]))
            if sitting and "refiner" in roles
            else None,
        }
        self._settings = settings
        self.verifiers = {name: one for name, one in verifiers.items() if one and name in settings.used_verifiers}
        self._refiners = {name: one for name, one in refiners.items() if one and settings.refiner in ("auto", name)}
        is_heard = "reasoner" in roles and (not found or found["diagnoses"] or settings.reasoner == "model")
        self._reasoner = ModelReasoner(sitting) if sitting and is_heard else None

    async def judge(self, case: Case, rng: random.Random) -> Json:
        verdict = await self.verify(case)
        if verdict["failed"]:
            return await self.mend(case, verdict, rng)
        if case.prompt and not case.prompt.decision.options and verdict["scores"].get("consistency") is not None:
            # A few draws can miss a real gap, so what is learnt from a pass is the consensus too.
            verdict |= _pool(await self._consensus.rates(case, case.prompt.wording), rng)
        return {"status": "unscored" if verdict["score"] is None else "passed", **verdict, "refined": None}

    async def verify(self, case: Case, *, thorough: bool = False) -> Json:
        """Unless `thorough`, a dear verifier is spared a reply that has failed already."""
        findings: dict[VerifierName, Finding] = {}
        margins: dict[VerifierName, float] = {}
        for name, verifier in self.verifiers.items():
            if name in _DEAR and not thorough and min(margins.values(), default=0) < 0:
                break
            if finding := await verifier.verify(case):
                findings[name] = finding
                if finding.score is not None:
                    margins[name] = finding.score - self._settings.threshold_of(name) + _ROUNDING
        failed = sorted((name for name in margins if margins[name] < 0), key=margins.__getitem__)
        scores = {name: finding.score for name, finding in findings.items()}
        given = [score for score in scores.values() if score is not None]
        # Keeping the rules is no near thing, whatever the threshold.
        telling = [margin for name, margin in margins.items() if name != "rules" or margin < 0]
        grades = findings["model"].evidence.get("grades") if "model" in findings else None
        missed = findings["model"].evidence.get("failures") if "model" in failed else None
        # A program's reply to an open question is taught again in other wordings, which needs no comparison.
        is_open = isinstance(case.prompt, TextPrompt) and not case.prompt.reader
        only_parsed = (
            not failed
            and scores.keys() <= {"rules"}
            and case.prompt
            and case.prompt.decision.is_written
            and not is_open
        )
        return {
            "score": min(given) if failed or (len(scores) == len(given) > 0 and not only_parsed) else None,
            "scores": scores,
            **({"grades": grades} if grades else {}),
            **({"missed": missed} if missed else {}),
            "failed": failed,
            "margin": min(telling, default=1),
            "failure": findings[failed[0]].failure if failed else None,
            "explanation": _ONLY_PARSED if only_parsed else explain(findings.values()),
            "reasoner": "evidence",
        }

    async def mend(self, case: Case, verdict: Json, rng: random.Random) -> Json:
        of_rates = set(verdict["failed"]) <= set(OF_RATES)
        # A model that sees one reply can add nothing to what is known of its rates, and could be swayed by a plea.
        is_plain = of_rates or verdict["failure"] == "addresses_judge"
        is_of_the_text = all(one in OF_THE_TEXT for one in [verdict["failure"], *verdict.get("missed", ())])
        if self._reasoner and verdict["reasoner"] == "evidence" and not is_plain:
            verdict = verdict | await self._reasoner.diagnose(case, verdict)
            is_of_the_text |= verdict["reasoner"] == "model" and verdict["failure"] in OF_THE_TEXT
        if is_of_the_text and "model" in self._refiners and (own := await _own_answer(case, rng)) is not None:
            verdict = verdict | {"own_answer": own}
        outcome: Json = {"status": "unmended", "refined": None}
        for name in sorted(self._refiners, key=lambda name: (name in ("imported", "model")) == of_rates):
            if refinement := await self._refiners[name].refine(case, verdict, rng):
                better, rates = refinement.case, refinement.rates
                flaw = None if rates else await flaw_in(better, case, verdict)
                again = {"score": None, "explanation": flaw} if flaw else await self.verify(better)
                is_mended = not flaw and again["score"] is not None and not again["failed"]
                refined: Json = {"refiner": name, "text": better.text, "answer": better.answer}
                is_listed = case.prompt and case.prompt.decision.options
                refined |= {"distribution": rates.chances if rates and is_listed else None}
                refined |= {} if is_listed else _pool(rates, rng)
                outcome = {"status": "refined" if is_mended else "unmended", "refined": refined | again}
                # One written reply seldom mends a failure of rates, so a refiner of rates gets its turn.
                if is_mended or rates or not set(verdict["failed"]) & set(OF_RATES):
                    break
        return verdict | outcome


def _pool(rates: Spread | None, rng: random.Random) -> Json:
    """For answers that cannot be listed: the very numbers and texts that were given, with their chances."""
    if not rates:
        return {}
    kept = rates if len(rates.answers()) <= _MOST_POOLED else rates.sample(_MOST_POOLED, rng)
    return {"pool": [{"answer": answer, "probability": chance} for answer, chance in kept.answers()]}


async def _own_answer(case: Case, rng: random.Random) -> Value | None:
    """The action that a reply took or, if it gave none, a draw from its author's rates, or else its retry's."""
    if not (case.prompt and (action := case.prompt.decision.action)):
        return None
    with suppress(Unparsed):
        return (case.answer or case.prompt.parse(case.text, cut=True))[action.name]
    rates = await case.lean(case.prompt.wording) if case.lean and case.prompt.decision.options else None
    return (rates.sample(1, rng).entries[0].answer if rates else case.on_retry or {}).get(action.name)


async def flaw_in(better: Case, original: Case, verdict: Json) -> str | None:
    """What rules out a written refinement, whichever verifiers are in use."""
    if why := (await RulesVerifier().verify(better)).evidence.get("why"):
        return f"Not a valid reply: {why}."
    if better.text.split() == original.text.split() or (better.answer and better.answer == original.answer):
        return "It is the same reply."
    if not better.lean and (unchecked := [name for name in verdict["failed"] if name in OF_RATES]):
        return f"One written reply cannot pass the {unchecked[0]} verifier, which needs the author's rates."
    return None
