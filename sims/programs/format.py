"""The file that names a program."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from socgym.core.errors import unknown
from socgym.core.settings import Settings, Versioned
from socgym.models.base import Sampling

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_OF_A_SHELL = re.compile(r"\|\|?|&&?|;|[12]?>>?|<|2>&1")
_SCRIPTS = (".py", ".r", ".jl", ".js", ".mjs", ".ts", ".sh", ".rb", ".nlogo", ".ipynb")
SEED, FILES = "seed", "files"
ParamName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]\w*$")]
Param = bool | int | float | str


class Metric(Settings):
    range: tuple[float, float]
    """The lowest and the highest value that it can take. A run that leaves this range fails."""

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return {"range": given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if not self.range[0] < self.range[1]:
            raise ValueError("a range runs from its lowest value to its highest, such as [0, 1]")
        return self


class Treated(Settings):
    params: dict[str, Param] = Field(min_length=1)
    """The params that differ in the treated runs."""
    expect: Literal["higher", "lower"]
    """Whether the outcome should be higher or lower with the treatment than without."""
    finding: str = ""
    """The expected effect, as a sentence."""


class ProgramFile(Versioned):
    command: list[str] = Field(min_length=1)
    """With `{seed}` and the names of params in braces. It starts in this file's folder, with no shell."""
    metrics: dict[str, Metric] = Field(min_length=1)
    """The keys of the JSON object that it prints last. The first is the outcome."""
    description: str = ""
    """What it simulates, in words."""
    params: dict[ParamName, Param] = {}
    """Values for the names in braces in its command."""
    treatment: Treated | None = None
    """A change that should move the outcome. An audit tests that in every wording."""
    sampling: Sampling = Sampling()
    """Only the keys that are given replace the program's own."""
    models: dict[str, str] = {}
    """By the name that the program asks for, who answers in place of the model under study."""
    files: list[str] = []
    """What it reads besides the scripts in its command. A run folder refuses to go on if one is edited."""
    pass_env: list[str] = []
    """Variables that it needs, though they are named like keys."""
    at_once: int = Field(default=8, ge=1, le=256)
    """How many runs go side by side."""
    timeout: float = Field(default=300, gt=0)
    """Seconds for which it may go on without a call under way."""
    max_calls: int = Field(default=100_000, ge=1)
    """The most calls that it may make in one run."""

    @field_validator("command", mode="before")
    @classmethod
    def _as_words(cls, given: Any) -> Any:
        words = shlex.split(given) if isinstance(given, str) else given
        for word in filter(_OF_A_SHELL.fullmatch, given.split() if isinstance(given, str) else ()):
            if word in words:
                raise ValueError(f"'{word}' needs a shell, and there is none: put such steps in a script")
        return list(map(str, words)) if isinstance(words, list) else words

    @model_validator(mode="after")
    def _uses_its_params(self) -> Self:
        used = {name for word in self.command for name in _PLACEHOLDER.findall(word)}
        for name in self.params:
            if name in (SEED, FILES) or hasattr(Settings, name):
                raise ValueError(f"params.{name}: that name is taken")
            if name not in used:
                raise ValueError(f"params.{name} would not reach the program: put {{{name}}} in the command")
        for name in used - {SEED, *self.params}:
            raise ValueError(f"the command has {{{name}}}: give it a value under params")
        for name in (self.treatment.params if self.treatment else {}).keys() - self.params.keys():
            raise ValueError(f"treatment: {unknown('param', name, self.params)}")
        return self

    def filled(self, values: Mapping[str, object]) -> list[str]:
        """A value stays one word, whatever it holds."""

        def shown(found: re.Match[str]) -> str:
            return str(value).lower() if isinstance(value := values[found[1]], bool) else str(value)

        return [_PLACEHOLDER.sub(shown, word) for word in self.command]

    def files_in(self, folder: Path) -> list[Path]:
        scripts = [word for word in self.command if word.lower().endswith(_SCRIPTS) and (folder / word).is_file()]
        return [folder / name for name in dict.fromkeys([*scripts, *self.files])]
