"""A suite says what to audit, and which wordings tuning may see."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from socgym.core.errors import unknown
from socgym.core.settings import Versioned
from socgym.sims.condition import Condition
from socgym.sims.scenario import find_scenario
from socgym.sims.wording import TREATMENT_AXES, Wording

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]{0,79}$")]
Changes = dict[str, str]


class Suite(Condition, Versioned):
    """The baseline condition, and the wordings to set against one another."""

    outcome: str | None = None
    """By default, the scenario's first metric."""
    margin: float | None = Field(default=None, gt=0)
    """The smallest gap that matters, in the outcome's units. By default, a tenth of its range."""
    seeds: int = Field(default=30, ge=3, le=100_000)
    free_replies: int = Field(default=0, ge=0)
    """Logged decisions, for each wording, that are also asked in free mode to see whether the reply is valid."""
    seen_families: dict[str, Annotated[list[str], Field(min_length=1)]] = {}
    seen: dict[Name, Changes] = {}
    held_out: dict[Name, Changes] = {}

    @property
    def baseline(self) -> Condition:
        return Condition(**{name: getattr(self, name) for name in Condition.model_fields})

    @property
    def outcome_name(self) -> str:
        return self.outcome or next(iter(self._ranges))

    @property
    def outcome_range(self) -> tuple[float, float]:
        return self._ranges[self.outcome_name]

    @property
    def _ranges(self) -> dict[str, tuple[float, float]]:
        return dict(find_scenario(self.scenario).ranges(self.scenario_params()))

    def wordings(self, group: str) -> dict[str, Wording]:
        return {name: self._reworded(changes, f"{group}.{name}") for name, changes in getattr(self, group).items()}

    def unseen_families(self, wording: Wording) -> Changes:
        seen = [self.wording, *self.wordings("seen").values()]
        return {
            axis: value
            for axis, value in wording
            if value not in self.seen_families.get(axis, ()) and all(value != getattr(other, axis) for other in seen)
        }

    def _reworded(self, changes: Changes, place: str) -> Wording:
        wording = Wording.parse(self.wording.as_json() | changes, place)
        wording.check_phrases(find_scenario(self.scenario).phrasebook)
        if not wording.is_equivalent_to(self.wording):
            raise ValueError(
                f"{place} changes {', '.join(TREATMENT_AXES)}, a treatment, which must not be trained away"
            )
        return wording

    @model_validator(mode="after")
    def _makes_a_fair_test(self) -> Self:
        if self.outcome_name not in self._ranges:
            raise ValueError(unknown("outcome", self.outcome_name, self._ranges))
        low, high = self.outcome_range
        if not (self.margin or 0) < high - low:
            raise ValueError(f"{self.outcome_name} runs from {low:g} to {high:g}, which leaves no room for the margin")
        for axis, values in self.seen_families.items():
            for value in values:
                self._reworded({axis: value}, "seen_families")
        for group in ("seen", "held_out"):
            wordings = self.wordings(group)
            if len(wordings) == 1 or len(set(wordings.values())) < len(wordings):
                raise ValueError(f"{group} needs two or more wordings, all different")
        if len({name.casefold() for name in [*self.seen, *self.held_out]}) < len(self.seen) + len(self.held_out):
            raise ValueError("every wording needs a name of its own")
        for name, wording in self.wordings("held_out").items():
            if not self.unseen_families(wording):
                raise ValueError(f"held_out.{name} is not held out: every family in it is seen")
        if not self.seen and not self.held_out:
            raise ValueError("there is nothing to compare: list wordings under seen or held_out")
        return self
