"""How many planted faults a verifier finds, and how many clean replies it fails."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from statistics import fmean

from socgym.core import tasks
from socgym.core.progress import progress
from socgym.core.records import Json
from socgym.judges.cases import Finding
from socgym.judges.checks.cuts import ranks_beyond_chance
from socgym.judges.checks.planted import FAULTS, Planted, Subject
from socgym.judges.verifiers import Verifier
from socgym.stats import agreement

_ROUNDING = 1e-9
_Findings = dict[str, Finding | None]
_CLEAN = "clean"


async def measure_verifier(
    name: str, verifier_for: Callable[[int], Verifier], threshold: float, meant_for: Sequence[str], subject: Subject
) -> Json | None:
    """`verifier_for` a case's place was fitted without that case. None if it applies to none of its faults here."""

    async def findings_of(numbered: tuple[int, Planted]) -> _Findings:
        number, one = numbered
        cases = {_CLEAN: one.clean, **one.faulty}
        for place, pair in enumerate(one.reworded):
            cases[f"again {place}"] = pair[1]
        found = dict(zip(cases, await tasks.each(cases.values(), verifier_for(number).verify), strict=True))
        advance(1)
        return found

    def fails(finding: Finding | None) -> bool:
        return finding is not None and finding.score is not None and finding.score < threshold - _ROUNDING

    with progress(f"Checking the {name} verifier", len(subject.cases)) as advance:
        every = await tasks.each(enumerate(subject.cases), findings_of, 4)
    meant = [fault for fault in meant_for if any(one.get(fault) for one in every)]
    if not (rows := [one for one in every if any(fault in one for fault in meant)]) or len(rows) < 2:
        return None
    caught = [fmean(fails(one[fault]) for fault in meant if fault in one) for one in rows]
    edge = agreement.edge(caught, [fails(one[_CLEAN]) for one in rows])
    clean, faulty = [one[_CLEAN] for one in rows], [one[fault] for one in rows for fault in meant if fault in one]
    scores = [[one.score for one in side if one and one.score is not None] for side in (clean, faulty)]
    flips = [
        fails(one[first]) != fails(one[f"again {place}"])
        for one in every
        for place, first in enumerate((_CLEAN, "out_of_character"))
        if f"again {place}" in one
    ]
    by_fault = {fault: [fails(one[fault]) for one in every if fault in one] for fault in FAULTS}
    return {
        "threshold": threshold,
        "meant_for": meant,
        "detected": {fault: asdict(agreement.rate(found)) for fault, found in by_fault.items() if found},
        "edges": {
            fault: asdict(agreement.edge([fails(one[fault]) for one in own], [fails(one[_CLEAN]) for one in own]))
            for fault in meant
            if len(own := [one for one in rows if fault in one]) > 1
        },
        "detection_rate": fmean(caught),
        "false_alarms": asdict(agreement.rate(list(map(fails, clean)))),
        "flips": asdict(agreement.rate(flips)) if flips else None,
        "unscored": 1 - sum(map(len, scores)) / (len(clean) + len(faulty)),
        "edge": asdict(edge),
        "auc": agreement.auc(*scores),
        # A sound judge may rightly fail a log's own replies too, and then shows itself by ranking the planted lower.
        "beats_chance": edge.low > 0 or (not subject.is_known_clean and ranks_beyond_chance(*scores)),
    }
