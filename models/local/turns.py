"""Models that do not fit in memory together take turns: each stays until nothing more is asked of it."""

import asyncio
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager

import torch
from safetensors import safe_open

from socgym.core.progress import say
from socgym.models.local.files import ModelFiles
from socgym.models.main_memory import free_memory

_SECONDS_IDLE = 0.05
_WITH_ACTIVATIONS = 1.3


class Resident:
    """A back end that loads its weights when it is first asked, and can give them up."""

    device: torch.device
    turns: "Turns | None" = None

    @property
    def bytes_to_load(self) -> int:
        """Zero while it is loaded."""
        raise NotImplementedError

    def unload(self) -> None:
        raise NotImplementedError

    @asynccontextmanager
    async def its_turn(self) -> AsyncIterator[None]:
        if not (turns := self.turns):
            yield
            return
        await turns.wait_for(self)
        turns.under_way += 1
        try:
            yield
        finally:
            turns.under_way -= 1


class Turns:
    def __init__(self, models: list[Resident]) -> None:
        self._models, self._requests, self.under_way = models, 0, 0
        self._holder: Resident | None = None

    async def wait_for(self, model: Resident) -> None:
        while self._holder is not model:
            seen = self._requests
            if self._holder:
                await asyncio.sleep(_SECONDS_IDLE)
            if not self.under_way and seen == self._requests:
                for other in (other for other in self._models if other is not model):
                    other.unload()
                self._holder = model
        self._requests += 1


@contextmanager
def taking_turns(backends: Iterable[object], *, always: bool) -> Iterator[None]:
    by_device = defaultdict[torch.device, list[Resident]](list)
    for model in {id(one): one for one in backends if isinstance(one, Resident)}.values():
        by_device[model.device].append(model)
    for device, models in by_device.items():
        if len(models) > 1 and (always or sum(one.bytes_to_load for one in models) > _free_bytes(device)):
            say(f"{len(models)} models take turns in memory")
            turns = Turns(models)
            for model in models:
                model.turns = turns
    try:
        yield
    finally:
        for model in (model for models in by_device.values() for model in models):
            model.turns = None


def bytes_of(files: ModelFiles, dtype: str) -> int:
    files.fetch_weights()
    count = 0
    for path in files.folder.glob("*.safetensors"):
        with safe_open(path, "pt") as stored:
            count += sum(math.prod(stored.get_slice(name).get_shape()) for name in stored.keys())  # noqa: SIM118
    return int(count * getattr(torch, dtype).itemsize * _WITH_ACTIVATIONS)


def _free_bytes(device: torch.device) -> int:
    return int(torch.cuda.mem_get_info(device)[0]) if device.type == "cuda" else free_memory()
