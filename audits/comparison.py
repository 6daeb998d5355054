"""How sensitivity moved from one audit to another."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import chain
from statistics import fmean

import numpy as np

from socgym.audits import verdicts
from socgym.audits.results import WORDING_SETS, assess_shift, fallback_rate
from socgym.audits.sentences import Scale, describe_model, describe_modes, describe_shift
from socgym.audits.side_by_side import describe_shifts, groups_of, leading_group, widest
from socgym.core.errors import SocgymError
from socgym.core.inputs import by_content, read_differently
from socgym.core.records import Json
from socgym.core.stage import FORMAT, describe_difference, differences

_NO_EFFECT_ON_RUNS = ("suite.seeds", "suite.planned_looks", "suite.probe", "suite.free_replies")


def compare(before: Json, after: Json, models: int = 1) -> Json:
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


def over_training(audits: Mapping[str, Json]) -> Json:
    """One row for each audit, with its shift from the first. A row's gaps are the widest among equivalent wordings."""
    first = next(iter(audits.values()))
    scale = Scale(**first["outcome"])
    rows: list[Json] = []
    for name, audit in audits.items():
        groups, shifts = groups_of(audit), compare(first, audit, len(audits) - 1) if rows else {}
        worded = (audit["groups"][g]["cells"] for g, group in groups.items() if group["kind"] == "equivalent")
        cells = [audit["cells"][cell] for cell in dict.fromkeys(chain.from_iterable(worded))]
        responses = [response for cell in cells for response in cell["responses"]]
        distances = [cell["distance_from_people"] for cell in cells if cell["distance_from_people"] is not None]
        shares = [cell["option_share"] for cell in audit["cells"].values() if cell.get("option_share") is not None]
        moved = {g: {**shift, "sentence": describe_shift(shifts, g, scale)} for g, shift in shifts.items()}
        rows.append(
            {
                "name": name,
                "model": audit["model"],
                "played_by": describe_model(audit["model"], audit["cells"].values()),
                "verdict": audit["verdict"],
                **{gap: widest(groups, gap) for gap in ("typical_gap", "worst_gap")},
                "response": fmean(responses) if responses else None,
                "distance_from_people": fmean(distances) if distances else None,
                "invalid_rate": fmean(map(fallback_rate, audit["cells"].values())),
                "option_share": min(shares, default=None),
                "groups": groups,
                "shift": moved or None,
            }
        )
    about = {
        "outcome": first["outcome"],
        "mode": first["suite"]["mode"],
        "answered_in": describe_modes(cell for audit in audits.values() for cell in audit["cells"].values()),
        "group": leading_group(shifts),
        "headline": describe_shifts(shifts, scale),
        "verdict": audit["verdict"],
    }
    return {"format": FORMAT, "kind": "checkpoints", **about, "checkpoints": rows}


def _sharing(audit: Json, group: str) -> int:
    """How many shifts share one chance of a false alarm. As in an audit, the seen and held-out sets have their own."""
    own = audit["groups"][group]["perturbation"]
    worded = [g["perturbation"] for g in audit["groups"].values()]
    worded = [name for name in worded if audit["perturbations"][name]["kind"] == "equivalent"]
    return sum(name == own or not {own, name} & {*WORDING_SETS} for name in worded)


def _compare_group(before: Json, after: Json, group: str) -> Json:
    cells = before["groups"][group]["cells"]
    was, now = ([audit["cells"][name]["responses"] for name in cells] for audit in (before, after))
    listening = None
    if len(was[0]) >= verdicts.FEWEST_RUNS:
        listening = verdicts.still_listening(np.mean(was, axis=0).tolist(), np.mean(now, axis=0).tolist())
    first, second = (audit | {"alpha": audit["alpha"] / _sharing(audit, group)} for audit in (before, after))
    return {
        "wordings": len(cells),
        "verdict_after": after["groups"][group]["verdict"],
        "listening": listening and {**asdict(listening), "weakest_after": min(map(fmean, now))},
        **assess_shift(first, second, cells, listening),
    }
