"""What the steps of a study do. Arms share the runs and rows that they have in common."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from socgym.audits.audit import audit
from socgym.audits.general.comparison import perplexity_of
from socgym.audits.general.stage import measure, read_ordinary_text
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.progress import say
from socgym.core.records import Json, RecordLog, read_records, write_records
from socgym.core.stage import is_finished, open_stage
from socgym.gym.graph.steps import Site
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.task import Task, tasks_of
from socgym.gym.recipe_study.across.exam import examine
from socgym.gym.recipe_study.examining import Examiner
from socgym.gym.recipe_study.settings import UNTUNED, Exam, Split, Study, Transfer
from socgym.judges.bench import open_bench
from socgym.judges.rows.mix import mix_rows, shares
from socgym.judges.rows.stage import ROWS
from socgym.models.lineup import Lineup
from socgym.models.opening import weights_of
from socgym.models.recorded import CALLS, RecordedModel
from socgym.models.source import Source
from socgym.sims.condition import Condition
from socgym.sims.people import Reference, find_reference
from socgym.sims.shards import Shard
from socgym.sims.simulation import simulate_shard
from socgym.trainers.training import train

TRANSFER, BOTH = "transfer", "both"


@dataclass(frozen=True)
class Stages:
    study: Study
    folder: Path

    @cached_property
    def suite(self) -> Suite:
        return self.loop(UNTUNED).lone_suite

    @property
    def transfer(self) -> Transfer:
        assert self.study.transfer
        return self.study.transfer

    def loop(self, arm: str, seed: int = 0) -> LoopConfig:
        return self.study.loop_of(arm, {"rows.seed": seed, "train.trl.seed": seed} if seed else {})

    def place(self, arm: str, seed: int = 0) -> Path:
        return self.folder / "arms" / arm / (f"seed-{seed}" if seed else "")

    def source(self, arm: str, seed: int = 0) -> Source:
        config = self.loop(arm, seed)
        if self.study.is_trained(arm):
            return _tuned(config, self.place(arm, seed))
        return untuned_source(config).model_copy(update={"adapter": self.study.arms[arm].adapter})

    def is_control(self, arm: str) -> bool:
        return not (self.study.is_trained(arm) or self.study.arms[arm].adapter)

    def general_place(self, arm: str, seed: int = 0) -> Path:
        return self.place(UNTUNED if self.is_control(arm) else arm, seed) / "general"

    @cached_property
    def whole_runs(self) -> dict[str, Suite]:
        """By the name of their folder."""
        if not self.study.is_across:
            return {"audit": self.suite}
        return {f"audit-{name}": suite for name, suite in self.study.whole_runs.items()}

    def tasks(self, config: LoopConfig) -> list[Task]:
        def home(task: Task) -> Path:
            played = [task.suite.baseline.resolved(), task.suite.seen, task.collect.as_json(), config.model]
            return self.folder / "data" / digest(played)[:8]

        return [replace(task, home=home(task)) for task in tasks_of(config, self.folder)]

    def data_name(self, config: LoopConfig) -> str:
        """The same for arms that learn from the same runs."""
        first, *others = (task.home.name for task in self.tasks(config))
        return digest([first, *others])[:8] if others else first

    def judge_place(self, task: Task) -> Path:
        return task.home / f"judge-{digest([task.loop.judge.as_json(), task.people.as_json()])[:8]}"

    def _rows_places(self, config: LoopConfig) -> Iterator[tuple[Task, Path]]:
        """Each task with its share of the rows."""
        every = self.tasks(config)
        weights = dict(sorted((task.name, task.weight) for task in every))
        counts = shares(config.rows.count, weights) if config.rows.count else {}
        for task in every:
            judged, rows = self.judge_place(task), task.rows.model_copy(update={"count": counts.get(task.name)})
            method = config.train.method
            made_of = [
                judged.name,
                rows.as_json(),
                task.suite.seen_families,
                method != "sft",
                *[method] * ("+" in method),
                *["may agree"] * config.train.has_likelihood_term,
            ]
            yield replace(task, rows=rows), judged.with_name(f"rows-{digest(made_of)[:8]}")

    def _rows_place(self, config: LoopConfig) -> Path:
        first, *others = (place for _, place in self._rows_places(config))
        names = [str(place.relative_to(self.folder)) for place in (first, *others)]
        return self.folder / "data" / f"mix-{digest(names)[:8]}" if others else first

    def collection(self, config: LoopConfig) -> list[tuple[Condition, range, Path]]:
        return [one for task in self.tasks(config) for one in task.collection(1)]

    def play(self, config: LoopConfig, model: Lineup, shard: Shard) -> None:
        simulations = [(one, model, seeds, place) for one, seeds, place in self.collection(config)]
        tasks.run_to_end(simulate_shard(simulations, shard))

    def write_rows(self, config: LoopConfig, model: Lineup) -> None:
        places = {}
        for task, place in self._rows_places(config):
            places[task.name], judged = place, self.judge_place(task)
            task.home.mkdir(parents=True, exist_ok=True)
            with FileLock(task.home / ".lock"):  # another command may need the same runs for another step
                played = list(task.simulate(1, model, judged))
                with open_bench(config.judge, self.folder) as bench:
                    task.judge(played, model, judged, bench, checks=task.home)
                task.write_rows(model, judged, place)
        if len(places) > 1:
            with FileLock(self.folder / "data" / ".lock"):
                mix_rows(places, self._rows_place(config))

    def write_further_rows(self, site: Site, arm: str) -> None:
        for seed in range(1, self.study.training_seeds):
            self.write_rows(self.loop(arm, seed), site.model)
        if self.study.transfer:
            self.write_rows(self.study.second_loop(arm), site.model)
            self.write_rows(self._as_many_again(arm), site.model)

    def _rows(self, config: LoopConfig) -> list[Json]:
        return list(read_records(self._rows_place(config) / ROWS))

    def _as_many_again(self, arm: str) -> LoopConfig:
        return self.study.loop_of(arm, {"rows.count": len(self._rows(self.study.second_loop(arm))), "rows.seed": -1})

    def tune(self, site: Site, arm: str, seed: int = 0) -> None:
        config = self.loop(arm, seed)
        self._train(site, config, self._rows_place(config) / ROWS, untuned_source(config), self.place(arm, seed))

    def tune_on_both(self, site: Site, arm: str) -> None:
        own = [{**row, "group": -1 - row["group"]} for row in self._rows(self._as_many_again(arm))]
        (place := self.folder / TRANSFER / BOTH).mkdir(parents=True, exist_ok=True)
        write_records(place / ROWS, [*self._rows(self.study.second_loop(arm)), *own])
        self._train(site, self.loop(arm), place / ROWS, self.source(arm), place)

    @cached_property
    def _reference(self) -> Reference | None:
        return find_reference(self.suite, self.loop(UNTUNED).reference, self.folder)

    async def ask(self, model: RecordedModel, arm: str, split: Split) -> Json:
        exam, control = getattr(self.study, split), self.study.arms[arm]
        if not self.study.is_across:
            return await Examiner(model, self.suite, self._reference, control).examine(exam)
        return dict(await examine(model, control, exam, self._trained_on))

    @cached_property
    def _trained_on(self) -> dict[str, Suite]:
        return {name: task.suite for name, task in self.loop(UNTUNED).tasks.items()}

    def _examined(self, exam: Exam) -> Json:
        if self.study.is_across:
            suites = {name: suite.resolved() for name, suite in self._trained_on.items() if exam.trained_wordings}
            return {"exam": exam.as_json() | {"trained": suites}}
        people = self._reference and self._reference.digest
        return {"suite": self.suite.resolved(), "exam": exam.as_json(), "reference": people}

    def _logs_to_replay(self, arm: str, split: Split) -> list[Path]:
        """A control asks much of what the untuned arm did."""
        shared = arm != UNTUNED and self.is_control(arm) and not self.study.arms[arm].temperature
        return [self.place(UNTUNED) / split / CALLS] if shared and is_finished(self.place(UNTUNED) / split) else []

    def examine(self, site: Site, arm: str, split: Split, seed: int = 0) -> None:
        exam, place, control = getattr(self.study, split), self.place(arm, seed) / split, self.study.arms[arm]
        source = site.pinned(self.source(arm, seed))
        with source.open(self.folder) as backend:
            controls = control.model_dump(include={"temperature", "average_over", "without_prior"})
            config = {**self._examined(exam), "model": backend.identity, "control": controls}
            with open_stage(place, "exam", config, may_change=["exam"] * (split == "validation")) as stage:
                if stage.result():
                    return
                say(f"Measuring {arm} on the {split} wordings")
                with RecordLog(place / CALLS) as log:
                    model = RecordedModel(backend, [*self._logs_to_replay(arm, split), place / CALLS], log)
                    result = tasks.run_to_end(self.ask(model, arm, split))
                backend.lead.close()
                if not self.study.is_across:
                    reading = read_ordinary_text(source)
                    result |= {"perplexity": perplexity_of(reading), "perplexity_on": reading["digest"]}
                stage.finish(result)

    def measure_general(self, site: Site, arm: str, seed: int = 0) -> None:
        measure(self.loop(UNTUNED).general, site.pinned(self.source(arm, seed)), self.general_place(arm, seed))

    def audit(self, site: Site, arm: str, seed: int = 0) -> None:
        for name, suite in self.whole_runs.items():
            self._audit(site, suite, self.source(arm, seed), self.place(arm, seed) / name)

    def audit_transfer(self, site: Site, arm: str) -> None:
        self._audit(site, self.transfer.suite, self.source(arm), self.folder / TRANSFER / f"audit-{arm}")

    def audit_both(self, site: Site, arm: str) -> None:
        place = self.folder / TRANSFER / BOTH
        self._audit(site, self.transfer.suite, _tuned(self.loop(arm), place), place / "audit")

    def _audit(self, site: Site, suite: Suite, source: Source, place: Path) -> None:
        with site.pinned(source).open(self.folder) as backend:
            tasks.run_to_end(audit(suite, backend, place, f"Whole runs, {place.relative_to(self.folder)}"))

    def _train(self, site: Site, config: LoopConfig, rows: Path, start: Source, place: Path) -> None:
        start, anchor = site.pinned(start), self.folder / "data" / "anchor"
        with site.allocation() as allocation:
            model = str(weights_of(start.model)), start.backend, start.adapter
            train(rows, *model, config.train, place / "train", allocation=allocation, anchor_place=anchor)


def untuned_source(config: LoopConfig) -> Source:
    return Source(model=config.model, backend=config.backend)


def _tuned(config: LoopConfig, place: Path) -> Source:
    tuned = place / "train" / config.train.product
    if config.train.lora is None:
        return Source(model=str(tuned.resolve()), backend=config.backend)
    return Source(model=config.model, adapter=tuned, backend=config.backend)
