"""Taking up the command that last worked in a run folder."""

import os
from collections.abc import Sequence
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from socgym import gym
from socgym.core.activity import ending_by, note_activity, own_activity
from socgym.core.copies import KEPT, is_listing, working_folder
from socgym.core.errors import SocgymError, unknown
from socgym.core.inputs import Inputs, restored
from socgym.core.progress import say
from socgym.core.records import Json, write_text
from socgym.core.settings import Overrides, PathLike
from socgym.core.stage import CONFIG, Edited, has_results, is_finished, read_stage, read_versioned
from socgym.core.yamlfiles import dump_yaml
from socgym.gym.api.cluster import submit_again
from socgym.gym.as_begun import NOT_RECORDED
from socgym.gym.discarding import clear_if_unanswered
from socgym.gym.folder_status import is_slurms
from socgym.gym.grid.reading import as_list
from socgym.models.opening import anchored
from socgym.models.source import MODEL
from socgym.sims.catalogue import file_of

COMMANDS = {"run": "config", "simulate": "scenario", "audit": "suite", "study": "question"}
"""Each with its first argument."""


def last_request(folder: Path) -> Json:
    if is_slurms(folder):
        raise SocgymError(f"{folder} belongs to SLURM jobs: give socgym submit again")
    if not (noted := own_activity(folder)) or noted["request"]["command"] not in COMMANDS:
        how = "give the command that started it again"
        raise SocgymError(f"{folder} has no record of a loop, simulation, audit or study to resume: {how}")
    if noted["state"] == "running" and noted["is_here"] and noted["pid"] != os.getpid():
        raise SocgymError(f"{folder} is still running")
    return dict(noted["request"])


def resume(folder: PathLike, *, overrides: Overrides = None, unset: Sequence[str] = ()) -> Json:
    """Give the `run`, `simulate`, `audit` or `study` that last worked in the folder again, with these changes.

    `unset` names settings that it was given, and now is not. Jobs that have begun are submitted again as they were,
    and then it returns what `submit` does.
    """
    if is_slurms(home := Path(folder).resolve()) and has_results(home) and not (overrides or unset):
        return submit_again(home)
    last, overrides = last_request(home), dict(overrides or {})
    try:
        request: Json = last | {"arguments": _without(last["arguments"], unset)}
        if overrides or unset:
            clear_if_unanswered(home)
        if "model" in overrides and request["arguments"].get("model"):  # it may lie elsewhere on this machine
            request["arguments"]["model"] = _anchored(overrides.pop("model"), Path())
        if _has_lost_its_files(request, home):
            return _from_the_record(request, home, overrides)
        try:
            return _give(request["command"], request["arguments"], Path(request["cwd"]), home, overrides)
        except Edited:
            if is_finished(home):
                raise
            return _from_the_record(request, home, overrides)
    except BaseException as error:
        with suppress(SocgymError, OSError):
            _end_unclaimed(home, last, ending_by(error))
        raise


def _without(arguments: Json, unset: Sequence[str]) -> Json:
    given = arguments.get("overrides") or {}
    own = ["seeds"] * (arguments.get("seeds") is not None)
    for key in (key for key in unset if key not in (*given, *own)):
        raise SocgymError(f"only a setting that was given can be taken back: {unknown('setting', key, [*given, *own])}")
    kept = {key: value for key, value in given.items() if key not in unset}
    return arguments | {"overrides": kept} | {key: None for key in own if key in unset}


def _end_unclaimed(folder: Path, request: Json, ending: Json) -> None:
    """The workbench notes a command as running before it has claimed the folder. Refused changes alter nothing."""
    if (noted := own_activity(folder)) and (noted["state"], noted["pid"]) == ("running", os.getpid()):
        if "if_refused" in noted:
            ending = noted["if_refused"] | {"refused": ending.get("why")}
        note_activity(folder, request, os.getpid(), read_at=noted.get("read_at", noted["born"]), **ending)


def _give(command: str, arguments: Json, cwd: Path, folder: Path, overrides: Json) -> Json:
    arguments = arguments | {"overrides": {**(arguments.get("overrides") or {}), **overrides}}
    if command == "simulate" and "seeds" in overrides:
        if type(seeds := arguments["overrides"].pop("seeds")) is not int:
            raise SocgymError(f"seeds must be a whole number, not {str(seeds)[:60]}")
        arguments["seeds"] = seeds
    with chdir(cwd if cwd.is_dir() else Path.cwd()):
        return dict(getattr(gym, command)(**arguments, out=folder))


def _has_lost_its_files(request: Json, folder: Path) -> bool:
    cwd, given = Path(request["cwd"]), as_list(request["arguments"][COMMANDS[request["command"]]])
    needed = [cwd / (file_of(name) or "") for name in given]
    needed += (Path(name) for name in Inputs.of(folder).files if not is_listing(Path(name)))
    return (folder / CONFIG).is_file() and not all(path.exists() for path in needed)


def _from_the_record(request: Json, folder: Path, overrides: Json) -> Json:
    with TemporaryDirectory() as scratch:
        arguments = _as_recorded(request, folder, Path(scratch))
        cwd = Path(request["cwd"]) if Inputs.of(folder).are_in_place() else working_folder(folder)
        return _give(request["command"], arguments, cwd, folder, overrides)


def _as_recorded(request: Json, folder: Path, scratch: Path) -> Json:
    """The command's arguments, with the settings that the folder records in place of the user's file."""
    command, given, cwd = request["command"], request["arguments"], Path(request["cwd"])
    recorded = read_stage(folder).config
    if (config := restored(folder, recorded)) != recorded:
        say(f"Some of the run's files are missing or edited, so it goes on with their copies in {folder / KEPT}.")
    earlier = given.get("overrides") or {}
    arguments: Json = given | {"overrides": {key: earlier[key] for key in earlier if key.split(".")[0] in NOT_RECORDED}}
    if given.get("model"):
        arguments["model"] = _anchored(given["model"], cwd)
    if command == "simulate":
        settings, adapter = config["condition"], given["adapter"] and cwd / given["adapter"]
        played = {"scenario": settings.pop("scenario"), "seeds": config["seeds"], "preset": None, "adapter": adapter}
        return arguments | played | {"overrides": settings | arguments["overrides"]}
    if command == "audit":
        arguments["adapters"] = [cwd / adapter for adapter in as_list(given.get("adapters", []))]
        config = _as_a_list(config, scratch / "suites") if "suites" in config else config["suite"]
    elif command == "study":
        config = config["study"] | (read_versioned(folder / MODEL) if (folder / MODEL).exists() else {"backend": {}})
    write_text(file := scratch / f"{command}.yaml", dump_yaml(config))
    return arguments | {COMMANDS[command]: str(file)}


def _anchored(model: str | list[str], cwd: Path) -> str | list[str]:
    return [anchored(one, cwd) for one in model] if isinstance(model, list) else anchored(model, cwd)


def _as_a_list(grid: Json, place: Path) -> Json:
    place.mkdir()
    files = {place / f"{one['name']}.yaml": one["suite"] for one in grid["suites"]}
    for file, suite in files.items():
        write_text(file, dump_yaml(suite))
    return {"suites": list(map(str, files)), "probe_only": grid["probe_only"]}
