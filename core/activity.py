"""What a command is doing in a run folder, so that another process can follow it, stop it or take it up again."""

import json
import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from socgym.core.errors import Paused, SocgymError
from socgym.core.records import Json, read_json, write_json

ACTIVITY = ".activity.json"
_FORMAT = 1
_SECONDS_BETWEEN_NOTES = 1


@dataclass
class _Attended:
    folder: Path
    request: Json
    has_claimed: bool
    noted_at: float = 0
    doing: Json = field(default_factory=dict)

    def note(self, state: Json) -> None:
        self.noted_at = time.monotonic()
        # It is a courtesy, and a full disk is for the work itself to report.
        with suppress(OSError):
            note_activity(self.folder, self.request, os.getpid(), **state)


_attended: list[_Attended] = []


def as_request(command: str, **arguments: object) -> Json:
    return {"command": command, "arguments": json.loads(json.dumps(arguments, default=str)), "cwd": str(Path.cwd())}


def note_activity(folder: Path, request: Json, pid: int, **state: object) -> None:
    process = {"host": socket.gethostname(), "pid": pid, "born": psutil.Process(pid).create_time()}
    about = {"format": _FORMAT, "request": request, "folder": _identity(folder), **process}
    write_json(folder / ACTIVITY, {**about, "state": "running", **state})


def _identity(folder: Path) -> Json:
    return {"path": str(folder.resolve()), "device": folder.stat().st_dev, "inode": folder.stat().st_ino}


def _is_a_copy(folder: Path, noted: Json) -> bool:
    """Another machine sees a shared folder under the same inode, though perhaps by another path and device."""
    now = _identity(folder)
    same = {key for key, value in noted.get("folder", now).items() if value == now[key]}
    return not ("path" in same or {"device", "inode"} <= same) if noted["is_here"] else "inode" not in same


@contextmanager
def attending(folder: Path, request: Json) -> Iterator[None]:
    """Nothing is noted until the folder is claimed, so a command that is turned away leaves no trace."""
    _attended.append(own := _Attended(folder.absolute(), request, has_claimed=False))
    ending: Json = {"state": "finished"}
    try:
        yield
    except BaseException as error:
        ending = ending_by(error)
        raise
    finally:
        _attended.remove(own)
        if own.has_claimed:
            own.note(ending)


def ending_by(error: BaseException) -> Json:
    if isinstance(error, KeyboardInterrupt):
        return {"state": "stopped"}
    cause = str(error) if isinstance(error, SocgymError | OSError) else f"an unexpected {type(error).__name__}"
    return {"state": "paused" if isinstance(error, Paused) else "failed", "why": cause}


def on_claim(folder: Path) -> None:
    for one in _attended:
        if one.folder == folder.absolute() and not one.has_claimed:
            one.has_claimed = True
            one.note(one.doing)


def on_doing(*, is_news: bool = True, **doing: object) -> None:
    """Its `models`, `steps`, `progress`, `waiting` and `spent`. All but news may be noted a little later."""
    for one in _attended:
        one.doing |= doing
        if one.has_claimed and (is_news or time.monotonic() - one.noted_at >= _SECONDS_BETWEEN_NOTES):
            one.note(one.doing)


def on_progress(label: str, done: int, total: int, **estimate: float) -> None:
    # One that has ended must go at once, or it would stand, short of its end, through whatever comes next.
    shown = {"label": label, "done": done, "total": total, **estimate} if done < total else None
    on_doing(progress=shown, is_news=any(bool(shown) != bool(one.doing.get("progress")) for one in _attended))


def read_activity(folder: Path) -> Json | None:
    """A command counts as stopped if it was killed, or if this is a copy of its folder.

    One on another machine is taken at its word.
    """
    if not (folder / ACTIVITY).is_file():
        return None
    if (noted := read_json(folder / ACTIVITY)).get("format") != _FORMAT:
        raise SocgymError(f"{folder / ACTIVITY} has a format that this socgym cannot read: upgrade it")
    noted["is_here"] = noted["host"] == socket.gethostname()
    is_lost = noted["state"] == "running" and (_is_a_copy(folder, noted) or (noted["is_here"] and not _process(noted)))
    return noted | {"state": "stopped"} if is_lost else noted


def _process(noted: Json) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(noted["pid"])
        if abs(process.create_time() - noted["born"]) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def own_activity(folder: Path) -> Json | None:
    """To act on: in a shared folder, somebody else's note must not choose what this user runs or ends."""
    if (noted := read_activity(folder)) and (folder / ACTIVITY).stat().st_uid != os.getuid():
        raise SocgymError(f"{folder} was started by another user")
    return noted


def interrupt(folder: Path) -> list[str]:
    """As Ctrl-C would. Returns the process's id, if there was one."""
    if not (noted := own_activity(folder)) or noted["state"] != "running":
        return []
    if not noted["is_here"]:
        raise SocgymError(f"{folder} is running on {noted['host']}: stop it there")
    if process := _process(noted):
        process.send_signal(signal.SIGINT)
    return [str(noted["pid"])]
