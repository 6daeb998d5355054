"""A sweep: one loop for each combination of some settings, and one comparison of them all."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from socgym.audits.comparison import over_training
from socgym.audits.comparison_types import Comparison
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.keys import without_keys
from socgym.core.records import Json
from socgym.core.settings import Overrides, PathLike
from socgym.core.stage import Stage, is_finished, read_stage
from socgym.gym.graph.steps import Graph, Site, Step
from socgym.gym.grid.comparing import claim_comparison, finish_comparison
from socgym.gym.loop.checks import check_with_torch, check_without_torch
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.steps import loop_graph, loop_steps
from socgym.gym.loop.summary import audits_of
from socgym.gym.loop.task import TASKS
from socgym.trainers.settings import OF_DPO_ALONE

_MOST_IN_A_SWEEP = 200
_OF_THE_UNTUNED_MODEL = ("audit-0", "general-0")


def _swept_loops(config: PathLike, overrides: Json, sweep: Mapping[str, Sequence[Any]]) -> dict[str, LoopConfig]:
    """One loop for each combination. DPO's beta means nothing to SFT, so those combinations fall together."""
    count = 1
    for key, values in sweep.items():
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise SocgymError(f"the sweep over {key} needs a list of values")
        if key.split(".")[0] not in ("train", "rows", "judge", "collect", "reference", "rounds") and not _is_a_weight(
            key
        ):
            raise SocgymError(f"a sweep varies how one model is tuned for its tasks, so it cannot vary {key}")
        count *= len(values)
    if count > _MOST_IN_A_SWEEP:
        raise SocgymError(f"the sweep has {count:,} combinations, and the limit is {_MOST_IN_A_SWEEP}")
    loops: dict[str, LoopConfig] = {}
    for combination in product(*sweep.values()):
        changes = without_keys(dict(zip(sweep, combination, strict=True)))
        loop = read_loop_config(config, overrides | changes)
        if loop.train.method == "sft":
            changes = {key: one for key, one in changes.items() if key.removeprefix("train.trl.") not in OF_DPO_ALONE}
            trl = {key: value for key, value in loop.train.trl.items() if key not in OF_DPO_ALONE}
            loop = loop.model_copy(update={"train": loop.train.model_copy(update={"trl": trl})})
        label = (
            "_".join(f"{key.split('.')[1 if _is_a_weight(key) else -1]}-{value}" for key, value in changes.items())
            or "sft"
        )
        name = "".join(c if c.isascii() and (c.isalnum() or c in "._-") else "_" for c in label)[:80]
        if loop not in loops.values():
            loops[f"{name}-{digest(changes)[:6]}" if name in loops else name] = loop
    return loops


def _is_a_weight(key: str) -> bool:
    return key.startswith("tasks.") and key.endswith(".weight")


def read_loops(
    config: PathLike, overrides: Overrides, sweep: Mapping[str, Sequence[Any]] | None
) -> dict[str, LoopConfig]:
    """By folder, and checked as far as a login node can. Without a sweep there is one, whose name is empty."""
    given = dict(overrides or {})
    loops = _swept_loops(config, given, sweep) if sweep else {"": read_loop_config(config, given)}
    for one in loops.values():
        check_without_torch(Loop(one, Path()))
    return loops


def loops_graph(configs: Mapping[str, LoopConfig], folder: Path) -> Graph:
    return loop_graph(Loop(configs[""], folder)) if "" in configs else _sweep_graph(configs, folder)


def _sweep_graph(configs: Mapping[str, LoopConfig], folder: Path) -> Graph:
    """All loops begin with the same model, so the first one's measures of it serve the others."""
    loops = {name: Loop(config, folder / name, is_swept=True) for name, config in configs.items()}
    (lead_name, lead), steps = next(iter(loops.items())), list[Step]()
    for name, loop in loops.items():
        for step in loop_steps(loop):
            named = replace(step.within(name), work=partial(_in_its_folder, loop, step))
            if loop is not lead and step.name in _OF_THE_UNTUNED_MODEL:
                copy, after = partial(_copy, lead, loop, step.name), (f"{lead_name}.{step.name}",)
                named = Step(named.name, "report", copy, after, has_its_result=step.has_its_result)
            steps.append(named)

    @contextmanager
    def claim() -> Iterator[Stage]:
        with claim_comparison(folder, "sweep", ["base", *loops]) as stage:
            for loop in loops.values():
                with loop.claim():
                    pass
            yield stage

    def check() -> None:
        for loop in loops.values():
            check_with_torch(loop)

    def report(site: Site) -> Json:
        with site.claim() as stage:
            return _compare(loops, stage)

    steps.append(Step("report", "report", report, tuple(f"{name}.report" for name in loops)))
    return Graph(folder, steps, [lead.source_after(0)], check, claim)


def _in_its_folder(loop: Loop, step: Step, site: Site) -> object:
    return step.work(replace(site, claim=loop.claim))


def _copy(lead: Loop, loop: Loop, name: str, _: Site) -> None:
    homes = [(task.home, own.home) for task, own in zip(lead.tasks, loop.tasks, strict=True)]
    for source, target in homes if name == "audit-0" else [(lead.folder, loop.folder)]:
        if not (is_finished(target / name) and read_stage(target / name).config == read_stage(source / name).config):
            shutil.copytree(source / name, draft := target / f".{name}.tmp", dirs_exist_ok=True)
            shutil.rmtree(target / name, ignore_errors=True)
            draft.rename(target / name)


def _compare(loops: Mapping[str, Loop], sweep: Stage) -> Json:
    """The sweep's own report is of its first task. Each further one has its own under `tasks/`."""
    lead = next(iter(loops.values()))

    def on(place: int) -> Comparison:
        ends = {name: audits_of(loop, loop.tasks[place])[loop.config.rounds] for name, loop in loops.items()}
        result = over_training({"base": audits_of(lead, lead.tasks[place])[0], **ends})
        return {**result, "task": lead.tasks[place].name} if len(lead.tasks) > 1 else result

    for place, task in list(enumerate(lead.tasks))[1:]:
        with claim_comparison(sweep.folder / TASKS / task.name, "comparison", ["base", *loops]) as stage:
            finish_comparison(stage, on(place), lead.config.wandb)
    return finish_comparison(sweep, on(0), lead.config.wandb)
