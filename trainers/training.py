"""The train stage: rows in, and a PEFT adapter or a whole model out."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from socgym.core.hashing import digest_files
from socgym.core.progress import Advance, progress, say
from socgym.core.records import Json
from socgym.core.stage import open_stage, read_finished
from socgym.models.local.files import adapter_digest, find_model
from socgym.models.settings import BackendSettings
from socgym.trainers.anchor import anchor_weight, write_anchor
from socgym.trainers.checkpoints import CHECKPOINTS
from socgym.trainers.launch import THIS_MACHINE, Allocation, launch
from socgym.trainers.limit import SNAPSHOTS, Limit, describe_stop, keep_within
from socgym.trainers.result_types import TrainResult
from socgym.trainers.settings import RESOURCES, TRL_RESOURCES, TrainSettings
from socgym.trainers.task import TrainingTask, rows_for


def train(
    rows: Path,
    name: str,
    backend: BackendSettings,
    start_from: Path | None,
    settings: TrainSettings,
    folder: Path,
    validation: Path | None = None,
    allocation: Allocation = THIS_MACHINE,
    on_loss: Callable[[Json], None] = lambda _: None,
    anchor_place: Path | None = None,
    limit: Limit | None = None,
    began_with: Path | None = None,
) -> TrainResult:
    """Leaves `folder/adapter` or `folder/model`. `start_from` is tuned further, and is DPO's reference.

    Trainings that name one `anchor_place` are held to the model that the first of them began with. `began_with` is
    what an earlier training left. It is passed on if there are no rows, or if all that is learnt breaks the `limit`.
    """
    shared = _Training(rows, validation, backend, allocation, anchor_place or folder / "anchor", limit)
    *earlier, last = settings.in_turn()
    if not earlier:
        return shared.run(name, start_from, last, folder, on_loss, began_with)
    first = shared.run(name, start_from, earlier[0], folder.with_name(f"{folder.name}-sft"), on_loss, began_with)
    tuned = folder.with_name(f"{folder.name}-sft") / settings.product

    def later_loss(entry: Json) -> None:
        on_loss({**entry, "step": entry["step"] + first["steps"]})

    name, start_from = (str(tuned.resolve()), None) if settings.lora is None else (name, tuned)
    return shared.run(name, start_from, last, folder, later_loss, tuned, first)


@dataclass(frozen=True)
class _Training:
    rows: Path
    validation: Path | None
    backend: BackendSettings
    allocation: Allocation
    anchor_place: Path
    limit: Limit | None

    def run(
        self,
        name: str,
        start_from: Path | None,
        settings: TrainSettings,
        folder: Path,
        on_loss: Callable[[Json], None],
        began_with: Path | None,
        after: TrainResult | None = None,
    ) -> TrainResult:
        files, limit = find_model(name, self.backend.revision), self.limit if settings.stop_on_harm else None
        weight = anchor_weight(settings.anchor, name, self.backend.revision)
        settings = settings.model_copy(update={"anchor": weight})
        config = {
            "rows": digest_files([self.rows, *filter(None, [self.validation])]),
            "model": {"revision": files.revision, "dtype": self.backend.dtype},
            "start_from": adapter_digest(start_from) if start_from else None,
            **settings.model_dump(mode="json", exclude={*RESOURCES, "dpo"}),
            "lora": settings.lora_arguments(),
            "trl": {key: value for key, value in settings.trl_arguments().items() if key not in TRL_RESOURCES},
        }
        with open_stage(folder, "train", config) as stage:
            if stored := stage.result():
                for entry in stored["losses"]:
                    on_loss(entry)
                return cast(TrainResult, stored)
            if began_with and not next(rows_for(settings.method, self.rows), None):
                say(f"There is nothing for {settings.method.upper()} to train on, so the weights stay as they are")
                shutil.copytree(began_with, folder / settings.product, dirs_exist_ok=True)
                result = TrainResult(examples=0, batch=0, processes=0, zero=0, steps=0, losses=[], validation_loss=None)
            else:
                files.fetch_weights()
                anchor = weight and write_anchor(name, self.backend, start_from, self.anchor_place)
                task = TrainingTask(
                    anchor=anchor.resolve() if anchor else None,
                    anchor_weight=weight,
                    rows=self.rows.resolve(),
                    validation=self.validation and self.validation.resolve(),
                    model=name,
                    backend=self.backend.model_copy(update={"revision": files.revision}),
                    start_from=start_from and start_from.resolve(),
                    settings=settings,
                    folder=folder.resolve(),
                    watched=limit.watched if limit else None,
                )
                result = self._launch(task, on_loss)
                result = keep_within(limit, result, folder / settings.product, began_with) if limit else result
            if stop := describe_stop(result):
                say(f"Warning: {stop}")
            if after:
                result["sft"] = after
            stage.finish(result)
            for spent in (CHECKPOINTS, SNAPSHOTS):
                shutil.rmtree(folder / spent, ignore_errors=True)
            return result

    def _launch(self, task: TrainingTask, on_loss: Callable[[Json], None]) -> TrainResult:
        with ExitStack() as stack:
            advance: Advance | None = None

            def hear(news: Json) -> None:
                nonlocal advance
                if "loss" in news:
                    on_loss(news)
                elif advance:
                    advance(1)
                else:
                    advance = stack.enter_context(progress("Tuning", news["steps"], news["step"]))

            return launch(task, self.allocation, hear)


def finished_training(folder: Path) -> TrainResult:
    return cast(TrainResult, read_finished(folder, "train")[1])


def stops_in(result: TrainResult) -> list[str]:
    return [stop for one in (result.get("sft"), result) if one and (stop := describe_stop(one))]
