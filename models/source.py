"""Where a model is to be found. Unlike its identity, that may change between two commands."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from pydantic import PrivateAttr

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import Overrides, PathLike, Versioned, override
from socgym.models.base import Backend
from socgym.models.lineup import Lineup
from socgym.models.opening import anchored, check_settings_apply, kind_of, open_model, weights_of
from socgym.models.settings import BackendSettings
from socgym.models.usage import Meter, read_usage

MODEL = "model.json"


def with_usage(result: Json, folder: Path) -> Json:
    return {**result, "usage": spent} if (spent := read_usage(folder)) else result


class Source(Versioned):
    model: str
    adapter: Path | None = None
    backend: BackendSettings = BackendSettings()
    _tuned_from: str | None = PrivateAttr(default=None)

    @classmethod
    def named(cls, model: str, adapter: PathLike | None, overrides: Overrides) -> tuple[Self, Json]:
        """Also returns the overrides that are not about the model."""
        ours = {key: value for key, value in (overrides or {}).items() if key.split(".")[0] == "backend"}
        rest = {key: value for key, value in (overrides or {}).items() if key not in ours}
        return cls.parse(
            override({"model": anchored(model), "adapter": adapter and Path(adapter).resolve()}, ours), "settings"
        ), rest

    @property
    def gpus(self) -> int:
        """How many it plays on."""
        kind, vllm = kind_of(self.model)[0], self.backend.vllm
        if self.backend.device == "cpu" or kind not in ("local", "vllm"):
            return 0
        return vllm.tensor_parallel_size * vllm.data_parallel_size if kind == "vllm" else 1

    def tuned_as(self, tuned: Path) -> Self:
        """`tuned` is what training leaves: a folder named `adapter`, or a whole `model`."""
        if tuned.name == "model":
            whole = self.model_copy(update={"model": "vllm:" * self.model.startswith("vllm:") + str(tuned.resolve())})
            whole._tuned_from = self.of_its_size
            return whole
        return self.model_copy(update={"adapter": tuned})

    @property
    def of_its_size(self) -> str:
        """A model whose config can be read now. One that training will leave is not there yet."""
        return self._tuned_from or self.model

    def beside(self, name: str) -> Self:
        """Another model, as a role or a variant has it opened."""
        return type(self)(model=name, backend=self.backend.at_server_of(name))

    def in_this_process(self) -> Self:
        """As training loads it, with no server."""
        return self.model_copy(update={"model": weights_of(self.model) or self.model})

    def on_a_processor(self) -> Self:
        return self.model_copy(update={"backend": self.backend.model_copy(update={"device": "cpu"})})

    @contextmanager
    def open(self, folder: Path | None = None) -> Iterator[Lineup]:
        """A server's calls are counted toward `folder`."""
        check_settings_apply(self.model, self.backend)
        with (
            closing(Meter(self.backend, folder)) as meter,
            open_model(self.model, self.backend, self.adapter, meter) as lead,
            closing(Lineup(lead, self.backend, meter)) as lineup,
        ):
            yield lineup

    def check_played(self, backend: Backend, simulation: Json) -> None:
        if backend.identity != simulation["model"]:
            raise SocgymError(f"{self.model} is not the model that played this simulation: {simulation['model']}")


def tuned_source(base: Source, product: str, loop: Path, rounds: int) -> Source:
    """`product` is what training leaves: an `adapter`, or a whole `model`."""
    if rounds:
        return base.tuned_as(loop / f"round-{rounds}" / "train" / product)
    return base.model_copy(update={"adapter": None})
