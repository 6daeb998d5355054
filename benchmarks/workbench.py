"""How long the workbench takes to serve pages of a run with a million decisions, beside reading its log once.

Run: python benchmarks/workbench.py [FOLDER]

The run is one echo chamber with a scripted model. Given a folder, it is kept there, and not played again.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

from socgym import gym
from socgym.core.records import read_records

AGENTS = 130_000
TIMES = 5


def main(home: Path, cache: str) -> None:
    settings = {"params.agents": AGENTS, "mode": "free"}
    decisions = gym.simulate("echo_chamber", "scripted:random", home / "large", seeds=1, overrides=settings)[
        "decisions"
    ]
    started = time.monotonic()
    for last in read_records(home / "large/decisions.jsonl"):  # noqa: B007
        pass
    baseline = time.monotonic() - started
    print(f"{decisions:,} decisions, whose log takes {baseline:.1f} s to read\n")
    where = f"path=large&seed=0&step={last['step']}&actor={last['actor']}&purpose={last['purpose']}"
    command = [sys.executable, "-m", "socgym.gym", "serve", str(home), "--port=0", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"XDG_CACHE_HOME": cache}
    ) as server:
        assert server.stdout
        served = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")

        def seconds(route: str) -> float:
            """Until the page itself comes, and not the one that says that it is indexing."""
            started = time.monotonic()
            while (
                b"Indexing"
                in urlopen(f"http://127.0.0.1:{served['port']}/{route}?{where}&token={served['token']}").read()
            ):
                pass
            return time.monotonic() - started

        try:
            print(
                "| Page | First, with indexing | Then: median | Slowest | Reading the log ÷ median |\n"
                + "|---" * 5
                + "|"
            )
            for route in ("experiment", "run", "agent", "decision"):
                first, *later = (seconds(route) for _ in range(TIMES + 1))
                usual = statistics.median(later)
                print(
                    f"| {route} | {first:.1f} s | {usual:.2f} s | {max(later):.2f} s | {baseline / usual:.0f}× |",
                    flush=True,
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as runs, tempfile.TemporaryDirectory() as index:
        main(Path(sys.argv[1] if sys.argv[1:] else runs), index)
