"""The simulate stage: one condition over many seeds, into one folder. Resuming is replaying."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import cast

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.progress import Advance, progress
from socgym.core.records import Json, RecordLog, read_records, write_records
from socgym.core.stage import Stage, check_folder, open_stage, read_finished
from socgym.models.base import Backend
from socgym.models.lineup import Lineup
from socgym.models.recorded import Address, RecordedModel, recording
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.editions import EDITION, edition_of, in_edition
from socgym.sims.engine import Run
from socgym.sims.measures import UNKNOWN, Between
from socgym.sims.played import keep_phrases
from socgym.sims.policies import Outcome
from socgym.sims.result_types import HowAnswered, SimulationResult
from socgym.sims.shards import Shard, gather_shards, recording_shard
from socgym.sims.tally import Tally
from socgym.sims.turns import DECISIONS_IN_MEMORY, RUNS_AT_ONCE, can_drift, play_each, turn_of

DECISIONS, RUNS = "decisions.jsonl", "runs.jsonl"
GIVE_UP_AFTER = 40
_FAILED_RUNS_TO_GIVE_UP = 6
_CALLS_AT_ONCE = 4096
_CROWD = 10_000  # decisions a run
Simulation = tuple[Condition, Backend, range, Path]


class NothingUsable(SocgymError):
    def __init__(self, tally: Tally, folder: Path) -> None:
        kinds = ", ".join(f"{count} {kind}" for kind, count in tally.invalid.items() if count)
        super().__init__(
            f"no usable reply in {tally.decisions} decisions ({kinds}; the last because {tally.last_failure}), so "
            f"there is no result. The replies are in {folder / DECISIONS}; constrained or choice mode may help"
        )
        self.tally = tally


class ProgramFails(NothingUsable):
    def __init__(self, tally: Tally, scenario: str, failures: Sequence[str]) -> None:
        SocgymError.__init__(self, f"{scenario}: each of its first {len(failures)} runs failed: {failures[0]}")
        self.tally, self.failures = tally, failures


def expected_work(condition: Condition, seeds: int) -> int:
    """In the units in which `simulate` reports progress: decisions if the scenario counts them, or else runs."""
    decisions = find_scenario(condition.scenario).decisions
    return seeds * (decisions(condition.scenario_params()) if decisions else 1)


async def simulate(
    condition: Condition,
    backend: Backend,
    seeds: range,
    folder: Path,
    advance: Advance = lambda _: None,
    *,
    for_its_replies: bool = False,
) -> SimulationResult:
    """One that is played `for_its_replies`, to judge them, goes on even if none is usable."""
    setup = _setup(condition, backend, folder)
    config = {**setup, "first_seed": seeds.start, "seeds": len(seeds)}
    with open_stage(folder, "simulate", config, may_grow=["seeds"]) as stage:
        keep_phrases(condition.scenario, folder)
        metrics = find_scenario(condition.scenario).ranges(condition.scenario_params())
        # A result with other metrics was measured by other rules, so its calls are replayed.
        if (result := stage.result()) and result["metrics"].keys() == metrics.keys():
            advance(expected_work(condition, len(seeds)))
            return cast(SimulationResult, result)
        gather_shards(folder, setup)
        logged = {Address.of(record).key for record in read_records(folder / DECISIONS)}
        with RecordLog(folder / DECISIONS) as log, recording(backend, folder) as model:

            def keep(address: Address, outcome: Outcome) -> None:
                if not logged or address.key not in logged:
                    log.append(_decision_record(address, outcome))

            runs, tally = await _play_all(
                in_edition(condition, setup), model, seeds, folder, advance, keep, for_its_replies
            )
        model.witness.check_fresh()
        write_records(folder / RUNS, runs)
        how: HowAnswered = {**tally.how_answered(), **_snapshots(model.witness.one_snapshot_each())}
        if condition.is_program:
            how |= _of_a_program(runs)
        # Later stages know a simulation by its result, so that keeps the keys of its edition.
        return stage.finish(_summarise(condition, runs, tally, how if EDITION in setup else {}))


def finished_simulation(folder: Path) -> SimulationResult:
    return cast(SimulationResult, read_finished(folder, "simulate")[1])


async def simulate_shard(simulations: Sequence[Simulation], shard: Shard) -> None:
    """Makes the calls of a share of the runs, which `simulate` then need not make."""
    every, drifts = [seeds for _, _, seeds, _ in simulations], can_drift(one[:2] for one in simulations)
    own = [next(shard.share([seeds])) for seeds in every] if drifts else shard.share(every)
    shares = [(one, seeds) for one, seeds in zip(simulations, own, strict=True) if seeds]

    async def play(share: tuple[Simulation, range]) -> None:
        (condition, backend, _, folder), seeds = share
        setup = _setup(condition, backend, folder)
        check_folder(Stage(folder, "simulate", setup), (), ("first_seed", "seeds"))
        # Whether the replies are usable is for the whole simulation to say.
        with recording_shard(backend, folder, setup, shard) as model, suppress(NothingUsable):
            await _play_all(in_edition(condition, setup), model, seeds, folder, advance, lambda *_: None)

    with progress("Playing", sum(expected_work(one[0], len(seeds)) for one, seeds in shares)) as advance:
        await play_each(shares, play, interleaved=drifts)


def _setup(condition: Condition, backend: Backend, folder: Path) -> Json:
    lineup, embedder = Lineup.of(backend), condition.memory.embedder
    further = {
        name: (lineup.embedder(name) if name == embedder else lineup.model(name)).identity
        for name in condition.further_models()
    }
    files = condition.code_digest()
    return {
        "condition": condition.resolved(),
        "code_digest": files,
        "model": backend.identity,
        "further_models": further,
        **({} if condition.wording.names_keys_only else edition_of(folder)),
    }


def _snapshots(by_model: dict[str | None, str]) -> HowAnswered:
    own = by_model.pop(None, None)
    return {"snapshots": [own] if own else [], "further_snapshots": {str(name): one for name, one in by_model.items()}}


def _summarise(condition: Condition, runs: Sequence[Json], tally: Tally, how: HowAnswered) -> SimulationResult:
    """A metric's mean is over the runs that define it. Leaving out one where it is unknown would bias that."""
    scenario, params = find_scenario(condition.scenario), condition.scenario_params()
    metrics = [run["metrics"] for run in runs]
    defined = {name: [run[name] for run in metrics if run[name] is not None] for name in metrics[0]}
    unknown = {name for run in runs for name in run.get("unknown", ())}
    idle = [name for name in runs[0]["idle"] if all(name in run["idle"] for run in runs)]
    return {
        "runs": len(runs),
        "metrics": {
            name: fmean(values) if values and name not in unknown else None for name, values in defined.items()
        },
        "undefined": {name: len(runs) - len(values) for name, values in defined.items() if len(values) < len(runs)},
        "ranges": {name: list(ends) for name, ends in scenario.ranges(params).items()},
        "beside": {source: dict(figures) for source, figures in scenario.beside(params).items()},
        "remarks": [
            *scenario.remarks(params, metrics),
            *(f"The setting '{name}' had no effect in these runs." for name in idle),
            *["The agents followed a rule, and the model was never asked."] * (not tally.decisions),
            *_remarks_on_a_program(runs),
        ],
        "mode": condition.mode,
        **tally.as_json(),
        **how,
    }


def _of_a_program(runs: Sequence[Json]) -> HowAnswered:
    failures = [run["failure"] for run in runs if "failure" in run]
    found: HowAnswered = {"reworded": sum(run["reworded"] for run in runs), "failed_runs": len(failures)}
    found["off_the_list"] = sum(run["off_the_list"] for run in runs)
    return {**found, "program_failure": failures[0]} if failures else found


def _remarks_on_a_program(runs: Sequence[Json]) -> Iterator[str]:
    if failures := [run["failure"] for run in runs if "failure" in run]:
        yield f"{len(failures)} of {len(runs)} runs failed, so their results are unknown. In the first, {failures[0]}"
    if afresh := sum("started_afresh" in run for run in runs):
        yield (
            f"The program is not repeatable: given the same seed and replies, it sent other requests. So {afresh} "
            "interrupted runs were started afresh."
        )


def model_decisions(folder: Path) -> Iterator[Json]:
    """Those of the model under study."""
    return (one for one in read_records(folder / DECISIONS) if one["mode"] != "scripted" and not one["model"])


async def _play_all(
    condition: Condition,
    model: RecordedModel,
    seeds: range,
    folder: Path,
    advance: Advance,
    keep: Callable[[Address, Outcome], None],
    for_its_replies: bool = False,
) -> tuple[list[Json], Tally]:
    scenario, params = find_scenario(condition.scenario), condition.scenario_params()
    ranges = scenario.ranges(params)
    tally, size = Tally(), expected_work(condition, 1)
    runs_at_once = min(len(seeds), RUNS_AT_ONCE, DECISIONS_IN_MEMORY // max(size, 1) or 1)
    model.is_crowd = size >= _CROWD
    opening, failures = seeds[:_FAILED_RUNS_TO_GIVE_UP], dict[int, str]()

    def record(address: Address, outcome: Outcome) -> None:
        keep(address, outcome)
        if outcome.mode != "scripted":
            tally.add(address, outcome)
            advance(1 if scenario.decisions else 0)
            if tally.fallbacks == tally.decisions >= GIVE_UP_AFTER and not for_its_replies:
                raise NothingUsable(tally, folder)

    async def play(seed: int) -> Json:
        async with turn_of(seed, size):
            run = Run(seed, condition, model, record, max(_CALLS_AT_ONCE // runs_at_once, 256))
            metrics = await scenario.play(run, params)
        between = {name: value.bounds for name, value in metrics.items() if isinstance(value, Between)}
        unknown = [name for name, value in metrics.items() if value is UNKNOWN or name in between]
        metrics = {**metrics, **dict.fromkeys(unknown)}
        if metrics.keys() != ranges.keys():
            raise SocgymError(f"{condition.scenario} returned the metrics {list(metrics)}, not {list(ranges)}")
        for name, (low, high) in ranges.items():
            value = metrics[name]
            if not (value is None or low <= value <= high or any(math.isclose(value, end) for end in (low, high))):
                raise SocgymError(f"{name} is {value} in run {seed}, outside its range of {low} to {high}")
        advance(0 if scenario.decisions else 1)
        if seed in opening and "failure" in run.notes and not for_its_replies:
            failures[seed] = run.notes["failure"]
            if len(failures) == len(opening):
                raise ProgramFails(tally, condition.scenario, [failures[seed] for seed in opening])
        return {
            "run": seed,
            "metrics": {name: None if (value := metrics[name]) is None else float(value) for name in ranges},
            **({"unknown": unknown, "between": between} if unknown else {}),
            "idle": run.idle_settings(),
            "exhibits": [vars(exhibit) for exhibit in run.exhibits],
            **run.notes,
        }

    runs = await tasks.each(seeds, play, runs_at_once)
    if tally.fallbacks == tally.decisions > 0 and not for_its_replies:
        raise NothingUsable(tally, folder)
    return runs, tally


def _decision_record(address: Address, outcome: Outcome) -> Json:
    place = {"run": address.run, "step": address.step, "actor": address.actor, "purpose": address.purpose}
    record = {**place, **vars(outcome)}
    if not outcome.role:
        del record["role"]
    return record
