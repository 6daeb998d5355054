"""A study file: the question, the groups, the planned tests and the audit of the main claim."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from socgym.audits.default_suites import USUAL_PERTURBATIONS
from socgym.audits.suite import Changes, Claim, Name, Suite
from socgym.core.errors import SocgymError, unknown
from socgym.core.hashing import digest
from socgym.core.records import Json
from socgym.core.settings import Settings, UserFile, Versioned, override
from socgym.models.settings import BackendSettings
from socgym.research.analysis.folders import SEED
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.stats.methods.data import MOST_LEVELS, Question, label_of
from socgym.stats.methods.registry import find_method

Paradigm = Literal["inductive", "deductive", "abductive"]
Level = Annotated[Name, BeforeValidator(label_of)]
GROUP = "group"
_AUDIT_KEYS = ("perturbations", "design", "samples", "control", "noise_floor", "complexity", "stakes")


class PowerSettings(Settings):
    pilot: int = Field(default=5, ge=3, le=1000)
    """Runs of each of the claim's two groups. They size the study, and are not analysed."""
    target: float = Field(default=0.8, gt=0, lt=1)
    """The wanted chance of finding an effect as large as the margin."""
    most: int = Field(default=60, ge=5, le=100_000)
    """The most seeds that the study may take."""


class PeopleSettings(Settings):
    table: UserFile
    """With the outcome's column, and `group` or a column for each factor."""
    row: Literal["decision", "run"] = "decision"
    """What one of its rows is the like of: an agent's answer, or a whole run."""


@dataclass(frozen=True)
class Group:
    levels: dict[str, str]
    changes: Json
    condition: Condition


class Study(Condition, Versioned):
    """The baseline condition, and the groups that change it."""

    question: str = Field(min_length=1, max_length=5000)
    """The research question, in words."""
    paradigm: Paradigm
    """Whether the study looks for a pattern, ranks rival hypotheses, or seeks a cause."""
    reasons: list[str] = []
    """Why that paradigm fits the question."""
    planned_by: str | None = None
    """The model that drafted this file."""
    model: str | None = None
    """Plays the agents, unless the command names another."""
    adapter: Path | None = None
    """A PEFT adapter for that model."""
    backend: BackendSettings = BackendSettings()
    """Where and how the model runs."""

    outcome: str
    """The metric that the study is about."""
    margin: float | None = Field(default=None, gt=0)
    """The smallest effect that matters, in the outcome's units. By default, a tenth of its range."""
    groups: dict[Level, Changes] = {}
    """By name, each group's changes to the baseline."""
    factors: dict[Name, dict[Level, Changes]] = {}
    """In place of groups: every combination of levels is one, named as `low+forced`. A list sweeps a setting."""
    seeds: int | None = Field(default=None, ge=3, le=100_000)
    """How many runs each group gets. By default, a pilot sizes them."""
    power: PowerSettings = PowerSettings()
    """How the pilot chooses the number of seeds."""
    tests: list[Json] = Field(default=[{}], min_length=1, max_length=100)
    """Each takes the keys of an analysis. By default, the outcome is compared across the groups."""
    rank: Literal["highest", "lowest"] | float | None = None
    """Which group fits best: by an outcome that measures fit, or the nearest to this observed value."""
    people: PeopleSettings | None = None
    """A table of people's results, to set beside the agents'."""
    claim: Claim
    """The main finding, which is audited in other wordings."""
    audit: Json = {}
    """Of a suite's keys: perturbations, design, samples, control, noise_floor, complexity and stakes."""

    @property
    def baseline(self) -> Condition:
        return Condition(**{name: getattr(self, name) for name in Condition.model_fields})

    @cached_property
    def all_groups(self) -> dict[str, Group]:
        factors, found = self.factors or {GROUP: self.groups}, {}
        for chosen in product(*(levels.items() for levels in factors.values())):
            name, changes = "+".join(level for level, _ in chosen), Json()
            for key, value in (pair for _, own in chosen for pair in own.items()):
                if key in changes and key != "interventions":
                    raise ValueError(f"two factors both change {key}, so they cannot be crossed")
                changes[key] = changes[key] + value if key in changes else value
            if "scenario" in changes:
                raise ValueError(f"the group {name} changes the scenario, which a study cannot do")
            condition = Condition.parse(override(self.baseline.as_json(), changes), f"the group {name}")
            levels = {GROUP: name} | dict(zip(factors, (level for level, _ in chosen), strict=True))
            found[name] = Group(levels, changes, condition)
        return found

    @property
    def factor_names(self) -> list[str]:
        return list(self.factors) or [GROUP]

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Of the metrics that every group has."""
        each = [
            find_scenario(self.scenario).ranges(one.condition.scenario_params()) for one in self.all_groups.values()
        ]
        shared = [name for name in each[0] if all(name in one for one in each)]
        return {name: (min(one[name][0] for one in each), max(one[name][1] for one in each)) for name in shared}

    @property
    def span(self) -> float:
        return self.ranges[self.outcome][1] - self.ranges[self.outcome][0]

    @property
    def smallest_effect(self) -> float:
        return self.claim.smallest_effect or self.margin or self.span / 10

    @cached_property
    def questions(self) -> list[Question]:
        first, *others = self.factor_names
        found = []
        for number, test in enumerate(self.tests, start=1):
            usual: Json = {"outcome": self.outcome}
            if not test.keys() & {"group", "predictors"}:
                usual |= (
                    {"group": GROUP} if test.keys() & {"time", "against", "control"} else {"group": first, "by": others}
                )
            if test.get("outcome", self.outcome) == self.outcome:
                usual["margin"] = self.margin or self.smallest_effect
            found.append(Question.parse(usual | test, f"test {number}"))
        return found

    def suite(self, seeds: int) -> Suite:
        """Of the main claim."""
        settings = {name: self.all_groups[name].changes for name in self.claim.contrast}
        own = {"outcome": self.outcome, "margin": self.margin, "seeds": seeds, "claim": self.claim.as_json()}
        usual = {"perturbations": list(USUAL_PERTURBATIONS), "settings": settings}
        return Suite.parse(self.baseline.as_json() | usual | self.audit | own, "audit")

    @field_validator("factors", mode="before")
    @classmethod
    def _sweeps(cls, given: Any) -> Any:
        def spelled_out(key: Any, levels: Any) -> tuple[Any, Any]:
            if not isinstance(levels, list):
                return key, levels
            names = [re.sub(r"^-", "minus_", str(label_of(value))) for value in levels]
            return str(key).rpartition(".")[2], {name: {key: one} for name, one in zip(names, levels, strict=True)}

        if not isinstance(given, Mapping):
            return given
        if len(factors := dict(spelled_out(*pair) for pair in given.items())) < len(given):
            raise ValueError("two factors have one name")
        return factors

    @field_validator("claim", mode="before")
    @classmethod
    def _numbers_name_groups(cls, given: Any) -> Any:
        is_listed = isinstance(given, dict) and isinstance(given.get("contrast"), list)
        return given | {"contrast": list(map(label_of, given["contrast"]))} if is_listed else given

    @model_validator(mode="after")
    def _has_groups_that_differ(self) -> Self:
        if bool(self.groups) == bool(self.factors):
            raise ValueError("give either groups or factors")
        sizes = [len(levels) for levels in self.factors.values()] or [len(self.groups)]
        if min(sizes) < 2 or math.prod(sizes) > MOST_LEVELS or len(sizes) > 4:
            raise ValueError(f"a study has 2 to {MOST_LEVELS} groups, from at most 4 factors of two levels or more")
        seen: dict[str, str] = {}
        for name, group in self.all_groups.items():
            if (twin := seen.setdefault(digest(group.condition.resolved()), name)) != name:
                raise ValueError(f"the groups {twin} and {name} are the same condition")
        if len(set(map(str.casefold, self.all_groups))) < math.prod(sizes):
            raise ValueError("two groups have one name")
        return self

    @model_validator(mode="after")
    def _names_what_exists(self) -> Self:
        if self.outcome not in self.ranges:
            raise ValueError(unknown("outcome", self.outcome, self.ranges))
        for name in self.factors.keys() & {GROUP, SEED, *self.ranges}:
            raise ValueError(f"factors: the name '{name}' is taken")
        for name in set(self.claim.contrast) - self.all_groups.keys():
            raise ValueError(f"claim.contrast: {unknown('group', name, self.all_groups)}")
        for key in self.audit.keys() - _AUDIT_KEYS:
            raise ValueError(f"audit: {unknown('key', key, _AUDIT_KEYS)}")
        if self.smallest_effect >= self.span:
            raise ValueError(f"the margin exceeds the range of {self.outcome}, which is {self.span:g} wide")
        for method in filter(None, (question.method for question in self.questions)):
            find_method(method)
        try:
            self.suite(3)
        except SocgymError as error:
            raise ValueError(str(error)) from None
        return self
