"""A cluster profile: what one site needs in a job script."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from socgym.core.settings import Settings, Versioned, added_later

Stage = Literal["check", "simulate", "judge", "train", "audit", "report"]
Word = Annotated[str, Field(pattern=r"^[\w.,:+@/-]+$")]
_TIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")
_OURS = {"array", "chdir", "dependency", "job-name", "output", "error", "signal", "no-requeue", "wrap", "wait"}
_OURS |= {"nodes", "ntasks", "ntasks-per-node", "clusters", "open-mode", "kill-on-invalid-dep"}
_OURS |= {"partition", "qos", "time"}


def seconds_in(time: str) -> int:
    """As sbatch reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    if not (match := _TIME.fullmatch(time)):
        raise ValueError(f"'{time}' is not a time such as 90 (minutes), 4:00:00 or 2-00:00:00")
    days, *parts = match.groups()
    units = (3600, 60, 1) if days or parts[2] else (60, 1, 0)
    return int(days or 0) * 86400 + sum(int(part or 0) * unit for part, unit in zip(parts, units, strict=True))


class Resources(Settings):
    partition: Word | None = None
    """The SLURM partition. By default, the cluster's own."""
    account: Word | None = None
    """The account that the jobs are charged to."""
    qos: Word | None = None
    """The SLURM quality of service."""
    gpu_type: Word | None = None
    """The kind of GPU as the cluster names it, such as `a100`."""
    gpus: int | None = Field(default=None, ge=0)
    """GPUs on each node. By default, as many as the stage uses; 0 for a cluster without any."""
    gpu_memory: float | None = added_later(None, gt=0)
    """Of one GPU, in GB. By default it follows from `gpu_type`, or from `socgym doctor --gpu`."""
    cpus: int | None = Field(default=None, ge=1)
    """Cores on each node. By default, four for each GPU."""
    memory: Annotated[str, Field(pattern=r"^\d+[KMGT]B?$")] | None = None
    """On each node, such as `48G`. By default, half as much again as the plan says for a job with a model."""
    time: str | None = None
    """A job's time limit. By default, twice the plan's `most_hours`, from half an hour to four hours."""
    shards: int | None = Field(default=None, ge=1, le=1000)
    """How many jobs share the runs of a simulation or an audit. By default 4, and 1 for a `vllm:` model."""
    max_parallel: int | None = Field(default=None, ge=1)
    """The most of those that run at once."""
    setup: list[str] = []
    """Shell lines that each job runs first, such as `module load cuda`."""
    flags: list[str] = []
    """Further flags for `sbatch`."""

    @property
    def memory_gb(self) -> float | None:
        size = (self.memory or "").removesuffix("B")
        return int(size[:-1]) * 1024.0 ** ("KMGT".index(size[-1]) - 2) if size else None

    @field_validator("partition", "account", "qos", "gpu_type", "time", mode="before")
    @classmethod
    def _numbers_are_text(cls, value: Any) -> Any:
        return str(value) if type(value) is int else value

    @field_validator("time")
    @classmethod
    def _is_a_time(cls, time: str | None) -> str | None:
        if time is not None and seconds_in(time) < 60:
            raise ValueError(f"'{time}' is less than a minute")
        return time

    @field_validator("setup", "flags", mode="before")
    @classmethod
    def _lines_of_a_block(cls, value: Any) -> Any:
        return value.splitlines() if isinstance(value, str) else value

    @field_validator("flags")
    @classmethod
    def _leaves_ours_alone(cls, flags: list[str]) -> list[str]:
        for flag in flags:
            if not (flag.isprintable() and re.fullmatch(r"--[a-z-]+(=[^\"\\]+)?", flag)):
                raise ValueError(f"write each as --name or --name=value, with no quotes, and not as {flag!r}")
            if flag[2:].partition("=")[0] in _OURS:
                raise ValueError(f"{flag} cannot be given, since socgym sets it, or it has a key of its own")
        return flags


class Profile(Resources, Versioned):
    python: str | None = None
    """The Python on the compute nodes, with socgym installed. By default, the one that submits."""
    internet: bool = True
    """Whether compute nodes are online. If not, jobs use only downloaded models, and W&B is offline."""
    rendezvous_host: Word | None = None
    """Where the nodes of a training meet. By default, the first node's address."""
    warning_seconds: int = Field(default=300, ge=1, le=65535)
    """How long before its time limit a job saves and queues itself again."""
    stages: dict[Stage, dict[str, Any]] = {}
    """By stage, changes to the resources above."""

    @model_validator(mode="after")
    def _stages_are_valid(self) -> Self:
        for stage in self.stages:
            self.resources(stage)
        return self

    def resources(self, stage: Stage) -> Resources:
        """A stage's own values replace the general ones, but its set-up lines and flags are added to them."""
        general = self.model_dump(include=set(Resources.model_fields))
        if stage in ("check", "report"):
            general["gpus"] = None
        own = Resources.parse(self.stages.get(stage, {}), f"the cluster profile's stages.{stage}")
        added = {"setup": self.setup + own.setup, "flags": self.flags + own.flags}
        return Resources.model_validate(general | own.model_dump(exclude_unset=True) | added)
