"""How sensitivity moved from one audit to another."""

from collections.abc import Collection, Mapping
from itertools import chain
from statistics import fmean
from typing import cast

from socgym.audits.between_models import as_difference
from socgym.audits.comparison_types import AuditFigures, Comparison, ComparisonRow, Shift, Shifts
from socgym.audits.guard.result_types import GuardShift
from socgym.audits.guard.verdict import guard_shift, guards_of, leading_response
from socgym.audits.result_types import AuditResult, TableResult
from socgym.audits.results import WORDING_SETS, assess_shift, fallback_rate, forcing
from socgym.audits.sentences import Scale, describe_modes, describe_shift
from socgym.audits.side_by_side import describe_shifts, groups_of, leading_group, subjects, widest
from socgym.core.errors import SocgymError
from socgym.core.inputs import by_content, read_differently
from socgym.core.stage import FORMAT, describe_difference, differences
from socgym.models.served.snapshots import describe_model

_NO_EFFECT_ON_RUNS = ("suite.seeds", "suite.planned_looks", "suite.probe", "suite.free_replies")


def compare(before: AuditResult, after: AuditResult, models: int = 1) -> Shifts:
    """For each group of equivalent wordings, how the typical gap moved. So many `models` share one alpha."""
    inputs = [audit.get("inputs") or {} for audit in (before, after)]
    designs = [
        {"suite": by_content(audit["suite"], own)}
        if all(inputs)
        else {key: audit[key] for key in ("suite", "code_digest")}
        for audit, own in zip((before, after), inputs, strict=True)
    ]
    for name in read_differently(*inputs):
        raise SocgymError(f"the audits are not comparable: {name} was edited between them")
    for key, old, new in differences(designs[0], designs[1]):
        if not key.startswith(_NO_EFFECT_ON_RUNS):
            raise SocgymError(f"the audits are not comparable: {describe_difference(key, old, new)}")
    kinds = {name: before["perturbations"][group["perturbation"]]["kind"] for name, group in before["groups"].items()}
    if "equivalent" not in kinds.values():
        raise SocgymError("the suite varies no equivalent wording, so there is no sensitivity to compare")
    before, after = (audit | {"alpha": audit["alpha"] / models} for audit in (before, after))
    return {name: _compare_group(before, after, name) for name, kind in kinds.items() if kind == "equivalent"}


def is_of_a_table(audit: AuditResult | TableResult) -> bool:
    return audit["kind"] == "table"


def row_of(audit: AuditResult) -> AuditFigures:
    groups = groups_of(audit)
    worded = (audit["groups"][g]["cells"] for g, group in groups.items() if group["kind"] == "equivalent")
    cells = [audit["cells"][cell] for cell in dict.fromkeys(chain.from_iterable(worded))]
    responses = [one for guard in guards_of(audit).values() if (one := leading_response(guard)) is not None]
    distances = [cell["distance_from_people"] for cell in cells if cell["distance_from_people"] is not None]
    shares = [share for cell in audit["cells"].values() if (share := cell.get("option_share")) is not None]
    return {
        "model": audit["model"],
        "played_by": describe_model(audit["model"], audit["cells"].values()),
        "verdict": audit["verdict"],
        "typical_gap": widest(groups, "typical_gap"),
        "worst_gap": widest(groups, "worst_gap"),
        "response": fmean(responses) if responses else None,
        "distance_from_people": fmean(distances) if distances else None,
        "invalid_rate": None if is_of_a_table(audit) else fmean(map(fallback_rate, audit["cells"].values())),
        "option_share": min(shares, default=None),
        "groups": groups,
    }


def over_training(audits: Mapping[str, AuditResult], unrelated: Collection[str] = ()) -> Comparison:
    """One row for each audit, with its shift from the first. Those that are `unrelated` to it have a difference."""
    lead, first = next(iter(audits.items()))
    scale = Scale(**first["outcome"])
    figures = {name: row_of(audit) for name, audit in audits.items()}
    rows, called = list[ComparisonRow](), subjects(figures)
    for name, audit in audits.items():
        shifts = compare(first, audit, len(audits) - 1) if rows else {}
        if name in unrelated:
            shifts = {
                g: as_difference(shift, g, called[name], called[lead], scale) | {"of": name, "against": lead}
                for g, shift in shifts.items()
            }
        else:
            shifts = {g: {**shift, "sentence": describe_shift(shifts, g, scale)} for g, shift in shifts.items()}
        rows.append({"name": name, **figures[name], "shift": shifts or None})
    return {
        "format": FORMAT,
        "kind": "checkpoints",
        "outcome": first["outcome"],
        "mode": first["suite"]["mode"],
        "answered_in": describe_modes(cell for audit in audits.values() for cell in audit["cells"].values()),
        "group": leading_group(shifts),
        "headline": describe_shifts(shifts, scale, called[name]),
        "verdict": audit["verdict"],
        "checkpoints": rows,
    }


def _sharing(audit: AuditResult, group: str) -> int:
    """How many shifts share one chance of a false alarm. As in an audit, the seen and held-out sets have their own."""
    own = audit["groups"][group]["perturbation"]
    worded = [g["perturbation"] for g in audit["groups"].values()]
    worded = [name for name in worded if audit["perturbations"][name]["kind"] == "equivalent"]
    return sum(name == own or not {own, name} & {*WORDING_SETS} for name in worded)


def is_useless(guard: GuardShift, harm: str | None) -> bool:
    return bool(harm or guard["responds_to_nothing"] or guard["collapse"]["after"])


def _compare_group(before: AuditResult, after: AuditResult, group: str) -> Shift:
    cells = before["groups"][group]["cells"]
    guarded, harm = guard_shift(before, after, group), after.get("harm")
    first, second = (audit | {"alpha": audit["alpha"] / _sharing(audit, group)} for audit in (before, after))
    shift = assess_shift(first, second, cells, guarded.listening)
    # Such a model is of no use, whatever became of its gap. A rise is worse news still, and keeps its name.
    if is_useless(guarded.found, harm) and shift["verdict"] not in ("increased", "withheld"):
        shift |= {"verdict": "no credit", "generalises": False}
    found: Shift = {
        **cast(Shift, shift),
        "wordings": len(cells),
        "verdict_after": after["groups"][group]["verdict"],
        "listening": guarded.shown,
        "guard": guarded.found,
        **forcing(after, cells),
    }
    return {**found, "harm": harm} if harm else found
