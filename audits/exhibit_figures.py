"""The figures that a scenario hands in."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from socgym.audits.figures import COLOURS, INK, MOST_DOTS
from socgym.core.records import Json

_MOST_NAMED_LINES = 8


def draw_exhibits(exhibits: list[Json]) -> Iterator[tuple[str, Figure]]:
    for exhibit in exhibits:
        if exhibit["kind"] != "map":
            yield exhibit["title"], (_lines if exhibit["kind"] == "lines" else _bars)(exhibit)
    if maps := [exhibit for exhibit in exhibits if exhibit["kind"] == "map"]:
        yield "Maps of the first run", _maps(maps)


def _lines(exhibit: Json) -> Figure:
    figure, named = Figure(figsize=(9, 3.2)), len(exhibit["lines"]) <= _MOST_NAMED_LINES
    axes = figure.subplots()
    for number, (name, line) in enumerate(exhibit["lines"].items()):
        steps = exhibit["first_step"] + np.arange(len(line))
        low, mean, high = np.array([step or [np.nan] * 3 for step in line]).reshape(-1, 3).T
        colour = COLOURS[number] if len(exhibit["lines"]) <= len(COLOURS) else f"C{number % 10}"
        marker = "." if len(line) <= 20 else ""
        axes.plot(steps, mean, marker=marker, color=colour, linewidth=2 if named else 1, label=name.replace("_", " "))
        axes.fill_between(steps, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set_xlabel(exhibit["step"])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if named and exhibit["lines"]:
        axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _bars(exhibit: Json) -> Figure:
    figure, jitter = Figure(figsize=(9, 3)), np.random.default_rng(0)
    axes = figure.subplots()
    for place, values in enumerate(exhibit["bars"].values()):
        if dots := values[:MOST_DOTS]:
            axes.bar(place, fmean(values), color=COLOURS[1], alpha=0.45)
            axes.scatter(
                place + jitter.uniform(-0.25, 0.25, len(dots)),
                dots,
                s=9,
                color=INK,
                alpha=0.6,
                linewidths=0,
                clip_on=False,
            )
    names = list(exhibit["bars"])
    shown = range(0, len(names), len(names) // 25 + 1)
    axes.set_xticks(shown, [names[place] for place in shown])
    axes.set_ylabel(exhibit["unit"])
    return figure


def _maps(maps: list[Json]) -> Figure:
    figure = Figure(figsize=(9, 0.4 + min(9 / len(maps), 4)))
    for axes, exhibit in zip(figure.subplots(1, len(maps), squeeze=False)[0], maps, strict=True):
        cells, width = np.array(exhibit["cells"]), exhibit["width"]
        borders, unlike = [], []
        for place in range(len(cells)):
            y, x = divmod(place, width)
            for other, start in [(place + 1, (x + 1, y))] * (x + 1 < width) + [(place + width, (x, y + 1))]:
                if other < len(cells) and (cells[place] != cells[other]).any():
                    borders.append([start, (x + 1, y + 1)])
                    unlike.append((cells[place] != cells[other]).mean())
        axes.add_collection(LineCollection(borders, array=unlike, cmap="Greys", clim=(0, 1), linewidths=18 / width))
        axes.set(
            title=exhibit["title"], xlim=(0, width), ylim=(-(-len(cells) // width), 0), xticks=[], yticks=[], aspect=1
        )
        axes.spines[:].set_visible(True)
    return figure
