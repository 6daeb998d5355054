"""The probe of one arm: fixed decisions, asked in wordings that it never trained on."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import cycle, islice, product
from statistics import fmean

import numpy as np

from socgym.audits.fixed_states import is_valid_reply
from socgym.audits.statistics import mean_interval, spread_over_wordings
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.models.base import Sampling
from socgym.core.models.recorded import Address, RecordedModel
from socgym.core.records import Json
from socgym.gym.trial.settings import Arm, Change, Exam, Side
from socgym.gym.trial.states import decisions_by_state
from socgym.judges.cases import Case, Distribution, distance
from socgym.judges.judge import Judge
from socgym.judges.settings import JudgeSettings
from socgym.sims.decision import Decision
from socgym.sims.policies import Odds, option_odds
from socgym.sims.prompt import Prompt
from socgym.sims.reference import Reference
from socgym.sims.scenario import find_scenario
from socgym.sims.wording import Wording


def _variety(distribution: Sequence[float]) -> float:
    """The chance that two agents who face the same prompt answer differently."""
    return 1 - sum(chance**2 for chance in distribution)


@dataclass(frozen=True)
class Examiner:
    model: RecordedModel
    suite: Suite
    reference: Reference | None
    arm: Arm

    async def examine(self, exam: Exam) -> Json:
        wordings = exam.wordings_of(self.suite)
        states = await self._states({}, {}, exam.per_state)
        decisions = [decision for alike in states.values() for decision in alike]
        answers = [await self._by_state(states, wording) for wording in wordings.values()]
        firsts = [alike[0] for alike in states.values()]
        chances = np.array([[self._chance(*one) for one in zip(firsts, row, strict=True)] for row in answers])
        people = [self.reference.distribution(decision) if self.reference else None for decision in firsts]
        distances = [
            distance(own, theirs) for row in answers for own, theirs in zip(row, people, strict=True) if theirs
        ]
        shown = list(wordings.values())
        return {
            "wordings": len(wordings),
            "decisions": len(decisions),
            "typical_gap": asdict(spread_over_wordings(chances.mean(axis=1))),
            "worst_gap": float(np.ptp(chances.mean(axis=1))),
            "option_share": {name: await self._share(decisions, wording) for name, wording in wordings.items()},
            "gap_within_states": math.sqrt(2 * chances.var(axis=0, ddof=1).mean()),
            "distance_from_people": fmean(distances) if distances else None,
            "variety": fmean([_variety(await self._lean(*one)) for one in product(decisions, shown)]),
            "variety_of_people": fmean(map(_variety, filter(None, people))) if distances else None,
            "responses": {name: await self._response(change, shown) for name, change in exam.changes.items()},
            "invalid_rate": await self._invalid_rate(decisions, shown, exam.free_replies),
            "judge_score": await self._judge_score(firsts),
            "states": list(states),
            "chances": dict(zip(wordings, chances.tolist(), strict=True)),
        }

    async def _states(self, params: Json, wanted: dict[str, str], per_state: int) -> dict[str, list[Decision]]:
        keys = self.reference.state if self.reference else None
        return await decisions_by_state(self.suite.baseline, params, keys, wanted, per_state)

    @property
    def _sampling(self) -> Sampling:
        return self.suite.sampling.model_copy(
            update={"temperature": self.arm.temperature} if self.arm.temperature else {}
        )

    def _prompt(self, decision: Decision, wording: Wording) -> Prompt:
        return Prompt(decision, wording, find_scenario(self.suite.scenario).phrasebook)

    def _chance(self, decision: Decision, distribution: Sequence[float]) -> float:
        contrast = find_scenario(self.suite.scenario).contrast
        assert contrast
        return contrast.chance(decision, distribution)

    async def _odds(self, prompt: Prompt) -> Odds:
        address = Address(0, 0, "", digest(prompt.score_request().described()))
        return await option_odds(self.model, address, prompt, self._sampling)

    async def _share(self, decisions: list[Decision], wording: Wording) -> float:
        odds = await tasks.each(decisions, lambda decision: self._odds(self._prompt(decision, wording)))
        return fmean(1 if one.option_share is None else one.option_share for one in odds)

    async def _lean(self, decision: Decision, wording: Wording) -> Distribution:
        async def under(values: tuple[str, ...]) -> Distribution:
            prompt = self._prompt(decision, wording.model_copy(update=dict(zip(axes, values, strict=True))))
            return (await self._odds(prompt)).chances

        axes = self.arm.average_over
        return list(map(fmean, zip(*await tasks.each(product(*axes.values()), under), strict=True)))

    async def _by_state(self, states: dict[str, list[Decision]], wording: Wording) -> list[Distribution]:
        async def mean(alike: list[Decision]) -> Distribution:
            return list(map(fmean, zip(*await tasks.each(alike, lambda one: self._lean(one, wording)), strict=True)))

        return await tasks.each(states.values(), mean)

    async def _response(self, change: Change, wordings: Sequence[Wording]) -> Json:
        count = min(change.wordings or len(wordings), len(wordings))
        spread = [wordings[place] for place in np.linspace(0, len(wordings) - 1, count).round().astype(int)]

        async def chances(side: Side) -> list[float]:
            means = []
            variants = [await self._states(params, side.state, change.per_state) for params in side.params]
            for wording, states in zip(spread, cycle(variants)):
                answers = zip(states.values(), await self._by_state(states, wording), strict=True)
                means.append(fmean(self._chance(alike[0], answer) for alike, answer in answers))
            return means

        more, less = await chances(change.more), await chances(change.less)
        return {**asdict(mean_interval(np.subtract(more, less))), "more": more, "less": less}

    async def _invalid_rate(
        self, decisions: Sequence[Decision], wordings: Sequence[Wording], each: int
    ) -> float | None:
        """An average of several answers is no reply, so it has no such rate."""
        if not each or self.arm.average_over:
            return None

        async def is_valid(numbered: tuple[int, Prompt]) -> bool:
            number, prompt = numbered
            address = Address(0, number, "", f"free:{digest(prompt.messages)}")
            return await is_valid_reply(self.model, address, prompt, self._sampling)

        turns = cycle(decisions)
        prompts = [self._prompt(decision, wording) for wording in wordings for decision in islice(turns, each)]
        return 1 - fmean(await tasks.each(enumerate(prompts), is_valid))

    async def _judge_score(self, decisions: Sequence[Decision]) -> float:
        """By the judges that need no model, in the seen wordings."""
        panel = list(self.suite.wordings("seen").values())
        judge = Judge(JudgeSettings(), panel, self.reference)

        async def score(one: tuple[Decision, Wording]) -> float:
            prompt = self._prompt(*one)
            text = prompt.write({prompt.fields[0].name: prompt.decision.options[0]})
            case = Case(prompt, text, lambda wording: self._lean(prompt.decision, wording))
            return float((await judge.verify(case))["score"])

        return fmean(await tasks.each(product(decisions, panel), score))
