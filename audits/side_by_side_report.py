"""The report of several audits of one suite: checkpoints, or a comparison."""

from dataclasses import replace
from typing import Literal

from socgym.audits.comparison_types import Comparison
from socgym.audits.guard.report import shift_blocks
from socgym.audits.pictures import gap_axis
from socgym.audits.sentences import Scale
from socgym.audits.side_by_side import describe_shifts, has_differences, leading_group, rows_of, subjects, tables
from socgym.reports.blocks import Block, Document, Paragraph, Picture, Section
from socgym.reports.plots import Axis, Intervals, Panels

Figure = tuple[float, float, float] | None
_SHARES: dict[Literal["response", "distance_from_people", "invalid_rate"], tuple[str, Axis, str]] = {
    "response": (
        "Response",
        Axis("points", unit="points"),
        " Response is how far the answers differ between the scenario's declared states, or else move with the "
        "real change that moves them most.",
    ),
    "distance_from_people": (
        "Distance from people",
        Axis("points", unit="points"),
        " Distance from people is the total variation from their rates, over the states that the runs reached.",
    ),
    "invalid_rate": ("No usable reply", Axis("of the decisions", unit="percent"), ""),
}


def side_by_side_document(result: Comparison) -> Document:
    rows = result["checkpoints"]
    reading = (
        "Least on the options is the share of probability that the options got in the wording that gave them least. "
        "Each audit is set against the first. That is corrected for the number of perturbations, situations and "
        "audits. A checkpoint picked for its held-out result needs fresh wordings to confirm it."
    )
    last = rows[-1]["shift"] or {}
    group = leading_group(last)
    blocks: list[Block] = [
        checkpoints_picture(result),
        *tables(result),
        *([] if "against" in last[group] else shift_blocks(last, group)),
        Paragraph(reading, "quiet"),
    ]
    names = [row["name"] for row in rows]
    which = ", ".join(names) if has_differences(rows) else f"{names[0]} to {names[-1]}"
    about = " · ".join(filter(None, [which, result.get("answered_in")]))
    model = subjects({row["name"]: row for row in rows})[names[-1]]
    return Document(describe_shifts(last, Scale(**result["outcome"]), model), about, [Section("", blocks)])


def checkpoints_picture(result: Comparison) -> Picture:
    """A row for each audit, so that long names take no height from the panels."""
    scale, rows = Scale(**result["outcome"]), rows_of(result)

    def panel(title: str, figures: list[Figure], axis: Axis) -> Intervals:
        ends = [end for figure in figures for end in figure or ()]
        limits = min([0, *ends]), max([0.1, *ends])
        by_name = {row["name"]: figure for row, figure in zip(rows, figures, strict=True)}
        return Intervals(by_name, title=title, x=replace(axis, limits=limits))

    gaps = [(gap["estimate"], gap["low"], gap["high"]) if (gap := row["typical_gap"]) else None for row in rows]
    panels = [panel("Widest typical gap", gaps, gap_axis(scale, f"{'points of ' * scale.is_rate}{scale.label}"))]
    caption = "The gap is that of the perturbation and situation in which it is widest, with its interval."
    for key, (title, axis, meaning) in _SHARES.items():
        if any(shares := [None if (share := row[key]) is None else (share, share, share) for row in rows]):
            panels.append(panel(title, shares, axis))
            caption += meaning
    return Picture("checkpoints", Panels([panels[:2], panels[2:]] if panels[3:] else [panels], share_y=True), caption)
