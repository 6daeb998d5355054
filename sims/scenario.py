"""What a scenario declares, and how one is found by name."""

import importlib
import pkgutil
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from socgym.core.errors import SocgymError, unknown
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


@dataclass(frozen=True, kw_only=True)
class Scenario(Generic[P]):
    domain: str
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
    phrases: Path | None = None
    variants: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    """For perturbations that only the scenario can define, such as `turn_order`: named changes to its params."""
    beside: Callable[[P], Mapping[str, Metrics]] = lambda params: {}
    """By source, figures to show beside the metrics, such as a paper's."""
    remarks: Callable[[P, Sequence[Metrics]], Sequence[str]] = lambda params, runs: []
    """What a reader of these runs must be told."""

    @property
    def phrasebook(self) -> Phrasebook:
        return read_phrasebook(self.phrases)


def scenario_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(scenarios.__path__) if module.name[0] != "_")


@cache
def find_scenario(name: str) -> Scenario[Any]:
    """A shipped scenario's name, or the path of a Python file that defines `scenario`."""
    if name.endswith(".py"):
        module = import_file(Path(name))
    elif name in scenario_names():
        module = importlib.import_module(f"{scenarios.__name__}.{name}")
    else:
        raise SocgymError(unknown("scenario", name, scenario_names()))
    scenario = getattr(module, "scenario", None)
    if not isinstance(scenario, Scenario):
        raise SocgymError(f"{name} must define `scenario = Scenario(...)`")
    return scenario
