"""Where a model is to be found. Unlike its identity, that may change between two commands."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self

from socgym.core.errors import SocgymError
from socgym.core.models.base import Backend, BackendSettings
from socgym.core.models.opening import open_model
from socgym.core.records import Json, read_json
from socgym.core.settings import Versioned, override

Overrides = Mapping[str, Any] | None
PathLike = str | Path
MODEL = "model.json"


class Source(Versioned):
    model: str
    adapter: Path | None = None
    backend: BackendSettings = BackendSettings()

    @classmethod
    def named(cls, model: str, adapter: PathLike | None, overrides: Overrides) -> tuple[Self, Json]:
        """Also returns the overrides that are not about the model."""
        ours = {key: value for key, value in (overrides or {}).items() if key.split(".")[0] == "backend"}
        rest = {key: value for key, value in (overrides or {}).items() if key not in ours}
        name = str(Path(model).resolve()) if Path(model).is_dir() else model
        return cls.parse(
            override({"model": name, "adapter": adapter and Path(adapter).resolve()}, ours), "settings"
        ), rest

    @classmethod
    def of_simulation(cls, folder: Path, overrides: Overrides) -> Self:
        if not (folder / MODEL).exists() and "model" not in (overrides or {}):
            raise SocgymError(f"{folder} does not say where its model is: add --set model=NAME")
        stored = read_json(folder / MODEL) if (folder / MODEL).exists() else {}
        return cls.parse(override(stored, overrides or {}), "settings")

    def open(self) -> AbstractContextManager[Backend]:
        return open_model(self.model, self.backend, self.adapter)

    def check_played(self, backend: Backend, simulation: Json) -> None:
        if backend.identity != simulation["model"]:
            raise SocgymError(f"{self.model} is not the model that played this simulation: {simulation['model']}")
