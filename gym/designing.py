"""From a question to a study file."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from socgym.core import tasks
from socgym.core.errors import SocgymError, unknown
from socgym.core.hashing import digest
from socgym.core.models.opening import kind_of
from socgym.core.records import Json, write_json, write_text
from socgym.core.settings import override
from socgym.core.stage import FORMAT, read_versioned
from socgym.core.yamlfiles import dump_yaml, read_yaml
from socgym.gym import authoring
from socgym.gym.advisers import open_adviser
from socgym.gym.config import STUDIES, read_preset
from socgym.research.asking import Adviser
from socgym.research.library import nearest
from socgym.research.studies.drafting import recommend, usual_design
from socgym.research.studies.proposing import NEW, propose_approach, propose_design
from socgym.research.studies.running import claim, has_begun
from socgym.research.studies.settings import Paradigm, PowerSettings
from socgym.sims.scenario import anchored_scenario, find_scenario, python_names, scenario_names

STUDY_FILE = "study.yaml"
_DESIGN, _SCENARIO = "design", "scenario"
_LONGEST_QUESTION = 5000
_HEADER = "# Edit this freely until the first run. docs/studies.md explains the keys.\n"


def design_study(
    question: str, folder: Path, planner: str | None, paradigm: str | None, scenario: str | None, settings: Json
) -> list[str]:
    """Writes the file, unless it is there, and returns notes. `settings` go into it, by dotted key."""
    if not 0 < len(question) <= _LONGEST_QUESTION:
        raise SocgymError(f"the question is empty, or longer than the limit of {_LONGEST_QUESTION:,} characters")
    if paradigm and paradigm not in get_args(Paradigm):
        raise SocgymError(unknown("paradigm", paradigm, get_args(Paradigm)))
    if scenario:
        find_scenario(scenario := anchored_scenario(scenario))
    asked, path, record = (
        digest([question, planner, paradigm, scenario, settings]),
        folder / STUDY_FILE,
        folder / _DESIGN / "draft.json",
    )
    if path.is_file():
        drafted = read_versioned(record) if record.is_file() else {}
        if drafted.get("asked") == asked:
            return list(drafted["notes"])
        if has_begun(folder) or drafted.get("written") != digest(path.read_bytes().hex()):
            raise SocgymError(
                f"{path} has been edited or run: go on with socgym study {path}, or choose another folder"
            )
    overrides = _planners_settings(planner, settings)
    with claim(None, folder), open_adviser(planner, folder, overrides, _DESIGN) as adviser:
        notes: list[str] = []
        start = _approach(question, adviser, paradigm, scenario, notes)
        if start["scenario"] == NEW:
            start["scenario"] = _author(question, folder, planner, overrides, notes)
        start["params"] = read_preset(name, "small").params if (name := start["scenario"]) in python_names() else {}
        design = _design(start, adviser, notes)
        usual = {"model": None, "power": PowerSettings().as_json()}
        if Path(name).is_relative_to(folder.resolve()):
            start["scenario"] = str(Path(name).relative_to(folder.resolve()))
        write_text(path, _HEADER + dump_yaml(override({"format": 1, **start, **usual, **design}, settings)))
        record.parent.mkdir(exist_ok=True)
        write_json(
            record, {"format": FORMAT, "asked": asked, "written": digest(path.read_bytes().hex()), "notes": notes}
        )
    return notes


def _planners_settings(planner: str | None, settings: Json) -> Json:
    """Like any further model, it uses the agents' server, unless `backend.further` gives it its own."""
    backend = override({}, settings).get("backend", {})
    if planner != settings["model"]:
        is_served = kind_of(planner or "")[0] == "openai"
        backend = backend | {"revision": None} | backend.get("further", {}).get(planner, {}) if is_served else {}
    return {f"backend.{key}": value for key, value in backend.items()}


def _approach(
    question: str, adviser: Adviser | None, paradigm: str | None, scenario: str | None, notes: list[str]
) -> Json:
    start: Json = dict(zip(("paradigm", "reasons"), recommend(question), strict=True))
    proposed, faults = (
        tasks.run_to_end(propose_approach(adviser, question, scenario_names())) if adviser else (None, [])
    )
    if proposed and adviser:
        start = {"paradigm": proposed.paradigm, "reasons": proposed.reasons, "planned_by": adviser.name}
    elif adviser:
        notes.append(f"The model gave no usable recommendation ({faults[-1]}), so cue words chose the paradigm.")
    if paradigm and paradigm != start["paradigm"]:
        start |= {
            "paradigm": paradigm,
            "reasons": [f"That was chosen over the recommended {start['paradigm']} design."],
        }
    return {
        "question": question,
        **start,
        "scenario": scenario or (proposed.scenario if proposed else _nearest(question, notes)),
    }


def _nearest(question: str, notes: list[str]) -> str:
    if not (name := nearest(question, python_names())):
        raise SocgymError(
            "no scenario shares a word with the question: name one with --scenario, or write one with socgym new"
        )
    notes.append(f"The scenario {name} shares most words with the question. Check that it fits, or give --scenario.")
    return name


def _author(question: str, folder: Path, planner: str | None, overrides: Json, notes: list[str]) -> str:
    written = authoring.new(question, folder / _SCENARIO, model=planner, overrides=overrides)
    if written["ok"]:
        notes += [*written["notes"], f"The model wrote a new scenario: read {folder / _SCENARIO / 'scenario.yaml'}."]
        return str((folder / _SCENARIO / "scenario.yaml").resolve())
    notes.append(f"The model's new scenario has errors, and lies in {folder / _SCENARIO}.")
    return _nearest(question, notes)


def _design(start: Json, adviser: Adviser | None, notes: list[str]) -> Json:
    design, faults = tasks.run_to_end(propose_design(adviser, start)) if adviser else (None, [])
    if start["paradigm"] == "deductive":
        notes.append("To rank the hypotheses against observed data, check rank in the file, or add it.")
    if design and adviser:
        start["planned_by"] = adviser.name
        return design
    notes += [f"The model gave no usable design ({fault})." for fault in faults[-1:]]
    notes.append("The groups and the claim are the scenario's usual ones: edit them to fit your question.")
    shipped = (
        one for one in _shipped() if (one["scenario"], one["paradigm"]) == (start["scenario"], start["paradigm"])
    )
    if found := next(shipped, None):
        return {key: value for key, value in found.items() if key not in ("question", "reasons", "model", "seeds")}
    return usual_design(start["scenario"], start["paradigm"], start["params"])


def _shipped() -> Iterator[Json]:
    return map(read_yaml, sorted(STUDIES.glob("*.yaml")))
