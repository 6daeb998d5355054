"""Verify, reason, refine, and verify again: one reply at a time."""

import random
from collections.abc import Sequence

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.judges.cases import Case, Distribution, Finding
from socgym.judges.reasoner import explain
from socgym.judges.refiners import ConsensusRefiner, ReferenceRefiner, Refiner
from socgym.judges.settings import JudgeSettings
from socgym.judges.verifiers import ConsistencyVerifier, ReferenceVerifier, RulesVerifier, Verifier
from socgym.sims.reference import Reference
from socgym.sims.wording import Wording

STATUSES = ("passed", "refined", "unmended", "unscored")
_ROUNDING = 1e-9


class Judge:
    def __init__(self, settings: JudgeSettings, panel: Sequence[Wording], reference: Reference | None) -> None:
        """`panel` holds the wordings in which a decision may be asked again: seen ones only."""
        verifiers: dict[str, Verifier] = {"rules": RulesVerifier(), "consistency": ConsistencyVerifier(panel)}
        refiners: dict[str, Refiner] = {"consensus": ConsensusRefiner(panel)}
        if reference:
            verifiers["reference"] = ReferenceVerifier(reference)
            refiners = {"reference": ReferenceRefiner(reference), **refiners}
        elif settings.refiner == "reference":
            raise SocgymError("the reference refiner needs reference.table, since this scenario ships no human data")
        self._threshold = settings.threshold
        self._verifiers = {name: verifier for name, verifier in verifiers.items() if name in settings.verifiers}
        self._refiners = {name: refiner for name, refiner in refiners.items() if settings.refiner in ("auto", name)}

    async def judge(self, case: Case, rng: random.Random) -> Json:
        findings = await self._verify(case)
        verdict = self._verdict(case, findings)
        if not findings:
            return {"status": "unscored", **verdict, "refined": None}
        if self._passes(verdict):
            return {"status": "passed", **verdict, "refined": None}
        refined = await self._refine(case, rng)
        return {"status": "refined" if refined and self._passes(refined) else "unmended", **verdict, "refined": refined}

    async def _verify(self, case: Case) -> dict[str, Finding]:
        findings = {name: await verifier.verify(case) for name, verifier in self._verifiers.items()}
        return {name: finding for name, finding in findings.items() if finding}

    def _verdict(self, case: Case, findings: dict[str, Finding]) -> Json:
        scores = {name: finding.score for name, finding in findings.items()}
        lowest = min(scores.values(), default=None)
        return {"score": lowest, "scores": scores, "explanation": explain(case.decision, findings)}

    def _passes(self, verdict: Json) -> bool:
        return verdict["score"] is not None and verdict["score"] >= self._threshold - _ROUNDING

    async def _refine(self, case: Case, rng: random.Random) -> Json | None:
        for name, refiner in self._refiners.items():
            if distribution := await refiner.refine(case, case.prompt.wording):
                (value,) = rng.choices(case.decision.options, distribution)
                answer = {case.decision.answer[0].name: value}
                mended = _as_case(refiner, case, case.prompt.write(answer))
                verdict = self._verdict(mended, await self._verify(mended))
                return {"refiner": name, "text": mended.text, "answer": answer, "distribution": distribution, **verdict}
        return None


def _as_case(refiner: Refiner, original: Case, text: str) -> Case:
    """The refiner takes the model's place, so that its reply faces the same verifiers."""

    async def lean(wording: Wording) -> Distribution:
        return await refiner.refine(original, wording) or await original.lean(wording)

    return Case(original.prompt, text, lean)
