"""The audit stage: whole runs under each of a suite's wordings."""

import heapq
from pathlib import Path

from socgym.audits.fixed_states import free_replies, responses
from socgym.audits.results import assess
from socgym.audits.sentences import Scale, describe_group
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.models.base import Backend
from socgym.core.models.recorded import Address, recording
from socgym.core.progress import Advance, progress, say
from socgym.core.records import Json, read_records
from socgym.core.stage import open_stage
from socgym.sims.condition import Condition
from socgym.sims.scenario import scenario_digest
from socgym.sims.simulation import RUNS, NothingUsable, expected_work, model_decisions, simulate


async def audit(suite: Suite, backend: Backend, folder: Path, label: str = "Audit") -> Json:
    config = {"suite": suite.resolved(), "scenario_digest": scenario_digest(suite.scenario), "model": backend.identity}
    with open_stage(folder, "audit", config, may_grow=["suite.seeds"]) as stage:
        if result := stage.result():
            return result
        low, high = suite.outcome_range
        outcome = {"name": suite.outcome_name, "low": low, "high": high, "margin": suite.margin or (high - low) / 10}
        result = {**stage.config, "outcome": outcome, "cells": {}, "groups": {}}
        groups = {group: suite.wordings(group) for group in ("seen", "held_out") if getattr(suite, group)}
        conditions = {
            name: suite.baseline.model_copy(update={"wording": wording})
            for wordings in groups.values()
            for name, wording in wordings.items()
        }
        work = sum(expected_work(condition, suite.seeds) for condition in conditions.values())
        with recording(backend, folder) as model, progress(label, work) as advance:
            for group, wordings in groups.items():
                for name, wording in wordings.items():
                    cell = await _play_cell(suite, conditions[name], backend, folder / "cells" / name, advance)
                    cell["responses"] = await responses(model, name, conditions[name])
                    result["cells"][name] = {"changes": wording.changes_from(suite.wording), **cell}
                result["groups"][group] = {"cells": list(wordings), **assess(result, list(wordings))}
                say(describe_group(result, group, Scale(**outcome)))

            if not any(cell["values"] for cell in result["cells"].values()):
                raise SocgymError(f"no usable reply under any wording, so there is no result; see {folder / 'cells'}")

            async def ask_freely(name: str) -> None:
                logged = heapq.nsmallest(suite.free_replies, model_decisions(folder / "cells" / name), key=Address.of)
                result["cells"][name]["free"] = await free_replies(model, name, conditions[name], logged)

            if suite.free_replies:
                await tasks.each(conditions, ask_freely)
        return stage.finish(result)


async def _play_cell(suite: Suite, condition: Condition, backend: Backend, folder: Path, advance: Advance) -> Json:
    try:
        summary = await simulate(condition, backend, range(suite.seeds), folder, advance)
    except NothingUsable as stop:
        # One unusable wording is a finding of the audit, and must not end it.
        return {**stop.tally.as_json(), "metrics": {}, "values": []}
    return {**summary, "values": [run["metrics"][suite.outcome_name] for run in read_records(folder / RUNS)]}
