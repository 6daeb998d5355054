"""The user's files that a stage is made from: those that its config names, and those that their code reads.

A file is known by its content. A folder records it under the path that it first had, and keeps a copy.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from socgym.core.copies import (
    INDEX,
    KEPT,
    content_of,
    copy_file,
    copy_in,
    is_listing,
    keeper_of,
    listed,
    original_of,
    working_folder,
)
from socgym.core.errors import SocgymError
from socgym.core.reading import Reader, listeners
from socgym.core.records import Json, read_json, write_json
from socgym.core.user_code import reader_of

_NOT_INPUTS = ("backend", "model", "models", "further_models", "adapter", "wandb", "trl")


@dataclass
class Inputs:
    files: dict[str, str] = field(default_factory=dict)
    """By recorded path, the digest."""
    read: dict[str, dict[str, str]] = field(default_factory=dict)
    """By Python file, each path as it was opened, and the recorded path of that file."""
    written: list[str] = field(default_factory=list)
    cwd: str = field(default_factory=os.getcwd)
    format: int = 1

    @classmethod
    def of(cls, folder: Path) -> Self:
        """Empty where the stage needed none of the user's files."""
        try:
            return cls(**read_json(folder / KEPT / INDEX)) if (folder / KEPT / INDEX).is_file() else cls()
        except TypeError:
            raise SocgymError(f"{folder / KEPT / INDEX} is damaged, or of a later socgym") from None

    def edited_for(self, name: str, code: Path) -> Iterator[Path]:
        """Of the files that `name` has read, those that would be others if it were run from `code`."""
        keeper = keeper_of(code)
        for opened, recorded in self.read.get(name, {}).items():
            if Path(opened).is_absolute():
                near = Path(os.path.normpath(code.parent / os.path.relpath(opened, Path(name).parent)))
                now = near if near.is_file() or (is_listing(near) and listed(near)) else Path(opened)
            else:
                now = (working_folder(keeper) if keeper else Path.cwd()) / opened
            if content_of(now) != self.files[recorded]:
                yield now

    def are_in_place(self) -> bool:
        return all(content_of(Path(name)) == content for name, content in self.files.items()) and not any(
            any(self.edited_for(name, Path(name))) for name in self.read
        )


def _file_in(text: str) -> str:
    return text.rpartition(":")[0] if ".py:" in text else text


def with_paths(value: Any, change: Callable[[str], str | Path]) -> Any:
    """A JSON value with every absolute path changed, also that in `file.py:name`."""
    if isinstance(value, dict):
        return {key: one if key in _NOT_INPUTS else with_paths(one, change) for key, one in value.items()}
    if isinstance(value, list):
        return [with_paths(one, change) for one in value]
    if isinstance(value, str) and value.startswith(os.sep):
        return f"{change(_file_in(value))}{value.removeprefix(_file_in(value))}"
    return value


def names_code(value: Json) -> bool:
    return bool(value != with_paths(value, lambda name: name.removesuffix(".py")))


def with_originals(value: Any) -> Any:
    return with_paths(value, lambda name: original_of(Path(name)))


def is_same_file(folder: Path, recorded: str, given: str) -> bool:
    """Whether `given` is what the folder calls `recorded`, here or elsewhere. Either may be a shipped name."""
    files = Inputs.of(folder).files
    there, here = with_paths(recorded, lambda name: files.get(name, name)), with_paths(given, _digest_or_name)
    return bool(recorded == given or there == here)


def _digest_or_name(name: str) -> str:
    return content_of(Path(name)) or name


def keep(folder: Path, settings: Json) -> None:
    """The files that these name, besides those of the folder's config."""
    with Keeper(folder, settings, with_originals(settings)).keeping():
        pass


def by_content(config: Json, inputs: Json) -> Any:
    """For comparing configs whose files lay in different places."""
    files = Inputs(**inputs).files
    return with_paths(config, lambda name: f"the file with the digest {files[name]}" if name in files else name)


def read_differently(one: Json, other: Json) -> list[str]:
    """The files that the code of two stages read under one name, and with other contents."""

    def contents(inputs: Inputs) -> dict[tuple[str, str], str]:
        return {
            (inputs.files[code], os.path.relpath(opened, Path(code).parent) if opened == name else opened): content
            for code, read in inputs.read.items()
            for opened, name in read.items()
            if (content := inputs.files.get(name))
        }

    was, now = contents(Inputs(**one)), contents(Inputs(**other))
    return sorted(key[1] for key in was.keys() & now.keys() if was[key] != now[key])


def restored(folder: Path, value: Any, *, only_missing: bool = False) -> Any:
    """With the folder's copies in place of the files that it names, unless all of those are as they were."""
    if (inputs := Inputs.of(folder)).are_in_place():
        return value

    def kept(name: str) -> str | Path:
        if name not in inputs.files or (only_missing and Path(name).is_file()):
            return name
        for place in (copy_in(folder.resolve(), name), Path(name)):
            if content_of(place) == inputs.files[name]:
                return place
        raise SocgymError(
            f"{folder} was made from {name}, which is missing or edited, and holds no copy of it as it was (large "
            f"files and those that may hold a secret are not copied). Put it back, or at {copy_in(folder, name)}"
        )

    return with_paths(value, kept)


class Keeper:
    """Of one stage's files, while it is open."""

    def __init__(self, folder: Path, config: Json, recorded: Json | None) -> None:
        """`recorded` is the config under which the folder has results."""
        self._folder, self.inputs = folder.absolute(), Inputs.of(folder) if recorded else Inputs()
        self._is_on_trust = bool(recorded) and not self.inputs.files
        self._named: dict[Path, str] = {}
        self._used: dict[Path, str] = {}
        self.edited: dict[str, Path] = {}
        """By dotted key, a file that is not as it was recorded."""
        self.unverified: set[str] = set()
        self.config: Json = self._as_recorded(config, recorded, "")
        if recorded and "code_digest" in recorded and self.inputs.files and self._has_moved():
            self.config["code_digest"] = recorded["code_digest"]  # it follows the order of the files' paths

    def _has_moved(self) -> bool:
        return any(str(path) != name for path, name in self._named.items())

    def _as_recorded(self, new: Any, old: Any, key: str) -> Any:
        if key.rpartition(".")[2] in _NOT_INPUTS:
            return new
        if isinstance(new, dict):
            old = old if isinstance(old, dict) else {}
            return {name: self._as_recorded(new[name], old.get(name), f"{key}.{name}".lstrip(".")) for name in new}
        if isinstance(new, list):
            old = old if isinstance(old, list) and len(old) == len(new) else [None] * len(new)
            return [self._as_recorded(*pair, key) for pair in zip(new, old, strict=True)]
        return with_paths(new, lambda given: self._name(given, _file_in(str(old)), key))

    def _name(self, given: str, old: str, key: str) -> str:
        if not os.path.isfile(given) or given in self.inputs.written:  # noqa: PTH113
            return given
        path, was = Path(given), self.inputs.files.get(old)
        name = old if was == content_of(path) else str(original_of(path))
        if not was:
            self.unverified.add(key)
        elif edited := path if was != content_of(path) else next(self.inputs.edited_for(old, path), None):
            self.edited[key] = edited
        self._named[path] = name
        return name

    @contextmanager
    def keeping(self) -> Iterator[None]:
        for path, name in self._named.items():
            if self.inputs.files.pop(name, None) != content_of(path) or path in self.edited.values():
                for stale in self.inputs.read.pop(name, {}).values():
                    self.inputs.files.pop(stale, None)
            self._keep(path, name)
        for reader in filter(None, map(reader_of, self._named)):
            for opened in [*reader.read, *reader.written]:
                self._note(reader, opened)
        self._save()
        _open.append(self)
        listeners.append(self._on_reading)
        try:
            yield
        except SocgymError:
            if self._is_on_trust:  # results without digests: a stage within may just have found the files edited
                (self._folder / KEPT / INDEX).unlink(missing_ok=True)
            raise
        finally:
            listeners.remove(self._on_reading)
            _open.remove(self)

    def check_unedited(self) -> None:
        for path, name in self._used.items():
            if name in self.inputs.files and content_of(path) != self.inputs.files[name]:
                raise self._edited_meanwhile(path)
        self._save()

    def _edited_meanwhile(self, path: Path) -> SocgymError:
        return SocgymError(f"{path} has been edited since the work in {self._folder} began: choose another folder")

    def _on_reading(self, reader: Reader, opened: Path) -> None:
        if reader.code in self._named:
            self._note(reader, opened)
            if is_listing(opened) or opened.parent.absolute() not in reader.folders:  # a listing follows its files
                self._save()

    def _note(self, reader: Reader, opened: Path) -> None:
        path, code = reader.read.get(opened, opened.absolute()), self._named[reader.code]
        name = str(original_of(path))
        if not opened.is_absolute():
            name = os.path.normpath(self.inputs.cwd / opened)
        elif name not in self.inputs.files and path.is_relative_to(reader.code.parent):
            name = str(Path(code).parent / path.relative_to(reader.code.parent))
        read = self.inputs.read.setdefault(code, {})
        if opened not in reader.read:
            if name in self.inputs.files or name in map(str, self._named):
                self.inputs.files.pop(name, None)
                self.inputs.written = sorted({*self.inputs.written, name})
                self.inputs.read[code] = {how: one for how, one in read.items() if one != name}
        elif name not in self.inputs.written and name != code:
            self._keep(path, name)
            read[name if opened.is_absolute() else str(opened)] = name

    def _keep(self, path: Path, name: str) -> None:
        self._used[path] = name
        if not (content := content_of(path)) or self.inputs.files.setdefault(name, content) != content:
            raise self._edited_meanwhile(path)
        copy_file(path, self._folder, name)
        for outer in _open:
            if outer._folder in self._folder.parents and content not in outer.inputs.files.values():
                outer._keep(path, name)
                outer._save()

    def _save(self) -> None:
        if self.inputs.files or (self._folder / KEPT / INDEX).exists():
            copy_in(self._folder, self.inputs.cwd).mkdir(parents=True, exist_ok=True)
            write_json(self._folder / KEPT / INDEX, asdict(self.inputs))


_open: list[Keeper] = []
