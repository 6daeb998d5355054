"""A graph as dependent SLURM jobs. The login node and every job build the same plan."""

import importlib.util
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial

from socgym.audits.price import Price
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.progress import say
from socgym.core.records import Json, write_json
from socgym.core.stage import FORMAT, read_versioned
from socgym.gym.graph.needs import Node, needs_of, why_it_cannot_fit, why_it_cannot_start
from socgym.gym.graph.speeds import read_speeds
from socgym.gym.graph.steps import Graph, Load, Site, Step
from socgym.models.cards import LARGEST_GB, driver_version, gpu_memory_of, half_type_of
from socgym.models.opening import kind_of, weights_of
from socgym.models.source import Source
from socgym.sims.shards import Shard
from socgym.slurm.jobs import HOME, Job, Plan, Task
from socgym.slurm.profile import Profile, Stage
from socgym.trainers.launch import Allocation, require_compiler

_CHECK, _PINNED = "check", "model.json"
_USUAL_SHARDS, _CORES_A_GPU = 4, 4
_SPARE_MEMORY, _LEAST_GB = 1.5, 8
_SMALL_CARD_GB = 16
_SPARE_TIME, _LEAST_MINUTES, _MOST_MINUTES = 2, 30, 240


def as_jobs(graph: Graph, profile: Profile, purpose: str) -> Plan:
    planner = _Planner(graph, profile)
    groups = planner.groups()
    names = {step.name: _name_of(group) for group in groups for step in group}
    jobs = [
        replace(job, after=tuple(dict.fromkeys(names.get(one, one) for one in job.after)))
        for group in groups
        for job in planner.jobs(group)
    ]
    return Plan(graph.folder, [Job(_CHECK, "check", planner.check, leaves_a_result=False), *jobs], profile, purpose)


def _name_of(steps: Sequence[Step]) -> str:
    return "+".join(step.name for step in steps)


def check_fits(graph: Graph, profile: Profile) -> None:
    doubts, refusals = dict[str, str](), dict[bool, str]()
    for step in graph.steps:
        asked, measured = profile.resources(step.stage), read_speeds(is_gpu=True)
        card = asked.gpu_memory or gpu_memory_of(asked.gpu_type) or (measured and measured.memory_gb)
        needs = needs_of(step.load.on_a_processor() if asked.gpus == 0 else step.load, Price())
        if asked.memory_gb and (needs.memory_gb or 0) > asked.memory_gb:
            short = f"The job {step.name} needs about {needs.memory_gb:.0f} GB, and the profile gives {asked.memory}."
            doubts.setdefault(f"memory of {step.stage}", short)
        if not needs.gpus:
            continue
        why = why_it_cannot_start(step.load, node := Node(asked.gpus, half_type_of(asked.gpu_type)))
        if not why and (why := why_it_cannot_fit(step.load, card or LARGEST_GB, node)):
            why += " (gpu_memory in the cluster profile says how much a GPU has)"
        if why:
            refusals.setdefault(bool(step.load.train), f"job {step.name} {why}")
        if not card and (needs.gpu_memory_gb or 0) > _SMALL_CARD_GB:
            doubts["gpu_memory"] = (
                f"Nothing checks that {needs.gpu_memory_gb:.0f} GB fit on your GPUs: set gpu_memory in the profile."
            )
    if refusals:  # playing and training have settings of their own
        raise SocgymError(f"nothing was submitted, since the {'. And the '.join(refusals.values())}")
    for doubt in doubts.values():
        say(f"Warning: {doubt}")


@dataclass(frozen=True)
class _Planner:
    graph: Graph
    profile: Profile

    def groups(self) -> list[list[Step]]:
        """vLLM takes minutes to start, so neighbours that need the same one share a job."""
        groups: list[list[Step]] = []
        for step in self.graph.steps:
            last = groups[-1][-1] if groups else None
            is_alike = last and (last.model, last.after, self.profile.resources(last.stage)) == (
                step.model,
                step.after,
                self.profile.resources(step.stage),
            )
            if is_alike and _starts_a_server(step):
                groups[-1].append(step)
            else:
                groups.append([step])
        return groups

    def jobs(self, steps: Sequence[Step]) -> Iterator[Job]:
        """An array that plays the runs, if that gains anything, and then the steps themselves."""
        first, results = steps[0], [step.has_its_result for step in steps if step.has_its_result]
        job = Job(
            _name_of(steps),
            first.stage,
            partial(self._work, steps),
            first.after or (_CHECK,),
            max(step.load.gpus for step in steps),
            first.load.train.nodes if first.load.train else 1,
            leaves_a_result=len(results) == len(steps),
            usual=partial(self._usual, steps, first.stage, 1),
        )
        if job.leaves_a_result:
            job = replace(job, has_its_result=lambda: all(result() for result in results))
        if (spreads := [step.spread for step in steps if step.spread]) and first.model:
            stage, backend = spreads[0].stage, first.model.backend
            # One server batches as many runs as it is given, and jobs side by side could each spend a whole cap.
            wanted = self.profile.resources(stage).shards or (1 if _starts_a_server(first) else _USUAL_SHARDS)
            is_capped = (backend.max_calls, backend.max_cost) != (None, None)
            shards = 1 if is_capped else min(wanted, sum(spread.runs for spread in spreads))
            is_apart = (
                self.profile.resources(stage) != self.profile.resources(first.stage)
                if _starts_a_server(first)
                else stage != first.stage
            )
            if shards > 1 or is_apart:
                name, play = "+".join(spread.name for spread in spreads), partial(self._play, steps, stage)
                array = replace(job, name=name, stage=stage, work=play, tasks=shards, leaves_a_result=False)
                alone = [replace(step, loads=Load()) for step in steps]  # an array plays without the judges
                yield replace(array, gpus=first.model.gpus, usual=partial(self._usual, alone, stage, shards))
                job = replace(job, after=(name,))
        yield job

    def _usual(self, steps: Sequence[Step], stage: Stage, shards: int) -> Json:
        """What a job asks for where the profile is silent. One that runs out of time saves and requeues."""
        has_gpus = self.profile.resources(stage).gpus != 0
        needs = [needs_of(step.load if has_gpus else step.load.on_a_processor(), step.price()) for step in steps]
        hours, memory = [one.most_hours for one in needs], [one.memory_gb for one in needs]
        minutes = _MOST_MINUTES
        waits_for_a_server = any(not weights_of(one.model) for step in steps for one in step.load.models)
        if all(hours) and not waits_for_a_server and all(step.price() != Price() for step in steps):
            minutes = min(max(math.ceil(_SPARE_TIME * 60 * sum(filter(None, hours)) / shards), _LEAST_MINUTES), minutes)
        has_weights = all(memory) and any(weights_of(one.model) for step in steps for one in step.load.models)
        return {
            "cpus": _CORES_A_GPU * max([1, *(step.load.gpus for step in steps if has_gpus)]),
            "memory": f"{max(math.ceil(_SPARE_MEMORY * max(filter(None, memory))), _LEAST_GB)}G"
            if has_weights
            else None,
            "time": f"{minutes // 60}:{minutes % 60:02}:00",
        }

    def check(self, _: Task) -> None:
        self.graph.check()
        revisions = self._revisions()
        for source in self.graph.models:
            with self._pinned(source).on_a_processor().open() as model:
                revisions[_asked_for(source)] = model.identity.get("revision")
        for step in self.graph.steps:
            if step.load.train and step.load.gpus and self.profile.resources(step.stage).gpus != 0:
                require_compiler(step.load.train)
        write_json(self.graph.folder / HOME / _PINNED, {"format": FORMAT, "revisions": revisions})

    def _revisions(self) -> dict[str, str | None]:
        stored = read_versioned(path) if (path := self.graph.folder / HOME / _PINNED).exists() else {}
        return {stored["asked"]: stored["revision"]} if "asked" in stored else dict(stored.get("revisions", {}))

    def _pinned(self, source: Source) -> Source:
        revision = self._revisions().get(_asked_for(source), source.backend.revision)
        return source.model_copy(update={"backend": source.backend.model_copy(update={"revision": revision})})

    def _play(self, steps: Sequence[Step], stage: Stage, task: Task) -> None:
        source = steps[0].model
        assert source
        self._require_gpus(Load([source]), stage)
        with self._pinned(source).open(self.graph.folder) as model:
            for spread in (step.spread for step in steps if step.spread):
                spread.play(model, Shard(task.index, task.count))

    def _work(self, steps: Sequence[Step], task: Task) -> None:
        @contextmanager
        def allocation() -> Iterator[Allocation]:
            with task.saving_first() as must_stop:
                yield Allocation(task.nodes, task.on_each_node, task.host, must_stop)

        for step in steps:
            self._require_gpus(step.load, step.stage)
        source = steps[0].model
        with self._pinned(source).open(self.graph.folder) if source else nullcontext() as model:
            for step in steps:
                step.work(Site(model, self._pinned, allocation, self.graph.claim))

    def _require_gpus(self, load: Load, stage: Stage) -> None:
        """Or it would compute on the processor, at the price of the GPUs, and requeue until someone looked."""
        if not load.gpus or self.profile.resources(stage).gpus == 0 or not importlib.util.find_spec("torch"):
            return
        import torch

        # vLLM may come from an environment with a torch of its own.
        is_served = all(kind_of(one.model)[0] != "local" for one in load.models)
        if not (torch.cuda.is_available() or (is_served and not torch.version.cuda and driver_version())):
            built = f"is built for CUDA {torch.version.cuda}" if torch.version.cuda else "is built without CUDA"
            driver = f"the driver is {version}" if (version := driver_version()) else "nvidia-smi finds no driver"
            raise SocgymError(
                f"the job was given GPUs, and sees none: torch {torch.__version__} {built}, and {driver}. Install a "
                "torch that suits the driver or, to compute on the processor, set gpus: 0 in the cluster profile"
            )


def _starts_a_server(step: Step) -> bool:
    return bool(step.model and kind_of(step.model.model)[0] == "vllm")


def _asked_for(source: Source) -> str:
    return digest([source.model, source.backend.revision])
