"""The simulate stage: one condition over many seeds, into one folder. Resuming is replaying."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.models.base import Backend
from socgym.core.models.recorded import Address, AddressedModel, recording
from socgym.core.progress import Advance, progress
from socgym.core.records import Json, RecordLog, read_records, write_records
from socgym.core.stage import Stage, check_folder, open_stage
from socgym.sims.condition import Condition
from socgym.sims.engine import Run
from socgym.sims.policies import ModelPolicy, Outcome
from socgym.sims.scenario import find_scenario
from socgym.sims.shards import Shard, gather_shards, recording_shard
from socgym.sims.tally import Tally

DECISIONS, RUNS = "decisions.jsonl", "runs.jsonl"
GIVE_UP_AFTER = 40


class NothingUsable(SocgymError):
    def __init__(self, tally: Tally, folder: Path) -> None:
        kinds = ", ".join(f"{count} {kind}" for kind, count in tally.invalid.items() if count)
        super().__init__(
            f"no usable reply in {tally.decisions} decisions ({kinds}; the last because {tally.last_failure}), so "
            f"there is no result. The replies are in {folder / DECISIONS}; constrained or choice mode may help"
        )
        self.tally = tally


def expected_work(condition: Condition, seeds: int) -> int:
    """In the units in which `simulate` reports progress: decisions if the scenario counts them, or else runs."""
    decisions = find_scenario(condition.scenario).decisions
    return seeds * (decisions(condition.scenario_params()) if decisions else 1)


async def simulate(
    condition: Condition, backend: Backend, seeds: range, folder: Path, advance: Advance = lambda _: None
) -> Json:
    setup = _setup(condition, backend)
    config = {**setup, "first_seed": seeds.start, "seeds": len(seeds)}
    with open_stage(folder, "simulate", config, may_grow=["seeds"]) as stage:
        if result := stage.result():
            advance(expected_work(condition, len(seeds)))
            return result
        gather_shards(folder, setup)
        logged = {Address.of(record) for record in read_records(folder / DECISIONS)}
        with RecordLog(folder / DECISIONS) as log, recording(backend, folder) as model:

            def keep(address: Address, outcome: Outcome) -> None:
                if address not in logged:
                    log.append(_decision_record(address, outcome))

            runs, tally = await _play_all(condition, model, seeds, folder, advance, keep)
        write_records(folder / RUNS, runs)
        means = {name: fmean(run["metrics"][name] for run in runs) for name in runs[0]["metrics"]}
        return stage.finish({"runs": len(runs), "metrics": means, "mode": condition.mode, **tally.as_json()})


async def simulate_shard(simulations: Sequence[tuple[Condition, Backend, range, Path]], shard: Shard) -> None:
    """Makes the calls of a share of the runs, which `simulate` then need not make."""
    shares = list(zip(simulations, shard.share([seeds for _, _, seeds, _ in simulations]), strict=True))
    with progress("Playing", sum(expected_work(one[0], len(seeds)) for one, seeds in shares)) as advance:
        for (condition, backend, _, folder), seeds in (share for share in shares if share[1]):
            setup = _setup(condition, backend)
            check_folder(Stage(folder, "simulate", setup), (), ("first_seed", "seeds"))
            # Whether the replies are usable is for the whole simulation to say.
            with recording_shard(backend, folder, setup, shard) as model, suppress(NothingUsable):
                await _play_all(condition, model, seeds, folder, advance, lambda *_: None)


def _setup(condition: Condition, backend: Backend) -> Json:
    return {"condition": condition.resolved(), "code_digest": condition.code_digest(), "model": backend.identity}


def model_decisions(folder: Path) -> Iterator[Json]:
    return (record for record in read_records(folder / DECISIONS) if record["mode"] != "scripted")


async def _play_all(
    condition: Condition,
    model: AddressedModel,
    seeds: range,
    folder: Path,
    advance: Advance,
    keep: Callable[[Address, Outcome], None],
) -> tuple[list[Json], Tally]:
    scenario, params = find_scenario(condition.scenario), condition.scenario_params()
    ranges = scenario.ranges(params)
    policy, tally = ModelPolicy(model, condition), Tally()

    def record(address: Address, outcome: Outcome) -> None:
        keep(address, outcome)
        if outcome.mode != "scripted":
            tally.add(address.step, outcome)
            advance(1 if scenario.decisions else 0)
            if tally.fallbacks == tally.decisions >= GIVE_UP_AFTER:
                raise NothingUsable(tally, folder)

    async def play(seed: int) -> Json:
        metrics = await scenario.play(Run(seed, policy, condition.memory_window, record), params)
        if metrics.keys() != ranges.keys():
            raise SocgymError(f"{condition.scenario} returned the metrics {list(metrics)}, not {list(ranges)}")
        for name, (low, high) in ranges.items():
            if not (low <= metrics[name] <= high or any(math.isclose(metrics[name], end) for end in (low, high))):
                raise SocgymError(f"{name} is {metrics[name]} in run {seed}, outside its range of {low} to {high}")
        advance(0 if scenario.decisions else 1)
        return {"run": seed, "metrics": {name: float(metrics[name]) for name in ranges}}

    runs = await tasks.each(seeds, play)
    if tally.fallbacks == tally.decisions > 0:
        raise NothingUsable(tally, folder)
    return runs, tally


def _decision_record(address: Address, outcome: Outcome) -> Json:
    place = {name: value for name, value in address._asdict().items() if name != "attempt"}
    return {**place, **vars(outcome), "decision": outcome.decision.as_json()}
