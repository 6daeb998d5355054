"""Whether the allowance for bfloat16, measured on its own short prompts, covers the errors in scenarios' prompts.

Run: python benchmarks/rounding.py [MODEL]
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from socgym import gym
from socgym.core import tasks
from socgym.core.records import read_records
from socgym.models.base import ScoreRequest
from socgym.models.local.backend import LocalModel
from socgym.models.settings import BackendSettings

SCENARIOS = ("prisoners_dilemma", "bystander", "vaccination", "jury", "migration")
PROMPTS = 12


def requests_of(scenario: str) -> list[ScoreRequest]:
    with tempfile.TemporaryDirectory() as folder:
        gym.simulate(scenario, "scripted:random", folder, seeds=3)
        asked = {repr(call["request"]): call["request"] for call in read_records(Path(folder) / "calls.jsonl")}
    scored = [ScoreRequest(**one) for _, one in sorted(asked.items()) if "options" in one]
    return scored[:: max(len(scored) // PROMPTS, 1)][:PROMPTS]


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = LocalModel(name, BackendSettings(dtype="bfloat16"))
    reach = tasks.run_to_end(model.rounding.reach(model))
    print(f"The allowance is {reach:.3f} in log-odds.\n")
    print("| Scenario | Mean error | Largest | Within it |\n|---|---|---|---|")
    for scenario in SCENARIOS:
        errors = [abs(one) for one in tasks.run_to_end(model.rounding.errors(model, requests_of(scenario)))]
        within = sum(one <= reach for one in errors)
        print(f"| {scenario} | {fmean(errors):.3f} | {max(errors):.3f} | {within} of {len(errors)} |", flush=True)


if __name__ == "__main__":
    main()
