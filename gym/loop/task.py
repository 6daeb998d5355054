"""One task of a loop, and its stages: collect, judge, write rows, evaluate and audit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from socgym.audits.design import Design
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.errors import SocgymError, unknown
from socgym.core.progress import progress, say
from socgym.core.records import Json
from socgym.core.stage import CONFIG, has_results, is_finished, read_stage
from socgym.gym.config import anchor_paths
from socgym.gym.graph.steps import Load
from socgym.gym.loop.config import CollectSettings, LoopConfig, TaskSettings
from socgym.gym.loop.config_files import task_name
from socgym.judges.bench import ENTAILMENT, Bench
from socgym.judges.checks.doubts import refuse_chance, warn_about
from socgym.judges.checks.in_scenario import planted_in
from socgym.judges.checks.stage import Check
from socgym.judges.judging import describe_judging, judge_logs, with_reviews
from socgym.judges.result_types import JudgeResult, RowsResult
from socgym.judges.rows.stage import write_rows
from socgym.judges.settings import JudgeSettings, RowSettings
from socgym.models.base import Backend
from socgym.models.source import Source
from socgym.sims.condition import Condition
from socgym.sims.people import Reference, ReferenceSettings, find_reference, problems_of
from socgym.sims.result_types import SimulationResult
from socgym.sims.simulation import NothingUsable, expected_work, simulate
from socgym.sims.turns import play_each

TASKS = "tasks"
# Far above the audit's seeds, so that no audited run is ever trained on.
_SEEDS_A_ROUND = 1_000_000_000


@dataclass(frozen=True)
class Task:
    name: str
    suite: Suite
    collect: CollectSettings
    people: ReferenceSettings
    rows: RowSettings
    weight: float
    """Zero for a transfer task."""
    loop: LoopConfig
    folder: Path
    """The loop's, toward which a server's calls are counted."""
    home: Path
    """Where its stages lie."""

    @property
    def is_listed(self) -> bool:
        return self.home != self.folder

    @cached_property
    def design(self) -> Design:
        return Design(self.suite)

    def titled(self, text: str) -> str:
        return f"{self.name}: {text}" if self.is_listed else text

    def place(self, number: int) -> Path:
        return self.home / f"round-{number}"

    def audit_place(self, done: int) -> Path:
        return self.home / f"audit-{done}"

    def reference(self) -> Reference | None:
        return find_reference(self.suite, self.people, self.home)

    @property
    def judging(self) -> JudgeSettings:
        """Where people answered the very problem, their rates are every row's target, so no other wording is asked."""
        judge = self.loop.judge
        if judge.verifiers or judge.refiner not in ("auto", "reference") or not problems_of(self.suite):
            return judge
        verifiers = [name for name in judge.used_verifiers if name != "consistency"]
        return judge.model_copy(update={"verifiers": verifiers, "thresholds": {"reference": 1, **judge.thresholds}})

    def _seeds(self) -> int:
        """For each wording and setting. A table of problems gets enough for a new problem in each row."""
        collect, rows = self.collect, self.loop.rows.count
        if not (rows and (problems := problems_of(self.suite))):
            return collect.seeds
        # A task that is added later takes some of this one's rows, and what has been played is kept.
        for begun in sorted(self.place(1).glob(f"simulate/*/{CONFIG}")):
            return int(read_stage(begun.parent).config["seeds"])
        share: float = rows * self.weight / (sum(task.weight for task in self.loop.tasks.values()) or 1)
        at_once: int = (
            self.suite.scenario_params().agents * len(collect.wordings or self.suite.seen) * len(collect.settings)
        )
        return math.ceil(min(share, sum(len(problem.counts) for problem in problems.played)) / at_once)

    def as_json(self) -> Json:
        """All that decides its runs and rows."""
        parts = {"collect": self.collect, "reference": self.people, "rows": self.rows}
        return {"suite": self.suite.resolved(), **{key: part.as_json() for key, part in parts.items()}}

    def collection(self, number: int) -> list[tuple[Condition, range, Path]]:
        """The simulations whose replies a round judges."""
        suite, collect, seeds = self.suite, self.collect, self._seeds()
        for name in set(collect.wordings or ()) - suite.seen.keys():
            raise SocgymError(f"collect.wordings: {unknown('seen wording', name, suite.seen)}")
        baseline: Json = suite.baseline.as_json() | ({"mode": collect.mode} if collect.mode else {})
        if collect.temperature is not None:
            baseline["sampling"]["temperature"] = collect.temperature
        simulations: list[tuple[Condition, range, Path]] = []
        for name, wording in suite.wordings("seen").items():
            if collect.wordings and name not in collect.wordings:
                continue
            for setting, params in collect.settings.items():
                changed = {**baseline, "wording": wording, "params": suite.params | params}
                first = number * _SEEDS_A_ROUND + len(simulations) * seeds
                condition = Condition.parse(changed, f"collect.settings.{setting}")
                place = self.place(number) / "simulate" / f"{name}@{setting}"
                simulations.append((condition, range(first, first + seeds), place))
        return simulations

    def simulate(self, number: int, backend: Backend, judged: Path) -> dict[Path, SimulationResult]:
        """A refiner model can mend replies of which none was usable. Judging that has begun keeps its own logs."""
        is_mended = "refiner" in self.judging.played_by_models and not has_results(judged)
        simulations = self.collection(number)
        stops: list[NothingUsable] = []

        async def play(simulation: tuple[Condition, range, Path]) -> SimulationResult | None:
            condition, seeds, place = simulation
            try:
                return await simulate(condition, backend, seeds, place, advance, for_its_replies=is_mended)
            except NothingUsable as stop:
                say(f"Leaving out {place.name}: {stop}")
                stops.append(stop)
                return None

        work = sum(expected_work(one, len(seeds)) for one, seeds, _ in simulations)
        with progress(self.titled("Simulating"), work) as advance:
            # Writing is quick only in large batches.
            results = tasks.run_to_end(play_each(simulations, play, interleaved=simulations[0][0].mode != "choice"))
        finished = {place: result for (*_, place), result in zip(simulations, results, strict=True) if result}
        if not finished:
            raise stops[0]
        return finished

    def judge(
        self, played: list[Path], backend: Backend, judged: Path, bench: Bench, checks: Path | None = None
    ) -> JudgeResult:
        """`bench` is the loop's, whose models all its tasks share."""
        panel, own = list(self.suite.wordings("seen").values()), replace(bench, settings=self.judging)
        check = Check(own, self.collection(1)[0][0], played, judged, checks or self.folder, backend)
        if is_untrained := not is_finished(judged.with_name("rows")):
            refuse_chance(check)
        tasks.run_to_end(judge_logs(played, backend, check.calibrated(), panel, self.reference(), judged))
        say(self.titled(describe_judging(counts := with_reviews(judged))))
        if is_untrained:
            warn_about(check)
        return counts

    def check_judges_early(self, bench: Bench) -> None:
        """Before any audit, unless the faults have to be planted in the model's own replies."""
        first = self.collection(1)[0][0]
        check = Check(replace(bench, settings=self.judging), first, [], self.place(1) / "judge", self.folder)
        if check.is_due and not is_finished(self.place(1) / "rows") and planted_in(first, 2):
            refuse_chance(check)

    def write_rows(
        self, backend: Backend, judged: Path, place: Path, count: int | None = None, number: int = 1
    ) -> RowsResult:
        """`count` is its share, if the rows of several tasks are mixed. A later round may find nothing left to mend."""
        rows, train = self.rows.model_copy(update={"count": count or self.rows.count}), self.loop.train
        made_of = judged, rows, self.suite.seen_families, backend
        return write_rows(
            *made_of, method=train.method, folder=place, may_be_none=number > 1, may_agree=train.has_likelihood_term
        )


def tasks_of(config: LoopConfig, folder: Path) -> list[Task]:
    """Those that are trained on come first. A lone suite lies in the loop's own folder."""

    def listed(name: str, given: TaskSettings, weight: float) -> Task:
        anchor_paths(rows := {"rows": config.rows.as_json() | given.rows}, Path())
        collect = CollectSettings.parse(config.collect.as_json() | given.collect, f"{name}: collect")
        own = collect, given.reference, RowSettings.parse(rows["rows"], f"{name}: rows")
        return Task(name, given.suite, *own, weight, config, folder, folder / TASKS / name)

    found = [listed(name, given, given.weight) for name, given in config.tasks.items()]
    if suite := config.suite:
        own = config.collect, config.reference, config.rows
        found = [Task(task_name(suite.scenario), suite, *own, 1, config, folder, folder)]
    return found + [listed(name, given, 0) for name, given in config.transfer.items()]


def beside_the_model(*configs: LoopConfig) -> Load:
    """The judges, the teachers, and any that play a role."""
    judges = [judge for config in configs for judge in (config.judge, config.evaluation_judge)]
    found = [
        Source(model=one.model, backend=one.backend) for judge in judges for one in judge.played_by_models.values()
    ]
    for config in configs:
        names = [name for task in tasks_of(config, Path()) for name in (task.rows.teacher, *task.suite.named_models)]
        found += [Source(model=config.model, backend=config.backend).beside(name) for name in names if name]
    classifier = next((judge.entailment_model for judge in judges if ENTAILMENT in judge.used_verifiers), None)
    return Load(list({one.model_dump_json(): one for one in found}.values()), classifier=classifier)
