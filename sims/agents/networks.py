"""Who knows whom: ties from a generator, or from the user's edge list."""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

import networkx as nx
import numpy as np
from pydantic import Field, model_validator

from socgym.core.copies import version_of
from socgym.core.errors import SocgymError
from socgym.core.settings import Settings, UserFile
from socgym.core.tables import read_table
from socgym.sims.agents.profiles import Column, read_column
from socgym.sims.agents.rewiring import Ties, shuffled

Kind = Literal["power_law", "small_world", "random", "grid", "complete"]
MOST_TIES = 100_000_000
_PAPERS_MEAN_DEGREE = 8
_ENDS = ("source", "target")


class Network(Settings):
    kind: Kind | None = None
    """By default, the scenario's."""
    table: UserFile | None = None
    """An edge list, with the columns `source` and `target`."""
    mean_degree: float | None = Field(default=None, ge=1)
    """By default 8, or a quarter of the agents if that is less."""
    exponent: float = Field(default=2.4, gt=1.5, le=10)
    rewiring: float = Field(default=0.1, ge=0, le=1)
    """The share of a small world's ties that lead anywhere."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.table and (self.kind or self.mean_degree):
            raise ValueError("a table gives the ties, so kind and mean_degree cannot be set as well")
        return self

    def check(self, ids: Sequence[str]) -> None:
        if self.table:
            self.ties(ids, "complete", random.Random(0))
        elif (self.mean_degree or 0) > len(ids) - 1:
            raise ValueError(f"network.mean_degree is {self.mean_degree:g}, which {len(ids)} agents cannot have")
        elif len(ids) * (len(ids) - 1 if self.kind == "complete" else self.mean_degree or 0) / 2 > MOST_TIES:
            raise ValueError(f"network: it would have more than the limit of {MOST_TIES:,} ties")

    def ties(self, ids: Sequence[str], usual: Kind, rng: random.Random) -> Ties:
        """Pairs of places in `ids`. Ties have no direction."""
        if self.table:
            return _read(self.table, version_of(self.table), tuple(ids))
        kind, size = self.kind or usual, len(ids)
        degree = self.mean_degree or min(_PAPERS_MEAN_DEGREE, max(size / 4, 2), size - 1)
        if kind == "power_law":
            return _power_law(size, degree, self.exponent, np.random.default_rng(rng.getrandbits(63)))
        if kind == "complete":
            return np.column_stack(np.triu_indices(size, 1))
        if kind == "grid":
            places, width = np.arange(size), grid_width(size)
            across, down = places[:-1][places[1:] % width > 0], places[:-width]
            return np.concatenate([np.column_stack([across, across + 1]), np.column_stack([down, down + width])])
        if kind == "small_world":
            return _of_graph(nx.watts_strogatz_graph(size, max(2 * round(degree / 2), 2), self.rewiring, rng))
        return _of_graph(nx.gnm_random_graph(size, round(size * degree / 2), rng))


def grid_width(size: int) -> int:
    return math.isqrt(size - 1) + 1


def neighbours(ties: Ties, ids: Sequence[str]) -> dict[str, list[str]]:
    """Each agent's, in the order of `ids`."""
    found: dict[str, list[str]] = {name: [] for name in ids}
    both_ways = np.concatenate([ties, ties[:, ::-1]])
    for one, other in zip(*both_ways[np.lexsort(both_ways.T[::-1])].T.tolist(), strict=True):
        found[ids[one]].append(ids[other])
    return found


def _of_graph(graph: "nx.Graph[int]") -> Ties:
    return np.array(list(graph.edges), dtype=np.int64).reshape(-1, 2)


def _power_law(size: int, mean: float, exponent: float, rng: np.random.Generator) -> Ties:
    """No degree exceeds the root of their sum, beyond which hubs would be forced to avoid each other."""
    most = min(size - 1, max(math.isqrt(round(mean * size)), math.ceil(mean)))
    sample, total = (
        (1 - rng.random(size)) ** (-1 / (exponent - 1)),
        min(2 * round(mean * size / 2), most * size // 2 * 2),
    )
    low, high = 0.0, float(most)
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if (sample * middle).round().clip(1, most).sum() <= total else (low, middle)
    degrees = (sample * low).round().clip(1, most).astype(np.int64)
    if degrees.sum() % 2:
        degrees[degrees.argmin()] += 1
    while not nx.is_graphical(degrees.tolist()):
        degrees[degrees.argmax()] -= 1
        degrees[degrees.argmin()] += 1
    return shuffled(_of_graph(nx.havel_hakimi_graph(degrees.tolist())), rng)


@lru_cache(2)
def _read(path: Path, version: object, ids: tuple[str, ...]) -> Ties:
    table = read_table(path, _ENDS)
    places = {name.casefold(): place for place, name in enumerate(ids)}
    rows: dict[tuple[int, int], object] = {}
    ends = zip(table.cells.index, *(map(str, read_column(table, Column(end))) for end in _ENDS), strict=True)
    for number, source, target in ends:
        for name in (source, target):
            if name.casefold() not in places:
                raise table.error(
                    number, f"unknown id '{name}': the agents are {ids[0]} to {ids[-1]}, {len(ids):,} in all"
                )
        tie = places[source.casefold()], places[target.casefold()]
        if tie[0] == tie[1]:
            raise table.error(number, f"'{source}' is tied to itself")
        if rows.setdefault(tie, number) != number:
            raise table.error(number, f"this tie is a duplicate of row {rows[tie]}")
    both_ways = [tie for tie in rows if tie[::-1] in rows]
    if 0 < len(both_ways) < len(rows):
        raise SocgymError(
            f"{path}: row {rows[both_ways[0][::-1]]} is a duplicate of row {rows[both_ways[0]]}, since ties have no "
            "direction. List every tie once, or every tie both ways"
        )
    return np.unique(np.sort(np.array(list(rows), dtype=np.int64)), axis=0)
