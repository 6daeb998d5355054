"""Everything but the model and the seed that decides how a run goes."""

from pathlib import Path
from typing import Any, Self

from pydantic import field_serializer, model_validator

from socgym.core.hashing import digest_files
from socgym.core.records import Json
from socgym.core.settings import files_in
from socgym.models.base import Sampling
from socgym.sims.catalogue import file_of, find_scenario, is_program
from socgym.sims.programs.conditions import check_for_a_program, check_wording
from socgym.sims.setup import Setup
from socgym.sims.wording.phrases import Phrasebook


class Condition(Setup):
    @property
    def phrasebook(self) -> Phrasebook:
        return find_scenario(self.scenario).phrasebook.extended_by(self.wording.phrasebook)

    @property
    def is_program(self) -> bool:
        return is_program(self.scenario)

    @model_validator(mode="before")
    @classmethod
    def _with_a_programs_defaults(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(name := data.get("scenario"), str) and is_program(name)):
            return data
        models = data.get("models", {})
        both = {**(find_scenario(name).program_models or {}), **models} if isinstance(models, dict) else models
        return {"mode": "free", **data, "models": both}

    @field_serializer("sampling")
    def _sampling_as_given(self, sampling: Sampling) -> Json:
        """A program keeps its own, but for the keys that were set."""
        return sampling.model_dump(exclude_unset=self.is_program)

    @model_validator(mode="after")
    def _fits_the_scenario(self) -> Self:
        check_wording(self.wording, is_text=self.is_program)
        if self.is_program:
            check_for_a_program(self)
        self.wording.check_phrases(self.phrasebook)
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
        files += [self.wording.phrasebook] if self.wording.phrasebook else []
        if own := file_of(self.scenario):
            scenario = find_scenario(self.scenario)
            files += dict.fromkeys(one for one in (own, scenario.phrases, scenario.file) if isinstance(one, Path))
        return digest_files(map(Path, files)) if files else None
