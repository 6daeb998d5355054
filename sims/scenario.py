"""What a scenario declares."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from socgym.core.errors import SocgymError
from socgym.core.settings import Settings
from socgym.sims.classifier import Classifier
from socgym.sims.decision import Decision, Value
from socgym.sims.engine import Run
from socgym.sims.leanings import Author, Leaning
from socgym.sims.problems import Problems
from socgym.sims.wording.phrases import Phrasebook, read_phrasebook

P = TypeVar("P", bound=Settings)
Metrics = Mapping[str, float | None]
"""None where a run leaves a metric undefined, such as a share of nothing."""
SHIPPED = Path(str(files("socgym.sims.scenarios")))
GUARDED_ANYWAY = CONTRAST, TREATMENT, PERSONAS, STATES = "contrast", "treatment", "personas", "states"
"""The real changes that come with what a scenario declares."""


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
class Fitted:
    """A model of how people act, under designs that nobody has played."""

    follows: Sequence[str]
    """The keys of a decision's state that make a design, such as its payoffs."""
    rows: Callable[[Mapping[str, str]], Iterable[Mapping[str, Value]]]
    """The rows that a table of people would have under a design. None, if the model says nothing about it."""
    figures: Mapping[str, Any]
    """All that was fitted. A run folder knows the model by these."""
    credit: str


@dataclass(frozen=True)
class People:
    """A table of how people acted, by state."""

    table: Path
    state: Sequence[str]
    """The columns that make a state unless the user names others."""
    credit: str
    fitted: Fitted | None = None
    """It takes the table's place in new folders."""


@dataclass(frozen=True)
class Treatment:
    """A change to the params, and what it is known to do to the first metric."""

    params: Mapping[str, Any]
    expect: Literal["higher", "lower"]
    finding: str


@dataclass(frozen=True)
class RealChange:
    """A change to the params, and which way it should move a decision. A tuned model must not go the other way."""

    params: Mapping[str, Any]
    expect: Literal["higher", "lower"]
    option: Value | None = None
    """The option whose chance should move. A number needs none."""
    decision: str | None = None
    """The name of its answer. By default, the main decision."""
    by: Author = "author"


@dataclass(frozen=True, kw_only=True)
class Scenario(Generic[P]):
    domain: str
    description: str = ""
    source: str = ""
    params: type[P]
    play: Callable[[Run, P], Awaitable[Metrics]]
    ranges: Callable[[P], Mapping[str, tuple[float, float]]]
    """The lowest and highest possible value of each metric. The first metric is the default outcome."""
    decisions: Callable[[P], int] | None = None
    """About how many decisions a run puts to the model, for the estimate of time left."""
    contrast: Contrast[P] | None = None
    classifiers: Callable[[P], Mapping[str, Classifier]] = lambda params: {}
    """By the name of a written answer, how it is sorted into classes. Without that, only a model judge can score it."""
    people: People | None = None
    problems: Callable[[P], Problems] | None = None
    """If it plays one-shot problems. People's answers to them are then its reference."""
    personas: Path | None = None
    """A table of made-up personas, each with the factor by which it shifts the odds of an answer in training."""
    phrases: Path | Phrasebook | None = None
    treatment: Treatment | None = None
    real_changes: Mapping[str, RealChange] = field(default_factory=dict)
    leanings: Mapping[str, Leaning] = field(default_factory=dict)
    tuning_params: Mapping[str, Any] = field(default_factory=dict)
    """A smaller size for the default tuning loop."""
    variants: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    """For perturbations that only the scenario can define, such as `turn_order`: named changes to its params."""
    beside: Callable[[P], Mapping[str, Metrics]] = lambda params: {}
    """By source, figures to show beside the metrics, such as a paper's."""
    remarks: Callable[[P, Sequence[Metrics]], Sequence[str]] = lambda params, runs: []
    """What a reader of these runs must be told."""
    file: Path | None = None
    """The scenario file that it was read from."""
    program_models: Mapping[str, str] | None = None
    """For someone else's program: by a name that it asks for, who answers in place of the model under study."""

    @property
    def is_program(self) -> bool:
        return self.program_models is not None

    def __post_init__(self) -> None:
        for name in self.real_changes.keys() & GUARDED_ANYWAY:
            raise SocgymError(f"real_changes: the name '{name}' is taken: choose another")
        for name in self.leanings.keys() & {*GUARDED_ANYWAY, *self.real_changes}:
            raise SocgymError(f"leanings: the name '{name}' is taken: choose another")

    @property
    def phrasebook(self) -> Phrasebook:
        return self.phrases if isinstance(self.phrases, Phrasebook) else read_phrasebook(self.phrases)
