"""How fast a node is: as `socgym doctor --gpu` measured it, or else as assumed."""

import os
from pathlib import Path

from socgym.core.records import write_json
from socgym.core.settings import Versioned
from socgym.core.stage import read_versioned


class Speeds(Versioned):
    """Each is tokens a second times the weights that a token passes through, so it carries over to other sizes."""

    device: str
    is_gpu: bool
    memory_gb: float | None = None
    reading: float
    writing: float
    training: float
    is_measured: bool = True


ASSUMED = Speeds(device="an A100", is_gpu=True, reading=3e13, writing=2e12, training=6e12, is_measured=False)


def _path(is_gpu: bool) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "socgym" / f"speeds-{'gpu' if is_gpu else 'cpu'}.json"


def save_speeds(speeds: Speeds) -> Path:
    (path := _path(speeds.is_gpu)).parent.mkdir(parents=True, exist_ok=True)
    write_json(path, speeds.as_json())
    return path


def read_speeds(*, is_gpu: bool) -> Speeds | None:
    """Processors differ too much for any to be assumed."""
    if (path := _path(is_gpu)).is_file():
        return Speeds.parse(read_versioned(path), str(path))
    return ASSUMED if is_gpu else None
