"""What works on this machine, and the command that mends each lack."""

import importlib.util
import json
import shutil
import subprocess
from collections.abc import Callable, Coroutine, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.records import Json, read_json
from socgym.core.settings import Overrides, PathLike
from socgym.core.tracking import is_logged_in
from socgym.gym.node_check.checks import RESULT, check_node
from socgym.models.base import Backend, GenerateRequest, Message, Sampling, ScoreRequest
from socgym.models.cards import driver_version
from socgym.models.opening import kind_of
from socgym.models.source import Source

_EXTRAS = {
    "train": ("torch", "transformers", "trl", "peft", "accelerate", "datasets", "llguidance", "numba", "wandb"),
    "deepspeed": ("deepspeed",),
    "vllm": ("vllm",),
    "web": ("fastapi", "uvicorn"),
}
_QUESTION: list[Message] = [
    {"role": "user", "content": 'Pick a side. Reply with only this JSON: {"side": "Left"} or {"side": "Right"}'}
]
# The prompt does not mention this value, so only an enforced schema produces it.
_UNASKED = {"side": "Upward"}
_SCHEMA = {
    "type": "object",
    "properties": {"side": {"type": "string", "enum": [_UNASKED["side"]]}},
    "required": ["side"],
    "additionalProperties": False,
}


def _check(name: str, ok: bool, found: str, fix: str) -> Json:
    return {"name": name, "ok": ok, "found": found, "fix": None if ok else fix}


def doctor(
    model: str | None = None,
    *,
    gpu: bool = False,
    cluster: PathLike | None = None,
    out: PathLike = "runs/doctor",
    overrides: Overrides = None,
) -> list[Json]:
    """Each check's `name`, whether it is `ok`, what was `found`, and the `fix`. A model is sent a few short calls.

    With `gpu`, random weights are played and tuned. With a `cluster` profile, that is a job, which writes to `out`.
    """
    source, rest = Source.named(model or "", None, overrides)
    if rest or (overrides and not (model or gpu)):
        raise SocgymError(
            f"doctor takes backend settings only, with --model or --gpu: not {next(iter(rest or overrides or ()))}"
        )
    if cluster and (model or not gpu):
        raise SocgymError("--cluster goes with --gpu, and not with --model")
    if cluster:
        from socgym.gym.api.cluster import submit_node_check

        job = submit_node_check(source.backend, cluster, out)["jobs"][-1]
        if job["finished"]:
            return list(read_json(Path(out, RESULT))["checks"])
        return [_check("job", True, f"is in the queue: see socgym status {out}, and then give this command again", "")]
    found = [*_devices(), *_extras(), _slurm(), _wandb(), *(_model(source) if model else ())]
    return found + (check_node(source.backend) if gpu else [])


def _devices() -> Iterator[Json]:
    if importlib.util.find_spec("torch") is None:
        yield _check("devices", False, "unknown without torch", "pip install '.[train]' in a socgym checkout")
        return
    import torch

    yield _check("processor", True, f"{torch.get_num_threads()} threads", "")
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    found = [f"{card.name} ({card.total_memory >> 30} GB)" for card in cards] + [
        "Apple MPS"
    ] * torch.backends.mps.is_available()
    wrong_build = shutil.which("nvidia-smi") and not torch.version.cuda
    fix = (
        "pip install --force-reinstall torch  (this build has no CUDA)"
        if wrong_build
        else "use a GPU node, or a small model"
    )
    versions = f" (driver {driver}, torch for CUDA {torch.version.cuda})" if (driver := driver_version()) else ""
    yield _check("GPU", bool(found), (", ".join(found) or "none") + versions, fix)


def _extras() -> Iterator[Json]:
    for extra, packages in _EXTRAS.items():
        missing = [name for name in packages if importlib.util.find_spec(name) is None]
        found = ", ".join(f"{name} {metadata.version(name)}" for name in packages[:4] if name not in missing)
        lack = f"lacks {', '.join(missing)}"
        yield _check(
            f"{extra} extra", not missing, lack if missing else found, f"pip install '.[{extra}]' in a socgym checkout"
        )


def _slurm() -> Json:
    if not shutil.which("sbatch"):
        return _check("SLURM", False, "no sbatch", "on a cluster, use a login node, or: module load slurm")
    try:
        asked = subprocess.run(["sinfo", "--noheader", "--format=%R"], capture_output=True, text=True, timeout=10)
        found = (
            f"partitions {', '.join(asked.stdout.split())}"
            if not asked.returncode
            else asked.stderr.strip().splitlines()[-1]
        )
    except (OSError, subprocess.TimeoutExpired, IndexError):
        return _check("SLURM", False, "sinfo does not answer", "scontrol ping")
    return _check("SLURM", not asked.returncode, found, "scontrol ping")


def _wandb() -> Json:
    if importlib.util.find_spec("wandb") is None:
        return _check("W&B", False, "not installed, so nothing is tracked", "pip install wandb, then wandb login")
    found = "logged in" if is_logged_in() else "no login, so runs stay offline"
    return _check("W&B", is_logged_in(), found, "wandb login")


def _model(source: Source) -> Iterator[Json]:
    # A lack stops a served model for good, so it is opened anew for each question. Other models lack nothing.
    quick = source.model_copy(update={"backend": source.backend.model_copy(update={"retries": 1})})
    questions = list(_QUESTIONS.items())
    for batch in [[one] for one in questions] if kind_of(source.model)[0] == "openai" else [questions]:
        name, (_, fix) = batch[0]
        try:
            with quick.open() as lineup:
                for name, (ask, fix) in batch:
                    yield _check(name, *tasks.run_to_end(ask(lineup.lead)), fix)
        except SocgymError as error:
            yield _check(name, False, str(error), fix)
            if name == questions[0][0]:
                return


async def _replies(backend: Backend) -> tuple[bool, str]:
    reply = await backend.generate(GenerateRequest(_QUESTION, Sampling(), 0))
    # A wordy model's server works all the same.
    wrote = not reply.failure or reply.is_beginning
    return wrote, f"{getattr(backend, 'server', 'it')} wrote {reply.text[:60]!r}" if wrote else reply.why


async def _temperature(backend: Backend) -> tuple[bool, str]:
    await backend.generate(GenerateRequest(_QUESTION, Sampling(temperature=0.3, top_p=0.95, max_tokens=16), 0))
    return True, "temperature and top-p are accepted"


async def _schemas(backend: Backend) -> tuple[bool, str]:
    reply = await backend.generate(GenerateRequest(_QUESTION, Sampling(), 0, _SCHEMA, constrained=True))
    try:
        enforced = json.loads(reply.text) == _UNASKED
    except ValueError:
        enforced = False
    return enforced, "schemas are enforced" if enforced else reply.why or "a schema is accepted and not enforced"


async def _scores(backend: Backend) -> tuple[bool, str]:
    left, _ = (await backend.score(ScoreRequest(_QUESTION, '{"side": "', ["Left", "Right"]))).probabilities
    how = "exactly" if getattr(backend, "scores_exactly", True) else "from their first tokens"
    return True, f"options are scored {how} (Left {left:.0%}, Right {1 - left:.0%})"


_QUESTIONS: dict[str, tuple[Callable[[Backend], Coroutine[Any, Any, tuple[bool, str]]], str]] = {
    "free mode": (
        _replies,
        "check --model, --base-url and the key; a thinking model needs --set sampling.max_tokens=4096",
    ),
    "sampling": (_temperature, "--set sampling.temperature=1 --set sampling.top_p=1"),
    "constrained mode": (_schemas, "--mode free"),
    "choice mode": (_scores, "--mode constrained, or --mode free"),
}
