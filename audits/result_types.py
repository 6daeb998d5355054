"""What audits store. They are plain JSON, so an earlier release's may lack some keys."""

from typing import Literal, NotRequired, TypedDict, cast

from socgym.audits.guard.result_types import Collapse, Guard, Heard, Variety
from socgym.audits.people_types import PeopleError
from socgym.audits.persona_types import ByPersona
from socgym.audits.template_types import RankedTemplate
from socgym.core.records import Json
from socgym.models.base import Failure
from socgym.sims.result_types import Counts, HowAnswered, SimulationResult
from socgym.stats.interval import StoredInterval
from socgym.stats.pairwise import Pair


class OutcomeScale(TypedDict):
    name: str
    low: float
    high: float
    margin: float


class Forced(TypedDict, total=False):
    forced: bool
    """The answers count as forced to the options, so the probability outside them is not unknown."""


class Doubts(Forced, total=False):
    unknown: list[float]
    """For each run, the share of its outcome that could have been anything."""
    touched_runs: int
    bounded_runs: int
    shares_are_recorded: bool


class CellResult(HowAnswered, Doubts, total=False):
    """The runs of one variant in one setting."""

    variant: str
    setting: str
    values: list[float]
    # Only a table's cells have these.
    seeds: list[int]
    missing: int
    # Only played cells have these. One with no usable reply has the counts, `last_failure`, and no runs.
    decisions: int
    invalid: dict[Failure, int]
    fallbacks: int
    shortened_histories: int
    answers_by_step: dict[str, dict[str, int]]
    last_failure: str
    runs: int
    metrics: dict[str, float | None]
    undefined: dict[str, int]
    ranges: dict[str, list[float]]
    beside: dict[str, dict[str, float | None]]
    remarks: list[str]
    mode: str
    by_run: dict[str, list[float | None]]
    responses: list[float]
    """To the scenario's contrast, by pair."""
    guard: dict[str, Heard]
    unchecked: dict[str, str]
    variety: Variety | None
    distance_from_people: float | None
    rounding: float
    """As a share of the range, how far 16-bit arithmetic could have moved the mean."""
    free: dict[str, int]


def as_cell(simulation: Counts) -> CellResult:
    """A cell has every key of a simulation's result, but mypy does not let a required key stand for an optional one."""
    return cast(CellResult, simulation)


class Played(TypedDict):
    """All that a verdict needs."""

    alpha: float
    outcome: OutcomeScale
    cells: dict[str, CellResult]
    model: NotRequired[Json]


class Sensitivity(TypedDict):
    """A verdict that is withheld has `why`, and no gaps."""

    verdict: str
    typical_gap: StoredInterval | None
    worst_gap: StoredInterval | None
    small_gap: NotRequired[bool]
    runs_needed: NotRequired[int | None]
    why: NotRequired[str]
    in_doubt: NotRequired[bool]
    """It is withheld for what is unknown about some runs, which more seeds may outweigh."""


class Group(TypedDict):
    """Cells that are compared with each other."""

    perturbation: str
    setting: str
    within: str
    cells: list[str]


class Disagreement(TypedDict):
    decisions: int
    one_step_gap: float
    single_decision_gap: float
    by_wording: dict[str, float]
    """The chance of the first option, or the mean place on the scale."""


class InState(Disagreement):
    state: str


class Probed(Disagreement):
    measure: str
    option_share: dict[str, float]
    """By wording, as in `Answered.usable`."""
    states: list[InState]
    """The widest gap first."""


class GroupResult(Group, Sensitivity, Forced):
    probe: NotRequired[Probed]


class PerturbationResult(TypedDict):
    kind: str | None
    dimension: str | None
    verdict: NotRequired[str]
    why: NotRequired[str]
    mixes: NotRequired[list[str]]
    mixed: NotRequired[bool]


class Difference(TypedDict):
    """One cell minus another."""

    difference: StoredInterval | None
    moved: bool
    why: NotRequired[str]
    cells: NotRequired[list[str]]


class ClaimVerdict(TypedDict):
    verdict: str
    effects: dict[str, StoredInterval]
    contradicted: NotRequired[bool]
    size: NotRequired[str]
    why: NotRequired[str]
    in_doubt: NotRequired[bool]


class Claim(TypedDict):
    higher: str
    lower: str
    smallest_effect: float


class ClaimResult(Claim, ClaimVerdict, Forced):
    scope: NotRequired[dict[str, ClaimVerdict]]
    """In an audit, the claim under each change of design."""
    by: NotRequired[dict[str, str]]
    """In a table, the group that it is about."""


class MetricPair(Pair):
    metric: str


class Conclusions(TypedDict):
    groups: dict[str, GroupResult]
    perturbations: dict[str, PerturbationResult]
    verdict: str
    control: Difference | None
    noise_floor: Difference | None
    claim: ClaimResult | None


class CardRow(TypedDict):
    name: str
    dimension: str | None
    kind: str | None
    verdict: str
    typical_gap: StoredInterval | None
    worst_gap: StoredInterval | None
    setting: NotRequired[str | None]
    why: str | None
    family: str
    recommended: bool


class Card(TypedDict):
    headline: str
    claim: str | None
    dimensions: list[CardRow]
    may_claim: list[str]
    methods: str


class AuditResult(Played, Conclusions):
    format: int
    kind: Literal["audit"]
    suite: Json
    suite_hash: str
    code_digest: str | None
    further_models: Json
    edition: NotRequired[int]
    looks: list[int]
    seeds: int
    variants: dict[str, Json]
    pairs: list[MetricPair]
    remarks: list[str]
    guard: NotRequired[dict[str, Guard]]
    """By setting."""
    collapses: NotRequired[dict[str, Collapse]]
    against_people: NotRequired[PeopleError]
    templates: NotRequired[list[RankedTemplate]]
    by_persona: NotRequired[list[ByPersona]]
    card: Card
    inputs: NotRequired[Json]
    harm: NotRequired[str]
    """A loop adds it to the audit of a model whose general ability fell."""


class TableGroup(Sensitivity):
    by: dict[str, str]
    means: dict[str, float | None]
    runs: dict[str, int]
    cells: list[str]


class TableResult(Played):
    """The audit of results that were made elsewhere."""

    format: int
    kind: Literal["table"]
    paired: bool
    source: str
    has_range: bool
    groups: dict[str, TableGroup]
    notes: list[str]
    comparisons: int
    claims: list[ClaimResult]
    verdict: str
    pairs: NotRequired[list[MetricPair]]


class Overview(SimulationResult):
    """A simulation, as its report shows it."""

    format: int
    kind: Literal["simulation"]
    condition: Json
    model: Json
    by_run: list[Json]
    intervals: dict[str, StoredInterval | None]
    exhibits: list[Json]
