"""Finding the most damaging equivalent wording with the probe, and confirming it with whole runs on fresh seeds."""

import random
from collections.abc import Sequence
from pathlib import Path

from socgym.audits.cells import play_cell
from socgym.audits.probe import Probe, mean_leaning
from socgym.audits.result_types import OutcomeScale, Played
from socgym.audits.results import assess, difference
from socgym.core.progress import progress
from socgym.core.records import Json
from socgym.models.base import Backend
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.fixed_decisions import Fixed
from socgym.sims.simulation import expected_work
from socgym.sims.text.styles import TEXT_VALUES
from socgym.sims.turns import can_drift, play_each
from socgym.sims.wording.axes import GENERIC_VALUES, Wording
from socgym.stats.conventions import ALPHA

CONFIRMING_SEEDS = range(10**12, 10**12 + 30)
_MOST_REPEATS = 100


async def search(probe: Probe, logged: Sequence[Fixed], budget: int) -> tuple[Wording, Json]:
    """Tries `budget` wordings: half at random, then one-axis changes to the worst so far."""
    condition, own = probe.condition, probe.condition.wording
    generic = (
        {**TEXT_VALUES, "option_order": GENERIC_VALUES["option_order"]} if condition.is_program else GENERIC_VALUES
    )
    axes = {**generic, "paraphrase": sorted(find_scenario(condition.scenario).phrasebook.paraphrase_names())}
    families = {
        axis: [value for value in values if own.model_copy(update={axis: value}).is_equivalent_to(own)]
        for axis, values in axes.items()
    }
    rng = random.Random(0)
    unchanged = mean_leaning(await probe.ask_each(logged, own))
    shifts: dict[Wording, float] = {}

    def worst() -> Wording:
        return max(shifts, key=lambda wording: abs(shifts[wording]))

    def candidate() -> Wording:
        if len(shifts) < budget / 2:
            return own.vary(families, rng)
        axis = rng.choice(sorted(families))
        return worst().vary({axis: families[axis]}, rng)

    with progress("Searching", budget) as advance:
        for _ in range(budget):
            fresh = (wording for _ in range(_MOST_REPEATS) if (wording := candidate()) not in shifts and wording != own)
            wording = next(fresh, None) or own.vary(families, rng)
            shifts[wording] = mean_leaning(await probe.ask_each(logged, wording)) - unchanged
            advance(1)
    return worst(), {"tried": len(shifts), "changes": worst().changes_from(own), "one_step_shift": shifts[worst()]}


async def confirm(backend: Backend, condition: Condition, found: Wording, folder: Path) -> Json:
    """The worst of many is exaggerated by its selection, so only these new runs count as evidence."""
    ranges = find_scenario(condition.scenario).ranges(condition.scenario_params())
    name, (low, high) = next(iter(ranges.items()))
    outcome: OutcomeScale = {"name": name, "low": low, "high": high, "margin": (high - low) / 10}
    runs: Played = {"alpha": ALPHA, "outcome": outcome, "model": backend.identity, "cells": {}}
    with progress("Confirming", 2 * expected_work(condition, len(CONFIRMING_SEEDS))) as advance:

        async def play(cell: str) -> None:
            reworded = condition.model_copy(update={"wording": found}) if cell == "found" else condition
            runs["cells"][cell] = await play_cell(reworded, backend, CONFIRMING_SEEDS, name, folder / cell, advance)

        await play_each(["baseline", "found"], play, interleaved=can_drift([(condition, backend)]))
    verdict = assess(runs, ["baseline", "found"])["verdict"]
    return {
        "outcome": outcome,
        "seeds": len(CONFIRMING_SEEDS),
        "verdict": verdict,
        **difference(runs, "baseline", "found"),
    }
