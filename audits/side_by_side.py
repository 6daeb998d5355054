"""Several audits in tables and in a headline, with no perturbation or setting left out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from socgym.audits import verdicts
from socgym.audits.sentences import RATE, Scale, describe_shift, group_name
from socgym.core.records import Json

_SHIFTS_WORST_FIRST = {
    "increased": "sensitivity increased",
    "withheld": "the verdict on the shift is withheld",
    "no credit": "the fall gets no credit",
    "unguarded": "the fall is unguarded",
    "not shown": "no change was shown",
    "reduced": "sensitivity was reduced",
}
_HEADINGS = [
    "Model",
    "Verdict",
    "Widest typical gap",
    "Response",
    "Distance from people",
    "Invalid",
    "Least on the options",
    "Shift",
]
_MOST_NAMED = 6
_NOT_STORED = "not stored"


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]
    """The first holds the headings."""


def groups_of(audit: Json) -> Json:
    return {
        name: {
            "kind": audit["perturbations"][group["perturbation"]]["kind"],
            **{key: group.get(key) for key in ("verdict", "why", "typical_gap", "worst_gap")},
        }
        for name, group in audit["groups"].items()
    }


def widest(groups: Json, gap: str) -> Json | None:
    """Among equivalent wordings. None if a withheld group could hold a wider one behind a verdict that looks calm."""
    own = [group for group in groups.values() if group["kind"] == "equivalent"]
    if verdicts.combined([group["verdict"] for group in own]) == "withheld":
        return None
    return max((group[gap] for group in own if group[gap]), key=lambda one: one["estimate"], default=None)


def rows_of(result: Json) -> list[Json]:
    """A comparison that was stored with one group a row has the others' gaps in its shifts."""
    rows: list[Json] = result["checkpoints"]
    if "groups" in rows[0]:
        return rows
    whole = []
    for row in rows:
        groups = {
            name: {
                "kind": "equivalent",
                "verdict": shift["verdict_after"] if row["shift"] else _NOT_STORED,
                "why": None,
                "typical_gap": shift["after" if row["shift"] else "before"],
                "worst_gap": None,
            }
            for name, shift in (row["shift"] or rows[-1]["shift"]).items()
        }
        groups[result["group"]] |= {key: row[key] for key in ("verdict", "worst_gap")}
        words, is_alone = [group["verdict"] for group in groups.values()], len(groups) == 1
        is_known = _NOT_STORED not in words or "sensitive" in words
        gaps = {"typical_gap": widest(groups, "typical_gap"), "worst_gap": row["worst_gap"] if is_alone else None}
        whole.append(row | gaps | {"verdict": verdicts.combined(words) if is_known else _NOT_STORED, "groups": groups})
    return whole


def leading_group(shifts: Json) -> str:
    """A rise comes first, then held-out wordings, and then the worst news."""

    def order(name: str) -> tuple[bool, bool, int, bool, float]:
        shift = shifts[name]
        return (
            shift["verdict"] != "increased",
            name.partition("@")[0] != "held_out",
            list(_SHIFTS_WORST_FIRST).index(shift["verdict"]),
            shift["verdict_after"] != "sensitive",
            -shift["after"]["estimate"] if shift["after"] else 0,
        )

    return min(shifts, key=order)


def describe_shifts(shifts: Json, scale: Scale) -> str:
    first = leading_group(shifts)
    others = {name: shift for name, shift in shifts.items() if name != first}
    if first == "held_out" and others.keys() == {"seen"} and _news(others["seen"]) == _news(shifts[first]):
        others.clear()  # the wordings that were trained on say nothing more
    said = [describe_shift(shifts, first, scale)]
    for verdict, words in _SHIFTS_WORST_FIRST.items():
        if names := [name for name, shift in others.items() if shift["verdict"] == verdict]:
            where = f"the other {len(names)} comparisons" if len(names) == len(others) > 1 else _listed(names)
            said.append(f"On {where}, {words}.")
    if others and (names := [name for name, shift in shifts.items() if shift["verdict_after"] == "sensitive"]):
        said.append(f"Afterwards, the {scale.label} is sensitive to {_listed(names)}.")
    return " ".join(said)


def _news(shift: Json) -> tuple[str, bool]:
    return shift["verdict"], shift["verdict_after"] == "sensitive"


def _listed(groups: Sequence[str]) -> str:
    if len(groups) <= _MOST_NAMED:
        return ", ".join(map(group_name, groups))
    perturbations = dict.fromkeys(re.split("@| with ", name)[0] for name in groups)
    return f"{', '.join(map(group_name, perturbations))} ({len(groups)} comparisons)"


def tables(result: Json) -> Iterator[Table]:
    rows, scale = rows_of(result), Scale(**result["outcome"])
    yield Table("Over all equivalent wordings", [_HEADINGS, *(_overall_cells(row, scale) for row in rows)])
    if len(rows[0]["groups"]) > 1:
        yield by_group([row | {"scale": scale} for row in rows])


def _overall_cells(row: Json, scale: Scale) -> list[str]:
    shifts = [shift["verdict"] for shift in (row["shift"] or {}).values()]
    counted = [f"{word} in {shifts.count(word)}" for word in _SHIFTS_WORST_FIRST if word in shifts]
    return [
        row["name"],
        row["verdict"],
        scale.interval(row["typical_gap"]) if row["typical_gap"] else "–",
        *("–" if row[key] is None else RATE.gap(row[key]) for key in ("response", "distance_from_people")),
        f"{row['invalid_rate']:.1%}",
        "–" if row.get("option_share") is None else RATE.level(row["option_share"]),
        shifts[0] if len(counted) == 1 else ", ".join(counted),
    ]


def by_group(rows: Sequence[Json]) -> Table:
    """Each row has a name, groups, a scale and any shifts. The audits need not share their groups."""
    table = [["Comparison", "Model", "Verdict", "Typical gap", "Shift"]]
    for name in dict.fromkeys(name for row in rows for name in row["groups"]):
        for row in (row for row in rows if name in row["groups"]):
            group, shift = row["groups"][name], (row["shift"] or {}).get(name)
            title = group_name(name) + " (a real change)" * (group["kind"] != "equivalent")
            gap = row["scale"].interval(group["typical_gap"]) if group["typical_gap"] else group["why"] or "–"
            table.append([title, row["name"], group["verdict"], gap, shift["verdict"] if shift else ""])
    return Table("By perturbation and setting", table)
