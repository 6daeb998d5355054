"""Everything but the model and the seed that decides how a run goes."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from socgym.core.hashing import digest_files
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
    stream: int = Field(default=0, ge=0)
    """Another value gives the same worlds with fresh draws for the model's answers."""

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

    def code_digest(self) -> str | None:
        """Of the user's own scenario and rewriting function, which can change between two commands."""
        files: list[str | Path] = [self.wording.rewrite.rpartition(":")[0]] if self.wording.rewrite else []
        if self.scenario.endswith(".py"):
            files += [self.scenario, *filter(None, [find_scenario(self.scenario).phrases])]
        return digest_files(map(Path, files)) if files else None
