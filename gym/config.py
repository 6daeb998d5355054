"""Finding and reading suites and loop configs."""

from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from socgym.audits.default_suites import audit_suite, tuning_suite
from socgym.audits.suite import SECTIONS, Name, Suite
from socgym.core.errors import SocgymError, unknown
from socgym.core.inputs import is_same_file
from socgym.core.models.opening import anchored
from socgym.core.models.settings import BackendSettings
from socgym.core.records import Json
from socgym.core.settings import Settings, Versioned, override
from socgym.core.stage import read_stage
from socgym.core.tracking import TrackingSettings
from socgym.core.yamlfiles import read_yaml
from socgym.judges.settings import JudgeSettings, RowSettings
from socgym.sims.condition import Mode
from socgym.sims.played import played_condition
from socgym.sims.reference import ReferenceSettings
from socgym.sims.scenario import anchored_scenario, file_of, python_names, scenario_names
from socgym.trainers.settings import TrainSettings

SHIPPED = Path(str(files("socgym.configs")))
STUDIES = SHIPPED / "studies"
_PRESETS = {"paper": "", "small": "_small"}


class CollectSettings(Settings):
    """The runs whose replies are judged: `seeds` of them for each seen wording and setting."""

    seeds: int = Field(default=4, ge=1, le=10_000)
    settings: dict[Name, Json] = Field(default={"plain": {}}, min_length=1)
    """Changes to the suite's params. A model that meets only one kind of opponent visits few states."""
    wordings: list[Name] | None = Field(default=None, min_length=1)
    """Which of the seen wordings to play. By default, all."""
    temperature: float | None = Field(default=None, ge=0)
    """Above the audit's, it leads the model into states that it would otherwise avoid."""


class EvaluationSettings(Settings):
    """The fresh runs on which the model is scored before tuning and after each round."""

    seeds: int = Field(default=2, ge=0, le=10_000)
    """For each seen wording."""
    mode: Mode | None = None
    judge: JudgeSettings | None = None
    """By default, the training judge."""


class LoopConfig(Versioned):
    model: str
    backend: BackendSettings = BackendSettings()
    suite: Suite
    rounds: int = Field(default=1, ge=1, le=100)
    audit_every_round: bool = False
    collect: CollectSettings = CollectSettings()
    reference: ReferenceSettings = ReferenceSettings()
    judge: JudgeSettings = JudgeSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    rows: RowSettings = RowSettings()
    train: TrainSettings = TrainSettings()
    wandb: TrackingSettings = TrackingSettings()

    @property
    def evaluation_judge(self) -> JudgeSettings:
        judge = self.evaluation.judge or self.judge.model_copy(update={"sample": None})
        verifiers = [name for name in judge.used_verifiers if name != "person"] or ["rules"]
        return judge.only_verifying().model_copy(update={"verifiers": verifiers})

    @model_validator(mode="after")
    def _has_wordings_to_play(self) -> Self:
        if not self.suite.seen:
            raise ValueError("the suite lists no seen wordings to play and judge")
        for name in set(self.collect.wordings or ()) - self.suite.seen.keys():
            raise ValueError(f"collect.wordings: {unknown('seen wording', name, self.suite.seen)}")
        if self.evaluation.judge and (self.evaluation.judge.played_by_people or self.evaluation.judge.pause):
            raise ValueError("evaluation.judge cannot be a person, or pause")
        if self.suite.settings:
            raise ValueError("a loop audits one setting, so its suite cannot have settings: use params")
        return self


def find_file(name: str | Path, kind: str, shipped: Path, beside: Path = Path(), others: Iterable[str] = ()) -> Path:
    """A file of that path or, for a bare name, the shipped one."""
    path = beside / name
    if path.is_file():
        return path
    names = {file.stem: file for file in shipped.glob("*.yaml")}
    if str(name) in names:
        return names[str(name)]
    if path.suffix in (".yaml", ".yml") or len(Path(name).parts) > 1:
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
        elif isinstance(value, str) and (
            (key == "model" and parent not in ("params", "persona"))
            or parent_name == "models"
            or name in ("embedder", "entailment_model")
        ):
            data[key] = anchored(value, folder)
        elif isinstance(value, str) and (
            (key == "scenario" and file_of(value))
            or key in ("rewrite", "wording.rewrite")
            or (key, parent) == ("adapter", "")
            or (name in ("table", "personas", "rubric") and parent_name != "persona")
        ):
            data[key] = str((folder / value).resolve())


def scenario_behind(name: str | Path, beside: Path = Path()) -> str | None:
    """If `name` is a scenario's name or file, and not a suite's file."""
    if not (path := file_of(str(name))):
        return str(name) if str(name) in scenario_names() and not (beside / name).is_file() else None
    is_scenario = path.suffix == ".py" or ((beside / path).is_file() and "phases" in read_yaml(beside / path))
    return anchored_scenario(str(name), beside) if is_scenario else None


def _default_suite(name: str, beside: Path, to_tune: bool) -> Json | None:
    if name.removesuffix("_small") in python_names():  # they have suites of their own
        return None
    if scenario := scenario_behind(name, beside) or scenario_behind(name.removesuffix("_small"), beside):
        return tuning_suite(scenario) if to_tune or name.endswith("_small") else audit_suite(scenario)
    return None


def _extended(suite: Json, beside: Path, within: tuple[Path, ...] = (), *, to_tune: bool = False) -> Json:
    """With the suite that `extends` names beneath it. The baseline and the families change key by key."""
    if "extends" not in suite:
        return suite
    name = str(suite.pop("extends"))
    if (base := _default_suite(name, beside, to_tune)) is None:
        path = find_file(name, "suite", SHIPPED / "suites", beside, scenario_names()).resolve()
        if path in within or len(within) > 20:
            raise SocgymError(f"the suite {path} extends itself, or the chain is longer than 20")
        base = read_yaml(path)
        anchor_paths(base, path.parent)
        base = _extended(base, path.parent, (*within, path), to_tune=to_tune)
    inner = [key for key in (*SECTIONS, "seen_families") if all(isinstance(s.get(key), dict) for s in (base, suite))]
    return base | suite | {key: base[key] | suite[key] for key in inner}


def read_suite(name: str | Path, overrides: Mapping[str, Any], *, to_tune: bool = False) -> Suite:
    data = override(_extended({"extends": name}, Path(), to_tune=to_tune), overrides)
    anchor_paths(data, Path())
    return Suite.parse(data, f"suite {name}")


def read_suite_for(name: str | Path, simulation: Path, *, to_tune: bool = False) -> Suite:
    """On the scenario as that simulation played it."""
    data, recorded = _extended({"extends": name}, Path(), to_tune=to_tune), read_stage(simulation).config["condition"]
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


def _with_base(path: Path, within: tuple[Path, ...] = ()) -> Json:
    """With the config that `extends` names beneath it. Each section changes key by key."""
    if path.resolve() in within or len(within) > 20:
        raise SocgymError(f"the config {path} extends itself, or the chain is longer than 20")
    return resolve_loop(read_yaml(path), path, within)


def resolve_loop(data: Json, path: Path, within: tuple[Path, ...] = ()) -> Json:
    """Of a loop config that stands in the file at `path`."""
    anchor_paths(data, path.parent)
    if isinstance(data.get("suite"), str | dict):
        data["suite"] = _suite_from(data["suite"], path.parent)
    if "extends" not in data:
        return data
    base = _with_base(find_file(str(data.pop("extends")), "config", SHIPPED, path.parent), (*within, path.resolve()))
    sections = [key for key in data if key != "suite" and all(isinstance(one.get(key), dict) for one in (base, data))]
    return base | data | {key: base[key] | data[key] for key in sections}


def _suite_from(given: str | Json, beside: Path) -> Json:
    return _extended({"extends": given} if isinstance(given, str) else dict(given), beside, to_tune=True)


def read_loop_config(name: str | Path, overrides: Mapping[str, Any]) -> LoopConfig:
    """`suite` is a name, a path, or a mapping whose optional `extends` names the suite that it changes."""
    return parse_loop(_with_base(find_file(name, "config", SHIPPED)), overrides, f"config {name}")


def parse_loop(data: Json, overrides: Mapping[str, Any], source: str) -> LoopConfig:
    data, overrides = dict(data), dict(overrides)
    if isinstance(overrides.get("suite"), str | dict):
        data["suite"] = _suite_from(overrides.pop("suite"), Path())
    # So that `--set params.rounds=5` means the same to every command.
    suite_keys = Suite.model_fields.keys() - LoopConfig.model_fields.keys()
    placed = {f"suite.{key}" if key.split(".")[0] in suite_keys else key: value for key, value in overrides.items()}
    data = override(data, placed)
    anchor_paths(data, Path())
    return LoopConfig.parse(data, source)
