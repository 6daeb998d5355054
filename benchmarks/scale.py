"""Processor time and peak memory of one connected echo chamber, with rendering, parsing and logging on.

The model is scripted, and writes free replies. The baseline is the least that any logging simulator must do: encode
and write the same records, here with the standard library's json.

Run: python benchmarks/scale.py [AGENTS ...]
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from socgym import gym
from socgym.core.records import read_records
from socgym.sims.agents.networks import neighbours
from socgym.sims.scenarios import echo_chamber

SIZES = (10_000, 30_000, 100_000)
SAMPLE = 20_000


def build(agents: int) -> tuple[float, float]:
    """Seconds, and the share of agents in the largest connected part."""
    import networkx as nx

    started = time.monotonic()
    params = echo_chamber.Params(agents=agents)
    users = params.populate("user", 0)
    contacts = neighbours(echo_chamber.connect(users, params, random.Random(0)), params.ids)
    seconds = time.monotonic() - started
    return seconds, max(map(len, nx.connected_components(nx.from_dict_of_lists(contacts)))) / agents


def play(agents: int) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder, settings = Path(name), {"params.agents": agents, "mode": "free"}
        gym.simulate("echo_chamber", "scripted:random", folder / "warm", seeds=1, overrides={"params.rounds": 1})
        started = time.process_time()
        decisions = gym.simulate("echo_chamber", "scripted:random", folder / "a", seeds=1, overrides=settings)[
            "decisions"
        ]
        each = (time.process_time() - started) / decisions
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        disk = sum(path.stat().st_size for path in (folder / "a").rglob("*")) / decisions
        logs = [
            islice(read_records(folder / "a" / f"{log}.jsonl"), decisions // 4, None) for log in ("calls", "decisions")
        ]
        records = [record for log in logs for record in islice(log, SAMPLE)]
        started = time.process_time()
        with (folder / "baseline").open("wb", buffering=0) as file:
            for record in records:
                file.write(json.dumps(record).encode() + b"\n")
        baseline = (time.process_time() - started) / (len(records) / 2)
    seconds, connected = build(agents)
    return (
        f"| {agents:,} | {connected:.1%} | {seconds:.1f} s | {decisions:,} | {each * 1000:.3f} ms "
        f"| {each / baseline:.1f}× | {memory:,.0f} MB | {disk:,.0f} bytes |"
    )


def main() -> None:
    if sys.argv[1:2] == ["--one"]:
        return print(play(int(sys.argv[2])))
    print("| Agents | Connected | Building | Decisions | CPU a decision | ÷ baseline | Peak memory | Disk a decision |")
    print("|---" * 8 + "|", flush=True)
    for agents in sys.argv[1:] or SIZES:
        subprocess.run([sys.executable, __file__, "--one", str(agents)], check=True)


if __name__ == "__main__":
    main()
