"""Doing a job's work within its allocation: leaving notes, and requeueing when the nodes are wanted back."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from socgym.core import progress
from socgym.core.errors import Interrupted, SocgymError, first_line
from socgym.core.progress import say
from socgym.slurm.commands import call, describe
from socgym.slurm.jobs import Job, Plan, Task

MOST_REQUEUES = 50


class _Warnings:
    """USR1 comes before the time limit and with preemption. TERM comes with those too, and with scancel."""

    def __init__(self) -> None:
        self.heard = self._deferred = False
        for number in (signal.SIGUSR1, signal.SIGTERM):
            signal.signal(number, self._hear)

    def _hear(self, *_: object) -> None:
        first, self.heard = not self.heard, True
        if first and not self._deferred:
            raise Interrupted("every finished call is saved")

    @contextmanager
    def saving_first(self) -> Iterator[Callable[[], bool]]:
        self._deferred = True
        yield lambda: self.heard

    def ignore(self) -> None:
        self._deferred = True


def work(plan: Plan, job: Job) -> None:
    index, restarts = (int(os.environ.get(f"SLURM_{name}", 0)) for name in ("ARRAY_TASK_ID", "RESTART_COUNT"))
    # The last task of an array has the array's own id, under which all its tasks would be requeued.
    slurm_id = f"{os.environ['SLURM_ARRAY_JOB_ID']}_{index}" if job.tasks > 1 else os.environ["SLURM_JOB_ID"]
    index *= job.tasks > 1
    say(f"Job {slurm_id}: {job.name}" + f", restart {restarts}" * bool(restarts))
    plan.leave_note(job, index, slurm_id, "running")
    progress.watchers.append(lambda line: plan.leave_note(job, index, slurm_id, "running", line))
    warnings = _Warnings()
    try:
        job.work(Task(index, job.tasks, job.nodes, _on_each_node(job), _host(plan, job), warnings.saving_first))
        warnings.ignore()
    except (Interrupted, Exception) as error:
        warnings.ignore()
        now = describe("job", slurm_id) if isinstance(error, Interrupted) or warnings.heard else {}
        if now and restarts < MOST_REQUEUES:
            plan.leave_note(job, index, slurm_id, "interrupted", f"interrupted: {first_line(error)}")
            say(f"Interrupted: {first_line(error)}")
            # scontrol would bring even a cancelled job back.
            if now["JobState"] == "RUNNING":
                _requeue(plan, job, index, slurm_id)
            raise SystemExit(1) from None
        if now:
            error = SocgymError(f"it was requeued {restarts} times: raise its time in the cluster profile")
        named = str(error) if isinstance(error, SocgymError | OSError) else f"{type(error).__name__}: {error}"
        plan.leave_note(job, index, slurm_id, "failed", " ".join(named.split())[:1000])
        raise error
    plan.leave_note(job, index, slurm_id, "done")


def _requeue(plan: Plan, job: Job, index: int, slurm_id: str) -> None:
    # SLURM's TERM reaches scontrol too, which inherits this.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        call(["scontrol", "requeue", slurm_id])
    except SocgymError as error:
        with suppress(SocgymError):
            if describe("job", slurm_id)["JobState"] == "RUNNING":
                plan.leave_note(job, index, slurm_id, "failed", f"it saved, and cannot be requeued ({error})")


def _on_each_node(job: Job) -> list[str]:
    if job.nodes == 1:
        return []
    cpus = f"--cpus-per-task={os.environ['SLURM_CPUS_PER_TASK']}"
    return ["srun", f"--ntasks={job.nodes}", "--ntasks-per-node=1", cpus, "--kill-on-bad-exit=1", "--export=ALL"]


def _host(plan: Plan, job: Job) -> str:
    """A node's name need not be a host name, so its address is asked for."""
    if job.nodes == 1:
        return "127.0.0.1"
    return plan.profile.rendezvous_host or describe("node", os.environ["SLURMD_NODENAME"])["NodeAddr"]
