"""The colours and the time series of a run's page."""

from statistics import fmean

import pyarrow as pa
import pyarrow.compute as pc

from socgym.core.records import Json

_COLOURS = ("#1b6ca8", "#c8551b", "#3a8f5c", "#7a4fa3", "#b8961e", "#2aa1a8", "#c2457f", "#6b5b4a")
_GREY, _MOST_POINTS = "#8a939d", 300


class Palette:
    """Numbers run from pale to dark, and the commonest other answers each have a colour."""

    def __init__(self, decisions: pa.Table) -> None:
        self.low, self.high = pc.min_max(decisions["number"]).as_py().values()
        self.is_numeric = decisions["number"].null_count == 0
        counts = decisions.group_by("answer").aggregate([([], "count_all")])
        common = counts.sort_by([("count_all", "descending"), ("answer", "ascending")]).slice(0, len(_COLOURS))
        self.colours = (
            {} if self.is_numeric else dict(zip(sorted(common["answer"].to_pylist()), _COLOURS, strict=False))
        )

    def of(self, row: Json) -> str:
        if row["fallback"]:
            return _GREY
        if not self.is_numeric:
            return self.colours.get(row["answer"], _GREY)
        return f"hsl(205 70% {88 - 63 * (row['number'] - self.low) / (self.high - self.low or 1):.0f}%)"


def charts_of(decisions: pa.Table, palette: Palette, exhibits: list[Json], step: int) -> list[Json]:
    own = [one for one in exhibits if one["kind"] == "lines" and len(one["lines"]) <= len(_COLOURS)]
    charts = [_answers(decisions, palette), *map(_exhibit, own)]
    return [_scaled(chart, step) for chart in charts if any(chart["lines"].values())]


def _answers(decisions: pa.Table, palette: Palette) -> Json:
    """As in a report, they are the answers of the model under study, unless it played no part."""
    own = decisions.filter(pc.field("by") == "")
    counted = (own if len(own) else decisions).filter(~pc.field("fallback"))
    whose, others = ("the model's", len(decisions) - len(own)) if len(own) else ("all", 0)
    left_out = {"by a rule or another model": others, "with no usable reply": len(decisions) - others - len(counted)}
    note = " and ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
    chart: Json = {"step": "round", "note": note and f"Decisions left out: {note}."}
    if palette.is_numeric:
        means = counted.group_by("step").aggregate([("number", "mean")]).to_pylist()
        line = {row["step"]: row["number_mean"] for row in means}
        return chart | {"title": f"The mean of {whose} answers", "lines": {"mean": line}}
    totals = {row["values"]: row["counts"] for row in pc.value_counts(counted["step"]).to_pylist()}
    lines = {answer: dict.fromkeys(totals, 0.0) for answer in palette.colours}
    is_common = pc.field("answer").isin(list(lines))
    for row in counted.filter(is_common).group_by(["step", "answer"]).aggregate([([], "count_all")]).to_pylist():
        lines[row["answer"]][row["step"]] = row["count_all"] / totals[row["step"]]
    if len(counted.filter(~is_common)):
        lines["(the rest)"] = {step: 1 - sum(line[step] for line in lines.values()) for step in totals}
    return chart | {"title": f"The shares of {whose} answers", "lines": lines, "ends": (0, 1)}


def _exhibit(exhibit: Json) -> Json:
    lines = {
        name: {step: value for step, value in enumerate(line, exhibit["first_step"]) if value is not None}
        for name, line in exhibit["lines"].items()
    }
    return {"title": exhibit["title"], "lines": lines, "step": exhibit["step"], "note": ""}


def _scaled(chart: Json, step: int) -> Json:
    """Into a square of 100."""
    points = [point for line in chart["lines"].values() for point in line.items()]
    first, last = min(points)[0], max(points)[0]
    low, high = chart.get("ends") or (min(value for _, value in points), max(value for _, value in points))
    # Means, since every nth point of a game that alternates would lie on a flat line at one extreme.
    width = (max(map(len, chart["lines"].values())) - 1) // _MOST_POINTS + 1

    def across(at: float) -> float:
        return round(100 * (at - first) / (last - first), 2) if last > first else 50

    def placed(line: dict[int, float]) -> list[tuple[float, float]]:
        steps = sorted(line)
        lots = (steps[start : start + width] for start in range(0, len(steps), width))
        some = ((fmean(lot), fmean(line[at] for at in lot)) for lot in lots)
        return [(across(at), round(100 * (high - value) / (high - low), 2) if high > low else 50) for at, value in some]

    lines = [
        {"name": name, "colour": colour, "points": placed(line)}
        for (name, line), colour in zip(chart["lines"].items(), (*_COLOURS, _GREY), strict=False)
    ]
    return chart | {
        "step": chart["step"] + f" (a point is the mean of {width:,})" * (width > 1),
        "lines": lines,
        "cursor": across(step) if chart["step"] == "round" and first <= step <= last else None,
        "ends": [first, last, low, high],
    }
