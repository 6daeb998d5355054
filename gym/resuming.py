"""Taking up the command that last worked in a run folder."""

import os
from contextlib import chdir, suppress
from pathlib import Path

from socgym import gym
from socgym.core.activity import ending_by, note_activity, own_activity
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.gym.sources import Overrides, PathLike
from socgym.gym.states import is_slurms

COMMANDS = ("run", "simulate", "audit", "study")


def last_request(folder: Path) -> Json:
    if is_slurms(folder):
        raise SocgymError(f"{folder} belongs to SLURM jobs: give socgym submit again")
    if not (noted := own_activity(folder)) or noted["request"]["command"] not in COMMANDS:
        how = "give the command that started it again"
        raise SocgymError(f"{folder} has no record of a loop, simulation, audit or study to resume: {how}")
    if noted["state"] == "running" and noted["is_here"] and noted["pid"] != os.getpid():
        raise SocgymError(f"{folder} is still running")
    return dict(noted["request"])


def resume(folder: PathLike, *, overrides: Overrides = None) -> Json:
    """Give the `run`, `simulate`, `audit` or `study` that last worked in the folder again, with these changes."""
    request = last_request(home := Path(folder).resolve())
    request["arguments"]["overrides"] = {**(request["arguments"].get("overrides") or {}), **(overrides or {})}
    try:
        with chdir(request["cwd"] if Path(request["cwd"]).is_dir() else Path.cwd()):
            return dict(getattr(gym, request["command"])(**request["arguments"], out=home))
    except BaseException as error:
        # It may have failed before it claimed the folder.
        with suppress(SocgymError, OSError):
            if (noted := own_activity(home)) and (noted["state"], noted["pid"]) == ("running", os.getpid()):
                note_activity(home, request, os.getpid(), **ending_by(error))
        raise
