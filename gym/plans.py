"""A request as dependent jobs. The login node and every job build the same plan."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from socgym.audits.audit import audit_shard, is_audited
from socgym.audits.design import Design
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.models.opening import kind_of
from socgym.core.models.settings import BackendSettings
from socgym.core.progress import say
from socgym.core.records import Json, write_json
from socgym.core.stage import FORMAT, is_finished, read_versioned
from socgym.gym import auditing
from socgym.gym.loop import Loop
from socgym.gym.requests import AuditRequest, Request
from socgym.gym.sources import Source
from socgym.sims.shards import Shard
from socgym.slurm.jobs import HOME, Job, Plan, Task
from socgym.slurm.profile import Profile, Stage
from socgym.trainers.launch import Allocation

_PINNED = "model.json"


def plan_for(request: Request, folder: Path) -> Plan:
    planner = _Planner(folder, request.cluster)
    if request.audit:
        jobs = list(planner.audit_jobs(request.audit))
    elif request.study:
        jobs = list(planner.study_jobs(request.study))
    else:
        jobs = list(planner.tuning_jobs({name: Loop(one, folder / name) for name, one in request.loops.items()}))
    return Plan(folder, jobs, request.cluster, request.purpose)


def _gpus(source: Source) -> int:
    kind, vllm = kind_of(source.model)[0], source.backend.vllm
    if source.backend.device == "cpu" or kind not in ("local", "vllm"):
        return 0
    return vllm.tensor_parallel_size * vllm.data_parallel_size if kind == "vllm" else 1


def _without_a_gpu(source: Source) -> Source:
    return source.model_copy(update={"backend": source.backend.model_copy(update={"device": "cpu"})})


@dataclass(frozen=True)
class _Planner:
    folder: Path
    profile: Profile

    def tuning_jobs(self, loops: dict[str, Loop]) -> Iterator[Job]:
        yield Job("check", "check", lambda _: self._check_loops(list(loops.values())), leaves_a_result=False)
        lead_name, lead = next(iter(loops.items()))
        for name, loop in loops.items():
            yield from self._loop_jobs(f"{name}." * bool(name), loop, None if loop is lead else (f"{lead_name}.", lead))
        if lead_name:
            after = tuple(f"{name}.report" for name in loops)
            yield Job("report", "report", lambda _: self._compare(loops), after, leaves_a_result=False)

    def _loop_jobs(self, prefix: str, loop: Loop, lead: tuple[str, Loop] | None) -> Iterator[Job]:
        """In a sweep, all loops begin with the same model, so the first one's audit of it serves the others."""
        config, gpus, model_ready, audits = loop.config, _gpus(loop.source_after(0)), "check", []
        for done in range(config.rounds + 1):
            if done in loop.audited:
                name, place = f"{prefix}audit-{done}", loop.folder / f"audit-{done}"
                work, audited = partial(self._audit, loop, done), partial(is_audited, config.suite, place)
                job = Job(name, "audit", work, (model_ready,), gpus, has_its_result=audited)
                if lead and not done:
                    copy = partial(_copy_finished, lead[1].folder / "audit-0", place)
                    yield replace(job, stage="report", work=copy, after=(f"{lead[0]}audit-0",), gpus=0)
                else:
                    play = partial(self._play_audit, loop, done)
                    yield from self._sharded(job, f"{name}-play", "audit", play, _runs_in(config.suite), config.backend)
                audits.append(name)
            if done == config.rounds:
                break
            number, place = done + 1, loop.place(done + 1)
            name, runs = f"{prefix}round-{number}", sum(len(seeds) for _, seeds, _ in loop.collection(number))
            judged, trained = (partial(is_finished, place / part) for part in ("rows", "train"))
            job = Job(f"{name}-judge", "judge", partial(self._judge, loop, number), (model_ready,), gpus, 1, 1, judged)
            play = partial(self._play_round, loop, number)
            yield from self._sharded(job, f"{name}-simulate", "simulate", play, runs, config.backend)
            cards = config.train.gpus_per_node * (config.backend.device != "cpu")
            work, model_ready = partial(self._train, loop, number), f"{name}-train"
            yield Job(model_ready, "train", work, (job.name,), cards, config.train.nodes, has_its_result=trained)
        yield Job(f"{prefix}report", "report", partial(_report, loop), tuple(audits), leaves_a_result=False)

    def audit_jobs(self, asked: AuditRequest) -> Iterator[Job]:
        yield Job("check", "check", lambda _: self._check_audit(asked), leaves_a_result=False)
        names = []
        for checkpoint in asked.checkpoints:
            names.append(name := f"audit-{checkpoint}" if checkpoint else "audit")
            work, play = (partial(call, asked, checkpoint) for call in (self._audit_checkpoint, self._play_checkpoint))
            audited = partial(is_audited, asked.suite, self.folder / checkpoint)
            job = Job(name, "audit", work, ("check",), _gpus(asked.source), has_its_result=audited)
            yield from self._sharded(job, f"{name}-play", "audit", play, _runs_in(asked.suite), asked.source.backend)
        yield Job("report", "report", partial(self._report_audit, asked), tuple(names), leaves_a_result=False)

    def study_jobs(self, stored: Json) -> Iterator[Job]:
        # Imported late, since statsmodels would slow every other job's start.
        from socgym.gym import studying
        from socgym.research.studies import running
        from socgym.research.studies.layout import FEWEST_SEEDS, Layout
        from socgym.research.studies.settings import Study

        layout = Layout(study := Study.parse(stored, "the study"))
        source, folder = studying.source_of(study), self.folder

        def check(_: Task) -> None:
            with _without_a_gpu(self._at_its_revision(source)).open() as backend:
                self._pin(source, backend.identity)

        def pilot(_: Task) -> None:
            with self._at_its_revision(source).open(folder) as backend:
                tasks.run_to_end(running.pilot(layout, backend, folder))

        def play(task: Task) -> None:
            with self._at_its_revision(source).open(folder) as backend:
                tasks.run_to_end(running.play_shard(layout, backend, folder, Shard(task.index, task.count)))

        def finish(_: Task) -> None:
            studying.run_in(layout, self._at_its_revision(source), folder)

        job = Job("study", "audit", finish, ("check",), _gpus(source), has_its_result=partial(is_finished, folder))
        yield Job("check", "check", check, leaves_a_result=False)
        if not study.seeds:
            yield replace(job, name="pilot", stage="simulate", work=pilot, leaves_a_result=False)
            job = replace(job, after=("pilot",))
        runs = len(study.all_groups) * (study.seeds or FEWEST_SEEDS)
        yield from self._sharded(job, "study-play", "audit", play, runs, source.backend)

    def _sharded(
        self, job: Job, name: str, stage: Stage, play: Callable[[Task], None], runs: int, backend: BackendSettings
    ) -> Iterator[Job]:
        """An array that plays the runs, and then `job`. Jobs side by side could each spend a whole cap."""
        capped = (backend.max_calls, backend.max_cost) != (None, None)
        shards = 1 if capped else min(self.profile.resources(stage).shards, runs)
        if shards == 1 and stage == job.stage:
            yield job
        else:
            yield replace(job, name=name, stage=stage, work=play, tasks=shards, leaves_a_result=False)
            yield replace(job, after=(name,))

    def _check_loops(self, loops: list[Loop]) -> None:
        for loop in loops:
            backend = _without_a_gpu(loop.source_after(0)).backend
            identity = replace(self._pinned(loop), config=loop.config.model_copy(update={"backend": backend})).check()
        self._pin(loops[0].source_after(0), identity)

    def _check_audit(self, asked: AuditRequest) -> None:
        for checkpoint in asked.checkpoints:
            with _without_a_gpu(self._checkpoint(asked, checkpoint)).open() as backend:
                self._pin(asked.source, backend.identity)

    def _pin(self, source: Source, identity: Json) -> None:
        """A hub model can change between two jobs."""
        pinned = {"format": FORMAT, "asked": _asked_for(source), "revision": identity.get("revision")}
        write_json(self.folder / HOME / _PINNED, pinned)

    def _revision(self, source: Source) -> str | None:
        pinned = read_versioned(path) if (path := self.folder / HOME / _PINNED).exists() else {}
        return pinned["revision"] if pinned.get("asked") == _asked_for(source) else source.backend.revision

    def _pinned(self, loop: Loop) -> Loop:
        return replace(loop, revision=self._revision(loop.source_after(0)))

    def _play_audit(self, loop: Loop, done: int, task: Task) -> None:
        self._pinned(loop).play_audit(done, Shard(task.index, task.count))

    def _audit(self, loop: Loop, done: int, _: Task) -> None:
        with self._pinned(loop).model_after(done) as backend:
            loop.audit(done, backend)

    def _play_round(self, loop: Loop, number: int, task: Task) -> None:
        self._pinned(loop).play_round(number, Shard(task.index, task.count))

    def _judge(self, loop: Loop, number: int, _: Task) -> None:
        with self._pinned(loop).model_after(number - 1) as backend:
            loop.judge(number, backend)

    def _train(self, loop: Loop, number: int, task: Task) -> None:
        with task.saving_first() as must_stop:
            self._pinned(loop).train(number, Allocation(task.nodes, task.on_each_node, task.host, must_stop))

    def _compare(self, loops: dict[str, Loop]) -> None:
        lead = next(iter(loops.values()))
        ends = {name: loop.folder / f"audit-{loop.config.rounds}" for name, loop in loops.items()}
        auditing.report_comparison({"base": lead.folder / "audit-0", **ends}, self.folder, "sweep", lead.config.wandb)

    def _checkpoint(self, asked: AuditRequest, name: str) -> Source:
        return self._at_its_revision(asked.source).model_copy(update={"adapter": asked.checkpoints[name]})

    def _at_its_revision(self, source: Source) -> Source:
        return source.model_copy(
            update={"backend": source.backend.model_copy(update={"revision": self._revision(source)})}
        )

    def _play_checkpoint(self, asked: AuditRequest, name: str, task: Task) -> None:
        source, shard = self._checkpoint(asked, name), Shard(task.index, task.count)
        with source.open(self.folder) as backend:
            tasks.run_to_end(audit_shard(asked.suite, backend, self.folder / name, shard))

    def _audit_checkpoint(self, asked: AuditRequest, name: str, _: Task) -> None:
        auditing.audit_checkpoint(asked.suite, self._checkpoint(asked, name), self.folder, name, asked.wandb)

    def _report_audit(self, asked: AuditRequest, _: Task) -> None:
        """Opens each finished audit again, which shows whether it is of this very model and adapter."""
        source = _without_a_gpu(self._checkpoint(asked, next(iter(asked.checkpoints))))
        auditing.audit_checkpoints(asked.suite, source, asked.checkpoints, self.folder, asked.wandb)


def _asked_for(source: Source) -> str:
    return digest([source.model, source.backend.revision])


def _runs_in(suite: Suite) -> int:
    return len(Design(suite).cells) * suite.looks[0]


def _copy_finished(source: Path, target: Path, _: Task) -> None:
    draft = target.with_name(f".{target.name}.tmp")
    shutil.copytree(source, draft, dirs_exist_ok=True)
    shutil.rmtree(target, ignore_errors=True)
    draft.rename(target)


def _report(loop: Loop, _: Task) -> None:
    with loop.claim() as stage:
        say(loop.report(stage)["verdict"])
