"""Finding users' files and shipped ones, following `extends`, and reading suites."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from importlib.resources import files
from pathlib import Path
from typing import Any

from socgym.audits.default_suites import audit_suite, small_suite, tuning_suite
from socgym.audits.suite import SECTIONS, Suite
from socgym.core.errors import SocgymError, unknown
from socgym.core.inputs import is_same_file
from socgym.core.records import Json
from socgym.core.settings import override
from socgym.core.stage import read_stage
from socgym.core.yamlfiles import read_yaml
from socgym.models.opening import anchored
from socgym.sims.catalogue import anchored_scenario, file_of, names_a_program, python_names, scenario_names
from socgym.sims.played import played_condition

SHIPPED = Path(str(files("socgym.configs")))
STUDIES = SHIPPED / "studies"
_PARTS = ("recipes", "backbones")
_LONGEST_CHAIN = 20
LEARNING = ("weight", "collect", "rows")
"""The keys of a suite's file that only a loop reads."""
_PRESETS = {"paper": "", "small": "_small"}


def find_file(name: str | Path, kind: str, shipped: Path, beside: Path = Path(), others: Iterable[str] = ()) -> Path:
    """A file of that path or, for a bare name, the shipped one."""
    path = beside / name
    if path.is_file():
        return path
    names = {file.stem: file for file in shipped.glob("*.yaml")}
    names |= {f"{part}/{file.stem}": file for part in _PARTS for file in (shipped / part).glob("*.yaml")}
    if str(name) in names:
        return names[str(name)]
    if path.suffix in (".yaml", ".yml") or Path(name).parent.name not in ("", *_PARTS):
        raise SocgymError(f"the {kind} {path} does not exist")
    raise SocgymError(unknown(kind, str(name), {*names, *others}))


def is_study(name: str | Path) -> bool:
    if max(map(len, str(name).encode().split(b"/"))) > 250:  # a question, which is too long for a file's name
        return False
    return (STUDIES / f"{name}.yaml").is_file() or (Path(name).is_file() and "question" in read_yaml(Path(name)))


def anchor_paths(data: Json, folder: Path, parent: str = "") -> None:
    """Paths in a file are relative to that file."""
    for key, value in data.items():
        parent_name, name = f"{parent}.{key}".split(".")[-2:]
        if isinstance(value, dict):
            anchor_paths(value, folder, name)
        elif (parent_name, name) == ("general", "lm_eval") and isinstance(value, str | list):
            named = map(str, [value] if isinstance(value, str) else value)
            data[key] = [str((folder / one).resolve()) if one.endswith((".yaml", ".yml")) else one for one in named]
        elif isinstance(value, str) and (
            (key == "model" and parent not in ("params", "persona"))
            or parent_name == "models"
            or name in ("embedder", "entailment_model")
            or (parent_name, name) == ("rows", "teacher")
        ):
            data[key] = anchored(value, folder)
        elif isinstance(value, str) and (
            (key == "scenario" and file_of(value))
            or key in ("rewrite", "wording.rewrite", "phrasebook", "wording.phrasebook")
            or (parent_name, name) in (("general", "text"), ("problems", "counts"))
            or (key == "adapter" and parent not in ("params", "persona"))
            or (name in ("table", "personas", "rubric") and parent_name != "persona")
        ):
            data[key] = str((folder / value).resolve())


def scenario_behind(name: str | Path, beside: Path = Path()) -> str | None:
    """If `name` is a scenario's name or file, and not a suite's file."""
    if not (path := file_of(str(name))):
        return str(name) if str(name) in scenario_names() and not (beside / name).is_file() else None
    is_scenario = path.suffix == ".py" or (
        (beside / path).is_file() and ("phases" in (data := read_yaml(beside / path)) or names_a_program(data))
    )
    return anchored_scenario(str(name), beside) if is_scenario else None


def _default_suite(name: str, beside: Path, to_tune: bool) -> Json | None:
    has_its_own = name.removesuffix("_small") in python_names()
    if has_its_own and (name.endswith("_small") or not to_tune):
        return None
    if scenario := scenario_behind(name, beside) or scenario_behind(name.removesuffix("_small"), beside):
        return (small_suite if name.endswith("_small") else tuning_suite if to_tune else audit_suite)(scenario)
    return None


@dataclass(frozen=True)
class Extensible:
    """A kind of file whose `extends` names others of its kind to start from."""

    kind: str
    shipped: Path
    merge: Callable[[Json, Json], Json]
    made_for: Callable[[str, Path], Json | None] = lambda name, beside: None
    """What a name stands for, if it is no such file."""
    spell_out: Callable[[Json, Path], Json] = lambda data, beside: data

    def read(self, name: str | Path, beside: Path = Path(), within: tuple[Path, ...] = ()) -> Json:
        if (made := self.made_for(str(name), beside)) is not None:
            return self.extended(made, beside, within)
        path = find_file(name, self.kind, self.shipped, beside, scenario_names()).resolve()
        if path in within or len(within) > _LONGEST_CHAIN:
            raise SocgymError(f"the {self.kind} {path} extends itself, or the chain is longer than {_LONGEST_CHAIN}")
        return self.extended(read_yaml(path), path.parent, (*within, path))

    def extended(self, data: Json, beside: Path, within: tuple[Path, ...] = ()) -> Json:
        """Of several files to start from, a later one changes the earlier."""
        anchor_paths(data := copy.deepcopy(data), beside)
        names = data.pop("extends", [])
        bases = [self.read(str(name), beside, within) for name in (names if isinstance(names, list) else [names])]
        return reduce(self.merge, [*bases, self.spell_out(data, beside)])


def merged(base: Json, changes: Json, sections: Iterable[str]) -> Json:
    """These sections change key by key, and anything else is replaced."""
    inner = [key for key in sections if all(isinstance(one.get(key), dict) for one in (base, changes))]
    return base | changes | {key: base[key] | changes[key] for key in inner}


def suite_files(*, to_tune: bool) -> Extensible:
    merge = partial(merged, sections=(*SECTIONS, "seen_families", "collect", "rows"))
    return Extensible("suite", SHIPPED / "suites", merge, partial(_default_suite, to_tune=to_tune))


def _suite_data(name: str | Path, to_tune: bool) -> Json:
    return {key: value for key, value in suite_files(to_tune=to_tune).read(name).items() if key not in LEARNING}


def read_suite(name: str | Path, overrides: Mapping[str, Any], *, to_tune: bool = False) -> Suite:
    data = override(_suite_data(name, to_tune), overrides)
    if "suites" in data:
        raise SocgymError(f"{name} is a list of suites, which only socgym audit takes: name one of them")
    anchor_paths(data, Path())
    return Suite.parse(data, f"suite {name}")


def read_suite_for(name: str | Path, simulation: Path, *, to_tune: bool = False) -> Suite:
    """On the scenario as that simulation played it."""
    data, recorded = _suite_data(name, to_tune), read_stage(simulation).config["condition"]
    if not is_same_file(simulation, recorded["scenario"], own := str(data.get("scenario"))):
        raise SocgymError(f"the suite {name} is for {own}, and the simulation is of {recorded['scenario']}")
    return Suite.parse(data | {"scenario": played_condition(simulation).scenario}, f"suite {name}")


def read_preset(scenario: str, preset: str) -> Suite:
    """The shipped suite whose baseline and seeds a preset stands for."""
    if preset not in _PRESETS:
        raise SocgymError(unknown("preset", preset, _PRESETS))
    if scenario not in scenario_names():
        raise SocgymError(f"only shipped scenarios have presets: {unknown('scenario', scenario, scenario_names())}")
    return read_suite(f"{scenario}{_PRESETS[preset]}", {})
