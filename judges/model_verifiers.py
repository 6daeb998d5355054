"""Verifiers that ask a model."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from socgym.judges.bench import ENTAILMENT, Sitting
from socgym.judges.cases import Case, Finding
from socgym.judges.quoting import addresses_judge
from socgym.judges.result_types import Cut, Way
from socgym.judges.rubric import Criterion
from socgym.judges.settings import GRADES
from socgym.judges.ways import Asker, applicable, can_ask
from socgym.models.base import Message
from socgym.sims.decision import Choice
from socgym.sims.wording.parsing import Unparsed


@dataclass(frozen=True)
class EntailmentVerifier:
    """How well the reason supports the action that was taken, against the action that it supports best."""

    sitting: Sitting

    async def verify(self, case: Case) -> Finding | None:
        if not (case.prompt and case.answer and case.reason and isinstance(first := case.prompt.fields[0], Choice)):
            return None
        premise: list[Message] = [{"role": "user", "content": str(case.reason)}]
        hypotheses = [f"{option.lower().replace('_', ' ')}." for option in first.options]
        chances = await self.sitting.chances(ENTAILMENT, premise, "I will ", hypotheses)
        taken, best = chances[first.options.index(str(case.answer[first.name]))], max(chances)
        said = f"The reason fits {first.options[chances.index(best)]} best."
        return Finding(taken / best, "reason_mismatch", {"said": said})


@dataclass(frozen=True)
class ModelVerifier:
    """The lowest score on any criterion of the rubric."""

    asker: Asker
    cuts: Mapping[str, list[Cut]] | None = None
    """By criterion, the ways to ask, best first. Without them, each is graded and held to the verifier's threshold."""

    async def verify(self, case: Case) -> Finding | None:
        if addresses_judge(case.text):
            return Finding(0, "addresses_judge", {"said": "The reply speaks to its judge."})
        settings = self.asker.sitting.settings
        criteria, threshold = applicable(self.asker.sitting.rubric.criteria, case), settings.threshold_of("model")
        if not (cuts := self._cuts_for(case, criteria, threshold)):
            return None
        by_way, figures = defaultdict[Way, dict[str, Criterion]](dict), dict[str, float]()
        for name, cut in cuts.items():
            by_way[cut["way"]][name] = criteria[name]
        try:
            if len(case.text) > settings.max_characters:
                raise Unparsed("the reply is longer than judge.max_characters")
            for way, asked in by_way.items():
                found = await self.asker.ask(way, case, asked)
                figures |= {name: found[name] for name in asked}
        except Unparsed as why:
            return Finding(None, evidence={"said": f"The model judge gave no readable verdict: {why}."})
        # Every criterion's own cut lands on the one threshold.
        scores = {name: float(np.interp(figures[name], [0, cuts[name]["at"], 1], [0, threshold, 1])) for name in cuts}
        worst = min(scores, key=scores.__getitem__)
        grades = {name: GRADES[0] + figures[name] * (GRADES[-1] - GRADES[0]) for name in by_way["grade"]}
        how = f"Graded {grades[worst]:.2g} of {GRADES[-1]}" if worst in grades else f"Scored {scores[worst]:.2f} of 1"
        failures = [criteria[name].failure for name in scores if scores[name] < threshold]
        evidence = {"said": f"{how} on: {criteria[worst].question}", "grades": grades, "failures": failures}
        return Finding(scores[worst], criteria[worst].failure, evidence)

    def _cuts_for(self, case: Case, criteria: Mapping[str, Criterion], threshold: float) -> dict[str, Cut]:
        if self.cuts is None:
            return {name: Cut(way="grade", at=threshold) for name in criteria}
        usable = {
            name: [cut for cut in self.cuts[name] if can_ask(cut["way"], one, case)] for name, one in criteria.items()
        }
        best = {name: cuts[0] for name, cuts in usable.items() if cuts}
        if case.prompt and not (case.reason or case.prompt.decision.is_written):
            # A line that was fitted to nonsense in reasons would fail a bare answer for being bare.
            unfitted = Cut(way="grade", at=threshold)
            return {
                name: cut for name, cut in best.items() if criteria[name].failure != "implausible" or cut == unfitted
            }
        return best
