"""A vLLM server of our own, on loopback, that never outlives the command."""

import asyncio
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from socgym.core import warden
from socgym.core.errors import SocgymError
from socgym.core.keys import VARIABLE
from socgym.core.records import read_json
from socgym.models.cards import gpu_memory_here
from socgym.models.memory_needed import bytes_for_vllm
from socgym.models.served.faults import Fault
from socgym.models.served.replica import Replica
from socgym.models.settings import BackendSettings, VllmSettings
from socgym.models.sizes import GB, size_of

BASE = "base"
_MOST_OF_A_CARD = 0.9
_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
_ERROR_LINE = re.compile(r"\b\w*(?:Error|Exception|error): .*")
_CAUSE_ON_THE_NEXT_LINE = re.compile(r"(validation errors? for \w+)\n(?:.*pid=\d+\)\S*)?\s*")
_POINTS_ELSEWHERE = "See root cause above"


def check_flags(settings: VllmSettings) -> None:
    if any(map(VARIABLE.search, settings.flags)):
        raise SocgymError(
            "backend.vllm.flags holds a key, which vLLM would write to its log and show to other users of the "
            "machine: put it in the environment variable that vLLM reads for it"
        )


def find_command(settings: VllmSettings) -> str:
    beside_python = str(Path(sys.executable).parent)
    if found := shutil.which(settings.command, path=beside_python) or shutil.which(settings.command):
        return found
    raise SocgymError(
        f"vllm: models need the 'vllm' extra (there is no program '{settings.command}'): in a socgym checkout, run "
        "pip install '.[vllm]', or set backend.vllm.command to vLLM in another environment"
    )


def share_of_the_card(weights: Path, settings: BackendSettings) -> float | None:
    """Left to itself, vLLM takes nine tenths, and leaves no room for a judge."""
    size, card = size_of(str(weights)), gpu_memory_here()
    return min(round(bytes_for_vllm(size, settings) / GB / card, 2), _MOST_OF_A_CARD) if size and card else None


def server_flags(settings: BackendSettings, adapter: tuple[str, Path] | None, share: float | None = None) -> list[str]:
    own = settings.vllm
    values: dict[str, object] = {
        "served-model-name": BASE,
        "dtype": settings.dtype,
        # A model's generation_config would add its own top-k and repetition penalty.
        "generation-config": "vllm",
        "structured-outputs-config": json.dumps({"backend": "guidance", "disable_any_whitespace": True}),
        "tensor-parallel-size": own.tensor_parallel_size,
        "data-parallel-size": own.data_parallel_size,
        "gpu-memory-utilization": own.gpu_memory_utilization or share,
        "max-model-len": own.max_model_len,
    }
    if adapter:
        name, folder = adapter
        config = read_json(folder / "adapter_config.json")
        rank = max([config.get("r", 8), *(config.get("rank_pattern") or {}).values()])
        values |= {
            "lora-modules": json.dumps({"name": name, "path": str(folder.resolve())}),
            "max-lora-rank": next((size for size in _LORA_RANKS if size >= rank), rank),
            "lora-dtype": "bfloat16" if settings.dtype == "float32" else None,  # vLLM has no float32 adapters
        }
    flags = [part for key, value in values.items() if value is not None for part in (f"--{key}", str(value))]
    return [*flags, "--enable-prefix-caching", *["--enable-lora"] * bool(adapter), *own.flags]


class VllmProcess:
    def __init__(
        self, weights: Path, settings: BackendSettings, adapter: tuple[str, Path] | None, logs: Path | None
    ) -> None:
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        # The key keeps out other users of the node, and shows that it is our server that answers on the port.
        self.url, self.key = f"http://127.0.0.1:{port}/v1", secrets.token_hex(16)
        self._timeout = settings.vllm.startup_timeout
        command = [find_command(settings.vllm), "serve", str(weights), "--host", "127.0.0.1", "--port", str(port)]
        quiet = {"VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1", "VLLM_HOST_IP": "127.0.0.1"}
        if logs:
            logs.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(prefix="vllm-", suffix=".log", dir=logs, delete=False) as log:
            self.log = Path(log.name)
            self._warden = subprocess.Popen(
                warden.command([*command, *server_flags(settings, adapter, share_of_the_card(weights, settings))]),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env={**quiet, **os.environ, "VLLM_API_KEY": self.key},
                start_new_session=True,
            )

    async def ready(self) -> None:
        probe, deadline = Replica(self.url, self.key, 1, 10), time.monotonic() + self._timeout
        while not (death := self.cause_of_death()):
            try:
                await probe.send("models", None)
                return
            except Fault:
                if time.monotonic() > deadline:
                    raise SocgymError(
                        f"vLLM was not ready after {self._timeout:g} s: see {self.log}, or raise "
                        "backend.vllm.startup_timeout"
                    ) from None
                await asyncio.sleep(0.5)
        raise SocgymError(f"vLLM did not start: {death}")

    def cause_of_death(self) -> str | None:
        if self._warden.poll() is None:
            return None
        lines = _CAUSE_ON_THE_NEXT_LINE.sub(r"\1: ", self.log.read_text(errors="replace")).splitlines()
        lines = list(filter(str.strip, lines))
        errors = [found[0] for line in lines if (found := _ERROR_LINE.search(line)) and _POINTS_ELSEWHERE not in line]
        return f"{(errors[-1] if errors else ' '.join(lines[-2:]))[:600]} (the whole log is {self.log})"

    def stop(self) -> None:
        """Returns once the workers are gone too, and their GPU memory with them."""
        try:
            family = psutil.Process(self._warden.pid).children(recursive=True) if self._warden.poll() is None else []
        except psutil.NoSuchProcess:
            family = []
        self._warden.communicate()
        deadline = time.monotonic() + warden.GRACE_SECONDS
        while any(map(_is_alive, family)) and time.monotonic() < deadline:
            time.sleep(0.05)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
