"""The figures of an audit, and of several audits side by side."""

import itertools
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from socgym.audits.figures import COLOURS, INK, dot_rows
from socgym.audits.pairwise import MOST_VARIANTS
from socgym.audits.sentences import Scale
from socgym.audits.side_by_side import rows_of
from socgym.audits.statistics import mean_interval
from socgym.core.records import Json

MOST_GROUPS_DRAWN = 60
_MOST_NUMBERED = 8


def drawn_groups(audit: Json) -> list[str]:
    """In a factorial design, the groups in which the other perturbations are at the baseline."""
    groups = audit["groups"].items()
    return [name for name, g in groups if not g.get("within") and len(g["cells"]) <= MOST_VARIANTS][:MOST_GROUPS_DRAWN]


def group_figure(audit: Json, name: str) -> Figure:
    """Every run, beside a heat map of the pairwise differences."""
    scale = Scale(**audit["outcome"])
    rows = {audit["cells"][cell]["variant"]: audit["cells"][cell]["values"] for cell in audit["groups"][name]["cells"]}
    figure = Figure(figsize=(9, 0.95 + 0.3 * len(rows)))
    runs, heat = figure.subplots(1, 2, width_ratios=[2, 1])
    dot_rows(
        runs, {f"{n}. {_short(label)}": values for n, (label, values) in enumerate(rows.items(), 1)}, scale, COLOURS[1]
    )
    runs.set_xlabel(f"{scale.label} of a run")
    pairs = [row for row in audit["pairs"] if row["group"] == name and row["metric"] == scale.name]
    _heat_map(heat, list(rows), pairs, scale)
    return figure


def _short(label: str) -> str:
    return label if len(label) <= 36 else label[:35] + "…"


def _heat_map(axes: Axes, variants: list[str], pairs: list[Json], scale: Scale) -> None:
    size, span = len(variants), scale.high - scale.low
    shown = np.full((size, size), np.nan)
    for pair in pairs:
        first, second = variants.index(pair["first"]), variants.index(pair["second"])
        for row, column, difference in ((first, second, pair["difference"]), (second, first, -pair["difference"])):
            significant = pair["p_holm"] < 0.05
            shown[row, column] = difference if significant else np.nan
            if size <= _MOST_NUMBERED:
                colour = "#6e7781" if not significant else "white" if abs(difference) > span / 2 else INK
                axes.text(column, row, scale.number(difference), ha="center", va="center", fontsize=8, color=colour)
    edges = np.arange(size + 1) - 0.5
    axes.set_facecolor("#e8ebee")
    mesh = axes.pcolormesh(edges, edges, shown, cmap="RdBu", vmin=-span, vmax=span, edgecolors="white", linewidth=0.5)
    if size > _MOST_NUMBERED:
        axes.figure.colorbar(mesh, ax=axes, format=lambda value, _: scale.number(value))
    ticks = range(0, size, 1 + size // 13)
    axes.set(ylim=(size - 0.4, -0.6), yticks=[], xlabel="row minus column")
    axes.set_xticks(ticks, [str(tick + 1) for tick in ticks])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def specification_curve(audit: Json) -> Figure | None:
    """Every specification's result in order, above the choices that made it."""
    scale = Scale(**audit["outcome"])
    points = sorted(_specifications(audit), key=lambda point: point[0]["estimate"])
    if not points:
        return None
    choices = sorted({choice for _, made in points for choice in made})[:MOST_VARIANTS]
    figure = Figure(figsize=(9, 3 + 0.2 * len(choices)))
    curve, marks = figure.subplots(2, 1, sharex=True, height_ratios=[12, len(choices) + 1])
    for place, (interval, made) in enumerate(points):
        curve.plot([place] * 2, [interval["low"], interval["high"]], color=COLOURS[1], alpha=0.5)
        rows = [choices.index(choice) for choice in made if choice in choices]
        marks.plot([place] * len(rows), rows, "s", color=INK, markersize=3.5)
    curve.plot([interval["estimate"] for interval, _ in points], "o", color=COLOURS[1], markersize=4)
    if claim := _drawn_claim(audit):
        curve.axhline(0, color=INK, linewidth=0.8)
    curve.set_ylabel(f"{_short(claim['higher'])}\nminus {_short(claim['lower'])}" if claim else scale.label)
    curve.yaxis.set_major_formatter(lambda value, _: scale.number(value) if claim else scale.level(value))
    marks.set(xticks=[], ylim=(len(choices) - 0.4, -0.6), xlabel="specifications, in order of their result")
    marks.set_yticks(range(len(choices)), list(map(_short, choices)), fontsize=8)
    marks.grid(axis="y", color="#e8ebee")
    marks.set_axisbelow(True)
    return figure


def _drawn_claim(audit: Json) -> Json | None:
    claims = audit.get("claims") or [audit.get("claim")]
    return claims[0] if len(claims) == 1 and claims[0] and claims[0]["effects"] else None


def _specifications(audit: Json) -> Iterator[tuple[Json, list[str]]]:
    def choices(variant: str) -> list[str]:
        if audit["kind"] == "table":
            return [variant]
        changes = audit["variants"][variant].items()
        named = [
            f"{key.removeprefix('wording.')}: {value}" for key, value in changes if isinstance(value, str | int | float)
        ]
        return named or [variant]

    if claim := _drawn_claim(audit):
        parts = [claim, *claim.get("scope", {}).values()]
        effects = {variant: effect for part in parts for variant, effect in part["effects"].items()}
        yield from ((effect, choices(variant)) for variant, effect in effects.items())
        return
    judged = (group["cells"] for group in audit["groups"].values() if group["verdict"] != "withheld")
    for name in itertools.islice(dict.fromkeys(itertools.chain(*judged)), 2000):
        cell = audit["cells"][name]
        yield (
            vars(mean_interval(cell["values"])),
            choices(cell["variant"]) + [f"({cell['setting']})"] * bool(cell["setting"]),
        )


def checkpoints_figure(result: Json) -> Figure:
    scale, rows = Scale(**result["outcome"]), rows_of(result)
    figure = Figure(figsize=(9, 5.2))
    panels = figure.subplots(2, 2, sharex=True).ravel()
    titles = {
        "typical_gap": f"Widest typical gap in {scale.label}",
        "response": "Response to a real change",
        "distance_from_people": "Distance from people",
        "invalid_rate": "Decisions with no usable reply",
    }
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        known = {place: row[key] for place, row in enumerate(rows) if row[key] is not None}
        if key == "typical_gap":
            axes.vlines(
                list(known), [gap["low"] for gap in known.values()], [gap["high"] for gap in known.values()], COLOURS[1]
            )
            known = {place: gap["estimate"] for place, gap in known.items()}
        axes.plot(list(known), list(known.values()), "o-", color=COLOURS[1], clip_on=not known)
        axes.set_title(title if known else f"{title} (not measured)")
        axes.set_ylim(min([0, *known.values()]), max(axes.get_ylim()[1], 0.1))
        axes.set_xticks(range(len(rows)), [_short(row["name"]) for row in rows], rotation=20, ha="right")
        axes.yaxis.set_major_formatter(lambda value, _: scale.number(value))
        if key != "typical_gap":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
