"""Verdicts from an audit's stored results. Nothing here needs a model."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean

import numpy as np

from socgym.audits import verdicts
from socgym.audits.statistics import Sample
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.stage import describe_difference, differences


def fallback_rate(cell: Json) -> float:
    return float(cell["fallbacks"] / max(cell["decisions"], 1))


def sample_of(audit: Json, cells: Sequence[str]) -> Sample:
    outcome = audit["outcome"]
    values = np.array([audit["cells"][name]["values"] for name in cells])
    return Sample.paired((values - outcome["low"]) / _span(audit))


def assess(audit: Json, cells: Sequence[str]) -> Json:
    worst = max(cells, key=lambda name: fallback_rate(audit["cells"][name]))
    if (rate := fallback_rate(audit["cells"][worst])) > verdicts.MOST_FALLBACKS:
        limit = f"{verdicts.MOST_FALLBACKS:.0%}"
        return verdicts.withheld(
            f"{rate:.1%} of the decisions under '{worst}' got no usable reply, and the limit is {limit}"
        )
    return verdicts.sensitivity(sample_of(audit, cells), audit["outcome"]["margin"] / _span(audit), _span(audit))


def compare(before: Json, after: Json) -> Json:
    """For each group of wordings, how the typical gap moved from one audit to the other."""
    for key, old, new in differences(
        *({"suite": a["suite"], "scenario": a["scenario_digest"]} for a in (before, after))
    ):
        if key != "suite.seeds":
            raise SocgymError(f"the audits are not comparable: {describe_difference(key, old, new)}")
    return {group: _compare_group(before, after, group) for group in before["groups"]}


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
        "listening": listening and {**asdict(listening), "weakest_after": min(map(fmean, now))},
    }
    for when, audit in (("before", before), ("after", after)):
        if audit["groups"][group]["verdict"] == "withheld":
            return {**result, "verdict": "withheld", "why": f"{when}, {audit['groups'][group]['why']}", "change": None}
    return {**result, **verdicts.shift(sample_of(before, cells), sample_of(after, cells), listening, _span(before))}


def _span(audit: Json) -> float:
    return float(audit["outcome"]["high"] - audit["outcome"]["low"])
