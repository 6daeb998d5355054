"""Everything but the model and the seed that decides how a run goes."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from socgym.core.hashing import digest_files
from socgym.core.models.base import Sampling
from socgym.core.records import Json
from socgym.core.settings import Settings, files_in
from socgym.sims.agents.interventions import Intervention
from socgym.sims.agents.mail import MailSettings
from socgym.sims.agents.memory import MemorySettings
from socgym.sims.scenario import file_of, find_scenario
from socgym.sims.wording import Wording

Mode = Literal["free", "constrained", "choice"]
PolicyName = Literal["direct", "chain_of_thought", "bdi", "theory_of_mind"]
CLASSIFIER = "classifier"
"""The key in `models` for one that measures, and does not play."""
REWRITER = "rewriter"
"""The key for one that rewrites personas, in place of the model under study."""


class Condition(Settings):
    scenario: str
    params: Json = {}
    wording: Wording = Wording()
    policy: PolicyName = "direct"
    mode: Mode = "choice"
    sampling: Sampling = Sampling()
    memory: MemorySettings = MemorySettings()
    messages: MailSettings = MailSettings()
    interventions: list[Intervention] = Field(default=[], max_length=1000)
    models: dict[str, str] = {}
    """By role or by an agent's id, who plays it in place of the model under study."""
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

    def further_models(self) -> list[str]:
        """All that must be at hand besides the model under study."""
        return sorted({*self.models.values(), *[self.memory.embedder] * (self.memory.kind == "vector")})

    def code_digest(self) -> str | None:
        """Of the user's own tables, scenario and rewriting function, which can change between two commands."""
        files: list[str | Path] = [*files_in(self.scenario_params())]
        files += [self.wording.rewrite.rpartition(":")[0]] if self.wording.rewrite else []
        if own := file_of(self.scenario):
            scenario = find_scenario(self.scenario)
            files += dict.fromkeys(one for one in (own, scenario.phrases, scenario.file) if isinstance(one, Path))
        return digest_files(map(Path, files)) if files else None
