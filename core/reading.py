"""Which files the user's Python code opens, by whatever library."""

import ast
import os
import re
import site
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from socgym.core.copies import is_listing, keeper_of, listed, version_of

READER = "__socgym_reader__"
"""The global by which a user's module is told from other code."""
_NOT_ON_ITS_BEHALF = (
    "socgym.sims.engine",
    "socgym.core.reading",
    "socgym.core.user_code",
    "socgym.core.inputs",
    "importlib",
    "linecache",
)
_LISTS = ("os.listdir", "os.scandir")
_READ_OUTSIDE_PYTHON = (".parquet", ".pq", ".feather", ".arrow", ".orc", ".h5", ".hdf5", ".nc", ".duckdb", ".sav")
_WRITES_OUTSIDE_PYTHON = re.compile(
    r"(to|write|sink)_(parquet|feather|hdf|orc|netcdf|table|ipc|sav)|create_dataset|ParquetWriter"
)
_SYSTEM = ("/proc", "/sys", "/etc", "/usr/share", "/usr/lib")

listeners: list[Callable[["Reader", Path], None]] = []
"""Each is told of a file when it is first read or written."""


class Reader:
    def __init__(self, code: Path) -> None:
        _watch()
        self.code, self._is_a_copy = code, bool(keeper_of(code))
        self.read: dict[Path, Path] = {}
        """By each file's path as it was opened, which may be relative, where that led."""
        self.written: set[Path] = set()
        self.folders: set[Path] = set()
        """Those that it has listed."""
        self._versions: dict[Path, object] = {}

    def note(self, opened: Path, *, writes: bool = False) -> None:
        """What the code writes, such as its own log or cache, is no input."""
        path = Path(os.path.abspath(opened))  # noqa: PTH100
        opened = path if opened.is_absolute() else opened
        if path in self.written or (opened in self.read and not writes):
            return
        if writes:
            self.written.add(path)
            self.read = {how: where for how, where in self.read.items() if where != path}
        elif path.is_file() or is_listing(path):
            self.read[opened], self._versions[opened] = path, version_of(path)
        else:
            return
        for listener in list(listeners):
            listener(self, opened)

    def on_open(self, opened: Path, *, writes: bool) -> None:
        """Code that lists a folder and reads one of its files depends on all of that kind, also on later ones."""
        self.note(opened, writes=writes)
        if opened.parent.absolute() in self.folders:
            listing = opened.with_name(f"*{opened.suffix}")
            for one in [] if writes or listing in self.read else listed(listing):
                self.note(one)
            self.note(listing, writes=writes)

    def note_unwatchable(self, source: ast.AST, folder: Path) -> None:
        """Libraries open these unseen by Python. Where the code builds a name, any such file beside it counts."""
        if any(
            isinstance(one, ast.Attribute) and _WRITES_OUTSIDE_PYTHON.fullmatch(one.attr) for one in ast.walk(source)
        ):
            return  # its own output would pass for an edited input
        texts = [one.value for one in ast.walk(source) if isinstance(one, ast.Constant) and isinstance(one.value, str)]
        for text in (text for text in texts if text.endswith(_READ_OUTSIDE_PYTHON) and text.isprintable()):
            named = [one for one in (folder / text, Path(text)) if os.path.isfile(one)]  # noqa: PTH113
            is_a_part = text.startswith((".", "_", "-", "*"))
            for path in named[:1] or (sorted(folder.glob(f"*.{text.rpartition('.')[2]}")) if is_a_part else ()):
                self.note(path)

    def is_stale(self) -> bool:
        """A relative path follows the working folder, except in a copy, which has one of its own."""
        return any(
            version_of(path if self._is_a_copy else opened) != self._versions[opened]
            for opened, path in list(self.read.items())
        )


def is_installed(path: Path) -> bool:
    return any(map(path.is_relative_to, _installed()))


@cache
def _installed() -> list[str]:
    return [str(Path(os.__file__).parent), *site.getsitepackages(), site.getusersitepackages(), *_SYSTEM]


@cache
def _watch() -> None:
    """Only once there is code to watch, since a hook cannot be taken back."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "sqlite3.connect", *_LISTS) or isinstance(arguments[0], int):
        return
    frame: FrameType | None = sys._getframe(1)
    while frame and not str(frame.f_globals.get("__name__")).startswith(_NOT_ON_ITS_BEHALF):
        if reader := frame.f_globals.get(READER):
            path = Path(os.fsdecode(arguments[0] or "."))
            if event in _LISTS:
                reader.folders.add(path.absolute())
            elif not is_installed(path):
                reader.on_open(path, writes=event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_CREAT)))
            return
        frame = frame.f_back
