"""SLURM's own commands."""

import getpass
import os
import re
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.slurm.jobs import Plan

_SECONDS_TO_ANSWER = _SECONDS_TO_END = 120
# Defaults in the environment would filter the queue unseen, or overrule the scripts.
_IGNORED_VARIABLES = ("SQUEUE_", "SCANCEL_", "SBATCH_JOB_NAME", "SBATCH_WAIT", "SBATCH_ARRAY_INX", "SBATCH_OUTPUT")
# From within an interactive job, its allocation would reach the new jobs' srun, and clash with their own.
_OF_AN_ALLOCATION = re.compile(r"SLURM_(?!CONF|CLUSTERS|JWT)|SRUN_")


@dataclass(frozen=True)
class Queued:
    id: str
    state: str
    reason: str


def call(command: Sequence[str], folder: Path | None = None) -> str:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(_IGNORED_VARIABLES) or _OF_AN_ALLOCATION.match(name))
    }
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=_SECONDS_TO_ANSWER
        )
    except FileNotFoundError:
        raise SocgymError(
            f"there is no {command[0]} here: use a cluster's login node, where 'module load slurm' may be needed. "
            "--dry-run writes the scripts without SLURM"
        ) from None
    except subprocess.TimeoutExpired:
        raise SocgymError(f"{command[0]} gave no answer in {_SECONDS_TO_ANSWER} s") from None
    if done.returncode:
        said = [re.sub(rf"^{command[0]}: (error: )?", "", line) for line in done.stderr.strip().splitlines()]
        raise SocgymError(f"{command[0]} says: {'; '.join(said) or f'status {done.returncode}'}")
    return done.stdout


def in_queue(plan: Plan) -> dict[tuple[str, int], Queued]:
    """By job and task. Any job of this folder counts, also one that the plan no longer has."""
    ending = plan.queue_name(plan.jobs[0]).removeprefix(plan.jobs[0].name)
    listed = call(["squeue", "--noheader", "--all", "--array", f"--user={getpass.getuser()}", "--format=%i|%T|%r|%j"])
    found = {}
    for slurm_id, state, reason, name in (line.split("|", 3) for line in listed.splitlines() if line.endswith(ending)):
        found[name.removesuffix(ending), int(slurm_id.partition("_")[2] or 0)] = Queued(slurm_id, state, reason)
    return found


def settled_queue(plan: Plan) -> dict[tuple[str, int], Queued]:
    """Waits for jobs that are ending, since they may be about to leave the queue or to join it again."""
    deadline = time.monotonic() + _SECONDS_TO_END
    jobs = {job.name: job for job in plan.jobs}
    while True:
        queue = in_queue(plan)
        failed = [key for key in queue if key[0] in jobs and plan.note(jobs[key[0]], key[1]).get("state") == "failed"]
        ending = [
            one.id
            for key, one in queue.items()
            if one.state == "COMPLETING" or (key in failed and one.state == "RUNNING")
        ]
        if not ending:
            return queue
        if time.monotonic() > deadline:
            raise SocgymError(f"job {ending[0]} is still ending: try again when squeue no longer shows it")
        time.sleep(1)


def describe(kind: str, name: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\S*)", call(["scontrol", "show", kind, name]))[::-1])


def how_it_ended(slurm_id: str) -> str | None:
    """From the controller, which soon forgets, or else from the accounts, which some clusters do not keep."""
    with suppress(SocgymError, KeyError):
        return describe("job", slurm_id)["JobState"]
    with suppress(SocgymError, IndexError):
        return call(["sacct", "--noheader", "--allocations", "--parsable2", "-o", "state", "-j", slurm_id]).split()[0]
    return None
