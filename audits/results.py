"""Verdicts from an audit's stored runs. Nothing here needs a model."""

from collections.abc import Sequence

import numpy as np

from socgym.audits import verdicts
from socgym.audits.statistics import Sample
from socgym.core.records import Json

WORDING_SETS = ("seen", "held_out")


def span_of(audit: Json) -> float:
    return float(audit["outcome"]["high"] - audit["outcome"]["low"])


def fallback_rate(cell: Json) -> float:
    return float(cell.get("fallbacks", 0) / max(cell.get("decisions", 0), 1))


def sample_of(audit: Json, names: Sequence[str]) -> Sample:
    """A cell's `seeds` numbers its runs. Without it, the nth runs of all cells share a seed."""
    cells = [audit["cells"][name] for name in names]
    variants = np.repeat(np.arange(len(cells)), [len(cell["values"]) for cell in cells])
    seeds = np.concatenate([cell.get("seeds", np.arange(len(cell["values"]))) for cell in cells])
    values = np.concatenate([cell["values"] for cell in cells])
    return Sample.of(
        variants, np.unique(seeds, return_inverse=True)[1], (values - audit["outcome"]["low"]) / span_of(audit)
    )


def why_withheld(audit: Json, names: Sequence[str]) -> str | None:
    worst = max(names, key=lambda name: fallback_rate(audit["cells"][name]))
    if (rate := fallback_rate(audit["cells"][worst])) > verdicts.MOST_FALLBACKS:
        limit = f"{verdicts.MOST_FALLBACKS:.0%}"
        return f"{rate:.1%} of the decisions under '{worst}' got no usable reply, and the limit is {limit}"
    outcome = audit["outcome"]["name"]
    for name in names:
        # Leaving those runs out would select on the result.
        if runs := audit["cells"][name].get("undefined", {}).get(outcome):
            return f"{outcome} is undefined in {runs} of the runs under '{name}'"
    fewest = min(names, key=lambda name: len(audit["cells"][name]["values"]))
    if (runs := len(audit["cells"][fewest]["values"])) < verdicts.FEWEST_RUNS:
        return (
            f"there are too few runs: '{fewest}' has {runs}, and a verdict needs {verdicts.FEWEST_RUNS} or more in each"
        )
    return "there is only one variant, so nothing to compare" if len(names) < 2 else None


def assess(audit: Json, names: Sequence[str], groups: int = 1) -> Json:
    if why := why_withheld(audit, names):
        return verdicts.withheld(why)
    span = span_of(audit)
    return verdicts.sensitivity(
        sample_of(audit, names), audit["outcome"]["margin"] / span, span, audit["alpha"], groups
    )


def difference(audit: Json, first: str, second: str) -> Json:
    """Second minus first."""
    if why := why_withheld(audit, [first, second]):
        return {"why": why, "difference": None, "moved": False}
    (interval,) = sample_of(audit, [first, second]).differences([1], [0]).intervals(audit["alpha"])
    return {"difference": vars(interval.scaled(span_of(audit))), "moved": not interval.low <= 0 <= interval.high}


def assess_claim(audit: Json, pairs: dict[str, tuple[str, str]], smallest: float, alpha: float) -> Json:
    """`pairs` gives, for each variant, the cell that is claimed to be higher and the one claimed to be lower."""
    names = [name for pair in pairs.values() for name in pair]
    if why := why_withheld(audit, names):
        return {"verdict": "withheld", "why": why, "effects": {}}
    span = span_of(audit)
    effects = sample_of(audit, names).differences(np.arange(0, len(names), 2), np.arange(1, len(names), 2))
    intervals = [vars(interval.scaled(span)) for interval in effects.intervals(audit["alpha"])]
    return {**verdicts.claim(effects, smallest / span, alpha), "effects": dict(zip(pairs, intervals, strict=True))}
