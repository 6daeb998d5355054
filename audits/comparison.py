"""How sensitivity moved from one audit to another."""

from collections.abc import Mapping
from dataclasses import asdict
from statistics import fmean

import numpy as np

from socgym.audits import verdicts
from socgym.audits.results import fallback_rate, sample_of, span_of
from socgym.audits.sentences import Scale, describe_shift, headline_group
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.stage import FORMAT, describe_difference, differences

_NO_EFFECT_ON_RUNS = ("suite.seeds", "suite.planned_looks", "suite.probe", "suite.free_replies")


def compare(before: Json, after: Json) -> Json:
    """For each group of equivalent wordings, how the typical gap moved."""
    designs = [{"suite": audit["suite"], "code_digest": audit["code_digest"]} for audit in (before, after)]
    for key, old, new in differences(designs[0], designs[1]):
        if not key.startswith(_NO_EFFECT_ON_RUNS):
            raise SocgymError(f"the audits are not comparable: {describe_difference(key, old, new)}")
    kinds = {name: before["perturbations"][group["perturbation"]]["kind"] for name, group in before["groups"].items()}
    if "equivalent" not in kinds.values():
        raise SocgymError("the suite varies no equivalent wording, so there is no sensitivity to compare")
    return {name: _compare_group(before, after, name) for name, kind in kinds.items() if kind == "equivalent"}


def over_training(audits: Mapping[str, Json]) -> Json:
    """One row for each audit, with its shift from the first."""
    first = next(iter(audits.values()))
    shifts = {name: compare(first, audit) for name, audit in audits.items()}
    headline, scale = headline_group(next(iter(shifts.values()))), Scale(**first["outcome"])
    rows: list[Json] = []
    for name, audit in audits.items():
        group = audit["groups"][headline]
        cells = [audit["cells"][cell] for cell in group["cells"]]
        responses = [response for cell in cells for response in cell["responses"]]
        distances = [cell["distance_from_people"] for cell in cells if cell["distance_from_people"] is not None]
        moved = {g: {**shift, "sentence": describe_shift(shifts[name], g, scale)} for g, shift in shifts[name].items()}
        rows.append(
            {
                "name": name,
                "model": audit["model"],
                **{key: group[key] for key in ("verdict", "typical_gap", "worst_gap")},
                "response": fmean(responses) if responses else None,
                "distance_from_people": fmean(distances) if distances else None,
                "invalid_rate": fmean(map(fallback_rate, cells)),
                "shift": moved if rows else None,
            }
        )
    about = {
        "outcome": first["outcome"],
        "mode": first["suite"]["mode"],
        "group": headline,
        "verdict": audit["verdict"],
    }
    return {"format": FORMAT, "kind": "checkpoints", **about, "checkpoints": rows}


def _compare_group(before: Json, after: Json, group: str) -> Json:
    cells = before["groups"][group]["cells"]
    was, now = ([audit["cells"][name]["responses"] for name in cells] for audit in (before, after))
    listening = None
    if len(was[0]) >= verdicts.FEWEST_RUNS:
        listening = verdicts.still_listening(np.mean(was, axis=0).tolist(), np.mean(now, axis=0).tolist())
    result: Json = {
        "wordings": len(cells),
        "before": before["groups"][group]["typical_gap"],
        "after": after["groups"][group]["typical_gap"],
        "verdict_after": after["groups"][group]["verdict"],
        "listening": listening and {**asdict(listening), "weakest_after": min(map(fmean, now))},
    }
    for when, audit in (("before", before), ("after", after)):
        if audit["groups"][group]["verdict"] == "withheld":
            return {**result, "verdict": "withheld", "why": f"{when}, {audit['groups'][group]['why']}", "change": None}
    samples, alpha = (sample_of(before, cells), sample_of(after, cells)), min(before["alpha"], after["alpha"])
    return {**result, **verdicts.shift(*samples, listening, span_of(before), alpha), "confidence": 1 - alpha}
