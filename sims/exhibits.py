"""What a run can hand in for its report's figures. They are stored as data, so a report needs no scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Lines:
    """Values by step. The report shows the mean and range of all runs, or with `example` only the first run."""

    title: str
    step: str
    lines: Mapping[str, Sequence[float | None]]
    first_step: int = 1
    example: bool = False
    kind: Literal["lines"] = "lines"


@dataclass(frozen=True)
class Bars:
    """The report shows each run as a dot, and their mean as a bar."""

    title: str
    unit: str
    bars: Mapping[str, float | None]
    kind: Literal["bars"] = "bars"


@dataclass(frozen=True)
class Map:
    """A grid by rows, with a line between neighbours that is darker the more they differ. Of the first run."""

    title: str
    width: int
    cells: Sequence[Sequence[int]]
    kind: Literal["map"] = "map"


Exhibit = Lines | Bars | Map
