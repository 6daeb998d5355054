"""The audit stage: whole runs in every cell of a suite's design."""

import heapq
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from socgym.audits import verdicts
from socgym.audits.card import audit_card
from socgym.audits.cells import distance_from_people, play_cell
from socgym.audits.conclusions import assess_group, conclude, is_settled
from socgym.audits.design import Design
from socgym.audits.fixed_states import free_replies, responses
from socgym.audits.pairwise import pair_table
from socgym.audits.probe import probe, sample_decisions
from socgym.audits.repeats import check_replies_are_drawn
from socgym.audits.results import why_withheld
from socgym.audits.sentences import Scale, describe_group
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.inputs import with_originals
from socgym.core.models.base import Backend
from socgym.core.models.lineup import Lineup
from socgym.core.models.recorded import Address, RecordedModel, recording
from socgym.core.progress import progress, say
from socgym.core.records import Json
from socgym.core.stage import CONFIG, FORMAT, MANIFEST, Stage, is_finished, open_stage, read_stage
from socgym.sims.editions import edition_of
from socgym.sims.held_out import mark_held_out
from socgym.sims.reference import find_reference
from socgym.sims.shards import Shard
from socgym.sims.simulation import Simulation, expected_work, model_decisions, simulate_shard
from socgym.sims.turns import can_drift, play_each

NO_EFFECT_ON_RUNS = ["suite_hash", "suite.probe", "suite.free_replies", "suite.reference"]
_EARLIER_RULES = (
    f"An earlier release gave these verdicts, by rules that could mislead. To judge the same runs by today's, delete "
    f"the audit's {MANIFEST} and give the command again."
)


async def audit(suite: Suite, backend: Backend, folder: Path, label: str = "Audit") -> Json:
    design, lineup = Design(suite).going_on_in(folder), Lineup.of(backend)
    reference = find_reference(suite.scenario, suite.reference)
    config: Json = {
        "suite": suite.resolved(),
        "suite_hash": _hash(suite),
        "code_digest": _code_digest(design),
        "model": backend.identity,
        "further_models": {
            cell.model: lineup.model(cell.model).identity for cell in design.cells.values() if cell.model
        },
        **edition_of(folder),
    }
    with ExitStack() as stack:
        stage = stack.enter_context(
            open_stage(folder, "audit", config, may_grow=["suite.seeds"], may_change=NO_EFFECT_ON_RUNS)
        )
        mark_held_out(config["suite"], (folder / "cells" / name for name in design.cells))
        if result := stage.result():
            if not any("unknown" in cell for cell in result["cells"].values()):
                result["remarks"].append(_EARLIER_RULES)
            return result
        work = _Audit(design, lineup, stack.enter_context(recording(backend, folder)), folder, _start(design, stage))
        await work.play_looks(label)
        result = work.result
        for name, cell in design.cells.items():
            result["cells"][name]["distance_from_people"] = distance_from_people(
                cell.condition, work.place(name), reference
            )
        await work.ask_single_decisions()
        result["pairs"] = _pairs(result)
        remarks = [cell["remarks"] for cell in result["cells"].values() if cell["by_run"]]
        result["remarks"] = [remark for remark in remarks[0] if all(remark in others for others in remarks)]
        result["card"] = audit_card(suite, result)
        result["inputs"] = stage.inputs()
        return stage.finish(result)


def _hash(suite: Suite) -> str:
    """The same when an audit goes on from its copies of the user's files."""
    return digest(with_originals(suite.resolved()))


def _code_digest(design: Design) -> str | None:
    code = sorted({cell.condition.code_digest() or "" for cell in design.cells.values()})
    return digest(code) if any(code) else None


async def audit_shard(suite: Suite, backend: Backend, folder: Path, shard: Shard) -> None:
    await simulate_shard(first_look(suite, backend, folder), shard)


def first_look(suite: Suite, backend: Backend, folder: Path) -> list[Simulation]:
    """Whether there is another depends on all of its runs."""
    cells, lineup, seeds = Design(suite).going_on_in(folder).cells.items(), Lineup.of(backend), range(suite.looks[0])
    return [(cell.condition, lineup.led_by(cell.model), seeds, folder / "cells" / name) for name, cell in cells]


def is_audited(suite: Suite, folder: Path) -> bool:
    return is_finished(folder) and read_stage(folder).config.get("suite_hash") == _hash(suite)


def _start(design: Design, stage: Stage) -> Json:
    """Adding seeds after seeing a result is one more look, and every look gets a share of alpha."""
    earlier = stage.manifest().get("result", {}).get("looks", [])
    looks = sorted({*earlier, *design.suite.looks})
    return {
        "format": FORMAT,
        "kind": "audit",
        **stage.config,
        "looks": looks,
        "alpha": verdicts.ALPHA / len(looks),
        "outcome": design.outcome(),
        "variants": design.variants,
        "cells": {},
    }


@dataclass
class _Audit:
    design: Design
    lineup: Lineup
    model: RecordedModel
    folder: Path
    result: Json

    def place(self, cell: str) -> Path:
        return self.folder / "cells" / cell

    async def play_looks(self, label: str) -> None:
        suite = self.design.suite
        # A kill can leave cells at a later look already, which shows that the earlier ones settled nothing.
        started = [read_stage(self.place(name)) for name in self.design.cells if (self.place(name) / CONFIG).exists()]
        reached = max((stage.config["seeds"] for stage in started), default=0)
        for seeds in [look for look in suite.looks if look >= reached] or suite.looks:
            await self._play(seeds, f"{label}, {seeds} seeds" if suite.planned_looks else label)
            if not any(cell["by_run"] for cell in self.result["cells"].values()):
                why = next(iter(self.result["cells"].values()))["last_failure"]
                raise SocgymError(
                    f"no usable reply under any wording ({why}), so there is no result; see {self.folder / 'cells'}"
                )
            self.result |= {"seeds": seeds, **conclude(self.design, self.result)}
            if is_settled(self.result):
                return

    async def _play(self, seeds: int, label: str) -> None:
        design, cells = self.design, self.result["cells"]
        cells.clear()
        unannounced = [name for name, group in design.groups.items() if not group["within"]]
        players = {name: (cell.condition, self.lineup.led_by(cell.model)) for name, cell in design.cells.items()}
        is_served = can_drift(players.values())

        async def play(name: str) -> None:
            cell, outcome = design.cells[name], design.suite.outcome_name
            played = await play_cell(*players[name], range(seeds), outcome, self.place(name), advance)
            asked = [] if cell.model else await responses(self.model, name, cell.condition)
            for snapshot in played.pop("snapshots", ()) if cell.model else ():
                played["further_snapshots"] = {**played["further_snapshots"], cell.model: snapshot}
            cells[name] = {"variant": cell.variant, "setting": cell.setting, **played, "responses": asked}
            if not is_served:
                self._announce(unannounced)

        with progress(label, sum(expected_work(cell.condition, seeds) for cell in design.cells.values())) as advance:
            await play_each(list(design.cells), play, interleaved=is_served)
        self.result["cells"] = {name: cells[name] for name in design.cells}
        if is_served:
            own = [name for name, cell in design.cells.items() if not cell.model]
            self.model.witness.snapshots[None].update(one for name in own for one in cells[name].get("snapshots", ()))
            self.model.witness.one_snapshot_each()
            await check_replies_are_drawn(self.model, {name: self.place(name) for name in own})
            self._announce(unannounced)

    def _announce(self, unannounced: list[str]) -> None:
        design, played = self.design, self.result["cells"].keys()
        for group in [group for group in unannounced if played >= set(design.groups[group]["cells"])]:
            unannounced.remove(group)
            so_far = {**self.result, "groups": {group: assess_group(design, self.result, group)}}
            pending = bool(design.control) and so_far["groups"][group]["verdict"] == "stable"
            caveat = " That stands only if the control moves the outcome." * pending
            say(describe_group(so_far, group, Scale(**self.result["outcome"])) + caveat)

    async def ask_single_decisions(self) -> None:
        design, suite = self.design, self.design.suite
        own = {name: cell.condition for name, cell in design.cells.items() if not cell.model}

        async def ask_freely(name: str) -> None:
            logged = heapq.nsmallest(suite.free_replies, model_decisions(self.place(name)), key=Address.of)
            self.result["cells"][name]["free"] = await free_replies(self.model, name, own[name], logged)

        if suite.free_replies:
            await tasks.each(own, ask_freely)
        wording_groups = [self.result["groups"][name] for name in design.wording_groups() if suite.probe]
        if wording_groups:
            with progress("Probing", len(wording_groups)) as advance:
                for group in wording_groups:
                    baseline = design.baselines[group["setting"]]
                    logged = sample_decisions(self.place(baseline), suite.probe)
                    wordings = {design.cells[name].variant: own[name].wording for name in group["cells"]}
                    group["probe"] = await probe(self.model, own[baseline], logged, wordings)
                    advance(1)


def _pairs(result: Json) -> list[Json]:
    """Holm's correction runs within one perturbation and one metric, across the settings."""
    rows = []
    for perturbation in result["perturbations"]:
        groups = {
            name: {result["cells"][cell]["variant"]: result["cells"][cell]["by_run"] for cell in group["cells"]}
            for name, group in result["groups"].items()
            if group["perturbation"] == perturbation and not why_withheld(result, group["cells"])
        }
        for metric in dict.fromkeys(m for variants in groups.values() for by_run in variants.values() for m in by_run):
            runs = {name: {v: by_run[metric] for v, by_run in variants.items()} for name, variants in groups.items()}
            defined = {name: one for name, one in runs.items() if all(None not in values for values in one.values())}
            rows += [{"metric": metric, **row} for row in pair_table(defined)]
    return rows
