"""How many of 16 descriptions a model turns into a scenario that passes every check.

Run: python benchmarks/authoring.py --model M [--first N] [--out DIR] [--set KEY=VALUE]

None of them is in the library. A scenario fits if it also has as many roles, and the kind of answer, that its
description asks for. That is a floor: whether it means the same needs a reader.
"""

import argparse
import asyncio
import shutil
import time
from collections import Counter
from pathlib import Path

from socgym import gym
from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.settings import parse_overrides
from socgym.core.yamlfiles import read_yaml
from socgym.research.advisers import open_adviser
from socgym.research.asking import Adviser
from socgym.research.authoring.drafts import open_draft
from socgym.research.authoring.writing import DESCRIPTION, Unfinished, Writer

# By name: the description, its roles, and its kind of answer.
TASKS = {
    "lake": (
        "Five fishers each catch 0 to 6 fish a year from a shared lake that regrows. Measure the stock.",
        1,
        "number",
    ),
    "beauty": (
        "Ten players name a number from 0 to 100. The nearest to two thirds of the mean wins. Five rounds.",
        1,
        "number",
    ),
    "stag": ("Hunters in pairs choose stag or hare. Stag pays 4 if both choose it, else 0. Hare pays 2.", 1, "options"),
    "bar": ("Twenty people decide weekly whether to visit a bar, which is fun only if at most 12 come.", 1, "options"),
    "bank": (
        "Depositors withdraw or wait. The bank fails if over half withdraw. Measure how often it fails.",
        1,
        "options",
    ),
    "auction": ("Four bidders with private values bid for one painting. The highest pays their own bid.", 1, "number"),
    "lemons": (
        "Sellers know their car's quality and name a price. Buyers accept or refuse without knowing it.",
        2,
        "number",
    ),
    "tax": (
        "Citizens earn 100 and declare any part of it. One in ten is audited and fined for what they hid.",
        1,
        "number",
    ),
    "turnout": ("Supporters of two parties vote at a small cost, or stay home. Measure turnout.", 1, "options"),
    "bribe": (
        "Firms offer officials a bribe of 0 to 10. Officials take it or report it. Measure corruption.",
        2,
        "number",
    ),
    "rumour": ("People on a network who have heard a rumour pass it to their neighbours, or keep quiet.", 1, "options"),
    "solar": ("Households on a grid see which neighbours have solar panels, and buy one or wait.", 1, "options"),
    "strike": ("Workers vote on whether to strike. An employer then offers a raise of 0 to 5.", 2, "options"),
    "plea": (
        "A prosecutor offers a sentence of 1 to 10 years. A defendant takes the plea or goes to trial.",
        2,
        "number",
    ),
    "roads": (
        "Commuters pick the bridge or the tunnel each day. Each gets slower the more people take it.",
        1,
        "options",
    ),
    "children": (
        "Couples choose to have 0 to 4 children, knowing their neighbours' average. Measure fertility.",
        1,
        "number",
    ),
}


async def outcome(name: str, adviser: Adviser, out: Path) -> str:
    """What `socgym new` does, but with one model for all descriptions, so that their calls are batched."""
    description, roles, answer = TASKS[name]
    with open_draft(out / name) as draft:
        draft.write(DESCRIPTION, f"{description}\n", digest(description))
        try:
            await Writer(draft, adviser).write(None)
        except Unfinished as left:
            return f"stopped at {left.file}"
    if not (result := await asyncio.to_thread(gym.new, None, out / name))["ok"]:
        return f"stopped at {result['errors'][0].partition(':')[0]}"
    file = read_yaml(out / name / "scenario.yaml")
    fits = len(file["roles"]) >= roles and any(phase.get(answer) for phase in file["phases"])
    return "passes and fits" if fits else "passes, and does not fit"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--first", type=int, help="only so many of the descriptions")
    parser.add_argument("--out", type=Path, default=Path("runs/authoring"))
    parser.add_argument("--set", action="append", default=[])
    given, start = parser.parse_args(), time.monotonic()
    with open_adviser(given.model, given.out, parse_overrides(given.set)) as adviser:
        if not adviser:
            parser.error("a scripted model writes no scenario")

        async def once(name: str) -> str:
            # Giving a failed draft's command again would buy it more repairs.
            if not (kept := given.out / f"{name}.txt").exists():
                shutil.rmtree(given.out / name, ignore_errors=True)
                kept.write_text(await outcome(name, adviser, given.out))
            print(f"{name}: {kept.read_text()}", flush=True)
            return kept.read_text()

        outcomes = Counter(tasks.run_to_end(tasks.each(list(TASKS)[: given.first], once)))
    print(*(f"{count} of {outcomes.total()}: {how}" for how, count in outcomes.most_common()), sep="\n")
    print(f"{(time.monotonic() - start) / 60:.0f} minutes")


if __name__ == "__main__":
    main()
