"""The plots of the tuning report."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from socgym.audits.pictures import outcome_axis
from socgym.audits.sentences import GROUP_NAMES, Scale
from socgym.gym.loop.result_types import BEFORE_AND_AFTER, TaskSummary, When
from socgym.reports.plots import BLUE, INK, ORANGE, Axis, Curves, Dots, Panels, Series, Shares

_COLOURS = {"before": ORANGE, "after": BLUE}
_VR2T_ROUNDS, PAPERS_GAINS = 4, {"sft": [0.03, 0.037], "dpo": [0.198, 0.274]}


def runs_by_wording(summary: TaskSummary) -> Panels:
    """Before beside after, with a band for each group of wordings."""
    before = summary["before"]
    axis = outcome_axis(Scale(**before["outcome"]))
    groups = [
        name
        for name, group in sorted(before["groups"].items(), key=lambda item: item[0] != "held_out")
        if before["perturbations"][group["perturbation"]]["kind"] == "equivalent" and not group["within"]
    ]

    def panel(group: str, when: When) -> Dots:
        return Dots(
            {name: summary[when]["cells"][name]["values"] for name in before["groups"][group]["cells"]},
            _COLOURS[when],
            title=f"{when.capitalize()} tuning" * (group == groups[0]),
            x=axis if group == groups[-1] else replace(axis, label=""),
            y=Axis(GROUP_NAMES.get(group, group).replace("_", " ").replace(" ", "\n") * (when == "before")),
        )

    return Panels([[panel(group, when) for when in BEFORE_AND_AFTER] for group in groups], share_x=True, share_y=True)


def score_by_round(summary: TaskSummary) -> Curves:
    series = []
    for key, name, colour in (("rise", "all replies", BLUE), ("valid_rise", "valid replies alone", ORANGE)):
        rises = [dict.fromkeys(("estimate", "low", "high"), 0), *(one.get(key) for one in summary["evaluations"][1:])]
        estimate, low, high = ([one[end] if one else None for one in rises] for end in ("estimate", "low", "high"))
        series.append(Series(range(len(rises)), estimate, name, "joined", colour, (low, high)))
    method = summary["method"].rpartition("+")[2]
    series.append(Series([_VR2T_ROUNDS] * 2, PAPERS_GAINS[method], f"the paper's {method.upper()}", "squares", INK))
    return Curves(series, x=Axis("round", unit="whole"), y=Axis("rise in the judge's score", unit="percent"))


def rounds_answered(summary: TaskSummary, group: str) -> set[str]:
    cells = (
        summary[when]["cells"][name] for when in BEFORE_AND_AFTER for name in summary[when]["groups"][group]["cells"]
    )
    return {step for cell in cells for step in cell["answers_by_step"]}


def options_chosen(summary: TaskSummary, group: str) -> Shares:
    counts = {f"{when} tuning": Counter[str]() for when in BEFORE_AND_AFTER}
    for when, own in zip(BEFORE_AND_AFTER, counts.values(), strict=True):
        for name in summary[when]["groups"][group]["cells"]:
            for of_step in summary[when]["cells"][name]["answers_by_step"].values():
                own.update(of_step)
    options = sorted(sum(counts.values(), Counter()))
    shares = {title: [own[one] / own.total() for one in options] for title, own in counts.items() if own}
    return Shares(options, shares, x=Axis("share of answers", (0, 1)))


def answers_by_round(summary: TaskSummary, group: str) -> Panels:
    """The share of one option, or a number's mean."""
    option, number = summary["option"], summary.get("number")
    people = summary["people"]["by_round"] if summary["people"] else {}
    axis = Axis(f"mean {number['name'].replace('_', ' ')}") if number else Axis(f"chose {option}", (0, 1), "percent")

    def level(counts: Mapping[str, int]) -> float:
        return fmean([float(answer if number else answer == option) for answer in counts], list(counts.values()))

    def panel(when: When) -> Curves:
        audit, colour, series = summary[when], _COLOURS[when], []
        pooled = defaultdict[int, Counter[str]](Counter)
        for name in audit["groups"][group]["cells"]:
            steps = {int(step): counts for step, counts in audit["cells"][name]["answers_by_step"].items()}
            series.append(Series(list(steps), list(map(level, steps.values())), "", "thin", colour))
            for step, counts in steps.items():
                pooled[step].update(counts)
        rounds, has_legend = sorted(pooled), when == "after"
        series.append(Series(rounds, [level(pooled[r]) for r in rounds], "model" * has_legend, "line", colour))
        if shared := [r for r in rounds if str(r) in people]:
            series.append(Series(shared, [people[str(r)] for r in shared], "people" * has_legend, "dashed", INK))
        y = axis if when == "before" else replace(axis, label="")
        return Curves(series, title=f"{when.capitalize()} tuning", x=Axis("round", unit="whole"), y=y)

    return Panels([[panel(when) for when in BEFORE_AND_AFTER]], share_y=True)
