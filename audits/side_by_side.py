"""Several audits in tables and in a headline, with no perturbation or situation left out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from socgym.audits import verdicts
from socgym.audits.comparison_types import (
    AuditFigures,
    Compared,
    Comparison,
    ComparisonRow,
    Gaps,
    GroupGaps,
    Shift,
    Shifts,
)
from socgym.audits.explanations import explain_shift, explain_verdict, explain_worst
from socgym.audits.result_types import AuditResult
from socgym.audits.sentences import RATE, Scale, describe_shift, group_name
from socgym.core.records import Json
from socgym.reports.blocks import NOTHING, Remark, Table, Text, verdict
from socgym.stats.interval import StoredInterval

_SHIFTS_WORST_FIRST = {
    "increased": "sensitivity increased",
    "larger": "its gap is larger",
    "withheld": "the verdict on the shift is withheld",
    "no credit": "the model gets no credit",
    "unguarded": "the fall is unguarded",
    "not shown": "no change was shown",
    "reduced": "sensitivity was reduced",
    "smaller": "its gap is smaller",
}
_BETWEEN_MODELS = {"withheld": "the verdict is withheld", "not shown": "no difference was shown"}
_HEADINGS = [
    "Verdict",
    "Widest typical gap",
    "Response",
    "Distance from people",
    "Invalid",
    "Least on the options",
]
_MOST_NAMED = 6
_NOT_STORED = "not stored"


def groups_of(audit: AuditResult) -> dict[str, GroupGaps]:
    return {
        name: {
            "kind": audit["perturbations"][group["perturbation"]]["kind"],
            "verdict": group["verdict"],
            "why": group.get("why"),
            "typical_gap": group["typical_gap"],
            "worst_gap": group["worst_gap"],
        }
        for name, group in audit["groups"].items()
    }


def widest(groups: Mapping[str, GroupGaps], gap: Literal["typical_gap", "worst_gap"]) -> StoredInterval | None:
    """Among equivalent wordings. None if a withheld group could hold a wider one behind a verdict that looks calm."""
    own = [group for group in groups.values() if group["kind"] == "equivalent"]
    if verdicts.combined([group["verdict"] for group in own]) == "withheld":
        return None
    return max((found for group in own if (found := group[gap])), key=lambda one: one["estimate"], default=None)


def rows_of(result: Comparison) -> list[ComparisonRow]:
    """A comparison that was stored with one group a row has the others' gaps in its shifts."""
    if "groups" in (rows := result["checkpoints"])[0]:
        return rows
    whole: list[ComparisonRow] = []
    for row in rows:
        groups: dict[str, GroupGaps] = {
            name: {
                "kind": "equivalent",
                "verdict": shift["verdict_after"] if row["shift"] else _NOT_STORED,
                "why": None,
                "typical_gap": shift["after"] if row["shift"] else shift["before"],
                "worst_gap": None,
            }
            for name, shift in (row["shift"] or rows[-1]["shift"] or {}).items()
        }
        groups[result["group"]] |= {"verdict": row["verdict"], "worst_gap": row["worst_gap"]}
        words = [group["verdict"] for group in groups.values()]
        is_known = _NOT_STORED not in words or "sensitive" in words
        gaps: Gaps = {
            "typical_gap": widest(groups, "typical_gap"),
            "worst_gap": row["worst_gap"] if len(groups) == 1 else None,
            "verdict": verdicts.combined(words) if is_known else _NOT_STORED,
        }
        whole.append({**row, **gaps, "groups": groups})
    return whole


def leading_group(shifts: Shifts) -> str:
    """A rise comes first, then held-out wordings, and then the worst news."""

    def order(name: str) -> tuple[bool, bool, int, bool, float]:
        shift = shifts[name]
        return (
            shift["verdict"] not in ("increased", "larger"),
            name.partition("@")[0] != "held_out",
            list(_SHIFTS_WORST_FIRST).index(shift["verdict"]),
            shift["verdict_after"] != "sensitive",
            -shift["after"]["estimate"] if shift["after"] else 0,
        )

    return min(shifts, key=order)


def describe_shifts(shifts: Shifts, scale: Scale, model: str | None = None) -> str:
    """`model` is what to call the audit that they are of."""
    first = leading_group(shifts)
    others = {name: shift for name, shift in shifts.items() if name != first}
    if first == "held_out" and others.keys() == {"seen"} and _news(others["seen"]) == _news(shifts[first]):
        others.clear()  # the wordings that were trained on say nothing more
    own = "of" in shifts[first] and (model or shifts[first]["of"])  # only a difference between models names them
    said = [shifts[first]["sentence"] if own else describe_shift(shifts, first, scale)]
    for word, words in (_SHIFTS_WORST_FIRST | (_BETWEEN_MODELS if own else {})).items():
        if names := [name for name, shift in others.items() if shift["verdict"] == word]:
            where = f"the other {len(names)} comparisons" if len(names) == len(others) > 1 else _listed(names)
            said.append(f"On {where}, {words}.")
    collapsed = [name for name, shift in shifts.items() if "guard" in shift and shift["guard"]["collapse"]["after"]]
    if collapsed and first not in collapsed:
        said.append(f"{own or 'The model'} has collapsed to nearly one answer on {_listed(collapsed)}.")
    if others and (names := [name for name, shift in shifts.items() if shift["verdict_after"] == "sensitive"]):
        said.append(f"{f'For {own}' if own else 'Afterwards'}, the {scale.label} is sensitive to {_listed(names)}.")
    return " ".join(said)


def _news(shift: Shift) -> tuple[str, bool]:
    return shift["verdict"], shift["verdict_after"] == "sensitive"


def _listed(groups: Sequence[str]) -> str:
    if len(groups) <= _MOST_NAMED:
        return ", ".join(map(group_name, groups))
    perturbations = dict.fromkeys(re.split("@| with ", name)[0] for name in groups)
    return f"{', '.join(map(group_name, perturbations))} ({len(groups)} comparisons)"


def tables(result: Comparison) -> Iterator[Table]:
    rows, scale = rows_of(result), Scale(**result["outcome"])
    are_tables = rows[0]["invalid_rate"] is None
    table: list[list[Text]] = [["Audit", "Source" if are_tables else "Model", *_HEADINGS, _last_heading(rows)]]
    for row in rows:
        table += [_overall_cells(row, scale), Remark(_explain_row(row, scale))]
    yield Table(table, "Over all equivalent wordings", short=True)
    if len(rows[0]["groups"]) > 1:
        yield by_group(rows, [scale] * len(rows))


def model_of(identity: Json, described: str | None = None) -> str:
    """An adapter is known by the start of its digest."""
    adapter = identity.get("adapter")
    return str(described or identity["name"]) + (f" with the adapter {adapter[:8]}" if adapter else "")


def subjects(rows: Mapping[str, AuditFigures]) -> dict[str, str]:
    """What sentences call each audit: its model, where that tells them apart. A table has none."""
    models = {name: model_of(row["model"]) for name, row in rows.items() if row["invalid_rate"] is not None}
    return models if len(set(models.values())) == len(rows) else {name: name for name in rows}


def explain_overall(row: AuditFigures, scale: Scale) -> str:
    groups = [(f"the {group_name(name)}", one) for name, one in row["groups"].items() if one["kind"] == "equivalent"]
    return explain_worst(row["verdict"], groups, scale, "equivalent")


def _explain_row(row: ComparisonRow, scale: Scale) -> str:
    said, shifts = explain_overall(row, scale), list((row["shift"] or {}).values())
    # Several shifts are explained in the table by perturbation.
    return f"{said} {explain_shift(shifts[0])}" if len(shifts) == 1 else said


def has_differences(rows: Sequence[Compared]) -> bool:
    """Whether some model is unrelated to the first, so that the rows are no course of training."""
    return any("against" in shift for row in rows for shift in (row["shift"] or {}).values())


def _last_heading(rows: Sequence[Compared]) -> str:
    return "Gap against the first" if has_differences(rows) else "Shift"


def _overall_cells(row: ComparisonRow, scale: Scale) -> list[Text]:
    shifts = [shift["verdict"] for shift in (row["shift"] or {}).values()]
    counted = [f"{word} in {shifts.count(word)}" for word in _SHIFTS_WORST_FIRST if word in shifts]
    return [
        row["name"],
        model_of(row["model"], row.get("played_by")),
        verdict(row["verdict"]),
        scale.interval(row["typical_gap"]) if row["typical_gap"] else "–",
        *("–" if one is None else RATE.gap(one) for one in (row["response"], row["distance_from_people"])),
        "–" if row["invalid_rate"] is None else f"{row['invalid_rate']:.1%}",
        "–" if (share := row.get("option_share")) is None else RATE.level(share),
        shifts[0] if len(counted) == 1 else ", ".join(counted),
    ]


def by_group(rows: Sequence[Compared], scales: Sequence[Scale]) -> Table:
    """The audits need not share their groups, or their scale."""
    table: list[list[Text]] = [["Comparison", "Audit", "Verdict", "Typical gap", _last_heading(rows)]]
    for name in dict.fromkeys(name for row in rows for name in row["groups"]):
        for row, scale in (one for one in zip(rows, scales, strict=True) if name in one[0]["groups"]):
            group, shift = row["groups"][name], (row["shift"] or {}).get(name)
            title = group_name(name) + " (a real change)" * (group["kind"] != "equivalent")
            gap = scale.interval(group["typical_gap"]) if group["typical_gap"] else group["why"] or NOTHING
            said = [explain_verdict(group, scale, group["kind"]), *([explain_shift(shift)] if shift else [])]
            table.append([title, row["name"], verdict(group["verdict"]), gap, shift["verdict"] if shift else ""])
            table.append(Remark(" ".join(said)))
    return Table(table, "By perturbation and situation", short=True)
