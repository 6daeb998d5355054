"""Starting a program, ending all its processes, and reading its result."""

import asyncio
import json
import math
import os
import re
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from socgym.core import warden
from socgym.core.errors import SocgymError
from socgym.models.settings import KEY_VARIABLES

_NAMES_A_KEY = re.compile(r"(KEYS?|TOKEN|SECRET|PASSWORD|CREDENTIALS)(_|$)|^(AZURE_)?OPENAI_", re.IGNORECASE)
_SHORTEST_KEY = 12
_GRACE_SECONDS = 2
_BYTES_READ, _LINES_SHOWN, _LONGEST_SHOWN = 1 << 20, 6, 200
_SEEDS = 1 << 31
"""R takes none that is larger."""


class Failed(Exception):
    """Completes "The program ..."."""


def own_seed(seed: int) -> int:
    return seed % _SEEDS


def environment(url: str, key: str, seed: int, passed: Collection[str]) -> dict[str, str]:
    """The user's own, without any key, under whatever name it is repeated."""
    keys = {name for name in os.environ if name in KEY_VARIABLES or (_NAMES_A_KEY.search(name) and name not in passed)}
    values = [value for name in keys if len(value := os.environ[name].strip()) >= _SHORTEST_KEY and value[0] != os.sep]
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in keys
        and not (value.startswith("sk-") and name not in passed)
        and not any(one in value for one in values)
    }
    direct = {
        name: ",".join(filter(None, [kept.get(name) or kept.get(name.swapcase()), "127.0.0.1"]))
        for name in ("NO_PROXY", "no_proxy")
    }
    ours = {"OPENAI_BASE_URL": url, "OPENAI_API_BASE": url, "OPENAI_API_KEY": key, "SOCGYM_SEED": str(own_seed(seed))}
    return kept | direct | ours | {"PYTHONUNBUFFERED": "1"}


async def run_program(
    command: list[str], folder: Path, variables: Mapping[str, str], check: Callable[[], None]
) -> tuple[str, str, Failed | None]:
    """Its last line, the end of its output, and why it failed. `check` is called often, and raises to end it."""
    if not shutil.which(str(folder / command[0]) if os.sep in command[0] else command[0]):
        raise SocgymError(f"cannot start the program: '{command[0]}' is no executable file, in {folder} or on the PATH")
    failure = None
    with TemporaryFile() as out, TemporaryFile() as errors:
        process = await asyncio.create_subprocess_exec(
            *warden.command(command, _GRACE_SECONDS),
            stdin=asyncio.subprocess.PIPE,
            stdout=out,
            stderr=errors,
            cwd=folder,
            env=variables,
            start_new_session=True,
        )
        ending = asyncio.ensure_future(process.wait())
        try:
            while not (await asyncio.wait([ending], timeout=0.1))[0]:
                check()
        except Failed as why:
            failure = why
        finally:
            assert process.stdin
            process.stdin.close()
            await asyncio.shield(ending)
        printed, complained = _last_lines(out), _last_lines(errors)
    status = printed.pop().removeprefix(warden.ENDED) if printed and printed[-1].startswith(warden.ENDED) else "unknown"
    if status != "0" and not failure:
        failure = Failed(f"was ended by signal {status[1:]}" if status[0] == "-" else f"ended with status {status}")
    shown = [
        line[:_LONGEST_SHOWN]
        for line in (*printed[-(_LINES_SHOWN // 2 if complained else _LINES_SHOWN) :], *complained[-_LINES_SHOWN:])
    ]
    return "".join(printed[-1:]), " | ".join(shown).replace(variables["OPENAI_API_KEY"], "[key]"), failure


def _last_lines(file: IO[bytes]) -> list[str]:
    file.seek(max(file.seek(0, os.SEEK_END) - _BYTES_READ, 0))
    lines = (
        re.sub(r"\x1b\[[\d;]*\w|[\x00-\x08\x0b-\x1f\x7f]", "", line)
        for line in file.read().decode(errors="replace").split("\n")
    )
    return [line.strip() for line in lines if line.strip()]


def read_metrics(line: str, ranges: Mapping[str, tuple[float, float]]) -> dict[str, float | None]:
    """Further keys are passed over, and null leaves a metric undefined."""
    found = None
    with suppress(ValueError, RecursionError):
        found = json.loads(line, parse_int=float)
    if not isinstance(found, dict):
        raise Failed(f"printed no result: its last line must be a JSON object with {', '.join(ranges)}")
    for name, (low, high) in ranges.items():
        if name not in found:
            raise Failed(f"printed a result without '{name}'")
        if not isinstance(value := found[name], float | bool | None):
            raise Failed(f"gave {name} as {json.dumps(value)[:60]}, which is no number")
        if not (value is None or low <= value <= high or any(math.isclose(value, end) for end in (low, high))):
            raise Failed(f"gave {name} as {value:g}, outside its range of {low:g} to {high:g}")
    return {name: None if found[name] is None else float(found[name]) for name in ranges}
