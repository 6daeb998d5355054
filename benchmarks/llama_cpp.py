"""Scoring a cell of random moves, beside llama.cpp's server with its prompt cache, in float32 and in 8 bits.

The server gets one request a decision, for one token and its likeliest others, in the order that suits its cache best:
each agent's rounds one after another. It is timed on some of the runs, and scaled. Errors are against a
plain float32 pass. It needs a quiet processor. Without --server, micromamba installs conda-forge's build, which uses
no AVX and so flatters socgym.

Run: python -m benchmarks.llama_cpp [MODEL] [--seeds N] [--checked N] [--cache-mb N] [--server PATH]
"""

import argparse
import asyncio
import json
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from scipy.special import expit, logit

from benchmarks.workload import SMALL, WARM_UP, random_play, seconds_to_score
from socgym.core.records import Json
from socgym.models.base import ScoreRequest, normalise
from socgym.models.local.chat import Chat
from socgym.models.local.exact import exact_margins
from socgym.models.local.files import find_model
from socgym.models.opening import open_model
from socgym.models.sequences import split_shared
from socgym.models.settings import BackendSettings
from tests.servers.gguf_file import write_gguf
from tests.servers.installing import install_llama_cpp
from tests.servers.test_llama_cpp import is_healthy
from tests.support import wait_for

RUNS_TIMED = 2
OURS = {"float32": {}, "8-bit": {"cpu_int8": True}}
FLAGS = {"F32": "--cache-type-k f32 --cache-type-v f32 --flash-attn off", "Q8_0": ""}


@contextmanager
def serving(program: Path, weights: Path, flags: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags += f" --host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --threads {torch.get_num_threads()}"
    command, url = [program, "--model", weights, *flags.split()], f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            if not wait_for(lambda: is_healthy(url), 300):
                raise SystemExit("llama.cpp did not start")
            yield url
        finally:
            server.terminate()


def first_chance(url: str, prompt: list[int], firsts: list[int]) -> float:
    body = {"prompt": prompt, "n_predict": 1, "n_probs": 20, "temperature": 0, "cache_prompt": True}
    with urllib.request.urlopen(f"{url}/completion", json.dumps(body).encode()) as answer:
        likeliest = json.load(answer)["completion_probabilities"][0]["top_logprobs"]
    found = {one["id"]: one["logprob"] for one in likeliest}
    return normalise([found.get(token, -100) for token in firsts])[0]


def largest_error(chances: list[float], margins: list[float]) -> str:
    """In points, and in log-odds, which also show the error of a nearly certain answer."""
    return f"{100 * abs(chances - expit(margins)).max():.2g} | {abs(logit(chances) - margins).max():.2g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?", default=SMALL)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--checked", type=int, default=8, help="prompts on which errors are measured")
    parser.add_argument("--cache-mb", type=int, default=512)
    parser.add_argument("--server", type=Path, help="a llama-server that was built for this processor")
    given = parser.parse_args()
    program = given.server or install_llama_cpp()
    files = find_model(given.model, None)
    chat = Chat(files)

    def sequences(call: Json) -> list[list[int]]:
        asked = call["request"]
        return chat.encode(asked["messages"], [asked["prefix"] + option for option in asked["options"]])

    calls, seconds, ours = random_play(given.seeds), {}, {}
    timed = sorted((one for one in calls if one["run"] < RUNS_TIMED), key=lambda one: (one["run"], one["actor"]))
    checked = slice(None, None, -(-len(timed) // given.checked))
    for kind, settings in OURS.items():
        with open_model(given.model, BackendSettings(device="cpu", cache_mb=given.cache_mb, **settings)) as backend:
            asyncio.run(backend.score(WARM_UP))
            seconds[kind] = seconds_to_score(backend, calls)
            scores = (asyncio.run(backend.score(ScoreRequest(**one["request"]))) for one in timed[checked])
            ours[kind], computed = [one.probabilities[0] for one in scores], backend.scheduler.tokens_computed
    asked = [(root, [one[0] for one in ends]) for root, ends in (split_shared(sequences(one)) for one in timed)]
    pairs = [*map(sequences, timed[checked]), *([[*root, one] for one in ends] for root, ends in asked[checked])]
    margins, half = exact_margins(files, None, pairs), len(pairs) // 2
    print(f"{given.model}: {len(calls)} decisions, for which socgym computed {computed:,} tokens.\n")
    print("| Engine | Seconds | ÷ socgym's in float32 | In 8 bits | Largest error, in points | In log-odds |")
    print("|---|---|---|---|---|---|")
    for kind, chances in ours.items():
        print(f"| socgym, {kind} | {seconds[kind]:.1f} | | | {largest_error(chances, margins[:half])} |", flush=True)
    with tempfile.TemporaryDirectory() as place:
        for kind, flags in FLAGS.items():
            with serving(program, write_gguf(Path(place) / "weights.gguf", given.model, kind), flags) as url:
                first_chance(url, *asked[0])
                began = time.monotonic()
                chances = [first_chance(url, *one) for one in asked]
                theirs = (time.monotonic() - began) * len(calls) / len(asked)
            error = largest_error(chances[checked], margins[half:])
            ratios = " | ".join(f"{theirs / own:.1f}×" for own in seconds.values())
            print(f"| llama.cpp, {kind} | {theirs:.1f} | {ratios} | {error} |", flush=True)


if __name__ == "__main__":
    main()
