"""Verdicts from an audit's stored runs. Nothing here needs a model."""

from collections.abc import Sequence

import numpy as np

from socgym.audits import verdicts
from socgym.audits.doubts import Runs, describe_doubt, missing_rate
from socgym.audits.statistics import Interval, Sample, typical_gap, worst_gap
from socgym.core.records import Json
from socgym.sims.editions import EDITION
from socgym.sims.questions import ALIKE_IN_EVERY_EDITION

WORDING_SETS = ("seen", "held_out")


def span_of(audit: Json) -> float:
    return float(audit["outcome"]["high"] - audit["outcome"]["low"])


def fallback_rate(cell: Json) -> float:
    return float(cell.get("fallbacks", 0) / max(cell.get("decisions", 0), 1))


def _runs(audit: Json, names: Sequence[str]) -> Runs:
    return Runs.of([audit["cells"][name] for name in names], audit["outcome"])


def why_withheld(audit: Json, names: Sequence[str]) -> str | None:
    """A cause that rules out any verdict on these cells."""
    cells, limit = {name: audit["cells"][name] for name in names}, f"and the limit is {verdicts.MOST_FALLBACKS:.0%}"
    worst = max(names, key=lambda name: fallback_rate(cells[name]))
    if (rate := fallback_rate(cells[worst])) > verdicts.MOST_FALLBACKS:
        thinking = " (some held only thinking)" * bool(cells[worst].get("only_thinking"))
        return f"{rate:.1%} of the decisions under '{worst}' got no usable reply{thinking}, {limit}"
    worst = max(names, key=lambda name: missing_rate(cells[name]))
    if missing_rate(cells[worst]) > verdicts.MOST_FALLBACKS:
        return f"{describe_doubt(worst, cells[worst])}, {limit}"
    outcome = audit["outcome"]["name"]
    for name, cell in cells.items():
        # Leaving those runs out would select on the result.
        if runs := cell.get("undefined", {}).get(outcome):
            return f"{outcome} is undefined in {runs} of the runs under '{name}'"
        if lack := _unrecorded(audit, cell):
            return f"an earlier release played '{name}', and did not record {lack}"
    fewest = min(names, key=lambda name: len(cells[name]["values"]))
    if (runs := len(cells[fewest]["values"])) < verdicts.FEWEST_RUNS:
        return (
            f"there are too few runs: '{fewest}' has {runs}, and a verdict needs {verdicts.FEWEST_RUNS} or more in each"
        )
    return "there is only one variant, so nothing to compare" if len(names) < 2 else None


def _unrecorded(audit: Json, cell: Json) -> str | None:
    if not cell.get("decisions") or audit.get("model", {}).get("name", "").startswith("scripted:"):
        return None
    if not cell.get("shares_are_recorded", cell["mode"] != "choice"):
        return "the options' share of the probability"
    return "which runs were retried" if "unknown" not in cell and any(cell["invalid"].values()) else None


def assess(audit: Json, names: Sequence[str], groups: int = 1) -> Json:
    """A verdict stands only if it survives whatever is unknown about the runs, and its intervals allow for that."""
    if why := why_withheld(audit, names):
        return verdicts.withheld(why)
    span, alpha, runs = span_of(audit), audit["alpha"], _runs(audit, names)
    margin = audit["outcome"]["margin"] / span
    found = verdicts.sensitivity(runs.observed(), margin, span, alpha, groups)
    if runs.are_known:
        return found
    closest = runs.closest()
    if (verdict := found["verdict"]) == "inconclusive":
        survives = runs.doubt.max() <= margin
    else:
        worst = runs.both_ends() if verdict == "stable" else closest
        survives = verdicts.verdict_of(worst, margin, alpha, groups) == verdict
    if not survives:
        return {**verdicts.withheld(_could_change(audit, names, runs)), "in_doubt": True}
    ends = closest, runs.farthest()
    typical = _covering(found["typical_gap"], [typical_gap(end, alpha, groups).scaled(span) for end in ends])
    widest = _covering(found["worst_gap"], [worst_gap(end, alpha, groups).scaled(span) for end in ends])
    return {**found, "typical_gap": typical, "worst_gap": widest, "small_gap": found["small_gap"] and widest["low"] > 0}


def difference(audit: Json, first: str, second: str) -> Json:
    """Second minus first."""
    if why := why_withheld(audit, [first, second]):
        return {"why": why, "difference": None, "moved": False}
    (interval,) = _effects(audit, _runs(audit, [second, first]), audit["alpha"])
    return {"difference": interval, "moved": not interval["low"] <= 0 <= interval["high"]}


def assess_claim(audit: Json, pairs: dict[str, tuple[str, str]], smallest: float, alpha: float) -> Json:
    """`pairs` gives, for each variant, the cell that is claimed to be higher and the one claimed to be lower."""
    names = [name for pair in pairs.values() for name in pair]
    if why := why_withheld(audit, names):
        return {"verdict": "withheld", "why": why, "effects": {}}
    span, runs, firsts = span_of(audit), _runs(audit, names), np.arange(0, len(names), 2)

    def judged(sample: Sample) -> Json:
        return verdicts.claim(sample.differences(firsts, firsts + 1), smallest / span, alpha)

    found = judged(runs.observed())
    if not runs.are_known:
        ends = [judged(sample) for sample in _each_way(runs)]
        if found["verdict"] == "unresolved":
            survives = runs.doubt.max() <= audit["outcome"]["margin"] / span
        else:
            survives = all(end["verdict"] == found["verdict"] for end in ends)
        if not survives:
            return {"verdict": "withheld", "why": _could_change(audit, names, runs), "in_doubt": True, "effects": {}}
        found["contradicted"] &= all(end["contradicted"] for end in ends)
        found["size"] = found["size"] if all(end["size"] == found["size"] for end in ends) else "unclear"
    return {**found, "effects": dict(zip(pairs, _effects(audit, runs, alpha), strict=True))}


def assess_shift(before: Json, after: Json, names: Sequence[str], listening: verdicts.Listening | None) -> Json:
    """How the typical gap over these cells moved from one audit to the other."""
    audits = {"before": before, "after": after}
    causes = {when: why_withheld(audit, names) for when, audit in audits.items()}
    gaps = {when: None if causes[when] else _typical_gap(audit, names) for when, audit in audits.items()}
    if (EDITION in before) != (EDITION in after) and not _questions_are_alike(before, names):
        causes["after"] = "the questions were put in the words of another release"
    for when, why in causes.items():
        if why:
            return {**gaps, "verdict": "withheld", "why": f"{when}, {why}", "change": None}
    was, now = _runs(before, names), _runs(after, names)
    span, alpha = span_of(before), min(before["alpha"], after["alpha"])
    found = {**gaps, **verdicts.shift(was.observed(), now.observed(), listening, span, alpha), "confidence": 1 - alpha}
    if was.are_known and now.are_known:
        return found
    ends = [
        verdicts.shift(*samples, listening, span, alpha)
        for samples in ((was.closest(), now.farthest()), (was.farthest(), now.closest()))
    ]
    when, runs = max((("before", was), ("after", now)), key=lambda one: float(one[1].doubt.max()))
    if found["verdict"] == "not shown":
        survives = runs.doubt.max() <= before["outcome"]["margin"] / span
    else:
        survives = all(end["verdict"] == found["verdict"] for end in ends)
    if not survives:
        why = f"{when}, {_could_change(audits[when], names, runs)}"
        return {"before": None, "after": None, "verdict": "withheld", "why": why, "change": None}
    return {
        **found,
        "change": _covering(found["change"], [Interval(**end["change"]) for end in ends]),
        "generalises": all(one["generalises"] for one in (found, *ends)),
    }


def _questions_are_alike(audit: Json, names: Sequence[str]) -> bool:
    changes = (audit["variants"][audit["cells"][name]["variant"]] for name in names)
    styles = {one.get("wording.question", audit["suite"]["wording"]["question"]) for one in changes}
    return styles <= set(ALIKE_IN_EVERY_EDITION)


def _typical_gap(audit: Json, names: Sequence[str]) -> Json:
    runs = _runs(audit, names)
    samples = [runs.observed()] if runs.are_known else [runs.observed(), runs.closest(), runs.farthest()]
    observed, *ends = (typical_gap(sample, audit["alpha"]).scaled(span_of(audit)) for sample in samples)
    return _covering(vars(observed), ends)


def _each_way(runs: Runs) -> list[Sample]:
    """Of cells in pairs: with each first one at its lowest and each second at its highest, and the reverse."""
    seconds = np.arange(len(runs.doubt)) % 2 == 1
    return [] if runs.are_known else [runs.pushed(seconds), runs.pushed(~seconds)]


def _effects(audit: Json, runs: Runs, alpha: float) -> list[Json]:
    """Of cells in pairs: each first minus its second."""
    firsts, span = np.arange(0, len(runs.doubt), 2), span_of(audit)
    by_sample = [
        [interval.scaled(span) for interval in sample.differences(firsts, firsts + 1).intervals(alpha)]
        for sample in (runs.observed(), *_each_way(runs))
    ]
    return [_covering(vars(observed), ends) for observed, *ends in zip(*by_sample, strict=True)]


def _covering(observed: Json, others: Sequence[Interval]) -> Json:
    low, high = (
        pick([observed[end], *(vars(one)[end] for one in others)]) for end, pick in (("low", min), ("high", max))
    )
    return {**observed, "low": low, "high": high}


def _could_change(audit: Json, names: Sequence[str], runs: Runs) -> str:
    name = names[int(runs.doubt.argmax())]
    return f"{describe_doubt(name, audit['cells'][name])}, and what that hides could change the verdict"
