"""The colours and the charts of a run's page."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

import pyarrow as pa
import pyarrow.compute as pc

from socgym.core.records import Json
from socgym.sims.answers import histogram
from socgym.sims.decision import MAIN, Number

COLOURS = ("#1b6ca8", "#c8551b", "#3a8f5c", "#7a4fa3", "#b8961e", "#2aa1a8", "#c2457f", "#6b5b4a")
_GREY, _MOST_POINTS, _MOST_KINDS = "#8a939d", 300, 6


class Palette:
    """Numbers run from pale to dark, and the commonest other answers each have a colour."""

    def __init__(self, decisions: pa.Table) -> None:
        self.low, self.high = pc.min_max(decisions["number"]).as_py().values()
        self.is_numeric = decisions["number"].null_count == 0
        counts = decisions.group_by("answer").aggregate([([], "count_all")])
        common = counts.sort_by([("count_all", "descending"), ("answer", "ascending")]).slice(0, len(COLOURS))
        self.colours = {} if self.is_numeric else dict(zip(sorted(common["answer"].to_pylist()), COLOURS, strict=False))

    def of(self, row: Json) -> str:
        if row["fallback"]:
            return _GREY
        if not self.is_numeric:
            return self.colours.get(row["answer"], _GREY)
        return f"hsl(205 70% {88 - 63 * (row['number'] - self.low) / (self.high - self.low or 1):.0f}%)"


def kinds_of(decisions: pa.Table) -> list[str]:
    """Their names: the scenario's main decision first, and then the commonest."""
    counts = decisions.group_by(["name", "purpose"]).aggregate([([], "count_all")]).to_pylist()
    counts.sort(key=lambda one: (one["purpose"] != MAIN, -one["count_all"], one["name"]))
    return list(dict.fromkeys(one["name"] for one in counts))


def _told_apart(decisions: pa.Table) -> pa.Table:
    """Choices of one name that have no option in common go by their questions and options."""
    offered = defaultdict[str, list[set[str]]](list)
    for one in decisions.group_by(["name", "options"]).aggregate([]).to_pylist():
        offered[one["name"]].append(set(one["options"].split("\n")))
    mixed = pa.array([name for name, lists in offered.items() if not set.intersection(*lists)], pa.string())
    is_mixed = pc.and_(pc.is_in(decisions["name"], mixed), pc.not_equal(decisions["question"], ""))
    listed = pc.replace_substring(decisions["options"], "\n", " / ")
    names = pc.if_else(is_mixed, pc.binary_join_element_wise(decisions["question"], listed, " "), decisions["name"])
    return decisions.drop_columns("name").append_column("name", names)


def charts_of(decisions: pa.Table, exhibits: list[Json], step: int) -> tuple[list[Json], list[str]]:
    """One for each kind of decision, and the scenario's own. Also the kinds that have none."""
    charts, left_out, decisions = list[Json](), list[str](), _told_apart(decisions)
    for name in kinds_of(decisions):
        own = decisions.filter(pc.field("name") == name) if len(charts) < _MOST_KINDS else None
        # Texts that hardly repeat have no shares to speak of.
        if own is None or (own["is_text"][0].as_py() and len(pc.unique(own["answer"])) > len(COLOURS)):
            left_out.append(name)
        else:
            charts.append(_answers(name, own))
    charts += [_exhibit(one) for one in exhibits if one["kind"] == "lines" and len(one["lines"]) <= len(COLOURS)]
    rounds = {at for chart in charts if chart["step"] == "round" for line in chart["lines"].values() for at in line}
    shown = [chart for chart in charts if any(chart["lines"].values()) or chart["note"]]
    return [_drawn(chart, step, rounds if chart["step"] == "round" else set()) for chart in shown], left_out


def _answers(name: str, decisions: pa.Table) -> Json:
    """As in a report, they are the answers of the model under study, unless it played no part."""
    own, palette = decisions.filter(pc.field("by") == ""), Palette(decisions)
    counted = (own if len(own) else decisions).filter(~pc.field("fallback"))
    players = sorted("a rule" if by == "rule" else by for by in pc.unique(decisions["by"]).to_pylist())
    whose = "the model's answers" if len(own) else f"the answers by {' and '.join(players)}"
    whose += (
        f" as {' and '.join(roles)}" if (roles := sorted(filter(None, pc.unique(counted["role"]).to_pylist()))) else ""
    )
    others = len(decisions) - len(own) if len(own) else 0
    left_out = {"by a rule or another model": others, "with no usable reply": len(decisions) - others - len(counted)}
    note = " and ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
    chart: Json = {"title": _title(name), "step": "round", "note": note and f"Decisions left out: {note}."}
    totals = {row["values"]: row["counts"] for row in pc.value_counts(counted["step"]).to_pylist()}
    if palette.is_numeric:
        means = counted.group_by("step").aggregate([("number", "mean")]).to_pylist()
        line = {row["step"]: row["number_mean"] for row in means}
        if len(totals) == 1:
            return chart | {"about": f"the shares of {whose}", "lines": dict(_spread(counted, *totals)), "ends": (0, 1)}
        return chart | {"about": f"the mean of {whose}", "lines": {"mean": line}}
    lines = {answer: dict.fromkeys(totals, 0.0) for answer in palette.colours}
    is_common = pc.field("answer").isin(list(lines))
    for row in counted.filter(is_common).group_by(["step", "answer"]).aggregate([([], "count_all")]).to_pylist():
        lines[row["answer"]][row["step"]] = row["count_all"] / totals[row["step"]]
    if len(counted.filter(~is_common)):
        lines["(the rest)"] = {step: 1 - sum(line[step] for line in lines.values()) for step in totals}
    return chart | {"about": f"the shares of {whose}", "lines": lines, "ends": (0, 1), "has_keys": True}


def _title(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def _spread(counted: pa.Table, step: int) -> Iterator[tuple[str, dict[int, float]]]:
    shares = [(row["values"], row["counts"] / len(counted)) for row in pc.value_counts(counted["number"]).to_pylist()]
    field = Number("", min(shares)[0], max(shares)[0], whole=all(number.is_integer() for number, _ in shares))
    return ((stretch, {step: share}) for stretch, share in histogram(field, shares).items())


def _exhibit(exhibit: Json) -> Json:
    lines = {
        name.replace("_", " "): {step: one for step, one in enumerate(line, exhibit["first_step"]) if one is not None}
        for name, line in exhibit["lines"].items()
    }
    return {"title": exhibit["title"], "about": "", "lines": lines, "step": exhibit["step"], "note": ""}


def _drawn(chart: Json, step: int, rounds: set[int]) -> Json:
    """All charts by round span the same `rounds`. One step makes no line, so its values are listed."""
    steps = {at for line in chart["lines"].values() for at in line}
    if len(steps) > 1:
        return _scaled(chart, step, min(steps | rounds), max(steps | rounds))
    colours = (*COLOURS, _GREY) if "has_keys" in chart else COLOURS[:1] * len(chart["lines"])
    values = [
        {"name": name, "colour": colour, "value": value}
        for (name, line), colour in zip(chart["lines"].items(), colours, strict=False)
        for value in line.values()
    ]
    return chart | {"lines": [], "listed": values, "are_shares": "ends" in chart, "at": min(steps, default=None)}


def _scaled(chart: Json, step: int, first: int, last: int) -> Json:
    """Into a square of 100."""
    points = [point for line in chart["lines"].values() for point in line.items()]
    low, high = chart.get("ends") or (min(value for _, value in points), max(value for _, value in points))
    # Means, since every nth point of a game that alternates would lie on a flat line at one extreme.
    width = (max(map(len, chart["lines"].values())) - 1) // _MOST_POINTS + 1

    def across(at: float) -> float:
        return float(round(100 * (at - first) / (last - first), 2))

    def placed(line: dict[int, float]) -> list[tuple[float, float]]:
        steps = sorted(line)
        lots = (steps[start : start + width] for start in range(0, len(steps), width))
        some = ((fmean(lot), fmean(line[at] for at in lot)) for lot in lots)
        return [(across(at), round(100 * (high - value) / (high - low), 2) if high > low else 50) for at, value in some]

    lines = [
        {"name": name, "colour": colour, "points": placed(line)}
        for (name, line), colour in zip(chart["lines"].items(), (*COLOURS, _GREY), strict=False)
    ]
    return chart | {
        "step": chart["step"] + f" (a point is the mean of {width:,})" * (width > 1),
        "lines": lines,
        "cursor": across(step) if chart["step"] == "round" and first <= step <= last else None,
        "ends": [first, last, low, high],
    }
