"""The cell that the speed benchmarks play, and what they share."""

import argparse
import asyncio
import tempfile
import time
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from socgym.core import tasks
from socgym.core.records import Json, read_json, read_records
from socgym.models.base import Backend, Sampling, ScoreRequest
from socgym.models.scripted import ScriptedModel
from socgym.sims.condition import Condition
from socgym.sims.simulation import simulate

SEEDS, ROUNDS = 30, 10
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WARM_UP = ScoreRequest([{"role": "user", "content": "Ready?"}], "", ["Yes", "No"])
# The higher the temperature, the more the runs differ, and the less their prompts share.
SAMPLINGS = {"the demo": Sampling(temperature=1), "TRAILS": Sampling(temperature=0.3, top_p=0.95)}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--demo", type=Path, default=Path("runs/demo"), help="the folder of a finished demo")
    return parser


def demo_config(demo: Path) -> Json:
    if not (demo / "adapter").is_dir():
        raise SystemExit(f"{demo} holds no tuned adapter: run make demo first")
    return read_json(demo / "config.json")["config"]


def cell(mode: str, sampled_as: str) -> Condition:
    """Two agents in the baseline wording."""
    sampling = SAMPLINGS[sampled_as]
    return Condition(scenario="prisoners_dilemma", params={"rounds": ROUNDS}, mode=mode, sampling=sampling)


def play(condition: Condition, backend: Backend, seeds: int, folder: Path) -> tuple[float, list[Json]]:
    """Seconds, logging included, and the calls in the order of their rounds."""
    started = time.monotonic()
    asyncio.run(simulate(condition, backend, range(seeds), folder))
    seconds = time.monotonic() - started
    return seconds, sorted(
        read_records(folder / "calls.jsonl"), key=lambda call: (call["step"], call["run"], call["actor"])
    )


def random_play(seeds: int, rounds: int = ROUNDS) -> list[Json]:
    """The calls of runs that part at once, so that their prompts share as little as a cell's can."""
    condition = Condition(scenario="prisoners_dilemma", params={"rounds": rounds})
    with tempfile.TemporaryDirectory() as folder:
        return play(condition, ScriptedModel("random"), seeds, Path(folder))[1]


def seconds_to_score(backend: Backend, calls: list[Json]) -> float:
    """Each round waits for the last, as in play."""
    started = time.monotonic()
    for _, own in groupby(calls, key=itemgetter("step")):
        asyncio.run(tasks.each([ScoreRequest(**call["request"]) for call in own], backend.score))
    return time.monotonic() - started
