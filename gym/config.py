"""Finding and reading suites and loop configs."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from socgym.audits.suite import Name, Suite
from socgym.core.errors import SocgymError, unknown
from socgym.core.models.base import BackendSettings
from socgym.core.records import Json
from socgym.core.settings import Settings, Versioned, override
from socgym.core.tracking import TrackingSettings
from socgym.core.yamlfiles import read_yaml
from socgym.judges.settings import JudgeSettings, RowSettings
from socgym.sims.reference import ReferenceSettings
from socgym.trainers.settings import TrainSettings

SHIPPED = Path(str(files("socgym.configs")))


class CollectSettings(Settings):
    """The runs whose replies are judged: `seeds` of them for each seen wording and setting."""

    seeds: int = Field(default=4, ge=1, le=10_000)
    settings: dict[Name, Json] = Field(default={"plain": {}}, min_length=1)
    """Changes to the suite's params. A model that meets only one kind of opponent visits few states."""
    temperature: float | None = Field(default=None, ge=0)
    """Above the audit's, it leads the model into states that it would otherwise avoid."""


class LoopConfig(Versioned):
    model: str
    backend: BackendSettings = BackendSettings()
    suite: Suite
    rounds: int = Field(default=1, ge=1, le=100)
    audit_every_round: bool = False
    collect: CollectSettings = CollectSettings()
    reference: ReferenceSettings = ReferenceSettings()
    judge: JudgeSettings = JudgeSettings()
    rows: RowSettings = RowSettings()
    train: TrainSettings = TrainSettings()
    wandb: TrackingSettings = TrackingSettings()

    @model_validator(mode="after")
    def _has_wordings_to_play(self) -> Self:
        if not self.suite.seen:
            raise ValueError("the suite lists no seen wordings to play and judge")
        return self


def _find(name: str | Path, kind: str, shipped: Path, beside: Path = Path()) -> Path:
    """A file of that path or, for a bare name, the shipped one."""
    path = beside / name
    if path.is_file():
        return path
    names = {file.stem: file for file in shipped.glob("*.yaml")}
    if str(name) in names:
        return names[str(name)]
    if path.suffix in (".yaml", ".yml") or len(Path(name).parts) > 1:
        raise SocgymError(f"the {kind} {path} does not exist")
    raise SocgymError(unknown(kind, str(name), names))


def _beside(data: Json, key: str, folder: Path, suffix: str = "") -> None:
    """Paths in a file are relative to that file."""
    if isinstance(data.get(key), str) and data[key].endswith(suffix):
        data[key] = str((folder / data[key]).resolve())


def _suite_data(name: str | Path, beside: Path = Path()) -> Json:
    path = _find(name, "suite", SHIPPED / "suites", beside)
    data = read_yaml(path)
    _beside(data, "scenario", path.parent, ".py")
    return data


def read_suite(name: str | Path, overrides: Mapping[str, Any]) -> Suite:
    return Suite.parse(override(_suite_data(name), overrides), f"suite {name}")


def read_loop_config(name: str | Path, overrides: Mapping[str, Any]) -> LoopConfig:
    """`suite` is a name, a path, or a mapping whose optional `extends` names the suite that it changes."""
    path = _find(name, "config", SHIPPED)
    data = read_yaml(path)
    if isinstance(data.get("reference"), dict):
        _beside(data["reference"], "table", path.parent)
    overrides = dict(overrides)
    suite, beside = (overrides.pop("suite"), Path()) if "suite" in overrides else (data.get("suite"), path.parent)
    if isinstance(suite, str):
        suite = {"extends": suite}
    if isinstance(suite, dict):
        _beside(suite, "scenario", beside, ".py")
        data["suite"] = merge(_suite_data(str(suite.pop("extends")), beside) if "extends" in suite else {}, suite)
    # So that `--set params.rounds=5` means the same to every command.
    suite_keys = Suite.model_fields.keys() - LoopConfig.model_fields.keys()
    placed = {f"suite.{key}" if key.split(".")[0] in suite_keys else key: value for key, value in overrides.items()}
    return LoopConfig.parse(override(data, placed), f"config {name}")


def merge(suite: Json, changes: Json) -> Json:
    """Settings of the baseline change key by key. Lists of wordings are replaced whole."""
    inner = {
        key: suite[key] | changes[key] for key in ("params", "sampling", "wording") if _both_map(suite, changes, key)
    }
    return suite | changes | inner


def _both_map(one: Json, other: Json, key: str) -> bool:
    return isinstance(one.get(key), dict) and isinstance(other.get(key), dict)
