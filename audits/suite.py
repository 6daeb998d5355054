"""A suite says what is claimed, what to vary, and which wordings tuning may see."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from socgym.audits.taxonomy import DIMENSIONS, EQUIVALENT
from socgym.core.errors import unknown
from socgym.core.records import Json
from socgym.core.settings import Settings, Versioned, added_later
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.people import ReferenceSettings
from socgym.sims.real_changes import PAIRS_A_WORDING
from socgym.sims.wording.axes import Wording

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]{0,79}$")]
Mechanism = Literal["disposition", "memory", "interaction", "intervention", "structure"]
LOOKS = (30, 60, 120)
SECTIONS = ("params", "wording", "sampling", "memory", "messages")
"""Parts of a condition that change key by key."""


def _dotted(changes: Json) -> Json:
    """`params: {rounds: 3}` means `params.rounds: 3`, and must not wipe out the other params."""
    flat: Json = {}
    for key, value in changes.items():
        nested = key in SECTIONS and isinstance(value, dict)
        flat |= {f"{key}.{inner}": one for inner, one in value.items()} if nested else {key: value}
    return flat


Changes = Annotated[Json, AfterValidator(_dotted)]


class Perturbation(Settings):
    dimension: str | None = None
    """The TRAILS dimension that it audits. By default, its own name if that is one."""
    variants: dict[Name, Changes] | None = Field(default=None, min_length=1)
    """Changes to the baseline, as dotted keys. By default, the dimension's own."""
    treatment: bool = False
    """Declares that these wordings may matter. Changes that cannot be equivalent need no declaring."""


class Claim(Settings):
    statement: str
    """The claim in words, for the report."""
    type: Literal["exploratory", "mechanism", "policy"] = "exploratory"
    """How much is claimed. The stronger the claim, the more perturbations are recommended."""
    contrast: tuple[str, str]
    """The two situations that are compared, by their names in `settings`, or two groups of a study."""
    direction: Literal["higher", "lower"] = "higher"
    """Whether the outcome is claimed to be higher or lower in the first of them."""
    smallest_effect: float | None = Field(default=None, gt=0)
    """The smallest effect that matters, in the outcome's units. By default, the suite's margin."""
    mechanism: list[Mechanism] = []
    """What the effect is said to work through. Each adds to the recommended perturbations."""
    general: bool = False
    """Whether it speaks of LLM agents at large, and not of one model."""


class Suite(Condition, Versioned):
    """The baseline condition, and what to set against it."""

    outcome: str | None = None
    """The metric that verdicts are about. By default, the scenario's first."""
    margin: float | None = Field(default=None, gt=0)
    """The smallest gap that matters, in the outcome's units. By default, a tenth of its range."""
    seeds: int = Field(default=30, ge=3, le=100_000)
    """How many runs each condition gets."""
    planned_looks: bool = False
    """Look at 30, 60 and 120 seeds, in place of `seeds`, and stop once every verdict is in."""
    forced_choice: bool = added_later(False)
    """Measure the answer given that it is one of the options, so that probability outside them is no longer unknown.
    It changes no run."""

    claim: Claim | None = None
    """A finding to test in every equivalent wording."""
    complexity: Literal["goal_structured", "theory_guided", "emergent"] = "goal_structured"
    """What drives the simulation. The more open-ended it is, the more perturbations are recommended."""
    stakes: Literal["low", "high"] = "low"
    """How much rests on the result. With `high`, more perturbations are recommended."""
    settings: dict[Name, Changes] = {}
    """The situations: named changes to the baseline. Every variant is played in each."""
    perturbations: dict[Name, Perturbation] = {}
    """What to vary: a list of names, `all`, `equivalent`, or your own by name."""
    design: Literal["one_at_a_time", "factorial", "sampled"] = "one_at_a_time"
    """Vary one perturbation at a time, play every combination, or play random mixes of the equivalent wordings."""
    samples: int = Field(default=24, ge=1, le=1000)
    """How many mixes a `sampled` design plays."""
    noise_floor: bool = False
    """Play the baseline again with fresh draws, to show the gap that chance alone makes."""
    control: Changes | None = None
    """A real change that should move the outcome. If it does not, stability means nothing."""

    seen_families: dict[str, Annotated[list[str], Field(min_length=1)]] = {}
    """By axis, the values that training rows may mix."""
    seen: dict[Name, Json] = {}
    """By name, the wordings that a loop plays and judges for training."""
    validation: dict[Name, Json] = added_later({})
    """Wordings to choose a recipe on. They are neither trained on nor audited."""
    held_out: dict[Name, Json] = {}
    """By name, the wordings that are never trained on. A loop's verdict is about these."""

    probe: int = Field(default=0, ge=0)
    """How many of the baseline's decisions are asked again under every equivalent wording."""
    free_replies: int = Field(default=0, ge=0)
    """Logged decisions, for each wording, that are also asked in free mode to see whether the reply is valid."""
    template_replies: int = added_later(32, ge=0, le=10_000)
    """For a program: the replies that each of its templates gets in each wording, to rank them. At 0 none is asked."""
    guard_pairs: int = added_later(PAIRS_A_WORDING, ge=1, le=100)
    """About how many pairs of decisions the guard asks in each wording. Each real change gets from one to three."""
    reference: ReferenceSettings = ReferenceSettings()
    """People's answers, for the distance from people."""

    @property
    def baseline(self) -> Condition:
        return Condition(**{name: getattr(self, name) for name in Condition.model_fields})

    @property
    def named_models(self) -> list[str]:
        """Those that play a role, or a variant, in place of the model under study."""
        variants = (changes for one in self.perturbations.values() for changes in (one.variants or {}).values())
        named = [
            str(value)
            for changes in [*variants, *self.settings.values()]
            for key, value in changes.items()
            if key == "model" or key.startswith("models.")
        ]
        return [*self.models.values(), *named]

    @property
    def looks(self) -> tuple[int, ...]:
        return LOOKS if self.planned_looks else (self.seeds,)

    @property
    def outcome_name(self) -> str:
        return self.outcome or next(iter(self._metrics))

    @property
    def _metrics(self) -> list[str]:
        return list(find_scenario(self.scenario).ranges(self.scenario_params()))

    def wordings(self, group: str) -> dict[str, Wording]:
        return {name: self._reworded(changes, f"{group}.{name}") for name, changes in getattr(self, group).items()}

    def unseen_families(self, wording: Wording) -> Json:
        seen = [self.wording, *self.wordings("seen").values()]
        return {
            axis: value
            for axis, value in wording
            if value not in self.seen_families.get(axis, ()) and all(value != getattr(other, axis) for other in seen)
        }

    def _reworded(self, changes: Json, place: str) -> Wording:
        wording = Wording.parse(self.wording.as_json() | changes, place)
        wording.check_phrases(find_scenario(self.scenario).phrasebook)
        if not wording.is_equivalent_to(self.wording):
            raise ValueError(f"{place} holds a treatment, which must not be trained away: list it under perturbations")
        return wording

    @field_validator("perturbations", mode="before")
    @classmethod
    def _short_forms(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = list(DIMENSIONS) if given == "all" else [given]
        if isinstance(given, list) and all(isinstance(name, str) for name in given):
            given = dict.fromkeys(given)
        if isinstance(given, dict) and not given.get("equivalent", True):
            given = dict.fromkeys(EQUIVALENT) | {name: spec for name, spec in given.items() if name != "equivalent"}
        return {name: spec or {} for name, spec in given.items()} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _names_what_exists(self) -> Self:
        if self.outcome_name not in self._metrics:
            raise ValueError(unknown("outcome", self.outcome_name, self._metrics))
        for name, perturbation in self.perturbations.items():
            if name in ("seen", "held_out", "together", "noise_floor"):
                raise ValueError(f"perturbations.{name}: that name is taken")
            if (perturbation.dimension or not perturbation.variants) and (
                perturbation.dimension or name
            ) not in DIMENSIONS:
                raise ValueError(unknown("perturbation", perturbation.dimension or name, DIMENSIONS))
        for setting in self.claim.contrast if self.claim else ():
            if setting not in self.settings:
                raise ValueError(f"claim.contrast: {unknown('setting', setting, self.settings)}")
        if self.claim and len(set(self.claim.contrast)) == 1:
            raise ValueError("claim.contrast needs two different settings")
        if self.planned_looks and self.seeds != LOOKS[0]:
            raise ValueError("planned_looks fixes the seeds at 30, 60 and 120, so leave seeds out or turn it off")
        if not (self.seen or self.held_out or self.perturbations):
            raise ValueError("there is nothing to compare: list perturbations, or wordings under seen or held_out")
        return self

    @model_validator(mode="after")
    def _makes_a_fair_test(self) -> Self:
        for axis, values in self.seen_families.items():
            for value in values:
                self._reworded({axis: value}, "seen_families")
        for group in ("seen", "validation", "held_out"):
            wordings = self.wordings(group)
            if len(wordings) == 1 or len(set(wordings.values())) < len(wordings):
                raise ValueError(f"{group} needs two or more wordings, all different")
        for name, count in Counter(name.casefold() for name in [*self.seen, *self.held_out]).items():
            if count > 1:
                raise ValueError(f"two wordings are named '{name}'")
        for group in ("validation", "held_out"):
            for name, wording in self.wordings(group).items():
                if not self.unseen_families(wording):
                    raise ValueError(f"{group}.{name} is not held out: every family in it is seen")
        return self
