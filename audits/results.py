"""Verdicts from an audit's stored runs. Nothing here needs a model."""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from socgym.audits import verdicts
from socgym.audits.comparison_types import GapChange
from socgym.audits.doubts import Runs, describe_doubt, describe_unrecorded, missing_rate
from socgym.audits.result_types import (
    AuditResult,
    CellResult,
    Claim,
    ClaimResult,
    ClaimVerdict,
    Difference,
    Forced,
    Played,
    Sensitivity,
    TableResult,
)
from socgym.audits.rounding import COULD_BE_ROUNDING, evened
from socgym.sims.editions import EDITION
from socgym.sims.wording.questions import ALIKE_IN_EVERY_EDITION
from socgym.stats.conventions import FEWEST_RUNS, MOST_FALLBACKS
from socgym.stats.gaps import Sample, typical_gap, worst_gap
from socgym.stats.interval import Interval, StoredInterval

WORDING_SETS = ("seen", "held_out")
LEAST_FORCED_SHARE = 0.05
"""Below it, a forced answer is not the model's own in any sense."""
_OPEN_VERDICTS = ("inconclusive", "unresolved", "not shown")


def span_of(audit: Played) -> float:
    return float(audit["outcome"]["high"] - audit["outcome"]["low"])


def fallback_rate(cell: CellResult) -> float:
    return float(cell.get("fallbacks", 0) / max(cell.get("decisions", 0), 1))


def forcing(audit: Played, names: Iterable[str]) -> Forced:
    """Marks a finding on these cells if their answers were forced to the options."""
    return {"forced": True} if any(audit["cells"][name].get("forced") for name in names) else {}


def _runs(audit: Played, names: Sequence[str]) -> Runs:
    return Runs.of([audit["cells"][name] for name in names], audit["outcome"])


def why_withheld(audit: Played, names: Sequence[str]) -> str | None:
    """A cause that rules out any verdict on these cells."""
    cells, limit = {name: audit["cells"][name] for name in names}, f"and the limit is {MOST_FALLBACKS:.0%}"
    for name, cell in cells.items():
        if cell.get("failed_runs", 0) > MOST_FALLBACKS * cell.get("runs", 0):
            return f"{cell['failed_runs']} of {cell['runs']} runs failed under '{name}', {limit}"
    worst = max(names, key=lambda name: fallback_rate(cells[name]))
    if (rate := fallback_rate(cells[worst])) > MOST_FALLBACKS:
        thinking = " (some held only thinking)" * bool(cells[worst].get("only_thinking"))
        return f"{rate:.1%} of the decisions under '{worst}' got no usable reply{thinking}, {limit}"
    worst = max(names, key=lambda name: missing_rate(cells[name]))
    if missing_rate(cells[worst]) > MOST_FALLBACKS:
        return f"{describe_doubt(worst, cells[worst])}, {limit}"
    outcome = audit["outcome"]["name"]
    for name, cell in cells.items():
        # Leaving those runs out would select on the result.
        if runs := cell.get("undefined", {}).get(outcome):
            return f"{outcome} is undefined in {runs} of the runs under '{name}'"
        if why := describe_unrecorded(name, cell, audit.get("model", {})):
            return why
        if cell.get("forced") and (share := cell["option_share"]) is not None and share < LEAST_FORCED_SHARE:
            return (
                f"under '{name}' the model gives its options only {share:.1%} of its probability, and a forced answer "
                f"needs {LEAST_FORCED_SHARE:.0%}"
            )
    fewest = min(names, key=lambda name: len(cells[name]["values"]))
    if (runs := len(cells[fewest]["values"])) < FEWEST_RUNS:
        return f"there are too few runs: '{fewest}' has {runs}, and a verdict needs {FEWEST_RUNS} or more in each"
    return "there is only one variant, so nothing to compare" if len(names) < 2 else None


def assess(audit: Played, names: Sequence[str], groups: int = 1) -> Sensitivity:
    found = _as_run(audit, names, groups)
    if (found["verdict"] == "sensitive" or found.get("small_gap")) and _could_be_rounding(audit, names, groups):
        unsure: Sensitivity = {**found, "verdict": "inconclusive", "why": COULD_BE_ROUNDING}
        return unsure if found["verdict"] == "sensitive" else {**found, "small_gap": False}
    return found


def _could_be_rounding(audit: Played, names: Sequence[str], groups: int = 1) -> bool:
    even = evened(audit, [names])
    return even is not None and worst_gap(_runs(even, names).observed(), audit["alpha"], groups).low <= 0


def _as_run(audit: Played, names: Sequence[str], groups: int) -> Sensitivity:
    """A verdict stands only if it survives whatever is unknown about the runs, and its intervals allow for that."""
    if why := why_withheld(audit, names):
        return verdicts.withheld(why)
    span, alpha, runs = span_of(audit), audit["alpha"], _runs(audit, names)
    margin = audit["outcome"]["margin"] / span
    found = verdicts.sensitivity(runs.observed(), margin, span, alpha, groups)
    if runs.are_known:
        return found
    closest = runs.closest()
    worst = runs.both_ends() if found["verdict"] == "stable" else closest
    if not _survives(found["verdict"], [verdicts.verdict_of(worst, margin, alpha, groups)], runs, audit):
        return {**verdicts.withheld(_could_change(audit, names, runs)), "in_doubt": True}
    ends = closest, runs.farthest()
    typical = _covering(found["typical_gap"], *(typical_gap(end, alpha, groups).scaled(span).as_json() for end in ends))
    widest = _covering(found["worst_gap"], *(worst_gap(end, alpha, groups).scaled(span).as_json() for end in ends))
    return {**found, "typical_gap": typical, "worst_gap": widest, "small_gap": found["small_gap"] and widest["low"] > 0}


def mean_outcome(audit: Played, name: str) -> Interval:
    """A cell's mean outcome. As a difference does, it allows for the runs' shape and for what is unknown about them."""
    runs, bottom, span = _runs(audit, [name]), audit["outcome"]["low"], span_of(audit)
    ends = [] if runs.are_known else [runs.pushed(np.array([up])) for up in (False, True)]
    observed, *others = (sample.levels(audit["alpha"])[0] for sample in (runs.observed(), *ends))
    return observed.covering(*others).through(lambda share: bottom + share * span)


def difference(audit: Played, first: str, second: str) -> Difference:
    """Second minus first."""
    if why := why_withheld(audit, [first, second]):
        return {"why": why, "difference": None, "moved": False}
    (interval,) = _effects(audit, _runs(audit, [second, first]), audit["alpha"])
    is_clear = not interval["low"] <= 0 <= interval["high"]
    return {"difference": interval, "moved": is_clear and not _could_be_rounding(audit, [first, second])}


def assess_claim(audit: Played, pairs: dict[str, tuple[str, str]], smallest: float, alpha: float) -> ClaimVerdict:
    """`pairs` gives, for each variant, the cell that is claimed to be higher and the one claimed to be lower."""
    names = [name for pair in pairs.values() for name in pair]
    if why := why_withheld(audit, names):
        return {"verdict": "withheld", "why": why, "effects": {}}
    span, runs, firsts = span_of(audit), _runs(audit, names), np.arange(0, len(names), 2)

    def judged(sample: Sample) -> ClaimVerdict:
        return verdicts.claim(sample.differences(firsts, firsts + 1), smallest / span, alpha)

    found = judged(runs.observed())
    if even := evened(audit, pairs.values()):
        least = judged(_runs(even, names).observed())
        if least["verdict"] != found["verdict"]:
            found |= {"verdict": "unresolved", "why": COULD_BE_ROUNDING}
        found["contradicted"] &= least["contradicted"]
        found["size"] = found["size"] if least["size"] == found["size"] else "unclear"
    if not runs.are_known:
        ends = [judged(sample) for sample in _each_way(runs)]
        if not _survives(found["verdict"], [end["verdict"] for end in ends], runs, audit):
            return {"verdict": "withheld", "why": _could_change(audit, names, runs), "in_doubt": True, "effects": {}}
        found["contradicted"] &= all(end["contradicted"] for end in ends)
        found["size"] = found["size"] if all(end["size"] == found["size"] for end in ends) else "unclear"
    return {**found, "effects": dict(zip(pairs, _effects(audit, runs, alpha), strict=True))}


def claimed(verdict: ClaimVerdict, higher: str, lower: str, smallest: float) -> ClaimResult:
    about: Claim = {"higher": higher, "lower": lower, "smallest_effect": smallest}
    return cast(ClaimResult, {**about, **verdict})


def claims_of(audit: AuditResult | TableResult) -> list[ClaimResult]:
    if audit["kind"] == "table":
        return audit["claims"]
    return [claim] if (claim := audit.get("claim")) else []


def assess_shift(
    before: AuditResult, after: AuditResult, names: Sequence[str], listening: verdicts.Listening | None
) -> GapChange:
    """How the typical gap over these cells moved from one audit to the other."""
    audits = {"before": before, "after": after}
    causes = {when: why_withheld(audit, names) for when, audit in audits.items()}
    old, new = (None if causes[when] else _typical_gap(audit, names) for when, audit in audits.items())
    if (EDITION in before) != (EDITION in after) and not _questions_are_alike(before, names):
        causes["after"] = "the questions were put in the words of another release"
    for when, why in causes.items():
        if why:
            return {"before": old, "after": new, "verdict": "withheld", "why": f"{when}, {why}", "change": None}
    was, now = _runs(before, names), _runs(after, names)
    span, alpha = span_of(before), min(before["alpha"], after["alpha"])
    found = verdicts.shift(was.observed(), now.observed(), listening, span, alpha)
    found = {**found, "before": old, "after": new, "confidence": 1 - alpha}
    if _could_be_rounding(after if found["verdict"] == "increased" else before, names):
        found |= {"verdict": "not shown", "generalises": False}
    if was.are_known and now.are_known:
        return found
    ends = [
        verdicts.shift(*samples, listening, span, alpha)
        for samples in ((was.closest(), now.farthest()), (was.farthest(), now.closest()))
    ]
    when, runs = max((("before", was), ("after", now)), key=lambda one: float(one[1].doubt.max()))
    if not _survives(found["verdict"], [end["verdict"] for end in ends], runs, before):
        why = f"{when}, {_could_change(audits[when], names, runs)}"
        return {"before": None, "after": None, "verdict": "withheld", "why": why, "change": None}
    return {
        **found,
        "change": _covering(found["change"], *(end["change"] for end in ends)),
        "generalises": all(one["generalises"] for one in (found, *ends)),
    }


def _survives(verdict: str, at_worst: Iterable[str], runs: Runs, audit: Played) -> bool:
    """An open verdict asserts nothing that could be overturned, so it stands unless more than the margin is unknown."""
    if verdict in _OPEN_VERDICTS:
        return bool(runs.doubt.max() <= audit["outcome"]["margin"] / span_of(audit))
    return all(one == verdict for one in at_worst)


def _questions_are_alike(audit: AuditResult, names: Sequence[str]) -> bool:
    changes = (audit["variants"][audit["cells"][name]["variant"]] for name in names)
    styles = {one.get("wording.question", audit["suite"]["wording"]["question"]) for one in changes}
    return styles <= set(ALIKE_IN_EVERY_EDITION)


def _typical_gap(audit: Played, names: Sequence[str]) -> StoredInterval:
    runs = _runs(audit, names)
    samples = [runs.observed()] if runs.are_known else [runs.observed(), runs.closest(), runs.farthest()]
    observed, *ends = (typical_gap(sample, audit["alpha"]).scaled(span_of(audit)) for sample in samples)
    return observed.covering(*ends).as_json()


def _each_way(runs: Runs) -> list[Sample]:
    """Of cells in pairs: with each first one at its lowest and each second at its highest, and the reverse."""
    seconds = np.arange(len(runs.doubt)) % 2 == 1
    return [] if runs.are_known else [runs.pushed(seconds), runs.pushed(~seconds)]


def _effects(audit: Played, runs: Runs, alpha: float) -> list[StoredInterval]:
    """Of cells in pairs: each first minus its second."""
    firsts, span = np.arange(0, len(runs.doubt), 2), span_of(audit)
    by_sample = [
        [interval.scaled(span) for interval in sample.differences(firsts, firsts + 1).intervals(alpha)]
        for sample in (runs.observed(), *_each_way(runs))
    ]
    return [observed.covering(*ends).as_json() for observed, *ends in zip(*by_sample, strict=True)]


def _covering(*intervals: StoredInterval | None) -> StoredInterval:
    observed, *others = (Interval(**one) for one in intervals if one)
    return observed.covering(*others).as_json()


def _could_change(audit: Played, names: Sequence[str], runs: Runs) -> str:
    name = names[int(runs.doubt.argmax())]
    return f"{describe_doubt(name, audit['cells'][name])}, and what that hides could change the verdict"
