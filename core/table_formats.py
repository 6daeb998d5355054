"""The rows of each kind of table file, as text."""

import csv
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from socgym.core.errors import SocgymError, first_line
from socgym.core.textfiles import encoding_of

Row = tuple[int, Sequence[str]]
"""The number that an editor shows, and the cells."""

MAX_UNPACKED_BYTES = 2 << 30
MAX_JSON_LINE = 64 << 20
_LINES_READ_FOR_KEYS = 1000
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01")
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
csv.field_size_limit(16 << 20)  # a cell may hold a whole transcript


def kind_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(200)
    if start.startswith(b"PAR1"):
        return "parquet"
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "excel"
    if _STATA.match(start):
        return "stata"
    if start.startswith((b"$FL2@(#)", b"$FL3@(#)")):
        return "spss"
    text = start.lstrip(b"\xef\xbb\xbf\xff\xfe").translate(None, b"\0 \t\r\n")
    return "json" if text.startswith((b'{"', b"[{")) else "text"


def as_text(value: object) -> str:
    if value is None:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def text_rows(path: Path, separator: str, *, strict: bool = False) -> Iterator[Row]:
    with path.open(encoding=encoding_of(path), newline="") as file:
        start = file.read(4096)
        if len(_CONTROL_CHARACTERS.findall(start)) > max(len(start) / 100, 1):
            raise SocgymError(f"{path} is not a kind of table that socgym reads; unpack it, or save it as CSV")
        file.seek(0)
        number = 0
        try:
            for number, row in enumerate(
                csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict), 1
            ):
                yield number, row
        except csv.Error as error:
            if strict:
                raise SocgymError(f"{path}, row {number + 1}: {error}; check its quotation marks") from None


def excel_sheets(path: Path) -> dict[str, Callable[[], Iterator[Row]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    def rows(name: str) -> Iterator[Row]:
        sheet = book.get_sheet_by_name(name)
        for number, row in enumerate(sheet.iter_rows() if sheet.height else (), start=1):
            yield number, list(map(as_text, row))

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise SocgymError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB")
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
    except CalamineError as error:
        raise SocgymError(f"{path} is not a readable spreadsheet: {first_line(error)}") from None
    return {name: partial(rows, name) for name in book.sheet_names}


def json_rows(path: Path) -> Iterator[Row]:
    """One object a line, or one array of objects. Nested keys are joined with dots."""
    header: dict[str, None] = {}
    for number, record in _json_records(path):
        header |= dict.fromkeys(record)
        if number >= _LINES_READ_FOR_KEYS:
            break
    yield 0, list(header)
    for number, record in _json_records(path):
        yield number, [as_text(record.get(key)) for key in header]


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with path.open(encoding=encoding_of(path)) as file:
        is_array = file.read(200).lstrip().startswith("[")
        file.seek(0)
        if is_array:
            items = enumerate(
                _parse(file.read(MAX_JSON_LINE), f"{path} (an array may hold {MAX_JSON_LINE >> 20} MB)"), 1
            )
        else:
            lines = enumerate(iter(partial(file.readline, MAX_JSON_LINE), ""), 1)
            items = ((number, _parse(line, f"{path}, row {number}")) for number, line in lines if line.strip())  # type: ignore[assignment]
        for number, item in items:
            if not isinstance(item, dict):
                raise SocgymError(f"{path}, row {number}: a JSON object is needed")
            yield number, _flat(item) if any(isinstance(value, dict) for value in item.values()) else item


def _parse(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SocgymError(f"{place} is not JSON: {first_line(error)}") from None


def _flat(record: dict[str, Any], prefix: str = "", depth: int = 5) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= (
            _flat(value, f"{prefix}{key}.", depth - 1) if isinstance(value, dict) and depth else {prefix + key: value}
        )
    return flat


def labelled(path: Path, kind: str) -> tuple[pd.DataFrame, dict[str, dict[Any, str]]]:
    """A Stata or SPSS file, with its declared missing codes as missing, and each column's value labels."""
    import pyreadstat

    try:
        frame, about = (pyreadstat.read_dta if kind == "stata" else pyreadstat.read_sav)(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise SocgymError(f"{path} is not a readable Stata or SPSS file: {first_line(error)}") from None
    for name, stored_as in about.readstat_variable_types.items():
        if stored_as == "float" and pd.api.types.is_float_dtype(frame[name]):  # or 0.1 would be 0.10000000149
            frame[name] = frame[name].to_numpy("float32").astype(str).astype(float)
    return frame, about.variable_value_labels


def parquet(path: Path, wanted: Callable[[str], bool]) -> pd.DataFrame:
    """The other columns are not read, and stand empty so that an error can suggest them."""
    import pyarrow.parquet

    try:
        names = pyarrow.parquet.read_schema(path).names
        frame: pd.DataFrame = pyarrow.parquet.read_table(path, columns=list(filter(wanted, names))).to_pandas(
            ignore_metadata=True
        )
    except (pyarrow.ArrowException, OSError) as error:
        raise SocgymError(f"{path} is not a readable Parquet file: {first_line(error)}") from None
    return frame.assign(**{name: False for name in names if not wanted(name)})
