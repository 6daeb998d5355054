"""JSON files that appear whole and hold no key, and JSON Lines logs that survive a kill and compress as they grow."""

import gzip
import json
import mmap
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import IO, Any, Self

import orjson

from socgym.core.errors import SocgymError
from socgym.core.keys import without_keys

Json = dict[str, Any]
AnyResult = Mapping[str, Any]
"""A result of whatever type, for code that only stores it or passes it on."""
PART_BYTES = 16 << 20


def write_text(path: Path, text: str) -> None:
    """Replace `path` by rename, so that a reader sees the old text or the new and never a part."""
    _write_bytes(path, text.encode(errors="replace"))


def _write_bytes(path: Path, contents: bytes) -> None:
    with replacing(path) as file:
        file.write(contents)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(without_keys(value), indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Json:
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise SocgymError(f"{path} is damaged: {error}") from None
    if not isinstance(value, dict):
        raise SocgymError(f"{path} is damaged: it does not hold a JSON object")
    return dict(without_keys(value))


def _line(record: Json) -> bytes:
    """A record may hold dataclasses."""
    try:
        return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # half a character, a very large number, a range: rare, and json takes them
        return json.dumps(record, separators=(",", ":"), allow_nan=False, default=_as_plain).encode() + b"\n"


def _as_plain(value: Any) -> object:
    return vars(value) if is_dataclass(value) else value.tolist() if hasattr(value, "tolist") else list(value)


def write_records(path: Path, records: Iterable[Json]) -> None:
    with writing_records(path) as write:
        write(records)


@contextmanager
def writing_records(path: Path) -> Iterator[Callable[[Iterable[Json]], None]]:
    with replacing(path) as file:
        yield lambda records: file.writelines(map(_line, records))


def _parts(log: Path) -> list[Path]:
    """A long log's older records, by the names that they have before they are compressed."""
    folder = log.with_suffix(".parts")
    names = sorted({path.name.removesuffix(".gz") for path in folder.glob("[0-9]*.jsonl*")})
    parts = [folder / f"{number:06}.jsonl" for number in range(1, len(names) + 1)]
    for part, name in zip(parts, names, strict=True):
        if part.name != name:
            raise SocgymError(f"{log} is damaged: its part {part}.gz is missing")
    return parts


def log_files(log: Path) -> list[Path]:
    """In order, as they are named now."""
    parts = [part if part.exists() else part.with_suffix(".jsonl.gz") for part in _parts(log)]
    return parts + [log] * log.exists()


def read_records(path: Path) -> Iterator[Json]:
    """Stream a log. Only a last line with no line end is passed over: a kill can cause that, and nothing else."""
    for part in _parts(path):
        try:
            file: IO[bytes] | gzip.GzipFile = part.open("rb")
        except FileNotFoundError:
            file = gzip.GzipFile(part := part.with_suffix(".jsonl.gz"))
        try:
            yield from _read_lines(file, part)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise SocgymError(f"{part} is damaged: {error}") from None
    if path.exists():
        yield from _read_lines(path.open("rb"), path)


def _read_lines(file: IO[bytes] | gzip.GzipFile, path: Path) -> Iterator[Json]:
    with file:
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

    def __init__(self, path: Path, *, in_parts: bool = True) -> None:
        self._path, self._in_parts = path, in_parts
        self._compress_parts()
        self._file = path.open("a+b", buffering=0)
        self._failure: OSError | None = None
        self._size = self._file.seek(0, os.SEEK_END)
        if self._size:
            with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
                self._size = contents.rfind(b"\n") + 1
            self._file.truncate(self._size)

    def append(self, record: Json) -> None:
        # A record after a failed write would leave a torn line in the middle of the file.
        if self._failure:
            raise self._failure
        pending = _line(record)
        self._size += len(pending)
        try:
            while pending:
                pending = pending[self._file.write(pending) :]
            if self._in_parts and self._size >= PART_BYTES:
                self._start_next_part()
        except OSError as error:
            self._failure = error
            raise

    def _start_next_part(self) -> None:
        """After each step, every record is in the log exactly once."""
        folder = self._path.with_suffix(".parts")
        folder.mkdir(exist_ok=True)
        self._path.rename(folder / f"{len(_parts(self._path)) + 1:06}.jsonl")
        with self._file:
            self._file, self._size = self._path.open("a+b", buffering=0), 0
        self._compress_parts()

    def _compress_parts(self) -> None:
        for part in filter(Path.exists, _parts(self._path)):
            _write_bytes(part.with_suffix(".jsonl.gz"), gzip.compress(part.read_bytes(), compresslevel=1, mtime=0))
            part.unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._file.closed:
            with self._file:
                os.fsync(self._file.fileno())
