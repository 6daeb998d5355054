"""The scenario library, writing a new one in conversation, and editing with the checks' messages in place."""

import os
import threading
from collections import defaultdict
from itertools import count
from pathlib import Path

from fastapi import APIRouter, Response
from markupsafe import Markup

from socgym import gym
from socgym.core.errors import Paused, SocgymError
from socgym.core.hashing import digest
from socgym.core.records import Json, write_text
from socgym.core.textfiles import read_text
from socgym.core.yamlfiles import MAX_BYTES, read_yaml
from socgym.gym.web.pages import Form, Served, go_to, overrides_in, page
from socgym.gym.web.report_blocks import svg_of
from socgym.gym.web.root import NotFound, Root
from socgym.gym.web.starting import users_files
from socgym.research.authoring.behaviour import behaviour_graph
from socgym.research.authoring.behaviour_figure import graph_figure
from socgym.research.authoring.drafts import RECORD
from socgym.research.authoring.writing import ODD, SCENARIO
from socgym.sims.catalogue import library_names, scenario_names
from socgym.sims.declared.program import read_program

routes = APIRouter()
_saving = threading.Lock()


def _drawn(graph: Json) -> Markup:
    return svg_of(graph, lambda: graph_figure(graph))


@routes.get("/scenarios")
def library(root: Served) -> Response:
    drafts = [root.name(folder / SCENARIO) for folder, files in root.walk(root.path) if {RECORD, SCENARIO} <= {*files}]
    found = sorted(gym.scenarios(), key=lambda one: (one["domain"], one["name"]))
    return page("library", root, scenarios=found, own=sorted({*drafts, *users_files(root)["simulate"]}))


@routes.get("/scenario")
def scenario(root: Served, name: str) -> Response:
    return _scenario_page(root, name)


def _scenario_page(root: Root, name: str, why: str | None = None) -> Response:
    if name not in scenario_names():
        raise NotFound(f"there is no scenario '{name}'")
    (one,) = gym.scenarios(name)
    graph = _drawn(behaviour_graph(read_program(Path(one["file"])))) if one["file"] else None
    names = (f"my_{name}" + f"_{number}" * (number > 1) for number in count(1))
    free = next(one for one in names if not os.path.lexists(root.path / one))
    shown = {"one": one, "graph": graph, "can_be_copied": name in library_names(), "free_name": free, "why": why}
    return page("scenario", root, 422 if why else 200, **shown)


@routes.get("/new")
def describe(root: Served) -> Response:
    return page("new", root, form={}, questions=[], result=None, why=None)


@routes.post("/new")
def write(root: Served, form: Form) -> Response:
    """The first post ends at the model's questions, and the second brings the answers."""
    answers = {form[f"question-{n}"]: form.get(f"answer-{n}", "") for n in range(len(form)) if f"question-{n}" in form}

    def answer(question: str, assumption: str) -> str:
        if not answers:
            raise Paused
        return answers.get(" ".join(question.split()), "")

    shown: Json = {"form": form, "questions": [], "result": None, "why": None}
    name = form.get("name", "").strip()
    try:
        is_begun = "begun" in form and (root.path / name / RECORD).is_file()
        folder = root.folder(name) if is_begun else root.new_folder(name)
        form["begun"] = "yes"
        choices = {"model": form.get("model", "").strip() or None, "start_from": form.get("start_from") or None}
        result = gym.new(form.get("description"), folder, **choices, ask=answer, overrides=overrides_in(form))
    except Paused:
        unclear = read_yaml(folder / ODD)["unclear"]
        return page(
            "new",
            root,
            **shown | {"questions": [one | {"question": " ".join(one["question"].split())} for one in unclear]},
        )
    except SocgymError as error:
        if form.get("start_from"):
            return _scenario_page(root, form["start_from"], str(error))
        return page("new", root, 422, **shown | {"why": str(error)})
    if form.get("start_from"):
        return go_to("edit", path=root.name(folder / SCENARIO))
    return page(
        "new",
        root,
        **shown | {"result": result | {"file": root.name(folder / SCENARIO) if SCENARIO in result["files"] else None}},
    )


def _own_file(root: Root, path: str) -> Path:
    if (file := root.find(path)).suffix not in (".yaml", ".yml") or not file.is_file():
        raise NotFound("only scenario files, in YAML, can be edited")
    return file


def _editor(root: Root, file: Path, text: str, version: str, why: str | None = None) -> Response:
    checked: Json = {"ok": False, "problems": [], "graph": None} if why else gym.check(file)
    by_line = defaultdict(list)
    for one in checked["problems"]:
        is_placed = one["file"] == str(file) and one["line"] and one["line"] <= len(text.split("\n"))
        by_line[one["line"] if is_placed else 0].append(one)
    graph = _drawn(checked["graph"]) if checked["graph"] else None
    shown = {"text": text, "version": version, "checked": checked, "by_line": by_line, "graph": graph, "why": why}
    return page("edit", root, 409 if why else 200, path=root.name(file), **shown)


@routes.get("/edit")
def edit(root: Served, path: str) -> Response:
    text = read_text(file := _own_file(root, path), MAX_BYTES)
    return _editor(root, file, text, digest(text))


@routes.post("/edit")
def save(root: Served, form: Form, path: str) -> Response:
    file, text = _own_file(root, path), form["text"]
    with _saving:
        version = digest(read_text(file, MAX_BYTES))
        if len(text.encode(errors="replace")) > MAX_BYTES:
            return _editor(root, file, text, version, f"Not saved: the limit is {MAX_BYTES >> 20} MB.")
        if version != form.get("version"):
            why = (
                "Not saved: the file has changed since you opened it. Your text is below; save again to replace theirs."
            )
            return _editor(root, file, text, version, why)
        write_text(file, text)
    if "simulate" in form and gym.check(file)["ok"]:
        return go_to("start", what=f"simulate:{root.name(file)}")
    return go_to("edit", path=path)
