"""What a study's steps will cost. Until an arm is chosen, its further steps count as the dearest arm's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from socgym.audits.design import Design
from socgym.audits.plan import price_of
from socgym.audits.price import Price
from socgym.audits.rehearsal import Rehearsal
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.records import read_records
from socgym.gym.loop import prices
from socgym.gym.loop.config import EvaluationSettings, LoopConfig
from socgym.gym.loop.folder import Loop
from socgym.gym.recipe_study.settings import UNTUNED, Split
from socgym.gym.recipe_study.stages import Stages
from socgym.models.recorded import recording
from socgym.models.scripted import ScriptedModel


@dataclass(frozen=True)
class Prices:
    stages: Stages
    _exams: dict[str, Price] = field(default_factory=dict)

    def judging(self, configs: Sequence[LoopConfig]) -> Price:
        """At most: arms that differ in their judges share the runs."""
        distinct = {
            tuple(map(self.stages.judge_place, self.stages.tasks(config))): config for config in configs
        }.values()
        unevaluated = (config.model_copy(update={"evaluation": EvaluationSettings(seeds=0)}) for config in distinct)
        return sum((prices.of_judging(Loop(config, Path())) for config in unevaluated), Price())

    def training(self, any_of: Sequence[LoopConfig]) -> Price:
        return max((prices.of_training(Loop(one, Path())) for one in any_of), key=lambda one: one.trained_tokens)

    def further_rows(self) -> Price:
        return self.judging([self.stages.study.second_loop(UNTUNED)]) if self.stages.study.transfer else Price()

    def training_on_both(self) -> Price:
        """The chosen arm's share of the rows is taken to be like the second scenario's."""
        half = self.training([self.stages.study.second_loop(UNTUNED)])
        return half + half

    def audit(self, *suites: Suite) -> Price:
        prices = self.stages.loop(UNTUNED).backend.prices
        return sum((price_of(Design(suite), prices) for suite in suites), Price())

    def exam(self, arm: str, split: Split) -> Price:
        """Its calls are counted by putting them to a scripted model."""
        stages = self.stages
        control, exam = stages.study.arms[arm], getattr(stages.study, split)
        if (key := digest([split, control.average_over, control.without_prior])) not in self._exams:
            with TemporaryDirectory() as scratch:
                with recording(ScriptedModel("random"), Path(scratch)) as model:
                    tasks.run_to_end(stages.ask(model, arm, split))
                calls = [call["reply"] for call in read_records(Path(scratch, "calls.jsonl"))]
            suites = list(exam.scenarios.values()) or [stages.suite]
            runs, written = [Rehearsal(suite.baseline) for suite in suites], sum("text" in reply for reply in calls)
            prompt_tokens = round(len(calls) * fmean(run.tokens / run.calls for run in runs))
            self._exams[key] = Price(0, len(calls), prompt_tokens, written * suites[0].sampling.max_tokens)
        return self._exams[key]
