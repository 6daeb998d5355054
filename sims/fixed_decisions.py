"""Decisions to put to a model outside any run: from a log, or from scripted play, which no model shapes."""

import heapq
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed
from socgym.core.settings import override
from socgym.models.base import Sampling
from socgym.models.recorded import Address
from socgym.models.scripted import ScriptedModel
from socgym.models.unrecorded import Unrecorded
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import MAIN, Decision
from socgym.sims.engine import Run
from socgym.sims.policies import Outcome
from socgym.sims.simulation import model_decisions
from socgym.sims.spreads import compared_fields
from socgym.sims.wording.axes import Wording

FIRST_SEED = 500_000_000
"""Between the seeds of audits and those of training."""


class Fixed(NamedTuple):
    address: Address
    decision: Decision


def logged_decisions(folder: Path, count: int, condition: Condition) -> list[Fixed]:
    """A random sample of the main decisions, so that a state counts as often as the runs reached it."""
    every = (Fixed(Address.of(record), Decision.from_json(record["decision"])) for record in model_decisions(folder))
    sample = heapq.nsmallest(
        count,
        (one for one in every if compared_fields(one.decision, condition)),
        key=lambda one: (one.address.purpose != MAIN, derive_seed("probe", *one.address)),
    )
    if not sample:
        raise SocgymError(f"{folder} has only answers in words, and no classifier, so there is nothing to probe")
    return [one for one in sample if one.decision.answer[0].name == sample[0].decision.answer[0].name]


def with_params(condition: Condition, changes: Mapping[str, object]) -> Condition:
    dotted = {f"params.{key}": value for key, value in changes.items()}
    return Condition.parse(override(condition.as_json(), dotted), "the change")


def unworded(condition: Condition) -> Condition:
    """Without all that is about asking a model, and so cannot change scripted play."""
    asking = {"wording": Wording(), "policy": "direct", "stream": 0}
    # A program's decisions hold how they are to be asked.
    return condition.model_copy(
        update=asking | ({} if condition.is_program else {"mode": "choice", "sampling": Sampling()})
    )


class _Enough(Exception):
    pass


async def played_decisions(condition: Condition, script: str, seed: int, steps: int | None = None) -> list[Fixed]:
    """Those that the model under study would face in one scripted run, or in its first `steps` that have any."""
    found, reached = list[Fixed](), set[int]()

    def keep(address: Address, outcome: Outcome) -> None:
        if outcome.mode != "scripted" and not outcome.model:
            reached.add(address.step)
            if steps and len(reached) > steps:
                raise _Enough
            found.append(Fixed(address, outcome.decision))

    with suppress(_Enough):
        run = Run(seed, unworded(condition), Unrecorded(ScriptedModel(script)), keep)
        await find_scenario(condition.scenario).play(run, condition.scenario_params())
    return sorted(found, key=lambda one: derive_seed(*one.address))
