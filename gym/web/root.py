"""The folder that is served. Every path from a request, and every folder that is read, passes through it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from socgym.core.activity import ACTIVITY
from socgym.core.copies import KEPT
from socgym.core.errors import SocgymError
from socgym.core.stage import CONFIG

_READ = (".json", ".jsonl", ".parts", ".gz", ".yaml", ".yml", ".txt", ".log")
_PARTS_OF_A_RUN = ("wandb", "usage", "adapter", KEPT)
_MOST_FOLDERS, _DEEPEST = 5000, 4


class NotFound(SocgymError):
    pass


@dataclass(frozen=True)
class Root:
    path: Path

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.path)

    def name(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def find(self, name: str) -> Path:
        if "\0" in name or len(name) > 1000 or not os.path.exists(self.path / name) or not self.holds(self.path / name):  # noqa: PTH110
            raise NotFound(f"there is no '{name[:200]}' in the folder that is served")
        return (self.path / name).resolve()

    def folder(self, name: str | Path) -> Path:
        """With no link among its records that leads outside."""
        if not (folder := self.find(str(name))).is_dir():
            raise NotFound(f"'{name}' is not a folder")
        for entry in (
            entry for place in (folder, *folder.glob("*.parts"), *folder.glob(KEPT)) for entry in place.iterdir()
        ):
            if entry.suffix in _READ and entry.is_symlink() and not self.holds(entry):
                raise SocgymError(f"{self.name(entry)} is a link that leads out of the folder that is served")
        return folder

    def new_folder(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]{0,79}", name):
            raise SocgymError("a folder's name has up to 80 letters, digits, dots, dashes and underscores")
        if os.path.lexists(self.path / name):
            raise SocgymError(f"there is a '{name}' already: choose another name")
        return self.path / name

    def walk(self, start: Path, ends_at: tuple[str, ...] = ()) -> Iterator[tuple[Path, list[str]]]:
        """Folders with their files' names. It enters no link, and nothing below a folder with a file in `ends_at`."""
        for count, (place, folders, files) in enumerate(os.walk(start)):
            is_end = len(Path(place).relative_to(start).parts) >= _DEEPEST or any(name in files for name in ends_at)
            # Only within a run do these names mean something. Elsewhere a user may have chosen them.
            skipped = _PARTS_OF_A_RUN if CONFIG in files or ACTIVITY in files else ()
            inner = (name for name in folders if not is_end and name[0] != "." and name not in skipped)
            folders[:] = sorted(inner, key=in_natural_order)
            if count == _MOST_FOLDERS:
                return
            yield Path(place), sorted(files)


def in_natural_order(name: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
