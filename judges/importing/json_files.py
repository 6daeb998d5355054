"""The rows of a JSON or JSON Lines file, without holding the file in memory."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from socgym.core.errors import SocgymError, first_line
from socgym.core.textfiles import encoding_of

MAX_ROW_CHARACTERS = 64 << 20
_LINES_TO_TELL, _LOOK_AHEAD, _CHUNK = 50, 1 << 20, 1 << 16
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Row:
    place: str
    value: Any = None
    problem: str | None = None
    key: str | None = None
    """The key, at the top of a document, of the list that holds the row."""


def open_text(path: Path) -> IO[str]:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    if is_packed:
        return gzip.open(path, "rt", encoding="utf-8-sig", errors="surrogateescape")
    return path.open(encoding=encoding_of(path, per_line=True), errors="surrogateescape")


def json_kind(path: Path) -> str | None:
    """`lines`, `document`, or None for a file that is not JSON."""
    with open_text(path) as file:
        start = file.read(_LOOK_AHEAD).lstrip("\ufeff")
        is_cut = bool(file.read(1))
    lines = list(islice((line for line in start.split("\n") if line.strip()), _LINES_TO_TELL))
    whole = [isinstance(_parse(line).value, dict | list) for line in lines]
    if len(lines) > 1 and (whole[0] or 2 * sum(whole[: len(lines) - is_cut]) >= max(len(lines) - is_cut, 1)):
        return "lines"
    return "document" if re.match(r'\s*(\{\s*["}]|\[\s*[\[{\]"])', start) else None


def _parse(line: str, place: str = "") -> Row:
    try:
        return Row(place, _DECODER.decode(line.lstrip("\ufeff")))
    except ValueError:
        return Row(place, problem="not valid JSON")
    except RecursionError:
        return Row(place, problem="nested too deeply")


def line_rows(path: Path) -> Iterator[Row]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARACTERS), ""), 1):
            if len(line) == MAX_ROW_CHARACTERS and not line.endswith("\n"):
                while line and not line.endswith("\n"):
                    line = file.readline(_LOOK_AHEAD)
                yield Row(f"line {number}", problem=f"longer than the limit of {MAX_ROW_CHARACTERS >> 20} MB")
            elif line.strip():
                yield _parse(line, f"line {number}")


class Document:
    """Values one after another. Unlike a streaming parser, this reads NaN, which Python's logs hold."""

    def __init__(self, file: IO[str], path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._at = "", 0

    def peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read(_CHUNK):
                return self._text[self._at : self._at + 1]

    def value(self, place: str) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise self._error(place, "it is nested too deeply") from None
            except ValueError as error:
                if len(self._text) - self._at > MAX_ROW_CHARACTERS:
                    limit = f"it is broken, or longer than the limit of {MAX_ROW_CHARACTERS >> 20} MB"
                    raise self._error(place, limit) from None
                if not self._read(max(len(self._text) - self._at, _CHUNK)):
                    raise self._error(place, getattr(error, "msg", first_line(error))) from None
                continue
            # A number may go on in the part that is still unread.
            if len(self._text) - end > 2 or not self._read(_CHUNK):
                self._at = end
                return value

    def items(self, place: str) -> Iterator[tuple[str, Any]]:
        """Of the list that comes next."""
        for number in self._members("]", place):
            yield (here := f"{place}item {number}"), self.value(here)

    def keys(self) -> Iterator[str]:
        """Of the object that comes next. The caller reads each value."""
        for number in self._members("}", ""):
            key = str(self.value(f"key {number}"))
            self._take(":", key)
            yield key

    def _members(self, closer: str, place: str) -> Iterator[int]:
        self._take("[{", place)
        number = 0
        while self.peek() != closer:
            yield (number := number + 1)
            if self.peek() != closer:
                self._take(",", f"{place}the end of item {number}")
        self._at += 1

    def _take(self, expected: str, place: str) -> None:
        if not (found := self.peek()) or found not in expected:
            raise self._error(place, f"'{expected}' is missing" if found else "the file ends there")
        self._at += 1

    def _read(self, size: int) -> bool:
        if more := self._file.read(size):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _error(self, place: str, problem: str) -> SocgymError:
        return SocgymError(f"{self._path} cannot be read as JSON at {place[:80] or 'its start'}: {problem}")
