"""Figures as data. `drawing` turns them into pictures, so that nothing else needs matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

MOST_DOTS = 300
ORANGE, BLUE, GREEN, PURPLE = COLOURS = ("#c8551b", "#1b6ca8", "#3a8f5c", "#7a4fa3")
INK, GREY = "#22272e", "#9aa3ad"


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None
    unit: Literal["plain", "whole", "percent", "points"] = "plain"
    """For per cent and points, the values are shares of 1."""
    names: Sequence[str] | None = None
    """Of the places 0, 1, 2 and so on, instead of numbers."""


@dataclass(frozen=True)
class _Panel:
    _: KW_ONLY
    title: str = ""
    x: Axis = Axis()
    y: Axis = Axis()
    legend: str = ""
    """The legend's title."""


@dataclass(frozen=True)
class Dots(_Panel):
    """A row of dots for each name, with a bar at its mean."""

    rows: Mapping[str, Sequence[float]]
    colour: str = BLUE
    means: Mapping[str, float] | None = None
    """Where the rows are only samples."""


@dataclass(frozen=True)
class Intervals(_Panel):
    """For each name an estimate, its low end and its high end, beside a line at zero."""

    rows: Mapping[str, tuple[float, float, float] | None]


@dataclass(frozen=True)
class Shares(_Panel):
    """For each name, one bar divided among the values."""

    values: Sequence[str]
    rows: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Distribution(_Panel):
    """Histograms over the same bins, side by side. Each series holds a share of 1 for every bin."""

    bins: Sequence[str]
    series: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Bars(_Panel):
    """An upright bar at each name's mean, under a dot for each value."""

    bars: Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class HeatMap(_Panel):
    """Limits that straddle zero give two colours. A value of None is grey."""

    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    scale: Axis
    texts: Sequence[Sequence[str]] | None = None
    """What each cell says. Without them there is a colour bar."""
    folders: Sequence[Sequence[str]] | None = None
    """The one that each cell opens in the workbench, as a span's does."""


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float | None]
    name: str = ""
    """Named series are in the legend."""
    mark: Literal["line", "thin", "joined", "dashed", "dots", "cloud", "squares"] = "line"
    colour: str | None = None
    ends: tuple[Sequence[float | None], Sequence[float | None]] | None = None
    """Low and high: a band around a line, and otherwise a bar at each point."""
    labels: Sequence[str] = ()
    """Written beside the points."""


@dataclass(frozen=True)
class Curves(_Panel):
    series: Sequence[Series]


@dataclass(frozen=True)
class Borders(_Panel):
    """A grid by rows. A cell has a stripe for each feature, and a border that is darker the more neighbours differ."""

    width: int
    cells: Sequence[Sequence[int]]


Panel = Dots | Intervals | Shares | Distribution | Bars | HeatMap | Curves | Borders


@dataclass(frozen=True)
class Panels:
    rows: Sequence[Sequence[Panel]]
    share_x: bool = False
    share_y: bool = False
    """Within a row."""
    widths: Sequence[float] | None = None


Plot = Panel | Panels
