"""Submitting what is missing from a plan, and cancelling it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from socgym.core.errors import SocgymError
from socgym.slurm.commands import Queued, call, settled_queue
from socgym.slurm.jobs import HOME, Job, Plan
from socgym.slurm.profile import seconds_in
from socgym.slurm.scripts import array_flag


@contextmanager
def only_submitter(folder: Path) -> Iterator[None]:
    (folder / HOME).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / HOME / ".lock").acquire(timeout=30)
    except Timeout:
        raise SocgymError(f"another socgym command is submitting or cancelling the jobs of {folder}") from None
    with lock:
        yield


def submit_missing(plan: Plan) -> dict[str, str]:
    """The new jobs' ids. If SLURM refuses one, none of them stays in the queue."""
    queue, unfinished = settled_queue(plan), list(plan.unfinished())
    partitions = dict(line.split("|") for line in call(["sinfo", "--noheader", "--all", "--format=%P|%l"]).split())
    for job, indices in unfinished:
        if any((job.name, index) not in queue for index in indices):
            _sbatch(plan, job, ["--test-only"])
            _check_time_limit(plan, job, partitions)
    submitted: dict[str, str] = {}
    awaited: dict[str, list[str]] = {}
    try:
        for job, indices in unfinished:
            earlier = list(dict.fromkeys(slurm_id for name in job.after for slurm_id in awaited[name]))
            alive = {index: one for (name, index), one in queue.items() if name == job.name}
            if alive and set(earlier) & {*submitted.values()}:
                alive = _without_the_doomed(alive)
            missing = [index for index in indices if index not in alive]
            if missing:
                submitted[job.name] = _submit(plan, job, missing, earlier)
            own = [*(one.id for one in alive.values()), *filter(None, [submitted.get(job.name)])]
            awaited[job.name] = own if missing else own + earlier
    except BaseException:
        if submitted:
            with suppress(SocgymError):
                call(["scancel", *reversed(submitted.values())])
        raise
    return submitted


def _check_time_limit(plan: Plan, job: Job, partitions: dict[str, str]) -> None:
    """sbatch accepts a job that is too long for its partition, and it then waits for ever. A QoS may lift the limit."""
    asked = plan.resources(job)
    names = asked.partition.split(",") if asked.partition else [name for name in partitions if name.endswith("*")]
    limits = [limit for name, limit in partitions.items() if name in names or name.removesuffix("*") in names]
    if (
        limits
        and not asked.qos
        and all(one[0].isdigit() and seconds_in(one) < seconds_in(str(asked.time)) for one in limits)
    ):
        raise SocgymError(
            f"nothing was submitted, since the job {job.name} is refused: it asks for {asked.time}, and its partition "
            f"allows {limits[0]}. Lower time in the cluster profile; a job that needs longer requeues itself"
        )


def _without_the_doomed(alive: dict[int, Queued]) -> dict[int, Queued]:
    """A pending job cannot be waiting for one that is submitted only now, so it waits for one that failed."""
    if doomed := [one.id for one in alive.values() if one.state == "PENDING"]:
        call(["scancel", "--quiet", *doomed])
    return {index: one for index, one in alive.items() if one.id not in doomed}


def _submit(plan: Plan, job: Job, indices: list[int], after: list[str]) -> str:
    flags = ["--parsable", *[array_flag(plan, job, indices)] * (job.tasks > 1)]
    flags += [f"--dependency=afterok:{':'.join(after)}"] * bool(after)
    for index in indices:
        # Before the job can start, or this could replace the job's own note.
        plan.leave_note(job, index, "", "submitted")
    slurm_id = _sbatch(plan, job, flags).strip().splitlines()[-1].partition(";")[0]
    for index in indices:
        plan.record_id(job, index, f"{slurm_id}_{index}" if job.tasks > 1 else slurm_id)
    return slurm_id


def _sbatch(plan: Plan, job: Job, flags: list[str]) -> str:
    try:
        return call(["sbatch", *flags, str(plan.script(job))], plan.folder)
    except SocgymError as error:
        raise SocgymError(
            f"nothing was submitted, since the job {job.name} is refused ({error}). Its request is in "
            f"{plan.script(job)}, and comes from the cluster profile" + " and from train.nodes" * (job.nodes > 1)
        ) from None


def cancel_all(plan: Plan) -> list[str]:
    queue = settled_queue(plan)
    if queue:
        call(["scancel", "--quiet", *(one.id for one in reversed(queue.values()))])
        settled_queue(plan)
    for job in plan.jobs:
        for index in (index for name, index in queue if name == job.name):
            if plan.note(job, index).get("state") != "done":
                plan.leave_note(job, index, queue[job.name, index].id, "cancelled")
    return [one.id for one in queue.values()]
