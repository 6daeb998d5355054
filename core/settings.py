"""Validated settings, and `a.b=value` overrides."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from socgym.core.errors import SocgymError, suggest, unknown
from socgym.core.records import Json
from socgym.core.yamlfiles import parse_yaml

Overrides = Mapping[str, Any] | None
PathLike = str | Path


class Settings(BaseModel):
    """Immutable settings in which an unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key, value in data.items() if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", str(key), cls.model_fields))
            annotation = cls.model_fields[key].annotation
            if isinstance(value, bool) and {annotation, *get_args(annotation)} & {int, float}:
                raise ValueError(f"{key} must be a number, not {str(value).lower()}")
        return data

    @classmethod
    def parse(cls, data: object, source: str) -> Self:
        """Validate, naming `source` and the key in any error."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            problems = [describe_problem(problem) for problem in error.errors()[:3]]
            raise SocgymError(f"{source}: {'; '.join(problems)}") from None

    def as_json(self) -> Json:
        return self.model_dump(mode="json")


def added_later(default: Any, **bounds: Any) -> Any:
    """A key that released folders lack. It is stored only when set, so that they still hold the same experiment."""
    return Field(default=default, exclude_if=lambda value: value == default, **bounds)


def _found(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"{path} is a folder, and a file is needed" if path.is_dir() else f"{path} does not exist")
    return path.resolve()


UserFile = Annotated[Path, AfterValidator(_found)]


def files_in(settings: object) -> Iterator[Path]:
    """Every file that some settings name, at any depth."""
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, Settings):
        for _, value in settings:
            yield from files_in(value)
    elif isinstance(settings, list):
        yield from (one for one in settings if isinstance(one, Path))


class Versioned(Settings):
    """The top of a file that users keep."""

    format: int = 1

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version != 1:
            raise ValueError(f"this socgym reads format 1, not {version}: upgrade it")
        return version


def describe_problem(problem: Mapping[str, Any]) -> str:
    # pydantic also lists the member of a union that it tried, such as `tuple[float, float]`.
    place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
    if problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        text = "this key is required"
    elif problem["type"] == "literal_error" and isinstance(problem["input"], str):
        choices = [choice.strip(" '") for choice in problem["ctx"]["expected"].replace(" or ", ",").split(",")]
        text = f"unknown value '{problem['input']}'; {suggest(problem['input'], choices)}"
    else:
        text = f"{problem['msg'][0].lower()}{problem['msg'][1:]}, not {str(problem['input'])[:60]}"
    return f"{place}: {text}" if place else text


def parse_overrides(assignments: Iterable[str]) -> Json:
    """`["a.b=1"]` as `{"a.b": 1}`."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise SocgymError(f"--set takes key=value, such as params.rounds=5, not '{assignment}'")
        overrides[key.strip()] = parse_yaml(value, f"--set {key}")
    return overrides


def override(data: Mapping[str, Any], overrides: Mapping[str, Any]) -> Json:
    """A copy of `data` with each dotted key set."""
    result = copy.deepcopy(dict(data))
    for key, value in overrides.items():
        *parents, last = key.split(".")
        level = result
        for parent in parents:
            if level.get(parent) is None:
                level[parent] = {}
            level = level[parent]
            if not isinstance(level, dict):
                raise SocgymError(f"cannot set {key}: {parent} has no settings inside it")
        level[last] = copy.deepcopy(value)
    return result
