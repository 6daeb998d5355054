"""The GPU memory that playing and training take, beside what a plan says of them. It needs a GPU to itself.

Each has a process of its own, in bfloat16, on prompts of the length that plans assume. The peak is the driver's
figure, so it counts CUDA itself and what torch keeps in reserve.

Run: python benchmarks/gpu_memory.py MODEL [--work play sft dpo sft-zero-2 dpo-zero-3]
"""

import argparse
import random
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from socgym.core import tasks
from socgym.core.records import write_records
from socgym.models.base import GenerateRequest, Message, Sampling
from socgym.models.memory_needed import CUDA_ITSELF, bytes_to_play
from socgym.models.opening import open_model
from socgym.models.settings import BackendSettings
from socgym.models.sizes import GB, size_of
from socgym.trainers.memory_needed import TOKENS_AN_EXAMPLE, bytes_to_train
from socgym.trainers.settings import TrainSettings
from socgym.trainers.training import train

BACKEND = BackendSettings(dtype="bfloat16", cache_mb=8192)
AS_SHIPPED = {"top_layers": 0.5, "anchor": 0.6}
TRAININGS = {
    "sft": TrainSettings(**AS_SHIPPED),
    "dpo": TrainSettings(**AS_SHIPPED, method="dpo"),
    "sft-zero-2": TrainSettings(**AS_SHIPPED, zero=2),
    "dpo-zero-3": TrainSettings(**AS_SHIPPED, method="dpo", zero=3),
}
CALLS, ROWS, REPLY_TOKENS, TEMPLATE_TOKENS = 256, 12, 48, 40


def words(tokens: int, seed: int) -> str:
    return " ".join(random.Random(seed).choices(["we", "you", "they", "give", "take", "more", "less"], k=tokens))


def prompt(seed: int) -> list[Message]:
    return [{"role": "user", "content": words(TOKENS_AN_EXAMPLE - REPLY_TOKENS - TEMPLATE_TOKENS, seed)}]


def do(work: str, name: str) -> None:
    if work == "play":
        sampling = Sampling(temperature=0.3, top_p=0.95, max_tokens=REPLY_TOKENS)
        with open_model(name, BACKEND) as model:
            requests = [GenerateRequest(prompt(seed), sampling, seed) for seed in range(CALLS)]
            tasks.run_to_end(tasks.each(requests, model.generate))
        return
    chosen, rejected = ({"text": words(REPLY_TOKENS, seed), "ends_turn": True} for seed in (-1, -2))
    with tempfile.TemporaryDirectory() as place:
        rows = ({"prompt": prompt(seed), "chosen": chosen, "rejected": rejected, "group": seed} for seed in range(ROWS))
        write_records(path := Path(place, "rows.jsonl"), rows)
        train(path, name, BACKEND, None, TRAININGS[work], Path(place, "train"))


def bytes_in_use() -> int:
    command = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) << 20


def peak_of(work: str, name: str) -> int:
    idle = peak = bytes_in_use()
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        done = fresh.submit(do, work, name)
        while not done.done():
            peak = max(peak, bytes_in_use())
            time.sleep(0.05)
        done.result()
    return peak - idle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--work", nargs="+", choices=["play", *TRAININGS], default=["play", *TRAININGS])
    given = parser.parse_args()
    if not (size := size_of(given.model)):
        raise SystemExit(f"cannot read the sizes of {given.model}")
    print("| Work | Planned, GB | Peak | Peak ÷ planned |\n|---|---|---|---|")
    for work in given.work:
        own = bytes_to_train(size, TRAININGS[work], BACKEND)[0] if work in TRAININGS else bytes_to_play(size, BACKEND)
        planned, peak = own + CUDA_ITSELF, peak_of(work, given.model)
        print(f"| {work} | {planned / GB:.1f} | {peak / GB:.1f} | {peak / planned:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
