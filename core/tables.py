"""Users' tables, as spreadsheets and scripts really save them."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from socgym.core import table_formats
from socgym.core.errors import SocgymError, suggest
from socgym.core.table_formats import Row
from socgym.core.textfiles import check_file

MAX_BYTES = 2 << 30
MAX_TITLE_ROWS = 50
_SEPARATORS = ",;\t|"
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "<na>"]
_NUMERAL = "true|false|'?[-+\u2212]?[.,]?[0-9][0-9., '\u00a0\u202f\u2019]*(?:e[-+]?[0-9]+)? ?%?"
_GROUPED_BY_POINTS = r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+"
_GROUPED_BY_COMMAS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+"


def fold(name: str) -> str:
    """Letter case and the kind of space do not tell names apart."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


@dataclass(frozen=True)
class Table:
    source: str
    cells: pd.DataFrame
    """The wanted columns as trimmed text, indexed by the row number that a spreadsheet shows."""
    separator: str = ""

    def error(self, row: object, problem: str) -> SocgymError:
        return SocgymError(f"{self.source}, row {row}: {problem}")

    def missing(self, column: str) -> "pd.Series[bool]":
        return self.cells[column].str.casefold().isin(_MISSING)

    def holds_numbers(self, column: str) -> bool:
        """If most of its cells do, so that a stray word is reported and does not make it a column of words."""
        filled = self.cells[column][~self.missing(column)]
        return bool(filled.empty or filled.str.fullmatch(_NUMERAL, case=False).mean() >= 0.5)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where a cell is empty or says that it is missing. `45%` is 0.45."""
        codes, distinct = pd.factorize(self.cells[column])
        texts = pd.Series(distinct, dtype="str")
        missing = texts.str.casefold().isin(_MISSING)
        percent = texts.str.endswith("%")
        bare = texts.str.replace("\u2212", "-").str.replace("^'|%$", "", regex=True)
        bare = bare.str.replace("(\\d)[ '\u00a0\u202f\u2019](\\d{3})", r"\1\2", regex=True).str.strip()

        def refuse(wrong: "pd.Series[bool]", problem: str) -> None:
            if wrong.any():
                first = int(np.argmax(wrong.to_numpy()[codes]))
                raise self.error(self.cells.index[first], f"'{texts[codes[first]][:60]}' in {column} {problem}")

        comma = bare.str.fullmatch(rf"(?:[-+]?\d*|{_GROUPED_BY_POINTS}),\d+(?:[eE][-+]?\d+)?")
        point = bare.str.fullmatch(rf"(?:[-+]?\d*|{_GROUPED_BY_COMMAS})\.\d+(?:[eE][-+]?\d+)?")
        by_commas, by_points = bare.str.fullmatch(_GROUPED_BY_COMMAS), bare.str.fullmatch(_GROUPED_BY_POINTS)
        unclear = (
            "could have a decimal or a thousands separator; save it without thousands separators, as 1234 or 1.2340"
        )
        if (comma & ~by_commas).any() or (by_points & ~point).any():
            refuse(point & ~by_points, "has a decimal point, while other cells have a decimal comma")
            bare = bare.str.replace(".", "").str.replace(",", ".")
        else:
            if not (point & ~by_points).any():
                refuse(comma | (point & (self.separator == ";")), unclear)
            bare = bare.where(~(by_commas | point), bare.str.replace(",", ""))
        bare = bare.str.casefold().replace({"true": "1", "false": "0"})
        values = pd.to_numeric(bare.where(~missing), errors="coerce").astype(float)
        refuse(~missing & ~np.isfinite(values), "is not a number")
        if percent.any() and (values[~percent].abs() > 1).any():
            refuse(percent, "is a percentage, while other cells above 1 have no % sign")
        return np.asarray(values.where(~percent, values / 100).to_numpy()[codes], dtype=np.float64)


def read_table(
    source: "Path | pd.DataFrame", columns: Sequence[str], optional: Sequence[str] = (), *, with_unfilled: bool = False
) -> Table:
    """CSV or TSV, Excel, JSON Lines or Parquet, told apart by content; or a DataFrame.

    A row that is filled in other columns alone, such as a footnote, is left out unless `with_unfilled`.
    """
    table = _read(source, columns, optional)
    if not (filled := (table.cells != "").any(axis=1)).any():
        raise SocgymError(f"{table.source} has no rows below its header")
    return table if with_unfilled or filled.all() else replace(table, cells=table.cells[filled])


def _read(source: "Path | pd.DataFrame", columns: Sequence[str], optional: Sequence[str]) -> Table:
    if isinstance(source, pd.DataFrame):
        return _from_frame("the table", source, columns, optional)
    check_file(source, MAX_BYTES)
    kind = table_formats.kind_of(source)
    try:
        if kind == "parquet":
            wanted = set(map(fold, [*columns, *optional]))
            return _from_frame(
                str(source), table_formats.parquet(source, lambda name: fold(name) in wanted), columns, optional
            )
        if kind == "excel":
            return _from_workbook(source, columns, optional)
        if kind == "json":
            return _collect(str(source), table_formats.json_rows(source), columns, optional)
        separator = max(_SEPARATORS, key=lambda one: _best_header(table_formats.text_rows(source, one), columns)[0])
        return _collect(
            str(source), table_formats.text_rows(source, separator, strict=True), columns, optional, separator
        )
    except UnicodeError:
        raise SocgymError(f"{source} is not readable text; save it as CSV in UTF-8") from None


def early_cells(path: Path) -> Iterator[set[str]]:
    """Each row that could be the header, folded, for a caller who does not know which columns to ask for."""
    kind = table_formats.kind_of(path)
    if kind == "parquet":
        yield set(map(fold, table_formats.parquet(path, lambda _: False).columns))
        return
    sheets = [rows() for rows in table_formats.excel_sheets(path).values()] if kind == "excel" else []
    for rows in sheets or [table_formats.text_rows(path, separator) for separator in _SEPARATORS]:
        yield from (set(map(fold, row)) for _, row in islice(rows, MAX_TITLE_ROWS))


def _from_workbook(path: Path, columns: Sequence[str], optional: Sequence[str]) -> Table:
    sheets = table_formats.excel_sheets(path)
    merits = {name: _best_header(rows(), columns)[0] for name, rows in sheets.items()}
    complete = [name for name, (named, _) in merits.items() if named == len(columns)]
    if len(complete) > 1:
        raise SocgymError(f"{path} has these columns on several sheets ({', '.join(complete)}): save one by itself")
    return _collect(str(path), sheets[max(merits, key=merits.__getitem__)](), columns, optional)


def _from_frame(source: str, frame: pd.DataFrame, columns: Sequence[str], optional: Sequence[str]) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    cells = {}
    for name, place in _places(source, list(map(str, frame.columns)), columns, optional).items():
        try:
            codes, distinct = pd.factorize(frame.iloc[:, place])
        except TypeError:
            raise SocgymError(
                f"{source}: the column {name} holds lists or mappings, and single values are needed"
            ) from None
        cells[name] = np.array([*(table_formats.as_text(value).strip() for value in distinct), ""], dtype=object)[codes]
    return Table(source, pd.DataFrame(cells, index=range(1, len(frame) + 1), dtype="str"))


def _best_header(rows: Iterable[Row], columns: Sequence[str]) -> tuple[tuple[int, int], Sequence[str]]:
    """The early row that names most of `columns`. Reading stops at one that names them all."""
    wanted = set(map(fold, columns))
    best: tuple[tuple[int, int], Sequence[str]] = (0, 0), []
    for _, row in islice(rows, MAX_TITLE_ROWS):
        merit = len(wanted.intersection(map(fold, row))), sum(bool(cell.strip()) for cell in row)
        if merit > best[0]:
            best = merit, row
        if merit[0] == len(wanted):
            break
    return best


def _find_column(source: str, header: Sequence[str], name: str) -> int | None:
    matches = [place for place, cell in enumerate(header) if fold(cell) == fold(name)]
    if len(matches) > 1:
        matches = [place for place in matches if header[place].strip() == name]
        if len(matches) != 1:
            raise SocgymError(f"{source} has more than one column named '{name}'")
    return matches[0] if matches else None


def _places(source: str, header: Sequence[str], columns: Sequence[str], optional: Sequence[str]) -> dict[str, int]:
    places = {name: _find_column(source, header, name) for name in [*columns, *optional]}
    for name in columns:
        if places[name] is None:
            raise SocgymError(f"{source} has no column '{name}'; {suggest(name, filter(None, map(str.strip, header)))}")
    return {name: place for name, place in places.items() if place is not None}


def _collect(
    source: str, rows: Iterator[Row], columns: Sequence[str], optional: Sequence[str], separator: str = ""
) -> Table:
    _, header = _best_header(rows, columns)
    if not header:
        raise SocgymError(f"{source} is empty")
    places = _places(source, header, columns, optional)
    heading = [header[place].strip() for place in places.values()]
    numbers: list[int] = []
    kept: list[list[str]] = [[] for _ in places]
    for number, row in rows:
        if separator and len(row) > len(header) and any(cell.strip() for cell in row[len(header) :]):
            raise SocgymError(f"{source}, row {number}: {len(row)} cells under a header of {len(header)}")
        cells = [row[place].strip() if place < len(row) else "" for place in places.values()]
        if (any(cells) or any(map(str.strip, row))) and cells != heading:
            numbers.append(number)
            for column, cell in zip(kept, cells, strict=True):
                column.append(sys.intern(cell) if len(cell) < 16 else cell)
    return Table(source, pd.DataFrame(dict(zip(places, kept, strict=True)), index=numbers, dtype="str"), separator)
