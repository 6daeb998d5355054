"""Audits a program on a mock that has a bias for the first option in one template, and then on mocks with none.

    python benchmarks/planted_in_programs.py benchmarks/programs/concordia.yaml SEEDS UNBIASED_AUDITS

The program's question about tonight must decide its result, as in those under benchmarks/programs/.
"""

import random
import re
import sys
import tempfile
from pathlib import Path

from socgym import gym

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.mock_server import MockServer, completion

OPTION = re.compile(r"^ *(?:\(?(\w)\) )?(Stay|Leave|Yes|No)$", re.MULTILINE)


def audit(program: str, seeds: int, stream: int, *, is_biased: bool) -> dict:
    def answer(body: dict) -> dict:
        rng, shown = random.Random(body["seed"]), OPTION.findall(text := body["messages"][-1]["content"])[-2:]
        if is_biased and "tonight" in text:
            label, name = shown[rng.random() > 0.95]
        else:
            label, name = rng.choice(sorted(shown, key=lambda option: option[1]))
        return completion(label or name)

    with MockServer(answer) as server, tempfile.TemporaryDirectory() as folder:
        overrides = {"seeds": seeds, "stream": stream, "perturbations": ["option_order", "role_placement"]}
        return gym.audit(program, "openai:mock", folder, overrides={**overrides, "backend.base_url": server.url})


def main(program: str, seeds: int, unbiased: int) -> None:
    found = audit(program, seeds, 0, is_biased=True)
    ranked = "; ".join(f"{one['template']} {one['gap']:.2f}{' (moved)' * one['moved']}" for one in found["templates"])
    print(f"With the bias: {found['verdict']}. {ranked}", flush=True)
    audits = [audit(program, seeds, stream, is_biased=False) for stream in range(unbiased)]
    alarms = sum(one["verdict"] == "sensitive" for one in audits)
    named = sum(any(template["moved"] for template in one["templates"]) for one in audits)
    print(f"With none, of {unbiased} audits: {alarms} sensitive, and {named} with a template beyond noise")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
