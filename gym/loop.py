"""The whole loop: audit, then simulate, judge and tune for some rounds, then audit again.

Its steps talk only through the folder, so they run in one process or as separate jobs.
"""

import shlex
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from socgym.audits.audit import audit, audit_shard
from socgym.audits.comparison import over_training
from socgym.audits.design import Design
from socgym.audits.report import write_report
from socgym.core import tasks
from socgym.core.errors import Paused, SocgymError, require_train_extra
from socgym.core.inputs import Inputs
from socgym.core.models.base import Backend
from socgym.core.models.opening import check_settings_apply, weights_of
from socgym.core.models.settings import RESOURCES
from socgym.core.progress import progress, say
from socgym.core.records import Json, write_json
from socgym.core.stage import Stage, has_results, is_finished, open_stage, read_finished
from socgym.core.tracking import Tracker, tracking
from socgym.gym import logbook
from socgym.gym.config import LoopConfig
from socgym.gym.evaluating import describe_score, evaluate, evaluation_of
from socgym.gym.judge_checks import warn_about
from socgym.gym.products import publish
from socgym.gym.sources import Source, tuned_source, with_usage
from socgym.gym.summary import SUMMARY, read_round, summarise
from socgym.judges.bench import check_bench, open_bench
from socgym.judges.judge import Judge
from socgym.judges.judging import describe_judging, judge_logs
from socgym.judges.judging import summarise as summarise_judgements
from socgym.judges.reviews import Reviews, read_judgements
from socgym.judges.rows import ROWS, VALIDATION, personas_for, write_rows
from socgym.judges.rubric import read_rubric
from socgym.judges.settings import RESOURCES as JUDGE_RESOURCES
from socgym.sims.condition import Condition
from socgym.sims.reference import Reference, find_reference
from socgym.sims.shards import Shard
from socgym.sims.simulation import NothingUsable, expected_work, simulate, simulate_shard
from socgym.trainers import settings as training
from socgym.trainers.launch import THIS_MACHINE, Allocation, require_deepspeed
from socgym.trainers.training import train

# Far above the audit's seeds, so that no audited run is ever trained on.
_SEEDS_A_ROUND = 1_000_000_000
_RESOURCES = [
    *RESOURCES,
    "wandb",
    *(f"{judge}.{key}" for judge in ("judge", "evaluation.judge") for key in JUDGE_RESOURCES),
    "audit_every_round",
    "reference.credit",
    *(f"train.{key}" for key in training.RESOURCES),
    *(f"train.trl.{key}" for key in training.TRL_RESOURCES),
]
_FIRST_USED_IN = {"collect": "simulate", "reference": "judge", "judge": "judge", "rows": "rows", "train": "train"}


def run_loop(config: LoopConfig, folder: Path) -> Json:
    loop = Loop(config, folder)
    loop.check()
    with loop.claim() as stage:
        for done in range(config.rounds + 1):
            with loop.model_after(done) as backend:
                if done in loop.audited:
                    loop.audit(done, backend)
                if done == config.rounds:
                    break
                say(f"Round {done + 1} of {config.rounds}: simulate, judge, tune")
                loop.judge(done + 1, backend)
            loop.train(done + 1)
        return loop.report(stage)


@dataclass(frozen=True)
class Loop:
    config: LoopConfig
    folder: Path
    revision: str | None = None
    """Holds separate jobs to one version of a hub model."""

    @property
    def audited(self) -> list[int]:
        """After how many rounds there is an audit."""
        last = self.config.rounds
        return list(range(last + 1)) if self.config.audit_every_round else [0, last]

    def place(self, number: int) -> Path:
        return self.folder / f"round-{number}"

    def claim(self) -> AbstractContextManager[Stage]:
        unused = [section for section, stage in _FIRST_USED_IN.items() if not has_results(self.place(1) / stage)]
        unused += ["evaluation"] * (not has_results(self.folder / "evaluation-0"))
        unused += ["reference.table"] * (not Inputs.of(self.folder).files)  # with no digest here, the judges check it
        return open_stage(
            self.folder, "loop", self.resolved, may_grow=["rounds", "suite.seeds"], may_change=_RESOURCES + unused
        )

    @property
    def resolved(self) -> Json:
        return {**self.config.as_json(), "suite": self.config.suite.resolved()}

    def check_without_torch(self) -> None:
        config = self.config
        check_settings_apply(config.model, config.backend)
        if not weights_of(config.model):
            raise SocgymError(f"{config.model} has no weights to tune: give a hub name or a model folder")
        Judge(config.judge, [], self.reference())
        personas_for(config.suite.scenario, config.rows)
        for judge in (config.judge, config.evaluation_judge):
            read_rubric(judge.rubric)
        self.collection(1)
        Design(config.suite)

    def check(self) -> Json:
        """Everything that can be found wrong before anything is spent. Returns the model's identity."""
        self.check_without_torch()
        require_train_extra("tuning")
        from socgym.trainers.configs import check_settings

        require_deepspeed(self.config.train)
        check_settings(self.config.train, self.config.backend, self.folder)
        for judge in (self.config.judge, self.config.evaluation_judge):
            check_bench(judge)
        with self.source_after(0).open() as backend:
            return backend.identity

    def source_after(self, done: int) -> Source:
        config = self.config
        backend = config.backend.model_copy(update={"revision": self.revision or config.backend.revision})
        return tuned_source(Source(model=config.model, backend=backend), config.train, self.folder, done)

    def model_after(self, done: int) -> AbstractContextManager[Backend]:
        return self.source_after(done).open(self.folder)

    def play_audit(self, done: int, shard: Shard) -> None:
        with self.model_after(done) as backend:
            place = self.folder / f"audit-{done}"
            tasks.run_to_end(audit_shard(self.config.suite, backend, place, shard))

    def audit(self, done: int, backend: Backend) -> None:
        label, config = f"Audit after round {done}" if done else "Audit before tuning", self.config
        if done == config.rounds:
            self._evaluate(done, backend)
        say(label)
        result = tasks.run_to_end(audit(config.suite, backend, self.folder / f"audit-{done}", label))
        with self._tracking(f"audit-{done}", "audit", [result["suite_hash"], result["model"]]) as tracker:
            for used in self._tuned_in(done):
                tracker.uses(used)
            logbook.log_audit(tracker, result)

    def collection(self, number: int) -> list[tuple[Condition, range, Path]]:
        """The simulations whose replies a round judges."""
        suite, collect = self.config.suite, self.config.collect
        baseline = suite.baseline.as_json()
        if collect.temperature is not None:
            baseline["sampling"]["temperature"] = collect.temperature
        simulations: list[tuple[Condition, range, Path]] = []
        for name, wording in suite.wordings("seen").items():
            if collect.wordings and name not in collect.wordings:
                continue
            for setting, params in collect.settings.items():
                changed = {**baseline, "wording": wording, "params": suite.params | params}
                first = number * _SEEDS_A_ROUND + len(simulations) * collect.seeds
                condition, seeds = (
                    Condition.parse(changed, f"collect.settings.{setting}"),
                    range(first, first + collect.seeds),
                )
                simulations.append((condition, seeds, self.place(number) / "simulate" / f"{name}@{setting}"))
        return simulations

    def play_round(self, number: int, shard: Shard) -> None:
        with self.model_after(number - 1) as backend:
            simulations = [(condition, backend, seeds, place) for condition, seeds, place in self.collection(number)]
            tasks.run_to_end(simulate_shard(simulations, shard))

    def judge(self, number: int, backend: Backend) -> None:
        """Plays whatever is not played yet, judges it, and writes the training rows."""
        config, place = self.config, self.place(number)
        self._evaluate(number - 1, backend)
        played = tasks.run_to_end(self.simulate(number, backend))
        panel = list(config.suite.wordings("seen").values())
        with open_bench(config.judge, self.folder) as bench:
            judging = judge_logs(list(played), backend, bench, panel, self.reference(), place / "judge")
            judged = tasks.run_to_end(judging) | summarise_judgements(read_judgements(place / "judge"))
            say(describe_judging(judged))
            warn_about(bench, place / "judge", self.folder)
        self._wait_for_people(number)
        families, pairs = config.suite.seen_families, config.train.method == "dpo"
        rows = write_rows(place / "judge", config.rows, families, backend, pairs=pairs, folder=place / "rows")
        with self._tracking(f"round-{number}-judge", "judge", read_finished(place / "rows", "rows")[0]) as tracker:
            for used in self._tuned_in(number - 1):
                tracker.uses(used)
            tracker.log("simulate", {path.name: result | {"answers_by_step": None} for path, result in played.items()})
            tracker.log("judge", judged)
            tracker.log("rows", rows)
            logbook.log_folder(
                tracker, f"rows-{number}", "dataset", place / "rows", "*.jsonl", self._tuned_in(number - 1)
            )

    def train(self, number: int, allocation: Allocation = THIS_MACHINE) -> None:
        source, settings, place = self.source_after(number - 1), self.config.train, self.place(number)
        rows, inputs = place / "rows", [f"rows-{number}", *self._tuned_in(number - 1)]
        version = [read_finished(rows, "rows")[0], settings.model_dump(exclude=set(training.RESOURCES))]
        with self._tracking(f"round-{number}-train", "train", version) as tracker:
            for used in inputs:
                tracker.uses(used)
            result = train(
                rows / ROWS,
                str(weights_of(source.model)),
                source.backend,
                source.adapter,
                settings,
                place / "train",
                rows / VALIDATION,
                allocation,
                lambda entry: tracker.log("train", entry, "step"),
            )
            tracker.log("trained", result)
            logbook.log_folder(
                tracker, self._tuned_in(number)[0], "model", place / "train" / settings.product, "*", inputs
            )

    def report(self, stage: Stage) -> Json:
        config = self.config
        audits = {done: read_finished(self.folder / f"audit-{done}", "audit")[1] for done in self.audited}
        rounds = [read_round(self.place(number)) for number in range(1, config.rounds + 1)]
        summary = summarise(config, self.reference(), audits[0], audits[config.rounds], rounds, self.folder)
        summary["by_round"] = over_training({f"round {done}": result for done, result in audits.items()})
        summary = with_usage(summary, self.folder)
        publish(self.place(config.rounds) / "train" / config.train.product, self.folder)
        write_json(self.folder / SUMMARY, summary)
        write_report(summary, self.folder)
        with self._tracking("report", "report", summary["by_round"]) as tracker:
            tracker.log("shift", summary["comparison"])
            logbook.log_sensitivity(tracker, summary["by_round"], "round", list(audits))
            for done, evaluation in enumerate(summary["evaluations"]):
                tracker.log("evaluation", {**evaluation, "round": done}, "round")
            logbook.log_tables_and_figures(tracker, summary)
        stage.finish({"verdict": summary["verdict"]})
        return summary

    async def simulate(self, number: int, backend: Backend) -> dict[Path, Json]:
        simulations = self.collection(number)
        finished: dict[Path, Json] = {}
        stops: list[NothingUsable] = []
        with progress("Simulating", sum(expected_work(one, len(seeds)) for one, seeds, _ in simulations)) as advance:
            for condition, seeds, place in simulations:
                try:
                    finished[place] = await simulate(condition, backend, seeds, place, advance)
                except NothingUsable as stop:
                    say(f"Leaving out {place.name}: {stop}")
                    stops.append(stop)
        if not finished:
            raise stops[0]
        return finished

    def _evaluate(self, done: int, backend: Backend) -> None:
        if self.config.evaluation.seeds:
            evaluate(self.config, backend, self.reference(), place := self.folder / f"evaluation-{done}", self.folder)
            when = f"after round {done}" if done else "before tuning"
            say(f"Judge's score on fresh runs {when}: {describe_score(evaluation_of(place))}")

    def _wait_for_people(self, number: int) -> None:
        judge, place, folder = self.config.judge, self.place(number), shlex.quote(str(self.folder))
        if (judge.pause or judge.played_by_people) and not (
            Reviews(place / "judge").is_done or is_finished(place / "rows")
        ):
            raise Paused(
                f"round {number} waits for review. Run socgym review {folder}, then socgym review {folder} --done, "
                "and then the same command as now"
            )

    def reference(self) -> Reference | None:
        return find_reference(self.config.suite.scenario, self.config.reference)

    def _tuned_in(self, number: int) -> list[str]:
        return [f"{self.config.train.product}-{number}"] if number else []

    def _tracking(self, stage: str, kind: str, version: object) -> AbstractContextManager[Tracker]:
        return tracking(self.config.wandb, self.folder, stage, kind, self.resolved, version)
