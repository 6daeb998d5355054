"""The form that starts an experiment, and the user's files that it offers."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from fastapi import APIRouter, Response

from socgym.core.activity import ACTIVITY, as_request
from socgym.core.errors import SocgymError
from socgym.core.stage import CONFIG
from socgym.core.textfiles import read_text
from socgym.core.yamlfiles import MAX_BYTES, read_yaml
from socgym.gym.config import SHIPPED, STUDIES
from socgym.gym.web.going_on import launch
from socgym.gym.web.pages import Form, Served, go_to, page, settings_in
from socgym.gym.web.root import Root
from socgym.gym.web.start_checks import checked_arguments
from socgym.sims.catalogue import scenario_names

routes = APIRouter()
_TITLES = {
    "simulate": "Simulate a scenario",
    "audit": "Audit a suite",
    "study": "Run a study",
    "run": "Tune, by a loop config",
}
_MARKS = {
    "simulate": ("phases",),
    "program": ("command",),
    "study": ("question",),
    "run": ("suite", "transfer", "train", "rows", "model"),
    "audit": ("scenario", "extends", "suites", "perturbations"),
}
"""The keys by which a file shows its kind."""
_AS_A_TYPO = 0.8


def _yaml_files(root: Root) -> Iterator[tuple[str, str | None, str | None]]:
    """Each with its kind if that shows, and why it cannot be read if so."""
    for folder, files in root.walk(root.path, (CONFIG, ACTIVITY)):
        for path in (folder / name for name in files if name.endswith((".yaml", ".yml")) and root.holds(folder / name)):
            keys, fault = _keys_in(path)
            fault = fault and fault.replace(str(path), root.name(path))
            yield root.name(path), _kind_by(keys, 1) or _kind_by(keys, _AS_A_TYPO), fault


def _keys_in(path: Path) -> tuple[list[str], str | None]:
    try:
        return list(read_yaml(path)), None
    except (SocgymError, OSError) as error:
        fault = str(error)
    try:
        return re.findall(r"^\w+", read_text(path, MAX_BYTES), re.MULTILINE), fault
    except (SocgymError, OSError):
        return [], fault


def _kind_by(keys: list[str], likeness: float) -> str | None:
    for kind, marks in _MARKS.items():
        if any(difflib.get_close_matches(mark, keys, 1, likeness) for mark in marks):
            return kind
    return None


def users_files(root: Root) -> dict[str, list[str]]:
    """By kind, the YAML files in the served folder. One with a mistake is among them, and says so when it is used."""
    files = list(_yaml_files(root))
    return {kind: [name for name, its, _ in files if its == kind] for kind in _MARKS}


def _choices(root: Root) -> dict[str, list[str]]:
    shipped = {"audit": SHIPPED / "suites", "study": STUDIES, "run": SHIPPED}
    names = {command: sorted(path.stem for path in folder.glob("*.yaml")) for command, folder in shipped.items()}
    names |= {"simulate": scenario_names(), "audit": sorted({*names["audit"], *scenario_names()})}
    own = users_files(root)
    own["simulate"] += own["program"]
    own["audit"] += own["simulate"]
    return {command: [*own[command], *names[command]] for command in _TITLES}


def _form_page(root: Root, form: dict[str, str], why: str | None = None, plan: list[str] | None = None) -> Response:
    files = list(_yaml_files(root))
    shown = {"titles": _TITLES, "choices": _choices(root), "form": form, "why": why, "plan": plan}
    broken = {name: fault for name, _, fault in files if fault}
    unknown = [name for name, kind, fault in files if not (kind or fault)]
    return page("start", root, 422 if why else 200, broken=broken, unknown=unknown, **shown)


@routes.get("/start")
def start_page(root: Served, what: str = "") -> Response:
    return _form_page(root, {"what": what})


@routes.post("/start")
def start(root: Served, form: Form) -> Response:
    """A mistake is shown at once and never stored, and it uses up no name."""
    command, _, name = form.get("what", "").partition(":")
    try:
        folder = root.new_folder(form.get("name", "").strip())
        if name not in _choices(root).get(command, ()):
            raise SocgymError("choose what to start from the list")
        name = str(root.find(name)) if name.endswith((".yaml", ".yml")) else name
        arguments, plan = checked_arguments(command, name, settings_in(form), folder)
        if plan and form.get("agreed") != "\n".join(plan):
            return _form_page(root, form, plan=plan)
        root.new_folder(folder.name).mkdir()  # somebody may have taken the name during the checks
    except SocgymError as error:
        return _form_page(root, form, why=str(error))
    launch(folder, as_request(command, **arguments))
    return go_to("experiment", path=root.name(folder))
