"""The look of every figure, and those of the tuning report. All are drawn from stored results."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from statistics import fmean

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from socgym.audits.sentences import GROUP_NAMES, Scale
from socgym.core.records import Json

COLOURS = ("#c8551b", "#1b6ca8", "#3a8f5c", "#7a4fa3")
MOST_DOTS = 300
INK = "#22272e"


@contextmanager
def style() -> Iterator[None]:
    settings = {
        "font.size": 10,
        "text.parse_math": False,  # names come from users, and a dollar sign is not mathematics
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "svg.hashsalt": "socgym",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#9aa3ad",
        "axes.titleweight": "bold",
        "axes.titlesize": 11,
        "figure.constrained_layout.use": True,
    }
    with matplotlib.rc_context(settings):  # type: ignore[arg-type]
        yield


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return "<svg" + text.getvalue().partition("<svg")[2]


def dot_rows(axes: Axes, rows: Mapping[str, list[float]], scale: Scale, colour: str) -> None:
    """Every run as a dot, and each row's mean as a bar."""
    jitter = np.random.default_rng(0)
    for row, values in enumerate(rows.values()):
        if not values:
            axes.text((scale.low + scale.high) / 2, row, "no result", ha="center", va="center", color="grey")
            continue
        dots = values if len(values) <= MOST_DOTS else jitter.choice(values, MOST_DOTS, replace=False)
        axes.scatter(dots, row + jitter.uniform(-0.3, 0.3, len(dots)), s=13, color=colour, alpha=0.45, linewidths=0)
        axes.plot([fmean(values)] * 2, [row - 0.4, row + 0.4], color=INK, linewidth=2.2)
    pad = (scale.high - scale.low) * 0.03
    axes.set(xlim=(scale.low - pad, scale.high + pad), ylim=(len(rows) - 0.4, -0.6))
    axes.set_yticks(range(len(rows)), list(rows))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#e8ebee")
    axes.set_axisbelow(True)
    if scale.is_rate:
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def runs_by_wording(audits: Mapping[str, Json]) -> Figure:
    """A column for each audit, and a band for each group of wordings."""
    first = next(iter(audits.values()))
    scale = Scale(**first["outcome"])
    groups = {
        name: group["cells"]
        for name, group in sorted(first["groups"].items(), key=lambda item: item[0] != "held_out")
        if first["perturbations"][group["perturbation"]]["kind"] == "equivalent" and not group["within"]
    }
    heights = [len(cells) for cells in groups.values()]
    figure = Figure(figsize=(9.6, 0.9 + 0.33 * sum(heights) + 0.3 * len(groups)))
    grid = figure.subplots(len(groups), len(audits), sharex=True, sharey="row", squeeze=False, height_ratios=heights)
    for column, (title, audit) in enumerate(audits.items()):
        for band, (group, cells) in enumerate(groups.items()):
            rows = {name: audit["cells"][name]["values"] for name in cells}
            dot_rows(grid[band, column], rows, scale, COLOURS[column % len(COLOURS)])
            grid[band, 0].set_ylabel(GROUP_NAMES.get(group, group.replace("_", "\n")), fontweight="bold")
        grid[0, column].set_title(title)
        grid[-1, column].set_xlabel(f"{scale.label} of a run")
    figure.align_ylabels()
    return figure


def share_by_round(audits: Mapping[str, Json], group: str, option: str, people: Mapping[str, float]) -> Figure:
    figure = Figure(figsize=(9, 3.6))
    panels = figure.subplots(1, len(audits), sharey=True, squeeze=False)[0]
    for column, (title, audit) in enumerate(audits.items()):
        axes, colour = panels[column], COLOURS[column % len(COLOURS)]
        chosen: Counter[int] = Counter()
        asked: Counter[int] = Counter()
        for name in audit["groups"][group]["cells"]:
            steps = {int(step): counts for step, counts in audit["cells"][name]["answers_by_step"].items()}
            times = {step: counts.get(option, 0) for step, counts in steps.items()}
            totals = {step: sum(counts.values()) for step, counts in steps.items()}
            axes.plot(list(steps), [times[step] / totals[step] for step in steps], color=colour, alpha=0.3, linewidth=1)
            chosen.update(times)
            asked.update(totals)
        rounds = sorted(asked)
        axes.plot(rounds, [chosen[r] / asked[r] for r in rounds], color=colour, linewidth=2.5, label="model")
        if shared := [r for r in rounds if str(r) in people]:
            axes.plot(shared, [people[str(r)] for r in shared], "o--", color=INK, markersize=4, label="people")
        axes.set(title=title, xlabel="round", ylim=(-0.03, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)
    panels[0].set_ylabel(f"chose {option}")
    return figure
