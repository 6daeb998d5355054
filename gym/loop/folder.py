"""A loop in its folder: its tasks, its models, and what may change between two commands."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from socgym.core.hashing import digest
from socgym.core.inputs import Inputs
from socgym.core.records import Json, write_json
from socgym.core.stage import CONFIG, FORMAT, Stage, check_folder, claimed, has_results, open_stage, read_stage
from socgym.core.tracking import Tracker, tracking
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.growth import Growth
from socgym.gym.loop.task import Task, tasks_of
from socgym.judges.settings import RESOURCES as JUDGE_RESOURCES
from socgym.models.settings import RESOURCES
from socgym.models.source import Source, tuned_source
from socgym.trainers import settings as training

_RESOURCES = [
    *RESOURCES,
    "wandb",
    "general",
    *(f"{judge}.{key}" for judge in ("judge", "evaluation.judge") for key in JUDGE_RESOURCES),
    "audit_every_round",
    "reference.credit",
    *(f"train.{key}" for key in training.RESOURCES),
    *(f"train.trl.{key}" for key in training.TRL_RESOURCES),
]
_FIRST_USED_IN = {
    "collect": "round-1/simulate",
    "reference": "round-1/judge",
    "judge": "round-1/judge",
    "rows": "round-1/rows",
    "evaluation": "evaluation-0",
}


@dataclass(frozen=True)
class Loop:
    config: LoopConfig
    folder: Path
    is_swept: bool = False

    @cached_property
    def tasks(self) -> list[Task]:
        return tasks_of(self.config, self.folder)

    @property
    def trained(self) -> list[Task]:
        return [task for task in self.tasks if task.weight]

    @property
    def weights(self) -> dict[str, float]:
        """In the order of their names, so that the order of a list changes nothing."""
        return dict(sorted((task.name, task.weight) for task in self.trained))

    @property
    def audited(self) -> list[int]:
        """After how many rounds there is an audit."""
        last = self.config.rounds
        return list(range(last + 1)) if self.config.audit_every_round else [0, last]

    def place(self, number: int) -> Path:
        return self.folder / f"round-{number}"

    def general_place(self, done: int) -> Path:
        return self.folder / f"general-{done}"

    def source_after(self, done: int, base: Source | None = None) -> Source:
        base = base or Source(model=self.config.model, backend=self.config.backend)
        return tuned_source(base, self.config.train.product, self.folder, done)

    def tuned_in(self, number: int) -> list[str]:
        """The W&B artifact that a round leaves."""
        return [f"{self.config.train.product}-{number}"] if number else []

    def tracking(self, stage: str, kind: str, version: object) -> AbstractContextManager[Tracker]:
        return tracking(self.config.wandb, self.folder, stage, kind, self.resolved, version)

    @cached_property
    def resolved(self) -> Json:
        config, stored = self.config, self.config.as_json()
        for key, listed in (("tasks", config.tasks), ("transfer", config.transfer)):
            stored |= {key: {name: task.resolved() for name, task in listed.items()}} if listed else {}
        return stored | ({"suite": config.suite.resolved()} if config.suite else {})

    @contextmanager
    def claim(self) -> Iterator[Stage]:
        seeds = [f"{self._key_of(task)}.seeds" for task in self.tasks]
        may_grow, may_change = ["rounds", *seeds], [*_RESOURCES, *self._unused()]
        if (self.folder / CONFIG).is_file() and (recorded := read_stage(self.folder)).kind == "loop":
            growth = Growth(recorded, self.tasks)
            if growth.changes:
                may_change += growth.changes
                with claimed(self.folder):
                    check_folder(Stage(self.folder, "loop", self.resolved), may_grow, may_change)
                    growth.make_room()
        with open_stage(self.folder, "loop", self.resolved, may_grow=may_grow, may_change=may_change) as stage:
            # So that `review`, `report`, `export` and `analyze` take a task's folder as they take a loop's.
            for task in (task for task in self.tasks if task.is_listed):
                own = {**task.as_json(), "judge": stage.config["judge"], "loop": digest(stage.config)}
                task.home.mkdir(parents=True, exist_ok=True)
                write_json(task.home / CONFIG, {"format": FORMAT, "stage": "task", "config": own})
            yield stage

    def _key_of(self, task: Task) -> str:
        return f"{'tasks' if task.weight else 'transfer'}.{task.name}" if task.is_listed else "suite"

    def _unused(self) -> Iterator[str]:
        """Sections whose stage has recorded nothing yet."""
        homes = {self.folder, *(task.home for task in self.trained)}
        for section, stage in _FIRST_USED_IN.items():
            idle = {home for home in homes if not has_results(home / stage)}
            yield from [section] * (idle == homes)
            listed = [task for task in self.trained if task.is_listed and task.home in idle]
            yield from (f"tasks.{task.name}.{section}" for task in listed if section != "reference")
        yield from ["train"] * (not has_results(self.place(1) / "train"))
        # With no digest here, the judges check it.
        yield from ["reference.table"] * (not Inputs.of(self.folder).files)
