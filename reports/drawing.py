"""The one place where plots are drawn."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import singledispatch
from statistics import fmean
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from socgym.reports import plots
from socgym.reports.plots import BLUE, COLOURS, GREY, INK, MOST_DOTS, Axis, Panel, Panels, Plot

_WIDTH, _PALE, _LONGEST_LABEL, _MOST_TICKS = 9.6, "#e8ebee", 40, 25
_MARKS: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 2.2},
    "thin": {"linewidth": 1, "alpha": 0.45},
    "joined": {"marker": "o", "markersize": 5, "linewidth": 2},
    "dashed": {"marker": "o", "markersize": 4, "linestyle": "--"},
    "dots": {"marker": "o", "markersize": 4.5, "linestyle": ""},
    "cloud": {"marker": "o", "markersize": 4.5, "linestyle": "", "alpha": 0.6, "markeredgewidth": 0},
    "squares": {"marker": "s", "markersize": 3.5, "linestyle": ""},
}


@contextmanager
def style() -> Iterator[None]:
    """Draw and save within it."""
    settings = {
        "font.size": 10,
        "text.parse_math": False,  # names come from users, and a dollar sign is not mathematics
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "svg.hashsalt": "socgym",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.axisbelow": True,
        "axes.titleweight": "bold",
        "axes.titlesize": 11,
        "figure.constrained_layout.use": True,
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def draw(plot: Plot) -> Figure:
    whole = plot if isinstance(plot, Panels) else Panels([[plot]])
    heights = [max(_height(panel, len(row), len(whole.rows)) for panel in row) for row in whole.rows]
    figure = Figure(figsize=(_WIDTH, 0.6 + sum(heights) + 0.3 * len(heights)))
    grid = figure.subplots(
        len(heights),
        len(whole.rows[0]),
        sharex=whole.share_x,
        sharey="row" if whole.share_y else False,
        squeeze=False,
        height_ratios=heights,
        width_ratios=whole.widths,
    )
    for axes, panel in zip(grid.flat, (panel for row in whole.rows for panel in row), strict=True):
        _draw(panel, axes)
        axes.set_title(panel.title)
        _set_axis(axes, "x", panel.x)
        _set_axis(axes, "y", panel.y)
    if whole.share_y:
        figure.align_ylabels()
    return figure


def _height(panel: Panel, beside: int, above: int) -> float:
    """In inches, without its labels."""
    match panel:
        case plots.Dots() | plots.Intervals() | plots.Shares():
            return 0.31 * max(len(panel.rows), 2) + 0.25 * bool(panel.title and panel.x.label)
        case plots.HeatMap():
            lines = max((text.count("\n") for row in panel.texts or () for text in row), default=0)
            return (0.3 + 0.15 * lines) * len(panel.rows) + 0.6 * _are_long(panel.x.names or panel.columns, beside)
        case plots.Borders():
            return min(_WIDTH / beside, 4) - 0.5
    if panel.y.names:
        return 0.2 * (len(panel.y.names) + 1)
    names = list(panel.bars) if isinstance(panel, plots.Bars) else getattr(panel, "bins", panel.x.names or ())
    slanted = 0.04 * min(max(map(len, names)), _LONGEST_LABEL) if _are_long(names, beside) else 0
    return (2.4 if above == 1 else 2) + slanted


def _short(label: str) -> str:
    """The middle goes, since paths and checkpoints differ at their ends."""
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"


def _are_long(names: Sequence[str], beside: int) -> bool:
    return max(map(len, names), default=0) * min(len(names), _MOST_TICKS) * beside > 80


def _formatter(axis: Axis) -> PercentFormatter | None:
    return {"percent": PercentFormatter(1), "points": PercentFormatter(1, symbol="")}.get(axis.unit)


def _set_axis(axes: Axes, which: str, axis: Axis) -> None:
    drawn = axes.xaxis if which == "x" else axes.yaxis
    if axis.label:
        drawn.set_label_text("\n".join(map(_short, axis.label.split("\n"))))
    if axis.limits:
        pad = (axis.limits[1] - axis.limits[0]) * 0.03
        axes.set(**{f"{which}lim": (axis.limits[0] - pad, axis.limits[1] + pad)})
    if formatter := _formatter(axis):
        drawn.set_major_formatter(formatter)
    if axis.unit == "whole":
        drawn.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if axis.names is not None:
        (_name_columns if which == "x" else _name_rows)(axes, axis.names)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), list(map(_short, names)))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def _name_columns(axes: Axes, names: Sequence[str]) -> None:
    """Where there is no room for all, some numbers are left out, and words are slanted."""
    beside, are_numbers = round(1 / axes.get_position().width), "".join(names).isdigit()
    room = max(_MOST_TICKS // beside, 12) if are_numbers else 2 * _MOST_TICKS
    shown = range(0, len(names), len(names) // (room + 1) + 1)
    slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    is_slanted = _are_long(names, beside) and not are_numbers
    axes.set_xticks(shown, [_short(names[place]) for place in shown], **slant if is_slanted else {})


def _colour(place: int, count: int) -> str:
    return BLUE if count == 1 else COLOURS[place] if count <= len(COLOURS) else f"C{place % 10}"


def _legend(axes: Axes, panel: Panel, named: Sequence[tuple[str, Any]]) -> None:
    if named := [(f" {_short(name)}", handle) for name, handle in named if name][:10]:  # a leading _ would hide it
        names, handles = zip(*named, strict=True)
        where: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        axes.legend(handles, names, title=_short(panel.legend) or None, frameon=False, **where)


def _some(values: Sequence[float], chance: np.random.Generator) -> Any:
    return values if len(values) <= MOST_DOTS else chance.choice(values, MOST_DOTS, replace=False)


def _no_result(axes: Axes, row: int) -> None:
    axes.text(0.5, row, "no result", ha="center", va="center", color="grey", transform=axes.get_yaxis_transform())


@singledispatch
def _draw(panel: object, axes: Axes) -> None:
    raise TypeError(f"{type(panel).__name__} is not a kind of plot")


@_draw.register
def _dots(panel: plots.Dots, axes: Axes) -> None:
    chance = np.random.default_rng(0)
    for row, (name, values) in enumerate(panel.rows.items()):
        if not values:
            _no_result(axes, row)
            continue
        dots, mean = _some(values, chance), panel.means[name] if panel.means else fmean(values)
        axes.scatter(
            dots, row + chance.uniform(-0.3, 0.3, len(dots)), s=14, color=panel.colour, alpha=0.5, linewidths=0
        )
        axes.plot([mean] * 2, [row - 0.4, row + 0.4], color=INK, linewidth=2.2)
        value, count = Counter(values).most_common(1)[0]
        if count > max(2, len(values) / 2):  # they cover each other
            side = -1 if panel.x.limits and value > fmean(panel.x.limits) else 1
            place: dict[str, Any] = {"textcoords": "offset points", "ha": "left" if side > 0 else "right"}
            is_near = panel.x.limits and 0 < side * (mean - value) < (panel.x.limits[1] - panel.x.limits[0]) / 8
            axes.annotate(
                f"×{count:,}", (mean if is_near else value, row), (6 * side, 0), va="center", fontsize=8, **place
            )
    axes.grid(axis="x", color=_PALE)
    _name_rows(axes, list(panel.rows))


@_draw.register
def _intervals(panel: plots.Intervals, axes: Axes) -> None:
    for row, figure in enumerate(panel.rows.values()):
        if figure:
            axes.plot(figure[1:], [row, row], color=BLUE, linewidth=2)
            axes.plot(figure[0], row, "o", color=BLUE, zorder=3, clip_on=False)
        else:
            _no_result(axes, row)
    axes.axvline(0, color=INK, linewidth=1)
    _name_rows(axes, list(panel.rows))


@_draw.register
def _shares(panel: plots.Shares, axes: Axes) -> None:
    left, named = np.zeros(len(panel.rows)), []
    for place, value in enumerate(panel.values):
        widths, colour = np.array([row[place] for row in panel.rows.values()]), _colour(place, len(panel.values))
        named.append((value, axes.barh(range(len(widths)), widths, left=left, color=colour, alpha=0.8)))
        left += widths
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _name_rows(axes, list(panel.rows))
    _legend(axes, panel, named)


@_draw.register
def _distribution(panel: plots.Distribution, axes: Axes) -> None:
    count, named = len(panel.series), []
    for place, (name, shares) in enumerate(panel.series.items()):
        middles = np.arange(len(panel.bins)) + 0.86 * ((place + 0.5) / count - 0.5)
        named.append((name, axes.bar(middles, shares, 0.86 / count, color=_colour(place, count), alpha=0.85)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=_PALE)
    _name_columns(axes, panel.bins)
    _legend(axes, panel, named)


@_draw.register
def _bars(panel: plots.Bars, axes: Axes) -> None:
    chance = np.random.default_rng(0)
    for place, values in enumerate(panel.bars.values()):
        if values:
            axes.bar(place, fmean(values), color=BLUE, alpha=0.45)
            across = place + chance.uniform(-0.25, 0.25, len(dots := _some(values, chance)))
            axes.scatter(across, dots, s=9, color=INK, alpha=0.6, linewidths=0, clip_on=False)
    _name_columns(axes, list(panel.bars))


def _heat_scale(panel: plots.HeatMap) -> tuple[str, float, float]:
    known = np.nan_to_num(np.array(panel.values, dtype=float))
    low, high = panel.scale.limits or (min(known.min(), 0), max(known.max(), 0) or 1)
    return ("RdBu", -max(-low, high), max(-low, high)) if low < 0 < high else ("Oranges", low, high)


def heat_colours(panel: plots.HeatMap) -> list[list[tuple[str, str]]]:
    """Of each cell, and of the text on it."""
    name, low, high = _heat_scale(panel)

    def colours(value: float | None) -> tuple[str, str]:
        if value is None:
            return _PALE, "#6e7781"
        is_dark = abs(value) > high / 2 if low < 0 < high else value - low > 0.6 * (high - low)
        return to_hex(matplotlib.colormaps[name]((value - low) / (high - low))), "white" if is_dark else INK

    return [list(map(colours, row)) for row in panel.values]


@_draw.register
def _heat_map(panel: plots.HeatMap, axes: Axes) -> None:
    values, (colours, low, high) = np.array(panel.values, dtype=float), _heat_scale(panel)
    edges = [np.arange(size + 1) - 0.5 for size in reversed(values.shape)]
    mesh = axes.pcolormesh(*edges, values, cmap=colours, vmin=low, vmax=high, edgecolors="white", linewidth=0.5)
    if panel.texts is None:
        axes.figure.colorbar(mesh, ax=axes, format=_formatter(panel.scale), label=panel.scale.label)
    for row, (texts, own) in enumerate(zip(panel.texts, heat_colours(panel), strict=True) if panel.texts else ()):
        for column, (text, (_, ink)) in enumerate(zip(texts, own, strict=True)):
            axes.text(column, row, text, ha="center", va="center", fontsize=8, color=ink, in_layout=False)
    axes.set_facecolor(_PALE)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    _name_rows(axes, panel.rows)
    _name_columns(axes, panel.x.names or panel.columns)
    axes.set_ylim(len(panel.rows) - 0.5, -0.5)


@_draw.register
def _curves(panel: plots.Curves, axes: Axes) -> None:
    named = []
    for place, series in enumerate(panel.series):
        colour, y = series.colour or _colour(place, len(panel.series)), np.array(series.y, dtype=float)
        few: dict[str, Any] = {"marker": "."} if series.mark == "line" and len(y) <= 20 else {}
        known = np.pad(~np.isnan(y), 1)
        if series.mark in ("line", "thin") and not few and (lone := known[1:-1] & ~known[:-2] & ~known[2:]).any():
            few = {"marker": ".", "markevery": lone.tolist()}  # no line would reach them
        named.append((series.name, axes.plot(series.x, y, color=colour, **_MARKS[series.mark] | few)[0]))
        if series.ends:
            low, high = np.array(series.ends, dtype=float)
            if series.mark in ("line", "thin"):
                axes.fill_between(series.x, low, high, color=colour, alpha=0.15, linewidth=0)
            else:
                axes.vlines(series.x, low, high, color=colour, alpha=0.6)
        for label, at in zip(series.labels, zip(series.x, y, strict=True), strict=False):
            axes.annotate(_short(label), at, (5, 4), textcoords="offset points", fontsize=8)
    if panel.y.names:
        axes.grid(axis="y", color=_PALE)
        axes.tick_params(axis="y", labelsize=8)
    _legend(axes, panel, named)


@_draw.register
def _borders(panel: plots.Borders, axes: Axes) -> None:
    cells, width = np.array(panel.cells), panel.width
    borders, unlike, height = [], [], -(-len(cells) // width)
    stripes = np.full((height * width, cells.shape[1]), np.nan)
    stripes[: len(cells)] = cells % 10
    edges = np.linspace(0, width, width * cells.shape[1] + 1), np.arange(height + 1)
    axes.pcolormesh(*edges, stripes.reshape(height, -1), cmap="Set3", vmin=0, vmax=12, alpha=0.7, rasterized=True)
    for place in range(len(cells)):
        y, x = divmod(place, width)
        for other, start in [(place + 1, (x + 1, y))] * (x + 1 < width) + [(place + width, (x, y + 1))]:
            if other < len(cells) and (cells[place] != cells[other]).any():
                borders.append([start, (x + 1, y + 1)])
                unlike.append((cells[place] != cells[other]).mean())
    axes.add_collection(LineCollection(borders, colors=[(0, 0, 0, one) for one in unlike], linewidths=18 / width))
    axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[], aspect=1)
    axes.spines[:].set_visible(True)
