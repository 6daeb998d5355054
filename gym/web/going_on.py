"""Stopping, resuming, changing and discarding. The work runs as `socgym resume`, and outlives the server."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, Response

from socgym import gym
from socgym.core.activity import note_activity, own_activity, read_activity
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.stage import CONFIG, read_stage
from socgym.core.yamlfiles import dump_yaml, parse_yaml
from socgym.gym.api.resume import COMMANDS, last_request
from socgym.gym.discarding import CONSOLE, discard, holds_nothing
from socgym.gym.web.pages import Form, Served, go_to, page, settings_in
from socgym.gym.web.root import Root
from socgym.gym.web.start_checks import model_in, seeds_in
from socgym.models.opening import anchored
from socgym.models.reach import check_lead
from socgym.models.source import Source

routes = APIRouter()
_IN_THE_FORM = ("model", "seeds", "overrides", "consent")
_one_at_a_time = threading.Lock()
# It waits for a line, so that the note with its id is there when it starts. The line holds the further arguments,
# where other users cannot see a key among them.
_RESUME = (
    "import json, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "sys.argv += json.loads(sys.stdin.readline()); from socgym.gym.cli import main; main()"
)


def launch(folder: Path, request: Json, changes: Sequence[str] = ()) -> None:
    if (folder / CONSOLE).is_symlink():
        raise SocgymError(f"{CONSOLE} is a link: remove it")
    kept: Json = {}
    if earlier := own_activity(folder):
        state = "stopped" if earlier["state"] == "running" else earlier["state"]
        kept = {"read_at": earlier.get("read_at", earlier["born"])}
        kept |= {"if_refused": {"state": state, "why": earlier.get("why")}} if changes else {}
    with (folder / CONSOLE).open("ab") as log:
        command = [sys.executable, "-P", "-c", _RESUME, "resume", str(folder)]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True)
    note_activity(folder, request, process.pid, is_starting=True, **kept)
    threading.Thread(target=process.communicate, args=(f"{json.dumps(changes)}\n".encode(),), daemon=True).start()


def as_a_form(request: Json) -> dict[str, str]:
    """The fields as they would be filled to give this request."""
    given = request["arguments"]
    settings = {key: given[key] for key in ("model", "seeds") if given.get(key) is not None}
    settings |= given.get("overrides") or {}
    model = settings.pop("model") if isinstance(settings.get("model"), str) else ""
    urls = settings.get("backend.base_url")
    url = settings.pop("backend.base_url")[0] if isinstance(urls, list) and len(urls) == 1 else ""
    return {"model": model, "base_url": url, "settings": "\n".join(_as_a_line(*pair) for pair in settings.items())}


def _as_a_line(key: str, value: object) -> str:
    with suppress(SocgymError):
        if isinstance(value, str) and value.isprintable() and parse_yaml(value, key) == value:
            return f"{key}={value}"
    return f"{key}={json.dumps(value, ensure_ascii=False)}"


def _settings_page(root: Root, folder: Path, form: dict[str, str] | None = None, why: str | None = None) -> Response:
    noted, closed_because = read_activity(folder), None
    try:
        last_request(folder)
    except SocgymError as error:
        closed_because = str(error)
    given = noted["request"]["arguments"] if noted else {}
    shown: Json = {
        "form": form or (as_a_form(noted["request"]) if noted else {}),
        "fixed": {key: value for key, value in given.items() if value and key not in _IN_THE_FORM},
        "recorded": dump_yaml(read_stage(folder).config) if (folder / CONFIG).is_file() else None,
        "is_empty": not closed_because and holds_nothing(folder),
        "closed_because": closed_because,
    }
    return page("settings", root, 422 if why else 200, path=root.name(folder), why=why, **shown)


@routes.get("/settings")
def settings_page(root: Served, path: str) -> Response:
    return _settings_page(root, root.folder(path))


@routes.post("/settings")
def go_on(root: Served, form: Form, path: str) -> Response:
    """Whether the folder can take the changes is for `socgym resume` to say, and its page shows a refusal."""
    folder = root.folder(path)
    try:
        request = last_request(folder)
        before, now = settings_in(as_a_form(request)), settings_in(form)
        _check_changed(request, now)
        changes = [f"--set={_as_a_line(key, now[key])}" for key in now if key not in before or before[key] != now[key]]
        with _one_at_a_time:
            launch(folder, last_request(folder), [*changes, *(f"--unset={key}" for key in before if key not in now)])
    except SocgymError as error:
        return _settings_page(root, folder, form, str(error))
    return go_to("experiment", path=path)


def _check_changed(request: Json, settings: Json) -> None:
    """The others take their model and its server from a file, which may have moved."""
    if request["command"] == "simulate":
        seeds_in(settings)
    if request["command"] in ("simulate", "audit") and not isinstance(settings.get("model"), list):
        check_lead(Source.named(anchored(model_in(settings), Path(request["cwd"])), None, settings)[0])


def summary_of_request(folder: Path) -> Json | None:
    """What was asked for, to stand on the folder's page."""
    if not (noted := read_activity(folder)) or (request := noted["request"])["command"] not in COMMANDS:
        return None
    what, form = request["arguments"].get(COMMANDS[request["command"]]) or "", as_a_form(request)
    return form | {"what": ", ".join(Path(one).name for one in (what if isinstance(what, list) else [what]))}


@routes.post("/resume")
def resume(root: Served, path: str) -> Response:
    with _one_at_a_time:
        launch(folder := root.folder(path), last_request(folder))
    return go_to("experiment", path=path)


@routes.post("/stop")
def stop(root: Served, path: str) -> Response:
    gym.cancel(root.folder(path))
    return go_to("experiment", path=path)


@routes.post("/discard")
def throw_away(root: Served, path: str) -> Response:
    if (folder := root.folder(path)) == root.path:
        raise SocgymError("the folder that is served cannot be discarded")
    with _one_at_a_time:
        discard(folder)
    return go_to("")
