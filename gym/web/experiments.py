"""The experiments under the served folder, each with its stages, and their files."""

import re
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from socgym import gym
from socgym.audits.overview import overview
from socgym.core.activity import ACTIVITY
from socgym.core.errors import SocgymError
from socgym.core.records import AnyResult, Json
from socgym.core.stage import CONFIG, MANIFEST, read_finished, read_stage, read_versioned
from socgym.gym.cli import lines as terminal
from socgym.gym.discarding import CONSOLE, holds_nothing
from socgym.gym.documents import DOCUMENTS, document_of
from socgym.gym.folder_status import damaged, is_slurms, state_of
from socgym.gym.graph.requests import REQUEST
from socgym.gym.loop.summary import SUMMARY
from socgym.gym.stage_names import folder_in_words
from socgym.gym.web.going_on import summary_of_request
from socgym.gym.web.pages import Served, page
from socgym.gym.web.report_blocks import sections_html
from socgym.gym.web.root import NotFound, Root, in_natural_order
from socgym.gym.web.verdicts import takes_reviews
from socgym.models.usage import read_usage
from socgym.reports.blocks import plain
from socgym.reports.files import REPORT
from socgym.research.reports.outlines import summary
from socgym.slurm.jobs import HOME

routes = APIRouter()
_MOST_STAGES = 300
_IN_ORDER = (
    "base",
    "untuned",
    "audit-untuned",
    "round",
    "simulate",
    "judge",
    "rows",
    "mix",
    "train",
    "audit",
    "evaluation",
)
_MODEL_FILES = {"tokenizer.json", "tokenizer_config.json", "generation_config.json", "model.safetensors"}
_SHOWN = {".html": "text/html", ".tex": "text/plain", ".csv": "text/plain", ".log": "text/plain"}
_WITHOUT_SCRIPTS = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def _row(root: Root, folder: Path) -> Json:
    try:
        state = state_of(root.folder(folder))
    except (SocgymError, OSError) as error:
        state = damaged(str(error))
    return {"path": root.name(folder), **state}


def _is_a_stage(folder: Path, files: list[str]) -> bool:
    if ACTIVITY in files or (folder / HOME / REQUEST).is_file():
        return True
    return CONFIG in files and (MANIFEST in files or not _MODEL_FILES.intersection(files))


def _in_order_of_work(place: Path) -> list[tuple[int, int, list[str]]]:
    """The untuned model comes first, since audits side by side show their shift from the first."""
    order = []
    for name in place.parts:
        numbered = re.fullmatch(r"(round|evaluation|audit|general)-(\d+)", name)
        kind, number = numbered.groups() if numbered else (name, 0)
        order.append((int(number), (*_IN_ORDER, kind).index(kind), in_natural_order(name)))
    return order


@routes.get("/")
def home(root: Served) -> Response:
    found = root.walk(root.path, (CONFIG, ACTIVITY))
    rows = [_row(root, folder) for folder, files in found if _is_a_stage(folder, files)]
    return page("home", root, rows=rows, is_live=any(row["state"] == "running" for row in rows))


@routes.get("/experiment")
def experiment(root: Served, path: str) -> Response:
    own = _row(root, folder := root.find(path))
    if not folder.is_dir():
        raise NotFound(f"'{path}' is not a folder")
    inner = [place for place, files in root.walk(folder) if place != folder and _is_a_stage(place, files)]
    # An audit's cells would drown the stages of a loop.
    inner = [place for place in inner if own["kind"] == "audit" or "cells" not in place.relative_to(folder).parts]
    inner.sort(key=_in_order_of_work)
    stages = [_row(root, place) | {"name": place.relative_to(folder).as_posix()} for place in inner[:_MOST_STAGES]]
    if own["kind"] in ("loop", "task"):
        stages = [row | {"title": folder_in_words(row["name"])} for row in stages]
    if own["state"] == "running":  # only the outermost folder has a note of the command
        stages = [row | {"state": "under way"} if row["state"] in ("unfinished", "empty") else row for row in stages]
    everything, is_sound = [own, *stages], own["state"] != "damaged"
    jobs = _jobs(root, folder) if is_sound and is_slurms(folder) else None
    return page(
        "experiment",
        root,
        own=own,
        asked=summary_of_request(folder) if is_sound else None,
        can_discard=own["can_resume"] and own["state"] != "running" and folder != root.path and holds_nothing(folder),
        stages=stages,
        more=len(inner) - len(stages),
        jobs=jobs,
        results=_results(folder, own["path"]) if own["state"] == "finished" else {},
        audits=[row["path"] for row in everything if (row["kind"], row["state"]) == ("audit", "finished")],
        judged=[row["path"] for row in everything if _can_be_reviewed(row)],
        report=root.name(folder / REPORT) if (folder / REPORT).is_file() else None,
        log=root.name(folder / CONSOLE) if (folder / CONSOLE).is_file() else None,
    )


def _jobs(root: Root, folder: Path) -> Json:
    root.folder(folder / HOME)
    status = gym.status(folder)
    return status | {
        "jobs": [job | {"log": job["log"] and root.name(Path(job["log"]))} for job in status["jobs"]],
        "are_queued": any(job["state"] in ("running", "queued", "stuck") for job in status["jobs"]),
    }


def _can_be_reviewed(row: Json) -> bool:
    return (row["kind"], row["state"]) == ("judge", "finished") and takes_reviews(Path(row["path"]))


def _results(folder: Path, path: str) -> Json:
    """The report's `headline` and `blocks`, or else the `lines` that the command printed."""
    kind, spent = read_stage(folder).kind, list(terminal.usage(read_usage(folder)))
    result: AnyResult
    if kind in ("loop", "task", "recipes"):
        result = read_versioned(folder / SUMMARY)
    else:
        result = overview(folder) if kind == "simulate" else read_finished(folder, kind)[1]
    if kind in ("study", "analysis"):
        return {"lines": list(summary(dict(result))), "spent": spent}
    if result.get("kind") not in DOCUMENTS:
        return {"spent": spent}
    document = document_of(result)
    return {"headline": plain(document.title), "blocks": sections_html(document, path), "spent": spent}


@routes.get("/file")
def file(root: Served, path: str) -> Response:
    """A report, a table or a log. Whoever wrote it, it runs no script."""
    if (found := root.find(path)).suffix not in _SHOWN or not found.is_file():
        raise NotFound("only reports, their tables and logs are served as files")
    return FileResponse(found, media_type=_SHOWN[found.suffix], headers={"Content-Security-Policy": _WITHOUT_SCRIPTS})
