"""The audit stage: whole runs in every cell of a suite's design."""

import heapq
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import cast

from socgym.audits.card import audit_card
from socgym.audits.cells import distance_from_people, play_cell
from socgym.audits.conclusions import assess_group, conclude, is_settled
from socgym.audits.design import Design
from socgym.audits.guard.asking import Guarding
from socgym.audits.guard.variety import variety_in
from socgym.audits.guard.verdict import collapses_in, guards_of
from socgym.audits.people import error_against_people
from socgym.audits.people_types import PeopleError
from socgym.audits.personas import personas_in_audits
from socgym.audits.probe import Probe, disagreement, scoring
from socgym.audits.repeats import check_replies_are_drawn
from socgym.audits.result_types import AuditResult, CellResult, MetricPair
from socgym.audits.results import why_withheld
from socgym.audits.rounding import describe_rounding, room_in
from socgym.audits.sentences import Scale, describe_group
from socgym.audits.suite import Suite
from socgym.audits.template_types import RankedTemplate
from socgym.audits.templates import rank_templates
from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.inputs import with_originals
from socgym.core.progress import progress, say
from socgym.core.records import Json
from socgym.core.stage import CONFIG, FORMAT, MANIFEST, Stage, is_finished, open_stage, read_finished, read_stage
from socgym.models.base import Backend
from socgym.models.lineup import Lineup
from socgym.models.recorded import Address, RecordedModel, recording
from socgym.models.rounding import rounding_of
from socgym.sims.decision import Decision
from socgym.sims.editions import edition_of
from socgym.sims.fixed_decisions import logged_decisions
from socgym.sims.people import find_reference
from socgym.sims.shards import Shard
from socgym.sims.simulation import Simulation, expected_work, model_decisions, simulate_shard
from socgym.sims.turns import can_drift, play_each
from socgym.sims.wording.held_out import mark_held_out
from socgym.stats.conventions import ALPHA
from socgym.stats.pairwise import pair_table

NO_EFFECT_ON_RUNS = ["suite_hash", "suite.probe", "suite.free_replies", "suite.reference", "suite.forced_choice"]
_EARLIER_RULES = (
    f"An earlier release gave these verdicts, by rules that could mislead. To judge the same runs by today's, delete "
    f"the audit's {MANIFEST} and give the command again."
)


class NoUsableReply(SocgymError):
    """A finding about the model, so a grid notes it and goes on."""


async def audit(suite: Suite, backend: Backend, folder: Path, label: str = "Audit") -> AuditResult:
    design, lineup = Design(suite).going_on_in(folder), Lineup.of(backend)
    reference = find_reference(suite, suite.reference, folder)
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
        if stored := stage.result():
            return _dated(cast(AuditResult, stored))
        work = _Audit(design, lineup, stack.enter_context(recording(backend, folder)), folder, _start(design, stage))
        await work.play_looks(label)
        result = work.result
        for name, cell in design.cells.items():
            result["cells"][name]["distance_from_people"] = distance_from_people(
                cell.condition, work.place(name), reference
            )
            result["cells"][name]["variety"] = variety_in(work.place(name), cell.condition)
        result |= {"guard": guards_of(result), "collapses": collapses_in(result)}
        await work.ask_single_decisions()
        if found := await work.ask_held_out_problems():
            result["against_people"] = found
        if suite.is_program and suite.template_replies:
            result["templates"] = await work.rank_templates()
        result["pairs"] = _pairs(result)
        result["by_persona"] = personas_in_audits({"": (folder, result)})
        remarks = [cell["remarks"] for cell in result["cells"].values() if cell["by_run"]]
        result["remarks"] = [remark for remark in remarks[0] if all(remark in others for others in remarks)]
        result["remarks"] = _with_a_programs_remarks(result) + describe_rounding(result["cells"].values())
        result["card"] = audit_card(suite, result)
        result["inputs"] = stage.inputs()
        return stage.finish(result)


def _with_a_programs_remarks(result: AuditResult) -> list[str]:
    """One message for all conditions."""
    cells = result["cells"].values()
    remarks = [remark for remark in result["remarks"] if "runs failed" not in remark]
    if failed := sum(cell.get("failed_runs", 0) for cell in cells):
        first = next(cell["program_failure"] for cell in cells if "program_failure" in cell)
        remarks.append(f"{failed:,} runs failed, so their results count as unknown. In one, {first}")
    afresh = (remark for cell in cells for remark in cell.get("remarks", ()) if "started afresh" in remark)
    return list(dict.fromkeys([*remarks, *islice(afresh, 1)]))


def finished_audit(folder: Path) -> AuditResult:
    return _dated(read_audit_result(folder))


def read_audit_result(folder: Path) -> AuditResult:
    return cast(AuditResult, read_finished(folder, "audit")[1])


def _dated(result: AuditResult) -> AuditResult:
    if not any("unknown" in cell for cell in result["cells"].values()):
        result["remarks"].append(_EARLIER_RULES)
    return result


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


def _start(design: Design, stage: Stage) -> AuditResult:
    """Adding seeds after seeing a result is one more look, and every look gets a share of alpha."""
    earlier = stage.manifest().get("result", {}).get("looks", [])
    looks = sorted({*earlier, *design.suite.looks})
    begun = {
        "format": FORMAT,
        "kind": "audit",
        **stage.config,
        "looks": looks,
        "alpha": ALPHA / len(looks),
        "outcome": design.outcome(),
        "variants": design.variants,
        "cells": {},
    }
    return cast(AuditResult, begun)  # the rest is added as it is found


@dataclass
class _Audit:
    design: Design
    lineup: Lineup
    model: RecordedModel
    folder: Path
    result: AuditResult

    def __post_init__(self) -> None:
        self._guarding, self._heard = Guarding(self.design), dict[str, CellResult]()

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
                raise NoUsableReply(
                    f"no usable reply under any wording ({why}), so there is no result; see {self.folder / 'cells'}"
                )
            self.result = {**self.result, "seeds": seeds, **conclude(self.design, self.result)}
            if is_settled(self.result):
                return

    async def _play(self, seeds: int, label: str) -> None:
        design, cells = self.design, self.result["cells"]
        cells.clear()
        unannounced = [name for name, group in design.groups.items() if not group["within"]]
        players = {name: (cell.condition, self.lineup.led_by(cell.model)) for name, cell in design.cells.items()}
        is_served = can_drift(players.values())

        async def play(name: str) -> None:
            cell, outcome, forced = design.cells[name], design.suite.outcome_name, design.suite.forced_choice
            played = await play_cell(*players[name], range(seeds), outcome, self.place(name), advance, forced)
            if played["values"] and (reach := await rounding_of(self.lineup.model(cell.model))):
                scale, sampling = self.result["outcome"], cell.condition.sampling
                played["rounding"] = room_in(self.place(name), played, scale, sampling, reach)
            if name not in self._heard:
                self._heard[name], _ = await self._guarding.ask(self.model, name)
            if cell.model:
                for snapshot in played.pop("snapshots", ()):
                    played["further_snapshots"] = {**played["further_snapshots"], cell.model: snapshot}
            cells[name] = {"variant": cell.variant, "setting": cell.setting, **played, **self._heard[name]}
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
            so_far: AuditResult = {**self.result, "groups": {group: assess_group(design, self.result, group)}}
            pending = bool(design.control) and so_far["groups"][group]["verdict"] == "stable"
            caveat = " That stands only if the control moves the outcome." * pending
            say(describe_group(so_far, group, Scale(**self.result["outcome"])) + caveat)

    async def ask_single_decisions(self) -> None:
        design, suite = self.design, self.design.suite
        own = {name: cell.condition for name, cell in design.cells.items() if not cell.model}

        async def ask_freely(name: str) -> None:
            logged = heapq.nsmallest(suite.free_replies, model_decisions(self.place(name)), key=Address.of)

            async def is_valid(record: Json) -> bool:
                at = Address.of(record)._replace(purpose=f"{record['purpose']}:free:{name}")
                decision = Decision.from_json(record["decision"])
                return await Probe(self.model, own[name]).is_valid(at, decision, own[name].wording)

            self.result["cells"][name]["free"] = {
                "asked": len(logged),
                "valid": sum(await tasks.each(logged, is_valid)),
            }

        if suite.free_replies:
            await tasks.each(own, ask_freely)
        wording_groups = [self.result["groups"][name] for name in design.wording_groups() if suite.probe]
        if wording_groups:
            with progress("Probing", len(wording_groups)) as advance:
                for group in wording_groups:
                    baseline = design.baselines[group["setting"]]
                    logged = logged_decisions(self.place(baseline), suite.probe, own[baseline])
                    wordings = {design.cells[name].variant: own[name].wording for name in group["cells"]}
                    probe = Probe(self.model, scoring(own[baseline], self.lineup))
                    group["probe"] = await disagreement(probe, logged, wordings)
                    advance(1)

    async def rank_templates(self) -> list[RankedTemplate]:
        design = self.design
        played = next(
            name for name, cell in self.result["cells"].items() if cell["by_run"] and not design.cells[name].model
        )
        asked = (Decision.from_json(record["decision"]) for record in model_decisions(self.place(played)))
        return await rank_templates(
            self.model,
            design.cells[played].condition,
            asked,
            design.equivalent_wordings(),
            design.suite.template_replies,
        )

    async def ask_held_out_problems(self) -> PeopleError | None:
        """In the held-out wordings, or else in all the equivalent ones that were played."""
        suite, cells = self.design.suite, self.design.cells
        played = [
            cells[name].condition.wording for group in self.design.wording_groups().values() for name in group["cells"]
        ]
        wordings = list(suite.wordings("held_out").values()) or list(dict.fromkeys(played)) or [suite.wording]
        return await error_against_people(Probe(self.model, scoring(suite.baseline, self.lineup)), wordings)


def _pairs(result: AuditResult) -> list[MetricPair]:
    """Holm's correction runs within one perturbation and one metric, across the settings."""
    rows: list[MetricPair] = []
    for perturbation in result["perturbations"]:
        groups = {
            name: {result["cells"][cell]["variant"]: result["cells"][cell]["by_run"] for cell in group["cells"]}
            for name, group in result["groups"].items()
            if group["perturbation"] == perturbation and not why_withheld(result, group["cells"])
        }
        for metric in dict.fromkeys(m for variants in groups.values() for by_run in variants.values() for m in by_run):
            runs = {name: {v: by_run[metric] for v, by_run in variants.items()} for name, variants in groups.items()}
            defined = {name: one for name, one in runs.items() if all(None not in values for values in one.values())}
            rows += [{"metric": metric, **row} for row in pair_table(cast(dict[str, dict[str, list[float]]], defined))]
    return rows
