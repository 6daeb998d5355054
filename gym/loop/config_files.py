"""From a loop's file, or a scenario's name, to its settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from socgym.audits.default_suites import default_wordings
from socgym.audits.suite import Suite
from socgym.core.errors import SocgymError, unknown
from socgym.core.records import Json
from socgym.core.settings import override
from socgym.core.yamlfiles import read_yaml
from socgym.gym.config import LEARNING, SHIPPED, Extensible, anchor_paths, merged, scenario_behind, suite_files
from socgym.gym.loop.config import MOST_TASKS, LoopConfig
from socgym.models.opening import weights_of
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.people import ReferenceSettings

_LISTS = ("tasks", "transfer")
_SUITE_KEYS = Suite.model_fields.keys() - LoopConfig.model_fields.keys()
_OF_ONE_SCENARIO = {"collect": ("settings", "wordings", "temperature"), "reference": ReferenceSettings.model_fields}


def read_loop_config(name: str | Path, overrides: Mapping[str, Any]) -> LoopConfig:
    return parse_loop(LOOP_FILES.read(name), overrides, f"config {name}")


def parse_loop(data: Json, overrides: Mapping[str, Any], source: str) -> LoopConfig:
    """`data` is as `LOOP_FILES` gives it."""
    overrides = dict(overrides)
    replaced: Json = {key: overrides.pop(key) for key in ("suite", "transfer") if key in overrides}
    data = _merge(data, LOOP_FILES.extended(replaced, Path()))
    if isinstance(overrides.get("judge"), str):
        data = _judged_by(overrides.pop("judge"), data)
    # So that `--set params.rounds=5` means the same to every command.
    suites = ["suite"] * ("tasks" not in data) + [(key, name) for key in _LISTS for name in data.get(key) or ()]
    shared = {key.removeprefix("suite."): overrides.pop(key) for key in list(overrides) if _is_for_suites(key)}
    data = override(data, {})
    for place in suites:
        holder, name = (data, place) if isinstance(place, str) else (data[place[0]], place[1])
        if isinstance(holder.get(name), dict):
            holder[name] = override(holder[name], shared)
    for key, name, *_ in (key.split(".") for key in overrides if "." in key):
        if key in _LISTS and name not in (listed := data.get(key) or ()):
            raise SocgymError(f"--set {key}.{name}: {unknown('task', name, listed)}")
    data = override(data, overrides)
    anchor_paths(data, Path())
    _judges_in_its_precision(data)
    return LoopConfig.parse(data, source)


def _judged_by(model: str, loop: Json) -> Json:
    """That model takes all three roles, beside the recipe's other verifiers."""
    judge = dict(loop.get("judge") or {})
    usual = (judge.get("models") or {}).get("verifier")
    is_the_usual = isinstance(usual, dict) and usual.get("model") == model
    judge["models"] = {"verifier": usual if is_the_usual else {"model": model}}
    if (verifiers := judge.get("verifiers")) and "model" not in verifiers:
        judge["verifiers"] = [*verifiers, "model"]
    return loop | {"judge": judge}


def _judges_in_its_precision(loop: Json) -> None:
    """Beside a 16-bit backbone, a 7B judge in float32 would need 30 GB."""
    backend, evaluation = loop.get("backend"), loop.get("evaluation")
    if not isinstance(backend, dict) or backend.get("dtype", "float32") == "float32":
        return
    for judge in (loop.get("judge"), isinstance(evaluation, dict) and evaluation.get("judge")):
        models = judge.get("models") if isinstance(judge, dict) else None
        if not isinstance(models, dict):
            continue
        for role, given in models.items():
            own = {"model": given} if isinstance(given, str) else given
            if (
                isinstance(own, dict)
                and isinstance(its := own.get("backend", {}), dict)
                and weights_of(str(own.get("model")))
            ):
                models[role] = own | {"backend": {"dtype": backend["dtype"], **its}}


def _is_for_suites(key: str) -> bool:
    return key.startswith("suite.") or key.split(".")[0] in _SUITE_KEYS


def _default_loop(name: str, beside: Path) -> Json | None:
    """The default recipe, on a scenario or a suite."""
    if (SHIPPED / f"{name}.yaml").is_file() and not (beside / name).is_file():
        return None
    is_suite = "scenario" in read_yaml(path) if (path := beside / name).is_file() and path.suffix != ".py" else False
    if is_suite or (SHIPPED / "suites" / f"{name}.yaml").is_file() or scenario_behind(name, beside):
        return {"extends": "default", "suite": name}
    return None


def _spell_out(data: Json, beside: Path) -> Json:
    if isinstance(data.get("suite"), list):
        data["tasks"] = _by_name(data.pop("suite"), "suite", beside)
    elif isinstance(data.get("suite"), str | dict):
        suite = _task(data["suite"], beside)
        own = {key: suite.pop(key) for key in LEARNING if key in suite and key != "weight"}
        data = merged(own, data, own) | {"suite": {key: suite[key] for key in suite if key not in ("name", "weight")}}
    if isinstance(given := data.get("transfer"), list | str):
        data["transfer"] = _by_name([given] if isinstance(given, str) else given, "transfer", beside)
    return data


def _by_name(entries: list[object], key: str, beside: Path) -> Json:
    if len(entries) > MOST_TASKS:
        raise SocgymError(f"{key} lists {len(entries):,} tasks, and the limit is {MOST_TASKS}")
    tasks: Json = {}
    for entry in entries:
        if not isinstance(entry, str | dict):
            raise SocgymError(f"{key}: each entry is a scenario, a suite, or a mapping with `extends`, not {entry!r}")
        task = _task(entry, beside)
        given = entry if isinstance(entry, str) else entry.get("extends") or entry.get("scenario")
        name = str(task.pop("name", None) or task_name(str(given)))
        if name.casefold() in map(str.casefold, tasks):
            how = "list it once, with a weight; or, if they differ, give one as {extends: …, name: …}"
            raise SocgymError(f"{key} lists the task '{name}' twice: {how}")
        tasks[name] = task
    return tasks


def task_name(given: str) -> str:
    stem = given.rpartition(":")[2] if ".py:" in given else Path(given).stem if "." in Path(given).name else given
    return "".join(c if c.isalnum() or c in "_+-" else "_" for c in stem).lstrip("+-")[:80]


def _task(given: str | Json, beside: Path) -> Json:
    """One with no wordings of its own gets those that any scenario has."""
    suite = suite_files(to_tune=True).extended({"extends": given} if isinstance(given, str) else given, beside)
    if "suites" in suite:
        raise SocgymError(f"{given} lists suites for socgym audit. For a loop, list its tasks under `suite`")
    if suite.get("seen") or suite.get("held_out") or "scenario" not in suite:
        return suite
    condition = Condition.parse({key: suite[key] for key in Condition.model_fields if key in suite}, f"suite {given}")
    return {"forced_choice": True} | suite | default_wordings(condition)


def _merge(base: Json, changes: Json) -> Json:
    """Tasks are replaced whole. What the base held for its own scenario goes only to those that it fits."""
    if "suite" in changes or "tasks" in changes:
        base, had = {key: base[key] for key in base if key not in ("suite", "tasks")}, base.get("suite")
        if isinstance(had, dict) and isinstance(changes.get("suite"), dict) and "scenario" in changes["suite"]:
            base = base if _fits(base, changes["suite"], changes) else _parted(base)[0]
            base = _with_personas_for(base, changes["suite"], changes)
        elif isinstance(had, dict) and isinstance(changes.get("tasks"), dict):
            base, own = _parted(base)
            tasks = {
                name: merged(own, task, own) if task.get("scenario") == had.get("scenario") else task
                for name, task in changes["tasks"].items()
            }
            changes = changes | {"tasks": tasks}
    return merged(base, changes, changes.keys() - {"suite", *_LISTS})


def _parted(loop: Json) -> tuple[Json, Json]:
    """What suits any scenario, and what is for the loop's own."""
    general, own = dict(loop), Json()
    personas = ("personas", "persona_share") if (loop.get("rows") or {}).get("persona_share") != 0 else ()
    for section, keys in {**_OF_ONE_SCENARIO, "rows": personas}.items():
        if isinstance(given := loop.get(section), dict):
            general[section] = {key: given[key] for key in given if key not in keys}
            own[section] = {key: given[key] for key in given if key in keys}
    return general, own


def _fits(base: Json, suite: Json, changes: Json) -> bool:
    settings = ((base.get("collect") or {}) | (changes.get("collect") or {})).get("settings") or {}
    return all(
        set(params) <= find_scenario(str(suite["scenario"])).params.model_fields.keys() for params in settings.values()
    )


def _with_personas_for(base: Json, suite: Json, changes: Json) -> Json:
    rows = base.get("rows") or {}
    has_table = (rows | (changes.get("rows") or {})).get("personas") or find_scenario(str(suite["scenario"])).personas
    if has_table or not rows.get("persona_share"):
        return base
    return base | {"rows": {key: rows[key] for key in rows if key != "persona_share"}}


LOOP_FILES = Extensible("config", SHIPPED, _merge, _default_loop, _spell_out)
