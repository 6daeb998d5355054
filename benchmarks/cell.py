"""A 30-seed, 10-round, two-agent cell with the demo's adapter, beside plain transformers. Float32 on both sides.

Loading is not timed. The baselines are timed on the same number of calls from each round, and scaled to the cell.
Choice mode is the median of five plays, each with an empty cache.
Where there is a GPU and vLLM, the cell is also played through vLLM.

Run: python benchmarks/cell.py
"""

import asyncio
import importlib.util
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from baselines import Plain
from workload import ROUNDS, SAMPLINGS, SEEDS, WARM_UP, arguments, cell, demo_config, play

from socgym.core.records import Json
from socgym.models.base import Backend, ScoreRequest
from socgym.models.local.loading import pick_device
from socgym.models.opening import open_model
from socgym.models.settings import BackendSettings

REPEATS = 5
TOLERANCE = {"transformers": 1e-3, "vllm": 1e-2}


def from_each_round(calls: Sequence[Json], count: int) -> list[Json]:
    return [call for step in range(1, ROUNDS + 1) for call in [c for c in calls if c["step"] == step][:count]]


def requests(calls: Sequence[Json]) -> list[Json]:
    return [call["request"] for call in calls]


def check_probabilities(plain: Plain, backend: Backend, calls: Sequence[Json], tolerance: float) -> float:
    """Of the options as the prompt spells them, which is all that the baseline scores."""
    scores = [asyncio.run(backend.score(ScoreRequest(**request))).probabilities for request in requests(calls)]
    pairs = zip(scores, map(plain.probabilities, requests(calls)), strict=True)
    largest = max(abs(one - other) for ours, theirs in pairs for one, other in zip(ours, theirs, strict=True))
    if largest > tolerance:
        raise SystemExit(f"probabilities differ from the baseline's by {largest:.2g}")
    return largest


def row(work: str, ours: str, baseline: str, ratio: str) -> None:
    print(f"| {work} | {ours} | {baseline} | {ratio} |", flush=True)


def compare(engine: str, name: str, settings: BackendSettings, demo: Path, plain: Plain, sampled_as: str) -> None:
    def timed(mode: str) -> tuple[float, list[Json]]:
        with tempfile.TemporaryDirectory() as folder, open_model(name, settings, demo / "adapter") as backend:
            asyncio.run(backend.score(WARM_UP))
            return play(cell(mode, sampled_as), backend, SEEDS, Path(folder))

    print(f"\n| Sampled as in {sampled_as}, on {plain.model.device} | socgym with {engine} | Baseline | Ratio |")
    print("|---|---|---|---|")
    plays = [timed("choice") for _ in range(REPEATS)]
    seconds, calls = median(seconds for seconds, _ in plays), plays[0][1]
    a_generate, length = plain.seconds_a_generate(requests(from_each_round(calls, 2)), SAMPLINGS[sampled_as])
    one_by_one = a_generate * len(calls)
    row("Choice mode; `generate`", f"{seconds:.1f} s", f"{one_by_one:,.0f} s", f"{one_by_one / seconds:.1f}×")
    batched = plain.seconds_a_prompt_in_batches(requests(from_each_round(calls, 8))) * len(calls)
    row("Choice mode; padded batches", f"{seconds:.1f} s", f"{batched:,.0f} s", f"{batched / seconds:.1f}×")
    prompts = [plain.tokens(plain.text(request)) for request in requests(calls)]
    free_seconds, free_calls = timed("free")
    row("Free mode; `generate`", f"{free_seconds:.0f} s", f"{one_by_one:,.0f} s", f"{one_by_one / free_seconds:.1f}×")
    with open_model(name, settings, demo / "adapter") as backend:
        difference = check_probabilities(plain, backend, from_each_round(calls, 1), TOLERANCE[engine])
    written = sum(len(plain.tokens(call["reply"]["text"])) + 1 for call in free_calls) / len(free_calls)
    print(
        f"\n{len(calls)} decisions have {sum(map(len, prompts)):,} prompt tokens. "
        f"Probabilities differ by at most {difference:.1g}. "
        f"Free mode made {len(free_calls)} calls of {written:.0f} tokens, and the baseline's replies have {length:.0f}."
    )


def main() -> None:
    demo = arguments(__doc__).parse_args().demo
    name, device = demo_config(demo)["model"], pick_device(BackendSettings())
    plain = Plain(name, demo / "adapter", device)
    for sampled_as in SAMPLINGS:
        compare("transformers", name, BackendSettings(), demo, plain, sampled_as)
        if device.type == "cuda" and importlib.util.find_spec("vllm"):
            half_the_gpu = BackendSettings(vllm={"gpu_memory_utilization": 0.5})
            compare("vllm", f"vllm:{name}", half_the_gpu, demo, plain, sampled_as)


if __name__ == "__main__":
    main()
