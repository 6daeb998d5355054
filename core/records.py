"""JSON files that appear whole, and JSON Lines logs that survive a kill."""

import json
import mmap
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from socgym.core.errors import SocgymError

Json = dict[str, Any]


def write_text(path: Path, text: str) -> None:
    """Replace `path` by rename, so that a reader sees the old text or the new and never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Json:
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise SocgymError(f"{path} is damaged: {error}") from None
    if not isinstance(value, dict):
        raise SocgymError(f"{path} is damaged: it does not hold a JSON object")
    return value


def _line(record: Json) -> str:
    return json.dumps(record, separators=(",", ":"), allow_nan=False) + "\n"


def write_records(path: Path, records: Iterable[Json]) -> None:
    write_text(path, "".join(map(_line, records)))


def read_records(path: Path) -> Iterator[Json]:
    """Stream a log. Only a last line with no line end is passed over: a kill can cause that, and nothing else."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not line.endswith(b"\n"):
                return
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise SocgymError(f"{path} is damaged at line {number}: it is not a JSON record")
            yield record


class RecordLog:
    """The one writer of a JSON Lines file."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        self._failure: OSError | None = None
        if self._file.seek(0, os.SEEK_END):
            with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
                whole_lines = contents.rfind(b"\n") + 1
            self._file.truncate(whole_lines)

    def append(self, record: Json) -> None:
        # A record after a failed write would leave a torn line in the middle of the file.
        if self._failure:
            raise self._failure
        pending = _line(record).encode()
        try:
            while pending:
                pending = pending[self._file.write(pending) :]
        except OSError as error:
            self._failure = error
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            os.fsync(self._file.fileno())
