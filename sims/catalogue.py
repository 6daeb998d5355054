"""Finding a scenario by its name or its file."""

import importlib
import pkgutil
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

from socgym.core.copies import version_of
from socgym.core.errors import SocgymError, first_line, unknown
from socgym.core.reading import READER
from socgym.core.records import Json
from socgym.core.user_code import import_file
from socgym.core.yamlfiles import read_yaml
from socgym.sims import scenarios
from socgym.sims.declared.playing import read_scenario
from socgym.sims.scenario import SHIPPED, Scenario

LIBRARY = SHIPPED.parent / "library"
ENTRY_POINTS = "socgym.scenarios"


def python_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(scenarios.__path__) if module.name[0] != "_")


def library_names() -> list[str]:
    return sorted(path.stem for path in LIBRARY.glob("*.yaml"))


def scenario_names() -> list[str]:
    return sorted({*python_names(), *library_names(), *metadata.entry_points(group=ENTRY_POINTS).names})


def file_of(name: str) -> Path | None:
    """The user's own file, if `name` is `file.yaml`, `file.py` or `file.py:name`."""
    path = name.rpartition(":")[0] if ".py:" in name else name
    return Path(path) if path.lower().endswith((".py", ".yaml", ".yml")) else None


def anchored_scenario(name: str, folder: Path = Path()) -> str:
    return str((folder / name).resolve()) if file_of(name) else name


def find_scenario(name: str) -> Scenario[Any]:
    if not (path := file_of(name)):
        return _by_name(name)
    if path.suffix.lower() != ".py":
        return _from_file(path, version_of(path))
    module, variable = import_file(path), name.rpartition(":")[2] if ".py:" in name else "scenario"
    found = _as_scenario(getattr(module, variable, None), f"{path} must define `{variable} = Scenario(...)`")
    for file in (found.file, found.phrases, found.personas, found.people and found.people.table):
        if isinstance(file, Path):
            getattr(module, READER).note(file)
    return found


@lru_cache(64)
def _from_file(path: Path, version: object) -> Scenario[Any]:
    if not names_a_program(data := read_yaml(path)):
        return read_scenario(path)
    from socgym.sims.programs.playing import read_program

    return read_program(data, path)


def names_a_program(data: Json) -> bool:
    return "command" in data or ("metrics" in data and data.keys() <= {"format", "metrics"})


def is_program(name: str) -> bool:
    """It loads no Python file."""
    return bool((path := file_of(name)) and path.suffix.lower() != ".py" and find_scenario(name).is_program)


@cache
def _by_name(name: str) -> Scenario[Any]:
    if name in python_names():
        found, lack = importlib.import_module(f"{scenarios.__name__}.{name}").scenario, ""
    elif name in library_names():
        found, lack = LIBRARY / f"{name}.yaml", ""
    elif name in (installed := metadata.entry_points(group=ENTRY_POINTS)).names:
        try:
            found, lack = installed[name].load(), f"the entry point {name} must be a Scenario, or a file's Path"
        except (ImportError, AttributeError) as error:
            raise SocgymError(f"cannot load the entry point {name}: {first_line(error)}") from error
    else:
        raise SocgymError(unknown("scenario", name, scenario_names()))
    return _as_scenario(found, lack)


def _as_scenario(found: object, lack: str) -> Scenario[Any]:
    if isinstance(found, Path):
        return _from_file(found, version_of(found))
    if not isinstance(found, Scenario):
        raise SocgymError(lack)
    return found
