"""Drawing the fixed kinds of plot from stored data."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from socgym.audits.figures import COLOURS, INK, MOST_DOTS
from socgym.core.records import Json
from socgym.research.analysis.data import levels

CAPTIONS = {
    "dots": f"A dot is one run (at most {MOST_DOTS} a row are drawn), and a bar is the mean of all.",
    "shares": "The share of runs with each outcome.",
    "scatter": f"A dot is one run (at most {MOST_DOTS} a group are drawn).",
    "lines": "The mean at each step, with a band of one standard error.",
    "interaction": "The mean of each condition, with a bar of one standard error.",
    "effects": "Under each wording, with its 95% interval. The verdict uses one-sided bounds.",
    "people": "Each condition's mean. On the line, agents and people agree.",
}
_LONGEST_LABEL = 40


def draw_plot(plot: Json) -> Figure:
    """Call within `figures.style()`."""
    has_rows = plot["kind"] in ("dots", "shares", "effects")
    figure = Figure(figsize=(8, 1.1 + 0.36 * len(plot["series"]) if has_rows else 3.4))
    axes = figure.subplots()
    {"dots": _dots, "shares": _shares, "effects": _effects, "people": _people}.get(plot["kind"], _along)(axes, plot)
    if has_rows:
        axes.set_yticks(range(len(plot["series"])), list(map(_short, plot["series"])))
        axes.set_ylim(len(plot["series"]) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
    return figure


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"


def _label(name: str) -> str:
    return _short(name.replace("_", " "))


def _colour(place: int, count: int) -> str:
    return COLOURS[place] if count <= len(COLOURS) else f"C{place % 10}"


def _legend(axes: Axes, handles: list[Any], names: list[str], title: str | None) -> None:
    labels, where = [f" {_short(name)}" for name in names], (1, 0.5)  # a leading underscore would hide a label
    axes.legend(handles, labels, title=title and _label(title), frameon=False, loc="center left", bbox_to_anchor=where)


def _dots(axes: Axes, plot: Json) -> None:
    jitter = np.random.default_rng(0)
    for row, one in enumerate(plot["series"].values()):
        heights = row + jitter.uniform(-0.25, 0.25, len(one["dots"]))
        axes.scatter(one["dots"], heights, s=16, color=COLOURS[1], alpha=0.55, linewidths=0)
        axes.plot([one["mean"]] * 2, [row - 0.38, row + 0.38], color=INK, linewidth=2.2)
    axes.set_xlabel(_label(plot["outcome"]))


def _shares(axes: Axes, plot: Json) -> None:
    values = levels(pd.Series(sorted({value for shares in plot["series"].values() for value in shares})))
    left, bars = np.zeros(len(plot["series"])), list[Any]()
    for place, value in enumerate(values):
        widths = np.array([shares.get(value, 0) for shares in plot["series"].values()])
        bars.append(axes.barh(range(len(widths)), widths, left=left, color=_colour(place, len(values)), alpha=0.8))
        left += widths
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _legend(axes, bars[:10], values[:10], plot["outcome"])


def _along(axes: Axes, plot: Json) -> None:
    handles: list[Any] = []
    count = len(plot["series"])
    for place, (x, y, *error) in enumerate(plot["series"].values()):
        colour = _colour(place, count)
        if plot["kind"] == "scatter":
            handles.append(axes.scatter(x, y, s=18, color=colour, alpha=0.6, linewidths=0))
        elif plot["kind"] == "lines":
            handles += axes.plot(x, y, color=colour, linewidth=2)
            axes.fill_between(x, np.subtract(y, error[0]), np.add(y, error[0]), color=colour, alpha=0.15, linewidth=0)
        else:
            points = sorted(zip(map(plot["order"].index, x), y, error[0], strict=True))
            places, means, errors = np.array(points).T
            shifted = places + 0.03 * (place - (count - 1) / 2)
            handles.append(axes.errorbar(shifted, means, errors, color=colour, marker="o", linewidth=2))
            axes.set_xticks(range(len(plot["order"])), list(map(_short, plot["order"])))
    axes.set(xlabel=_label(plot["along"]), ylabel=_label(plot["outcome"]))
    if plot["legend"]:
        _legend(axes, handles, list(plot["series"]), plot["legend"])


def _effects(axes: Axes, plot: Json) -> None:
    for row, effect in enumerate(plot["series"].values()):
        axes.plot([effect["low"], effect["high"]], [row, row], color=COLOURS[1], linewidth=2)
        axes.plot(effect["estimate"], row, "o", color=COLOURS[1])
    axes.axvline(0, color=INK, linewidth=1)
    axes.set_xlabel(f"difference in {_label(plot['outcome'])}")


def _people(axes: Axes, plot: Json) -> None:
    for name, (people, agents) in plot["series"].items():
        axes.plot(people, agents, "o", color=COLOURS[1])
        axes.annotate(_short(name), (people, agents), (5, 4), textcoords="offset points", fontsize=8)
    ends = [pick(value for pair in plot["series"].values() for value in pair) for pick in (min, max)]
    axes.plot(ends, ends, color="#9aa3ad", linewidth=1, zorder=0)
    axes.set(xlabel=f"people's {_label(plot['outcome'])}", ylabel="agents'")
