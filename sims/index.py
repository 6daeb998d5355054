"""Finding records in a simulation's logs by address, without reading them all.

A finished part of a log never changes, so its index is kept in the user's cache. The run folder is only read.
"""

import gzip
import json
import os
import re
import threading
import time
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.records import Json, log_files, replacing
from socgym.sims.decision import MAIN, Decision, TextDecision
from socgym.sims.text.templates import templates_of, words_in

_SCHEMA = pa.schema(
    {
        "run": pa.int64(),
        "step": pa.int64(),
        "actor": pa.string(),
        "purpose": pa.string(),
        "answer": pa.string(),
        "number": pa.float64(),
        "fallback": pa.bool_(),
        "by": pa.string(),  # "rule", another model's name, or empty for the model under study
        "name": pa.string(),  # of the kind of decision
        "is_text": pa.bool_(),
        "question": pa.string(),  # before its values are filled in
        "options": pa.string(),  # a line each
        "role": pa.string(),
        "part": pa.int32(),
        "offset": pa.int64(),
    }
)
_VERSION = 4
_LONGEST_ANSWER = 80
_writing = threading.Lock()  # threads of one process would share a draft file


class StillIndexing(Exception):
    def __init__(self, done: int, total: int) -> None:
        self.done, self.total = done, total


@dataclass(frozen=True)
class Index:
    files: list[Path]
    tables: list[ds.Dataset]

    def find(self, columns: list[str] | None = None, **wanted: object) -> pa.Table:
        fits = pc.scalar(True)
        for name, value in wanted.items():
            fits &= pc.field(name) == value
        return pa.concat_tables([one.to_table(columns=columns, filter=fits) for one in self.tables])

    def records(self, **wanted: object) -> list[Json]:
        found = []
        for row in self.find(["part", "offset"], **wanted).to_pylist():
            with (gzip.open if (path := self.files[row["part"]]).suffix == ".gz" else open)(path, "rb") as file:
                file.seek(row["offset"])
                line = file.readline()
            try:
                is_found = wanted.items() <= (record := json.loads(line)).items()
            except ValueError:
                is_found = False
            if not is_found:
                raise SocgymError(f"{path} has just moved on to its next part: try again")
            found.append(record)
        return found


def index_of(log: Path, seconds: float = float("inf")) -> Index:
    """Raises `StillIndexing` after about `seconds`, and keeps what is done."""
    files, stored, live, deadline = log_files(log), [], [_SCHEMA.empty_table()], time.monotonic() + seconds
    for part, path in enumerate(files):
        state = path.stat()
        version = digest([_VERSION, str(path.resolve()), state.st_size, state.st_mtime_ns])
        if path.suffix != ".gz":
            live.append(_scan_once(path, part, version))
            continue
        if not (kept := _cache() / f"{version}.parquet").exists():
            if time.monotonic() > deadline:
                raise StillIndexing(part, len(files))
            _keep(path, part, kept)
        stored.append(str(kept))
    return Index(files, [ds.dataset(stored, schema=_SCHEMA), ds.dataset(pa.concat_tables(live))])


def _keep(path: Path, part: int, kept: Path) -> None:
    with _writing:
        if not kept.exists():
            table = _scan(path, part)
            with replacing(kept) as file:
                pq.write_table(table, file)


def _cache() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "socgym" / "index"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@lru_cache(16)
def _scan_once(path: Path, part: int, version: str) -> pa.Table:
    return _scan(path, part)


def _scan(path: Path, part: int) -> pa.Table:
    try:
        contents = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SocgymError(f"{path} is damaged: {error}") from None
    rows, offset = [], 0
    for number, line in enumerate(contents.split(b"\n")[:-1], start=1):  # what follows the last line end is torn
        try:
            rows.append((*_entry(line), part, offset))
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SocgymError(f"{path} is damaged at line {number}: it is not a record") from None
        offset += len(line) + 1
    return pa.table(list(map(list, zip(*rows, strict=True))), schema=_SCHEMA) if rows else _SCHEMA.empty_table()


def _entry(line: bytes) -> tuple[object, ...]:
    try:
        record = orjson.loads(line)
    except ValueError:  # half a character
        record = json.loads(line)
    answer = next(iter(record.get("answer", {}).values()), "")
    text = _storable(str(answer)[:_LONGEST_ANSWER])
    place = int(record["run"]), int(record["step"]), str(record["actor"]), str(record["purpose"])
    by = "rule" if record.get("mode") == "scripted" else record.get("model") or ""
    number = None if isinstance(answer, str) else float(answer)
    return *place, text, number, bool(record.get("fallback")), by, *_kind(record), record.get("role") or ""


def _kind(record: Json) -> tuple[str, bool, str, str]:
    """A program and a table of problems put many questions for one purpose, so theirs go by the question."""
    if not (stored := record.get("decision")):
        return "", False, "", ""
    field, question = stored["answer"][0], stored["question"]
    name = decision_name(record["purpose"], field["name"])
    if "request" in stored and isinstance(decision := Decision.from_json(stored), TextDecision):
        fixed = words_in(name := templates_of([decision])[0].name)
        name = re.sub(r"\w+", lambda word: word[0] if word[0].casefold() in fixed else "…", name) or field["name"]
    elif "problem" in stored["state"]:
        name = question["text"].format_map(question["values"]) if question["values"] else question["text"]
    asked, options = _storable(question["text"]), _storable("\n".join(field.get("options", ())))
    return _storable(name), field["kind"] == "text", asked, options


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def decision_name(purpose: str, field: str) -> str:
    """What was decided, such as `bid`. The purpose is added where it says more."""
    if purpose in (MAIN, field):
        return field
    if re.search(r":(summary|rewrite):\d+$", purpose):
        return purpose.split(":")[-2]
    return purpose.replace(":", ": ") if re.match(rf"{re.escape(field)}[: ]", purpose) else f"{field} ({purpose})"
