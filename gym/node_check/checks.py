"""The order of the trials, and the speeds that they leave for later plans."""

import platform
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from socgym.core.errors import SocgymError, first_line, require_train_extra
from socgym.core.progress import say
from socgym.core.records import Json, write_json
from socgym.gym.graph.speeds import Speeds, save_speeds
from socgym.gym.graph.steps import Graph, Load, Site, Step
from socgym.models.served.vllm_process import find_command
from socgym.models.settings import BackendSettings
from socgym.models.sizes import Size
from socgym.models.source import Source
from socgym.trainers.launch import THIS_MACHINE, Allocation
from socgym.trainers.settings import TrainSettings

RESULT = "doctor.json"
_FIX = "check that torch suits the driver, as socgym doctor shows them; do not publish from this node until it passes"


def check_node(
    backend: BackendSettings, allocation: Allocation = THIS_MACHINE, scratch: Path | None = None
) -> list[Json]:
    """`scratch` must be a folder that all nodes share, if there are several."""
    require_train_extra("doctor --gpu")
    import torch

    from socgym.gym.node_check.random_model import FOR_A_GPU, FOR_A_PROCESSOR, save_random_model
    from socgym.gym.node_check.trials import Found, Trials
    from socgym.models.local.loading import pick_device

    is_gpu = (device := pick_device(backend)).type == "cuda"
    usual = {"dtype": "bfloat16", "cache_mb": 2048} if is_gpu else {}
    backend, sizes = (
        backend.model_copy(
            update={k: v for k, v in usual.items() if getattr(backend, k) == getattr(BackendSettings(), k)}
        ),
        FOR_A_GPU if is_gpu else FOR_A_PROCESSOR,
    )
    with TemporaryDirectory(dir=scratch, prefix=".doctor-") as folder:
        save_random_model(sizes, backend.dtype, device, model := Path(folder, "model"))
        trials = Trials(model, backend, 64 if is_gpu else 8, allocation)
        named: dict[str, Callable[[], Found]] = {"scoring": trials.scoring, "generation": trials.generation}
        named |= {"SFT": trials.sft, "DPO": trials.dpo, "ranks": trials.communication}
        with suppress(SocgymError):
            named |= {"vLLM": trials.vllm} if find_command(backend.vllm) else {}
        checks = [_tried(name, trial) for name, trial in {**named, "memory": trials.memory}.items()]
    if all(check["ok"] for check in checks):
        rates = {what: rate * Size.of(sizes).used_by_a_token for what, rate in trials.rates.items()}
        name = (
            torch.cuda.get_device_name(device)
            if is_gpu
            else f"{platform.machine()} with {torch.get_num_threads()} thread(s)"
        )
        path = save_speeds(
            Speeds.model_validate({"device": name, "is_gpu": is_gpu, "memory_gb": trials.card_gb, **rates})
        )
        checks.append({"name": "speeds", "ok": True, "found": f"of {name}, kept for --plan in {path}", "fix": None})
    return checks


def _tried(name: str, trial: Callable[[], tuple[bool, str]]) -> Json:
    say(f"Trying {name}")
    try:
        ok, found = trial()
    except Exception as error:  # what a broken node raises is the finding
        ok, found = False, f"{type(error).__name__}: {first_line(error)}"
    return {"name": name, "ok": ok, "found": found, "fix": None if ok else _FIX}


def node_check_graph(backend: BackendSettings, gpus: int, folder: Path) -> Graph:
    def work(site: Site) -> None:
        with site.allocation() as allocation:
            checks = check_node(backend, allocation, folder)
        write_json(folder / RESULT, {"format": 1, "checks": checks})
        for check in checks:
            say(f"{'ok' if check['ok'] else 'no'}  {check['name']}: {check['found']}")
        for check in (check for check in checks if not check["ok"]):
            raise SocgymError(f"{check['name']}: {check['found']}")

    # The model is made in the job, so the plan knows it as one of unknown size.
    load = Load([Source(model=str(folder), backend=backend)], TrainSettings(gpus_per_node=gpus, batch_size=gpus))
    return Graph(folder, [Step("doctor", "train", work, loads=load)])
