"""A user's table of people's answers by state, in whatever layout they keep it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from socgym.core.errors import SocgymError, unknown
from socgym.core.settings import Settings, added_later
from socgym.core.tables import Table, fold, read_table
from socgym.sims.decision import Value


class ReferenceSettings(Settings):
    table: Path | None = None
    """A table with the state's columns, `answer` and, optionally, `count`. By default, the scenario's own."""
    state: list[str] | None = None
    """The parts of a decision's state by which people's answers are looked up. By default, the scenario's own."""
    credit: str | None = None
    """Where the user's table comes from, for the report."""
    columns: dict[str, str] = added_later({})
    """The table's own name for `answer`, `count`, `round` or a part of the state."""
    answers: dict[Value, str] = added_later({})
    """In place of `answer` and `count`: the column that counts each answer, or `one - other`."""
    spellings: dict[Value, Value] = added_later({})
    """What the scenario calls the table's words."""
    where: dict[str, Value] = added_later({})
    """Only rows with these cells count."""

    @model_validator(mode="after")
    def _is_about_a_table(self) -> Self:
        for key in ("columns", "answers", "spellings", "where"):
            if getattr(self, key) and not self.table:
                raise ValueError(f"reference.{key} needs reference.table")
        return self


class Counted(NamedTuple):
    row: int
    cells: dict[str, str]
    """The state's, `answer` and perhaps `round`."""
    people: float


def key_of(cell: Value) -> str:
    text = re.sub(r"^(-?\d+)[.,]0*$", r"\1", str(cell).strip())
    return "none" if text.casefold() in ("", "na", "n/a", "nan", "null") else text if text[0] == "-" else fold(text)


def read_counts(source: Path | pd.DataFrame, state: Sequence[str], layout: ReferenceSettings) -> Iterator[Counted]:
    ours = [*state, *["answer", "count"] * (not layout.answers), "round"]
    for name in sorted(layout.columns.keys() - set(ours)):
        raise SocgymError(f"reference.columns: {unknown('column', name, ours)}")
    theirs = {name: layout.columns.get(name, name) for name in ours}
    sums = {str(answer): [part.strip() for part in given.split(" - ")] for answer, given in layout.answers.items()}
    optional = [name for name in ("count", "round") if theirs.get(name) == name and name not in state]
    needed = [*(theirs[name] for name in ours if name not in optional), *layout.where]
    table = read_table(source, list(dict.fromkeys([*needed, *(one for its in sums.values() for one in its)])), optional)
    counts = {answer: _difference(table, columns) for answer, columns in sums.items()} or {
        "": _difference(table, [theirs["count"]]) if theirs["count"] in table.cells else [1.0] * len(table.cells)
    }
    spellings, rows = (
        {key_of(word): str(said) for word, said in layout.spellings.items()},
        table.cells.to_dict("records"),
    )
    where = {column: key_of(value) for column, value in layout.where.items()}
    if not (fitting := [n for n, cells in enumerate(rows) if all(key_of(cells[c]) == where[c] for c in where)]):
        raise SocgymError(f"{table.source} has no row that fits reference.where")
    for place in fitting:
        given = {name: rows[place][column] for name, column in theirs.items() if column in table.cells}
        own = {name: spellings.get(key_of(cell), cell) for name, cell in given.items()} if spellings else given
        for answer, people in counts.items():
            yield Counted(table.cells.index[place], {"answer": answer} | own, people[place])


def _difference(table: Table, columns: Sequence[str]) -> list[float]:
    first, *others = map(table.numbers, columns)
    left = first - sum(others)
    for place in np.flatnonzero(~(left >= 0)).tolist():
        raise table.error(table.cells.index[place], f"{' - '.join(columns)} must be a number of zero or more")
    return list(map(float, left))
