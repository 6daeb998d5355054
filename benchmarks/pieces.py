"""What each piece of hand-written speed code saves, found by switching it off. It needs a quiet processor.

Run: python benchmarks/pieces.py [MODEL] [--seeds N] [--repeats N]
"""

import argparse
import asyncio
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import transformers
from workload import SMALL, WARM_UP, play, random_play, seconds_to_score

from socgym.core.records import Json, write_records
from socgym.models.base import Sampling
from socgym.models.opening import open_model
from socgym.models.settings import BackendSettings
from socgym.sims.condition import Condition
from socgym.trainers.settings import TrainSettings
from socgym.trainers.training import train

Off = Callable[[], AbstractContextManager[object]]
STEPS = 2


def replaced(**others: object) -> Off:
    @contextmanager
    def off() -> Iterator[None]:
        with ExitStack() as stack:
            for name, other in others.items():
                stack.enter_context(patch(f"socgym.{name.replace('__', '.')}", other))
            yield

    return off


def nothing(*_: object, **__: object) -> None:
    return None


class TorchMuon(torch.optim.Muon):
    def __init__(self, params: Any, whiteners: None, **options: Any) -> None:
        super().__init__(params, **options, adjust_lr_fn="match_rms_adamw")


IN_PLAY: dict[str, Off] = {
    "Compiled attention": replaced(models__local__attention__can_tile=nothing),
    "Packed linears": replaced(models__local__network__pack_frozen_layers=nothing),
}
IN_TRAINING: dict[str, Off] = {
    "Packed linears": replaced(trainers__fitting__pack_frozen_layers=nothing),
    "Batched Muon": replaced(trainers__fitting__BatchedMuon=TorchMuon),
}


def playing(name: str, seeds: int, calls: list[Json]) -> list[float]:
    """Seconds to score the calls round by round, and to write one round's replies."""
    written = Condition(
        scenario="prisoners_dilemma", params={"rounds": 1}, mode="constrained", sampling=Sampling(max_tokens=12)
    )
    with tempfile.TemporaryDirectory() as folder, open_model(name, BackendSettings()) as backend:
        asyncio.run(backend.score(WARM_UP))
        seconds = play(written, backend, seeds, Path(folder))[0]
        return [seconds_to_score(backend, calls), seconds]


def training(name: str, calls: list[Json]) -> list[float]:
    """Seconds from the end of the first step to that of the last. torch's Muon cannot whiten, so neither does."""
    settings = TrainSettings(optimizer="muon", top_layers=0.5, batch_size=2, trl={"max_steps": STEPS + 1})
    asked = [{**call["request"], "number": number} for number, call in enumerate(calls[-8:])]
    reply = {"text": '{"action": "Defect"}', "ends_turn": True}
    marks, real = [], transformers.DefaultFlowCallback.on_step_end

    def marked(*given: Any, **named: Any) -> Any:
        marks.append(time.monotonic())
        return real(*given, **named)

    with tempfile.TemporaryDirectory() as folder, patch.object(transformers.DefaultFlowCallback, "on_step_end", marked):
        rows = [{"prompt": one["messages"], "chosen": reply, "group": one["number"]} for one in asked]
        write_records(path := Path(folder) / "rows.jsonl", rows)
        train(path, name, BackendSettings(), None, settings, Path(folder) / "train")
    return [marks[-1] - marks[0]]


def compare(works: list[str], pieces: dict[str, Off], seconds: Callable[[], list[float]], repeats: int) -> None:
    """In turns, and by the quickest of each, since a disturbance only ever adds time."""
    found: dict[str, list[list[float]]] = {}
    for _ in range(repeats):
        for piece, off in {"": nullcontext, **pieces}.items():
            with off():
                found.setdefault(piece, []).append(seconds())
    best = {piece: list(map(min, zip(*times, strict=True))) for piece, times in found.items()}
    for piece in pieces:
        for work, ours, without in zip(works, best[""], best[piece], strict=True):
            print(f"| {piece} | {work} | {ours:.1f} s | {without:.1f} s | {1 - ours / without:.0%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=SMALL)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    calls = random_play((given := parser.parse_args()).seeds, rounds=6)
    print("| Piece | Work | With it | Without | Saves |\n|---|---|---|---|---|")
    compare(
        ["Choice mode", "Written replies"], IN_PLAY, lambda: playing(given.model, given.seeds, calls), given.repeats
    )
    compare(["Training"], IN_TRAINING, lambda: training(given.model, calls), given.repeats)


if __name__ == "__main__":
    main()
