"""What a scenario declares, and how one is found by name."""

import importlib
import pkgutil
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from socgym.core.copies import version_of
from socgym.core.errors import SocgymError, first_line, unknown
from socgym.core.reading import READER
from socgym.core.settings import Settings
from socgym.core.user_code import import_file
from socgym.sims import scenarios
from socgym.sims.decision import Decision, Value
from socgym.sims.phrases import Phrasebook, read_phrasebook

if TYPE_CHECKING:
    from socgym.sims.engine import Run

P = TypeVar("P", bound=Settings)
Metrics = Mapping[str, float | None]
"""None where a run leaves a metric undefined, such as a share of nothing."""
SHIPPED = Path(str(files("socgym.sims.scenarios")))
LIBRARY = SHIPPED.parent / "library"
ENTRY_POINTS = "socgym.scenarios"


@dataclass(frozen=True)
class Contrast(Generic[P]):
    """A real change that a model must keep responding to, or its steadiness is worth nothing."""

    option: Value
    description: str
    """Completes "chooses the option more ..."."""
    pairs: Callable[[P], Sequence[tuple[Decision, Decision]]]
    """Fixed states that differ only in that change, the one that favours the option first."""
    counts: Callable[[Decision], Collection[Value]] | None = None
    """If `option` names several answers together, such as the upper half of a scale: which they are."""

    def chance(self, decision: Decision, chances: Sequence[float]) -> float:
        counted = self.counts(decision) if self.counts else [self.option]
        return sum(chances[decision.options.index(option)] for option in counted)


@dataclass(frozen=True)
class People:
    """A table of how people acted, by state."""

    table: Path
    state: Sequence[str]
    """The columns that make a state unless the user names others."""
    credit: str


@dataclass(frozen=True)
class Treatment:
    """A change to the params, and what it is known to do to the first metric."""

    params: Mapping[str, Any]
    expect: Literal["higher", "lower"]
    finding: str


@dataclass(frozen=True, kw_only=True)
class Scenario(Generic[P]):
    domain: str
    description: str = ""
    source: str = ""
    params: type[P]
    play: Callable[["Run", P], Awaitable[Metrics]]
    ranges: Callable[[P], Mapping[str, tuple[float, float]]]
    """The lowest and highest possible value of each metric. The first metric is the default outcome."""
    decisions: Callable[[P], int] | None = None
    """About how many decisions a run puts to the model, for the estimate of time left."""
    contrast: Contrast[P] | None = None
    people: People | None = None
    personas: Path | None = None
    """A table of made-up personas, each with the factor by which it shifts the odds of an answer in training."""
    phrases: Path | Phrasebook | None = None
    treatment: Treatment | None = None
    variants: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    """For perturbations that only the scenario can define, such as `turn_order`: named changes to its params."""
    beside: Callable[[P], Mapping[str, Metrics]] = lambda params: {}
    """By source, figures to show beside the metrics, such as a paper's."""
    remarks: Callable[[P, Sequence[Metrics]], Sequence[str]] = lambda params, runs: []
    """What a reader of these runs must be told."""
    file: Path | None = None
    """The scenario file that it was read from."""

    @property
    def phrasebook(self) -> Phrasebook:
        return self.phrases if isinstance(self.phrases, Phrasebook) else read_phrasebook(self.phrases)


def python_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(scenarios.__path__) if module.name[0] != "_")


def library_names() -> list[str]:
    return sorted(path.stem for path in LIBRARY.glob("*.yaml"))


def scenario_names() -> list[str]:
    return sorted({*python_names(), *library_names(), *metadata.entry_points(group=ENTRY_POINTS).names})


def file_of(name: str) -> Path | None:
    """The user's own file, if `name` is `file.yaml`, `file.py` or `file.py:name`."""
    path = name.rpartition(":")[0] if ".py:" in name else name
    return Path(path) if path.lower().endswith((".py", ".yaml", ".yml")) else None


def anchored_scenario(name: str, folder: Path = Path()) -> str:
    return str((folder / name).resolve()) if file_of(name) else name


def find_scenario(name: str) -> Scenario[Any]:
    if not (path := file_of(name)):
        return _by_name(name)
    if path.suffix.lower() != ".py":
        return _from_file(path, version_of(path))
    module, variable = import_file(path), name.rpartition(":")[2] if ".py:" in name else "scenario"
    found = _as_scenario(getattr(module, variable, None), f"{path} must define `{variable} = Scenario(...)`")
    for file in (found.file, found.phrases, found.personas, found.people and found.people.table):
        if isinstance(file, Path):
            getattr(module, READER).note(file)
    return found


@lru_cache(64)
def _from_file(path: Path, version: object) -> Scenario[Any]:
    from socgym.sims.declared.playing import read_scenario

    return read_scenario(path)


@cache
def _by_name(name: str) -> Scenario[Any]:
    if name in python_names():
        found, lack = importlib.import_module(f"{scenarios.__name__}.{name}").scenario, ""
    elif name in library_names():
        found, lack = LIBRARY / f"{name}.yaml", ""
    elif name in (installed := metadata.entry_points(group=ENTRY_POINTS)).names:
        try:
            found, lack = installed[name].load(), f"the entry point {name} must be a Scenario, or a file's Path"
        except (ImportError, AttributeError) as error:
            raise SocgymError(f"cannot load the entry point {name}: {first_line(error)}") from error
    else:
        raise SocgymError(unknown("scenario", name, scenario_names()))
    return _as_scenario(found, lack)


def _as_scenario(found: object, lack: str) -> Scenario[Any]:
    if isinstance(found, Path):
        return _from_file(found, version_of(found))
    if not isinstance(found, Scenario):
        raise SocgymError(lack)
    return found
