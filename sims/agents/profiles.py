"""Agents and their attributes, drawn from a seed or read from the user's table."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from socgym.core.copies import version_of
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed
from socgym.core.settings import Settings, UserFile
from socgym.core.tables import Table, fold, read_table
from socgym.sims.decision import Fact, Value

MOST_AGENTS = 10_000_000
SYNTHETIC = "synthetic"
"""The column that marks a generated table."""
_DENIALS = ("no", "false", "0")
_LONGEST_CELL = 10_000
Attributes = dict[str, Value]
Draw = list[Value] | dict[Value, NonNegativeFloat] | None
"""Equally likely values, or values with weights; None for a column of the table."""


def world_stream(seed: int, name: str) -> random.Random:
    return random.Random(derive_seed("world", seed, name))


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    role: str
    traits: Mapping[str, Any] = field(default_factory=dict)
    """The scenario's own, which it shows as its design says."""
    public: Mapping[str, Value] = field(default_factory=dict)
    private: Mapping[str, Value] = field(default_factory=dict, repr=False)

    def as_seen(self, name: str) -> str:
        """What others are told of this agent."""
        return f"{name} ({', '.join(f'{key}: {v}' for key, v in self.public.items())})" if self.public else name

    def own_facts(self) -> list[Fact]:
        kinds = (("Your {name}: {value}.", self.public), ("Your {name}, known only to you: {value}.", self.private))
        return [
            Fact(text, {"name": name, "value": value}, name.capitalize())
            for text, attributes in kinds
            for name, value in attributes.items()
        ]


@dataclass(frozen=True)
class Column:
    """A trait that a user's table supplies."""

    name: str
    holds: type[str] | type[float] | range = str
    required: bool = True
    sparse: bool = False
    """A cell may be empty, and is then read as empty text."""


class Profiles(Settings):
    table: UserFile | None = None
    public: dict[str, Draw] = {}
    private: dict[str, Draw] = {}

    @field_validator("public", "private", mode="before")
    @classmethod
    def _names_alone_are_columns(cls, given: Any) -> Any:
        return dict.fromkeys(map(str, given)) if isinstance(given, list) else given

    @model_validator(mode="after")
    def _each_has_one_source(self) -> Self:
        for name in set(map(fold, self.public)) & set(map(fold, self.private)):
            raise ValueError(f"'{name}' cannot be both public and private")
        if "id" in map(fold, self.private):
            raise ValueError("'id' cannot be private, since agents know each other by it")
        for name, draw in (self.public | self.private).items():
            if draw is None and not self.table:
                raise ValueError(f"'{name}' needs a table to come from, or a list of values to be drawn from")
            if draw is not None and not (sum(draw.values()) if isinstance(draw, dict) else draw):
                raise ValueError(f"'{name}' has no value to draw")
        return self

    def rows(self, columns: Sequence[Column]) -> dict[str, Attributes]:
        """The table's, by id; none without a table."""
        if not self.table:
            return {}
        listed = [Column(name) for name, draw in (self.public | self.private).items() if draw is None]
        return _read(self.table, version_of(self.table), (Column(SYNTHETIC, required=False), *columns, *listed))

    def agents(
        self, role: str, traits: Mapping[str, Attributes], seed: int, columns: Sequence[Column] = ()
    ) -> list[Agent]:
        """One for each id in `traits`."""
        rows = self.rows(columns)
        for name in sorted(rows.keys() ^ traits.keys()) if rows else ():
            problem = f"the unknown id '{name}'" if name in rows else f"no row for '{name}'"
            raise SocgymError(f"{self.table} has {problem}: this scenario's agents are {', '.join(traits)}")

        def attributes(draws: Mapping[str, Draw]) -> list[Attributes]:
            values = {
                name: [rows[one][name] for one in traits] if draw is None else _drawn(draw, len(traits), seed, name)
                for name, draw in draws.items()
            }
            return [{name: column[place] for name, column in values.items()} for place in range(len(traits))]

        people = zip(traits.items(), attributes(self.public), attributes(self.private), strict=True)
        return [Agent(name, role, own, public, private) for (name, own), public, private in people]


class Population(Settings):
    """The base of a scenario's params, if its agents are alike in kind."""

    USUAL_SIZE: ClassVar[int] = 100
    COLUMNS: ClassVar[Sequence[Column]] = ()

    agents: int | None = Field(default=None, ge=2, le=MOST_AGENTS)
    profiles: Profiles = Profiles()

    def draw_traits(self, rng: random.Random) -> list[Attributes]:
        """For each agent, unless a table gives the scenario's `COLUMNS`."""
        return [{} for _ in range(self.size)]

    @property
    def size(self) -> int:
        return len(self.profiles.rows(self.COLUMNS)) or self.agents or self.USUAL_SIZE

    @property
    def ids(self) -> list[str]:
        return list(self.profiles.rows(self.COLUMNS)) or [str(number) for number in range(1, self.size + 1)]

    def populate(self, role: str, seed: int) -> list[Agent]:
        rows = self.profiles.rows(self.COLUMNS).values()
        given = [{column.name: row[column.name] for column in self.COLUMNS if column.name in row} for row in rows]
        traits = given if rows and self.COLUMNS else self.draw_traits(world_stream(seed, "traits"))
        return self.profiles.agents(role, dict(zip(self.ids, traits, strict=True)), seed, self.COLUMNS)

    @property
    def is_synthetic(self) -> bool:
        rows = self.profiles.rows(self.COLUMNS).values()
        return not rows or any(str(row.get(SYNTHETIC, "no")).casefold() not in _DENIALS for row in rows)

    @model_validator(mode="after")
    def _agrees_with_the_table(self) -> Self:
        listed = {fold(name) for name in self.profiles.public | self.profiles.private}
        for name in listed & {column.name for column in self.COLUMNS}:
            raise ValueError(f"profiles: '{name}' is the scenario's own trait, and its design says who sees it")
        if self.agents not in (None, self.size):
            raise ValueError(f"agents is {self.agents}, and {self.profiles.table} has {self.size}: leave agents out")
        if self.size < 2:
            raise ValueError(f"{self.profiles.table} has one agent, and two or more are needed")
        return self


def _drawn(draw: list[Value] | dict[Value, float], count: int, seed: int, name: str) -> list[Value]:
    weights = list(draw.values()) if isinstance(draw, dict) else None
    return world_stream(seed, f"attribute {name}").choices(list(draw), weights, k=count)


@lru_cache(4)
def _read(path: Path, version: object, columns: tuple[Column, ...]) -> dict[str, Attributes]:
    required = list(dict.fromkeys(["id", *(column.name for column in columns if column.required)]))
    table = read_table(path, required, [column.name for column in columns if not column.required])
    ids = list(map(str, read_column(table, Column("id"))))
    first_rows: dict[str, object] = {}
    for number, name in zip(table.cells.index, ids, strict=True):
        if first_rows.setdefault(name.casefold(), number) != number:
            raise table.error(number, f"the id '{name}' is a duplicate of row {first_rows[name.casefold()]}")
    values = {column.name: read_column(table, column) for column in columns if column.name in table.cells}
    return {name: {key: cells[place] for key, cells in values.items()} for place, name in enumerate(ids)}


def read_column(table: Table, column: Column) -> list[Value]:
    """Every cell must hold what the column says."""
    cells: list[Any] = table.cells[column.name].tolist() if column.holds is str else table.numbers(column.name).tolist()
    for place, (number, cell) in enumerate(zip(table.cells.index, cells, strict=True)):
        if cell == "" or (column.holds is not str and math.isnan(cell)):
            if not column.sparse:
                raise table.error(number, f"{column.name} is missing: fill it in, or remove the row")
            cells[place] = ""
        elif isinstance(cell, str):
            if len(cell) > _LONGEST_CELL:
                raise table.error(number, f"{column.name} is longer than the limit of {_LONGEST_CELL:,} characters")
            cells[place] = " ".join(cell.split())
        elif isinstance(scale := column.holds, range):
            if not (cell.is_integer() and int(cell) in scale):
                raise table.error(
                    number, f"{column.name} is {cell:g}, not a whole number from {scale[0]} to {scale[-1]}"
                )
            cells[place] = int(cell)
    return cells
