"""The experiments under the served folder, each with its stages, and their files."""

from collections.abc import Iterator
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from socgym import gym
from socgym.audits.overview import overview
from socgym.audits.report import REPORT
from socgym.core.activity import ACTIVITY
from socgym.core.errors import SocgymError
from socgym.core.models.usage import read_usage
from socgym.core.records import Json
from socgym.core.stage import CONFIG, MANIFEST, read_finished, read_stage, read_versioned
from socgym.gym import terminal
from socgym.gym.requests import REQUEST
from socgym.gym.states import damaged, state_of
from socgym.gym.summary import SUMMARY
from socgym.gym.web.pages import Served, page
from socgym.gym.web.root import NotFound, Root
from socgym.gym.web.verdicts import takes_reviews
from socgym.research.reports.outlines import summary
from socgym.slurm.jobs import HOME

routes = APIRouter()
_MOST_STAGES = 300
_MODEL_FILES = {"tokenizer.json", "tokenizer_config.json", "generation_config.json", "model.safetensors"}
_SHOWN = {".html": "text/html", ".tex": "text/plain", ".csv": "text/plain"}
_WITHOUT_SCRIPTS = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def _row(root: Root, folder: Path) -> Json:
    try:
        state = state_of(root.folder(folder))
    except (SocgymError, OSError) as error:
        state = damaged(str(error))
    return {"path": root.name(folder), **state}


def _is_a_stage(files: list[str]) -> bool:
    return ACTIVITY in files or (CONFIG in files and (MANIFEST in files or not _MODEL_FILES.intersection(files)))


@routes.get("/")
def home(root: Served) -> Response:
    rows = [_row(root, folder) for folder, files in root.walk(root.path, (CONFIG, ACTIVITY)) if _is_a_stage(files)]
    return page("home", root, rows=rows, is_live=any(row["state"] == "running" for row in rows))


@routes.get("/experiment")
def experiment(root: Served, path: str) -> Response:
    own = _row(root, folder := root.find(path))
    if not folder.is_dir():
        raise NotFound(f"'{path}' is not a folder")
    inner = [place for place, files in root.walk(folder) if place != folder and _is_a_stage(files)]
    # An audit's cells would drown the stages of a loop.
    inner = [place for place in inner if own["kind"] == "audit" or "cells" not in place.relative_to(folder).parts]
    stages = [_row(root, place) | {"name": place.relative_to(folder).as_posix()} for place in inner[:_MOST_STAGES]]
    everything, is_sound = [own, *stages], own["state"] != "damaged"
    is_submitted = is_sound and (folder / HOME / REQUEST).is_file() and bool(root.folder(folder / HOME))
    jobs = gym.status(folder) if is_submitted else None
    return page(
        "experiment",
        root,
        own=own,
        stages=stages,
        more=len(inner) - len(stages),
        jobs=jobs,
        lines=list(_results(folder)) if own["state"] == "finished" else [],
        audits=[row["path"] for row in everything if (row["kind"], row["state"]) == ("audit", "finished")],
        judged=[row["path"] for row in everything if _can_be_reviewed(row)],
        report=root.name(folder / REPORT) if (folder / REPORT).is_file() else None,
        is_live=own["state"] == "running" or bool(jobs and jobs["state"] in ("running", "queued")),
    )


def _can_be_reviewed(row: Json) -> bool:
    return (row["kind"], row["state"]) == ("judge", "finished") and takes_reviews(Path(row["path"]))


def _results(folder: Path) -> Iterator[str]:
    """As the command printed them."""
    if (kind := read_stage(folder).kind) in ("loop", "recipes"):
        stored = read_versioned(folder / SUMMARY)
        yield from terminal.loop(stored) if kind == "loop" else terminal.recipes(stored)
    else:
        result = read_finished(folder, kind)[1]
        if kind in ("study", "analysis"):
            yield from summary(result)
        elif kind == "simulate":
            yield from terminal.simulation(overview(folder))
        elif result.get("kind") in ("audit", "checkpoints"):
            yield from getattr(terminal, result["kind"])(result)
    yield from terminal.usage(read_usage(folder))


@routes.get("/file")
def file(root: Served, path: str) -> Response:
    """A report or a table. Whoever wrote it, it runs no script."""
    if (found := root.find(path)).suffix not in _SHOWN or not found.is_file():
        raise NotFound("only reports and their tables are served as files")
    return FileResponse(found, media_type=_SHOWN[found.suffix], headers={"Content-Security-Policy": _WITHOUT_SCRIPTS})
