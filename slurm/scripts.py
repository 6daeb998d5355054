"""Writing a job's `.sbatch` script."""

import shlex
import sys
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.records import write_text
from socgym.slurm.jobs import HOME, Job, Plan
from socgym.slurm.profile import seconds_in


def write_scripts(plan: Plan, module: str) -> None:
    """Each runs `python -m module FOLDER JOB`."""
    if any(character in "%\\" or not character.isprintable() for character in str(plan.folder)):
        raise SocgymError(f"SLURM would misread the path {str(plan.folder)!r}: it has a %, a backslash or a line break")
    for part in ("logs", "notes"):
        (plan.folder / HOME / part).mkdir(parents=True, exist_ok=True)
    for job in plan.jobs:
        write_text(plan.script(job), _script(plan, job, module))


def were_written_for(folder: Path) -> bool:
    """And not for a folder of which this is a copy."""
    return any(f"\n{_enter(folder)}\n" in script.read_text() for script in (folder / HOME).glob("*.sbatch"))


def _enter(folder: Path) -> str:
    return f"cd {shlex.quote(str(folder))}"


def array_flag(plan: Plan, job: Job, indices: list[int]) -> str:
    most = plan.profile.resources(job.stage).max_parallel
    listed = f"0-{job.tasks - 1}" if len(indices) == job.tasks else ",".join(map(str, indices))
    return f"--array={listed}" + (f"%{most}" if most else "")


def _script(plan: Plan, job: Job, module: str) -> str:
    profile, asked = plan.profile, plan.resources(job)
    gpus = job.gpus if asked.gpus is None else asked.gpus
    values = {
        "job-name": plan.queue_name(job),
        "partition": asked.partition,
        "account": asked.account,
        "qos": asked.qos,
        "nodes": job.nodes,
        "ntasks-per-node": 1,
        "cpus-per-task": asked.cpus,
        "mem": asked.memory,
        "gpus-per-node": gpus and ":".join(filter(None, [asked.gpu_type, str(gpus)])),
        "time": asked.time,
        "signal": f"B:USR1@{min(profile.warning_seconds, seconds_in(str(asked.time)) // 4)}",
        "output": plan.log(job, "%a").relative_to(plan.folder),
        "open-mode": "append",
        "kill-on-invalid-dep": "yes",
    }
    flags = [f"--{name}={value}" for name, value in values.items() if value] + ["--requeue"]
    flags += [array_flag(plan, job, list(range(job.tasks)))] * (job.tasks > 1)
    flags += ['{}="{}"'.format(*flag.split("=", 1)) if set(flag) & set(" '#") else flag for flag in asked.flags]
    lines = [
        "#!/bin/bash",
        *(f"#SBATCH {flag}" for flag in flags),
        "",
        "set -e",
        "trap '' USR1  # until Python is ready for the warning",
        *asked.setup,
        *["export HF_HUB_OFFLINE=1 WANDB_MODE=offline"] * (not profile.internet),
        _enter(plan.folder),
        f"exec {shlex.join([profile.python or sys.executable, '-P', '-m', module, '.', job.name])}",
    ]
    return "\n".join(lines) + "\n"
