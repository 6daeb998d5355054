"""The conversations in one file of any kind, which is told from its content."""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from socgym.core import table_formats
from socgym.core.errors import SocgymError, first_line
from socgym.core.records import Json
from socgym.core.tables import early_cells, read_table
from socgym.judges.importing.batches import Batch
from socgym.judges.importing.conversations import Conversation, Skip, is_message
from socgym.judges.importing.json_files import MAX_ROW_CHARACTERS, Document, json_kind, line_rows, open_text
from socgym.judges.importing.shapes import NOTES, PROMPTS, REPLIES, UNKNOWN, Columns, conversations_in

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

Found = Iterator[tuple[str, Conversation | Skip]]
_BESIDE_A_PAIR = ("system", "system_prompt", "input", "context", "agent_id", *(k for ks in NOTES.values() for k in ks))


class Reader:
    def __init__(self, path: Path, columns: Columns, batch: Batch) -> None:
        self._path, self._columns, self._batch = path, columns, batch
        self.unused_keys: list[str] = []
        """Lists at the top of a document that hold no conversation."""

    def read(self) -> Found:
        """A batch's rows go to `batch`."""
        try:
            if table_formats.kind_of(self._path) in ("excel", "parquet"):
                found = self._inspect_archive() if self._is_inspect_archive() else self._table()
            else:
                found = {"lines": self._lines, "document": self._document, None: self._table}[json_kind(self._path)]()
            yield from ((f"{self._path.name}, {place}", one) for place, one in found)
        except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, NotImplementedError, UnicodeError) as error:
            raise SocgymError(f"{self._path} is damaged: {first_line(error)}") from None

    def _row(self, place: str, value: object) -> Found:
        if not self._batch.takes(f"{self._path.name}, {place}", value):
            found = list(conversations_in(value, self._columns)) or [Skip(UNKNOWN)]
            yield from ((place, one) for one in found)

    def _lines(self) -> Found:
        for row in line_rows(self._path):
            yield from [(row.place, Skip(row.problem))] if row.problem else self._row(row.place, row.value)

    def _document(self) -> Found:
        with open_text(self._path) as file:
            document, number = Document(file, self._path), 0
            while start := document.peek():
                number += 1
                place = f"value {number}, " * (number > 1)
                if start == "[":
                    yield from self._list(document, place, messages := list[object]())
                    yield from self._row(f"{place}the list", messages) if messages else ()
                elif start == "{":
                    yield from self._object(document, place)
                else:
                    yield from self._row(f"value {number}", document.value(f"value {number}"))

    def _list(self, document: Document, place: str, messages: list[object]) -> Found:
        """A list of messages is one conversation, and is left in `messages`."""
        for number, (here, item) in enumerate(document.items(place)):
            if messages or (not number and is_message(item)):
                messages.append(item)
            else:
                yield from self._row(here, item)

    def _object(self, document: Document, place: str) -> Found:
        """Either one record, or a holder of lists of them."""
        rest: Json = {}
        is_holder, unused = False, []
        for key in document.keys():  # noqa: SIM118
            if document.peek() != "[" or key.casefold() in ("history", *PROMPTS, *REPLIES):
                rest[key] = document.value(key)
                continue
            messages, strangers, is_used = list[object](), list[str](), False
            in_batch = self._batch.requests + self._batch.results
            for here, one in self._list(document, f"{place}{key[:40]}, ", messages):
                if isinstance(one, Skip) and str(one) == UNKNOWN:
                    strangers.append(here)
                else:
                    is_used = True
                    yield here, one
            if is_used or self._batch.requests + self._batch.results > in_batch:
                is_holder = True
                yield from ((here, Skip(UNKNOWN)) for here in strangers)
            elif messages:
                rest[key] = messages
            elif strangers:
                unused.append(key)
        self.unused_keys += unused
        found = self._row(f"{place}the object", rest)
        yield from (one for one in found if not (is_holder and isinstance(one[1], Skip) and str(one[1]) == UNKNOWN))

    def _is_inspect_archive(self) -> bool:
        if not zipfile.is_zipfile(self._path):
            return self._path.suffix == ".eval"
        with zipfile.ZipFile(self._path) as archive:
            return any(name.startswith(("samples/", "_journal/", "header.json")) for name in archive.namelist())

    def _inspect_archive(self) -> Found:
        with zipfile.ZipFile(self._path) as archive:
            # A sample that was run again is appended under the same name.
            for name, entry in {entry.filename: entry for entry in archive.infolist()}.items():
                if not (name.startswith("samples/") and name.endswith(".json")):
                    continue
                if name.endswith("/sample.json"):
                    yield name, Skip("a sample in Inspect's chunked layout: convert the log to JSON first")
                elif f"{name.partition('_epoch_')[2]}".count("/"):
                    continue
                elif entry.file_size > MAX_ROW_CHARACTERS:
                    yield name, Skip(f"longer than the limit of {MAX_ROW_CHARACTERS >> 20} MB")
                else:
                    try:
                        yield from self._row(name, json.loads(archive.read(entry)))
                    except (ValueError, RecursionError):
                        yield name, Skip("not valid JSON")

    def _table(self) -> Found:
        names = next(filter(None, map(self._columns.among, early_cells(self._path))), None)
        if not names and not (self._columns.prompt and self._columns.response):
            raise SocgymError(
                f"{self._path} is not JSON, an Inspect log, or a table with columns such as prompt and response: "
                "if it is a table, name them with --prompt and --response"
            )
        names = names or (str(self._columns.prompt), str(self._columns.response))
        table = read_table(self._path, names, [name for name in _BESIDE_A_PAIR if name not in names])
        for number, *cells in table.cells.itertuples():
            yield from self._row(f"row {number}", dict(zip(table.cells.columns, cells, strict=True)))
