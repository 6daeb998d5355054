"""A command that is given again means what it meant the first time, though socgym's defaults have changed since."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from socgym.audits.suite import Suite
from socgym.core.activity import read_activity
from socgym.core.copies import content_of
from socgym.core.errors import SocgymError
from socgym.core.inputs import Inputs
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.core.settings import Overrides, Settings
from socgym.core.stage import CONFIG, differences, has_results, read_stage
from socgym.core.yamlfiles import read_yaml
from socgym.gym.config import SHIPPED, read_suite
from socgym.gym.folder_status import is_slurms
from socgym.gym.grid.reading import as_list
from socgym.gym.grid.request import AnyAudit, AuditRequest
from socgym.gym.loop.checks import check_without_torch
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.folder import Loop

S = TypeVar("S", bound=Settings)
_FIRST_ARGUMENT = {"run": "config", "audit": "suite"}
NOT_RECORDED = ("backend", "wandb")
"""A folder may hold these without their secrets, or not at all."""
_NAMING_A_CONFIG = ("config", "extends", "suite", "transfer")
_ABSENT: Any = object()
_MOST_NAMED = 4


def loop_as_begun(folder: Path, request: Json, overrides: Overrides) -> LoopConfig:
    read = partial(read_loop_config, request["arguments"]["config"])
    config = _as_begun(read(overrides or {}), folder, request, read, lambda one: Loop(one, folder).resolved)
    check_without_torch(Loop(config, folder))
    return config


def audit_as_begun(asked: AnyAudit, folder: Path, request: Json) -> AnyAudit:
    if not isinstance(asked, AuditRequest):
        return asked
    read = partial(read_suite, as_list(request["arguments"]["suite"])[0])
    return asked.model_copy(update={"suite": _as_begun(asked.suite, folder, request, read, Suite.resolved, "suite")})


def _as_begun(
    settings: S,
    folder: Path,
    request: Json,
    read: Callable[[Json], S],
    as_recorded: Callable[[S], Json],
    section: str | None = None,
) -> S:
    """The settings, less any change that the user did not make. One that they made is for the folder to judge.

    `read` makes such settings from overrides, and `as_recorded` writes them as the folder does, under `section`.
    """
    if (earlier := _earlier_overrides(folder, request)) is None:
        return settings
    config, now = read_stage(folder).config, as_recorded(settings)
    if not (recorded := config.get(section) if section else config):
        return settings
    try:
        before = now if earlier == _recordable(request) else as_recorded(read(earlier))
    except SocgymError:  # such as for a file that they name, and that has moved
        return settings
    merged = _merged(recorded, before, now) | {key: now[key] for key in now.keys() & {"model"}}
    if not (changed := list(dict.fromkeys(_in_short(key) for key, *_ in differences(merged, now)))):
        return settings
    more = f" and {len(changed) - _MOST_NAMED} more" * (len(changed) > _MOST_NAMED)
    is_of_phrases = any("phrasebook" in key for key, *_ in differences(merged, now))
    what = "The approved paraphrases" if is_of_phrases else "socgym's defaults"
    say(
        f"{what} have changed since {folder} was begun ({', '.join(changed[:_MOST_NAMED])}{more}), "
        "so it goes on with the settings that it recorded. For today's, use a new folder."
    )
    return type(settings).parse(merged, str(folder / CONFIG))


def _in_short(key: str) -> str:
    return key.removeprefix("suite.").partition(".")[0]


def _earlier_overrides(folder: Path, request: Json) -> Json | None:
    """If the last command in the folder was this one, on the same config, and the user has not edited that since."""
    if not ((folder / CONFIG).is_file() and (noted := read_activity(folder))) or is_slurms(folder):
        return None
    last, first = noted["request"], _FIRST_ARGUMENT[request["command"]]
    if last["command"] != request["command"] or any(
        last["arguments"].get(key) != request["arguments"].get(key) for key in (first, "sweep")
    ):
        return None
    # A folder knows a scenario's file by its content, but of a config it holds only what that resolved to.
    configs, is_elsewhere = set[Path](), last["cwd"] != request["cwd"] and Path(last["cwd"]).is_dir()
    known, read_at = Inputs.of(folder).files.values(), noted.get("read_at") or noted["born"]
    for path in _own_configs(request["arguments"], Path(), configs):
        if content_of(path) not in known and (is_elsewhere or path.stat().st_mtime > read_at):
            return None
    return _recordable(last) if has_results(folder) else None


def _recordable(request: Json) -> Json:
    overrides = request["arguments"].get("overrides") or {}
    return {key: value for key, value in overrides.items() if key.split(".")[0] not in NOT_RECORDED}


def _own_configs(given: object, beside: Path, found: set[Path], key: str = "") -> Iterator[Path]:
    if isinstance(given, dict):
        for name, value in given.items():
            yield from _own_configs(value, beside, found, str(name).rpartition(".")[2])
    elif isinstance(given, list):
        for value in given:
            yield from _own_configs(value, beside, found, key)
    elif isinstance(given, str) and key in _NAMING_A_CONFIG:
        path = (beside / given).resolve()
        if path not in found and path.suffix != ".py" and path.is_file() and not path.is_relative_to(SHIPPED.resolve()):
            found.add(path)
            yield path
            yield from _own_configs(read_yaml(path), path.parent, found)


def _merged(recorded: Any, before: Any, now: Any) -> Any:
    """What was recorded, except where `now` differs from `before`, or says where a file lies today."""
    if all(isinstance(one, dict) for one in (recorded, before, now)) and before.keys() <= now.keys():
        merged = {
            key: now.get(key, _ABSENT)
            if key in NOT_RECORDED
            else _merged(*(one.get(key, _ABSENT) for one in (recorded, before, now)))
            for key in {**recorded, **now}
        }
        return {key: value for key, value in merged.items() if value is not _ABSENT}
    is_a_path = all(isinstance(one, str) for one in (recorded, now)) and Path(now).is_absolute()
    return recorded if before == now and not is_a_path else now
