"""Everything but the model and the seed that decides how a run goes."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from socgym.core.models.base import Sampling
from socgym.core.records import Json
from socgym.core.settings import Settings
from socgym.sims.scenario import find_scenario
from socgym.sims.wording import Wording

Mode = Literal["free", "constrained", "choice"]
PolicyName = Literal["direct", "chain_of_thought", "bdi", "theory_of_mind"]


class Condition(Settings):
    scenario: str
    params: Json = {}
    wording: Wording = Wording()
    policy: PolicyName = "direct"
    mode: Mode = "choice"
    sampling: Sampling = Sampling()
    memory_window: int = Field(default=30, ge=1)
    """The most rows of history that a prompt shows."""

    @model_validator(mode="after")
    def _fits_the_scenario(self) -> Self:
        self.wording.check_phrases(find_scenario(self.scenario).phrasebook)
        self.scenario_params()
        return self

    def scenario_params(self) -> Any:
        return find_scenario(self.scenario).params.parse(self.params, f"params of {self.scenario}")

    def resolved(self) -> Json:
        """With every default spelled out, so that a later change of defaults cannot pass unseen."""
        return {**self.as_json(), "params": self.scenario_params().as_json()}
