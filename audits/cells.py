"""Playing one cell of an audit, and reading off what the report needs."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from socgym.core.models.base import Backend
from socgym.core.progress import Advance
from socgym.core.records import Json, read_records
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision
from socgym.sims.reference import Reference
from socgym.sims.simulation import RUNS, NothingUsable, model_decisions, simulate


async def play_cell(
    condition: Condition, backend: Backend, seeds: range, outcome: str, folder: Path, advance: Advance
) -> Json:
    try:
        summary = await simulate(condition, backend, seeds, folder, advance)
    except NothingUsable as stop:
        # One unusable wording is a finding of the audit, and must not end it.
        return {**stop.tally.as_json(), "metrics": {}, "by_run": {}, "values": []}
    runs = [run["metrics"] for run in read_records(folder / RUNS)]
    by_run = {metric: [run[metric] for run in runs] for metric in summary["metrics"]}
    return {**summary, "by_run": by_run, "values": [value for value in by_run[outcome] if value is not None]}


def distance_from_people(condition: Condition, folder: Path, reference: Reference | None) -> float | None:
    """Total variation from people's rates, over the states that the runs reached and as often as they did."""
    if reference is None:
        return None
    excess: defaultdict[object, float | np.ndarray] = defaultdict(float)
    covered = 0
    for record in model_decisions(folder):
        decision = Decision.from_json(record["decision"])
        if record["fallback"] or (people := reference.distribution(decision)) is None:
            continue
        given = [float(option == record["answer"][decision.answer[0].name]) for option in decision.options]
        own = condition.sampling.reshape(record["probabilities"]) if record["probabilities"] else given
        excess[tuple(decision.state[column] for column in reference.state)] += np.subtract(own, people)
        covered += 1
    # Rounded, since the log's order changes the last digits of a sum.
    return round(sum(float(np.abs(state).sum()) for state in excess.values()) / 2 / covered, 9) if covered else None
