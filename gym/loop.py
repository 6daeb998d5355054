"""The whole loop: audit, then simulate, judge and tune for some rounds, then audit again."""

import shutil
from contextlib import closing
from pathlib import Path

from socgym.audits.audit import audit
from socgym.audits.comparison import compare
from socgym.audits.design import Design
from socgym.audits.report import write_report
from socgym.core import tasks
from socgym.core.errors import SocgymError, require_train_extra
from socgym.core.models.base import Backend
from socgym.core.models.opening import check_settings_apply, open_model, weights_of
from socgym.core.models.settings import RESOURCES
from socgym.core.models.usage import Meter
from socgym.core.progress import progress, say
from socgym.core.records import Json, write_json
from socgym.core.stage import has_results, open_stage
from socgym.core.tracking import Tracker, tracking
from socgym.gym.config import LoopConfig
from socgym.gym.sources import with_usage
from socgym.gym.summary import SUMMARY, summarise
from socgym.judges.judge import Judge
from socgym.judges.judging import JUDGEMENTS, describe_judging, judge_simulations
from socgym.judges.rows import ROWS, write_rows
from socgym.sims.condition import Condition
from socgym.sims.reference import Reference, find_reference
from socgym.sims.simulation import NothingUsable, expected_work, simulate

# Far above the audit's seeds, so that no audited run is ever trained on.
_SEEDS_A_ROUND = 1_000_000_000
_RESOURCES = [
    *RESOURCES,
    "wandb",
    "audit_every_round",
    "reference.table",
    "reference.credit",
    "train.trl.save_steps",
    "train.trl.logging_steps",
    "train.trl.activation_checkpointing",
]
_FIRST_USED_IN = {"collect": "simulate", "reference": "judge", "judge": "judge", "rows": "rows", "train": "train"}


def run_loop(config: LoopConfig, folder: Path) -> Json:
    reference = _check_before_spending(config, folder)
    unused = [section for section, stage in _FIRST_USED_IN.items() if not has_results(folder / "round-1" / stage)]
    resolved = {**config.as_json(), "suite": config.suite.resolved()}
    with (
        open_stage(
            folder, "loop", resolved, may_grow=["rounds", "suite.seeds"], may_change=_RESOURCES + unused
        ) as stage,
        tracking(config.wandb, folder, resolved) as tracker,
        closing(Meter(config.backend, folder)) as meter,
    ):
        audits: list[Json] = []
        rounds: list[Json] = []
        adapter = None
        for done in range(config.rounds + 1):
            place = folder / f"round-{done + 1}"
            with open_model(config.model, config.backend, adapter, meter) as backend:
                if done in (0, config.rounds) or config.audit_every_round:
                    audits.append(_audit(config, backend, done, folder, tracker, meter))
                if done == config.rounds:
                    break
                say(f"Round {done + 1} of {config.rounds}: simulate, judge, tune")
                judged = tasks.run_to_end(_simulate_and_judge(config, backend, reference, done + 1, place))
            tracker.log("judge", {"round": done + 1, **judged})
            rounds.append({"judge": judged, **_tune(config, judged["state"], adapter, place)})
            for entry in rounds[-1]["train"]["losses"]:
                tracker.log("train", {"round": done + 1, **entry})
            adapter = place / "train" / "adapter"
        summary = with_usage(summarise(config, reference, audits[0], audits[-1], rounds, folder), folder)
        tracker.log("shift", compare(audits[0], audits[-1]))
        publish_adapter(folder / f"round-{config.rounds}" / "train" / "adapter", folder)
        write_json(folder / SUMMARY, summary)
        write_report(summary, folder)
        stage.finish({"verdict": summary["verdict"]})
        return summary


def publish_adapter(adapter: Path, folder: Path) -> None:
    draft = folder / ".adapter.tmp"
    shutil.copytree(adapter, draft, dirs_exist_ok=True)
    shutil.rmtree(folder / "adapter", ignore_errors=True)
    draft.rename(folder / "adapter")


def _check_before_spending(config: LoopConfig, folder: Path) -> Reference | None:
    check_settings_apply(config.model, config.backend)
    if not weights_of(config.model):
        raise SocgymError(f"{config.model} has no weights to tune: give a hub name or a model folder")
    require_train_extra("tuning")
    reference = find_reference(config.suite.scenario, config.reference)
    Judge(config.judge, [], reference)
    _collection(config)
    Design(config.suite)
    from socgym.trainers.training import check_settings

    check_settings(config.train, config.backend, folder)
    with open_model(config.model, config.backend):
        return reference


def _audit(config: LoopConfig, backend: Backend, done: int, folder: Path, tracker: Tracker, meter: Meter) -> Json:
    label = f"Audit after round {done}" if done else "Audit before tuning"
    say(label)
    result = tasks.run_to_end(audit(config.suite, backend, folder / f"audit-{done}", label, config.backend, meter))
    cells = {
        name: {key: cell[key] for key in ("metrics", "invalid", "fallbacks")} for name, cell in result["cells"].items()
    }
    tracker.log("audit", {"round": done, **result["groups"], "cells": cells})
    return result


def _collection(config: LoopConfig) -> dict[str, Condition]:
    suite, collect = config.suite, config.collect
    baseline = suite.baseline.as_json()
    if collect.temperature is not None:
        baseline["sampling"]["temperature"] = collect.temperature
    return {
        f"{name}@{setting}": Condition.parse(
            {**baseline, "wording": wording, "params": suite.params | params}, f"collect.settings.{setting}"
        )
        for name, wording in suite.wordings("seen").items()
        for setting, params in collect.settings.items()
    }


async def _simulate_and_judge(
    config: LoopConfig, backend: Backend, reference: Reference | None, number: int, folder: Path
) -> Json:
    conditions, seeds = _collection(config), config.collect.seeds
    finished: list[Path] = []
    stops: list[NothingUsable] = []
    with progress("Simulating", sum(expected_work(condition, seeds) for condition in conditions.values())) as advance:
        for index, (name, condition) in enumerate(conditions.items()):
            first = number * _SEEDS_A_ROUND + index * seeds
            try:
                await simulate(condition, backend, range(first, first + seeds), folder / "simulate" / name, advance)
                finished.append(folder / "simulate" / name)
            except NothingUsable as stop:
                say(f"Leaving out {name}: {stop}")
                stops.append(stop)
    if not finished:
        raise stops[0]
    panel = list(config.suite.wordings("seen").values())
    judged = await judge_simulations(finished, backend, config.judge, panel, reference, folder / "judge")
    say(describe_judging(judged))
    return judged


def _tune(config: LoopConfig, state: list[str] | None, adapter: Path | None, folder: Path) -> Json:
    from socgym.trainers.training import train

    rows = write_rows(
        folder / "judge" / JUDGEMENTS,
        config.rows,
        config.suite.seen_families,
        state,
        pairs=config.train.method == "dpo",
        folder=folder / "rows",
    )
    trained = train(
        folder / "rows" / ROWS, str(weights_of(config.model)), config.backend, adapter, config.train, folder / "train"
    )
    return {"rows": rows, "train": trained}
