"""Playing one cell of an audit, and reading off what the report needs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from socgym.audits.result_types import CellResult, Doubts, as_cell
from socgym.core.progress import Advance
from socgym.core.records import Json, read_records
from socgym.models.base import Backend
from socgym.sims.answers import distance, level_of
from socgym.sims.condition import Condition
from socgym.sims.decision import AnswerField, Decision
from socgym.sims.people import Reference
from socgym.sims.simulation import DECISIONS, RUNS, NothingUsable, ProgramFails, model_decisions, simulate
from socgym.sims.wording.axes import Wording


async def play_cell(
    condition: Condition,
    backend: Backend,
    seeds: range,
    outcome: str,
    folder: Path,
    advance: Advance,
    forced: bool = False,
) -> CellResult:
    try:
        summary = await simulate(condition, backend, seeds, folder, advance)
    except NothingUsable as stop:
        if isinstance(stop, ProgramFails) and condition.wording == Wording(phrasebook=condition.wording.phrasebook):
            raise
        # One unusable wording is a finding of the audit, and must not end it.
        cell: CellResult = {**as_cell(stop.tally.as_json()), **stop.tally.how_answered()}
        if isinstance(stop, ProgramFails):
            cell |= {"runs": len(stop.failures), "failed_runs": len(stop.failures), "program_failure": stop.failures[0]}
        return {**cell, "last_failure": stop.tally.last_failure, "metrics": {}, "by_run": {}, "values": []}
    runs = list(read_records(folder / RUNS))
    by_run = {metric: [run["metrics"][metric] for run in runs] for metric in summary["metrics"]}
    found = {run["run"]: one for run in runs if (one := _outcome(run, outcome, *summary["ranges"][outcome]))}
    forced = forced and "choice" in summary.get("modes", ())
    doubts = doubts_of(folder, list(found), forced)
    if forced:
        doubts["forced"] = True
    if bounded := sum(width > 0 for _, width in found.values()):
        widths = zip(doubts["unknown"], (width for _, width in found.values()), strict=True)
        doubts["unknown"] = [1 - (1 - one) * (1 - other) for one, other in widths]
        doubts["bounded_runs"], summary["undefined"][outcome] = bounded, len(runs) - len(found)
    return {**as_cell(summary), "by_run": by_run, "values": [value for value, _ in found.values()], **doubts}


def _outcome(run: Json, name: str, bottom: float, top: float) -> tuple[float, float] | None:
    """Its value, and the share of that which is unknown. One with bounds takes the value of its known part."""
    if name not in run.get("between", ()):
        return None if run["metrics"][name] is None else (run["metrics"][name], 0)
    low, high = run["between"][name]
    width = (high - low) / (top - bottom)
    return (bottom + (low - bottom) / (1 - width) if width < 1 else (low + high) / 2), width


def doubts_of(folder: Path, seeds: Sequence[int], forced: bool = False) -> Doubts:
    """For each run, how much of its outcome is `unknown`.

    One stand-in for an answer can change all that follows, so a fallback or a retry leaves the whole run unknown. The
    probability outside the options moves an outcome that averages answers by its own share at most, and not at all
    if answers are `forced` to the options. Asking again after a written reply that is no answer is then the design.
    """
    touched, outside = set[int](), defaultdict[int, list[float]](list)
    is_recorded = True
    for record in read_records(folder / DECISIONS):
        failures = {reply.get("failure") for reply in record["replies"][:-1]}
        if record["fallback"] or failures - ({"unparsed"} if forced and record["mode"] == "constrained" else set()):
            touched.add(record["run"])
        if record["mode"] == "choice":
            is_recorded &= record.get("option_share") is not None
            outside[record["run"]].append(1 - record["option_share"] if is_recorded and not forced else 0)
    return {
        "unknown": [1 if seed in touched else round(fmean(outside[seed] or [0]), 9) for seed in seeds],
        "touched_runs": len(touched.intersection(seeds)),
        "shares_are_recorded": is_recorded,
    }


def distance_from_people(condition: Condition, folder: Path, reference: Reference | None) -> float | None:
    """From people's rates, over the states that the runs reached and as often as they did."""
    if reference is None:
        return None
    fields: dict[object, AnswerField] = {}
    totals: dict[object, np.ndarray] = {}
    covered = 0
    for record in model_decisions(folder):
        decision = Decision.from_json(record["decision"])
        if record["fallback"] or (people := reference.distribution(decision)) is None:
            continue
        field = decision.answer[0]
        given = np.arange(len(people)) == level_of(field, record["answer"][field.name])
        own = record.get("chances") or (record["probabilities"] and condition.sampling.reshape(record["probabilities"]))
        state = repr(field), *(decision.state[column] for column in reference.state)
        fields[state], totals[state] = field, totals.get(state, 0) + np.array([own or given, people])
        covered += 1
    # Rounded, since the log's order changes the last digits of a sum.
    return (
        round(sum(distance(fields[state], *sums) for state, sums in totals.items()) / covered, 9) if covered else None
    )
