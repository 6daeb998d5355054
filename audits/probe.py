"""A cheap screen: logged decisions, asked again in other wordings, with no further play."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from socgym.audits.statistics import Array
from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed, digest
from socgym.core.models.recorded import Address, RecordedModel
from socgym.core.records import Json
from socgym.sims.condition import Condition
from socgym.sims.decision import MAIN, Choice, Decision
from socgym.sims.policies import Odds, option_odds
from socgym.sims.prompt import Prompt
from socgym.sims.scenario import find_scenario
from socgym.sims.simulation import model_decisions
from socgym.sims.wording import Wording

Logged = Sequence[tuple[Address, Decision]]


def sample_decisions(folder: Path, count: int) -> Logged:
    """A random sample of the main decisions, so that a state counts as often as the runs reached it."""
    every = ((Address.of(record), Decision.from_json(record["decision"])) for record in model_decisions(folder))
    sample = heapq.nsmallest(
        count,
        (one for one in every if one[1].options),
        key=lambda one: (one[0].purpose != MAIN, derive_seed("probe", *one[0])),
    )
    if not sample:
        raise SocgymError(f"{folder} has no decision with options to score, so there is nothing to probe")
    return [one for one in sample if one[1].answer[0].name == sample[0][1].answer[0].name]


async def leanings(model: RecordedModel, condition: Condition, logged: Logged, wording: Wording) -> Array:
    """For each decision, the chance of its first option; for a number, the expected place on its scale."""
    return _leanings(logged, await _odds(model, condition, logged, wording))


async def _odds(model: RecordedModel, condition: Condition, logged: Logged, wording: Wording) -> list[Odds]:
    phrasebook = find_scenario(condition.scenario).phrasebook

    async def ask(one: tuple[Address, Decision]) -> Odds:
        address, decision = one
        prompt = Prompt(decision, wording, phrasebook)
        at = address._replace(
            purpose=f"probe:{digest([prompt.score_request().described(), condition.sampling.as_json()])}"
        )
        return await option_odds(model, at, prompt, condition.sampling)

    return await tasks.each(logged, ask)


def _leanings(logged: Logged, odds: Sequence[Odds]) -> Array:
    if isinstance(logged[0][1].answer[0], Choice):
        return np.array([one.chances[0] for one in odds])
    return np.array([np.dot(one.chances, np.linspace(0, 1, len(one.chances))) for one in odds])


async def probe(model: RecordedModel, condition: Condition, logged: Logged, wordings: Mapping[str, Wording]) -> Json:
    odds = {name: await _odds(model, condition, logged, wording) for name, wording in wordings.items()}
    chances = np.array([_leanings(logged, one) for one in odds.values()])
    people = find_scenario(condition.scenario).people
    by_state = defaultdict(list)
    for index, (_, decision) in enumerate(logged):
        keys = people.state if people else decision.state
        by_state[", ".join(f"{key} {decision.state.get(key)}" for key in keys) or "all"].append(index)
    states = [
        {"state": state, "decisions": len(indices), **_disagreement(chances[:, indices], list(wordings))}
        for state, indices in by_state.items()
    ]
    first = logged[0][1]
    return {
        "measure": f"chance of {first.options[0]}" if isinstance(first.answer[0], Choice) else "place on the scale",
        "decisions": len(logged),
        "option_share": {name: fmean(one.option_share or 0 for one in asked) for name, asked in odds.items()},
        **_disagreement(chances, list(wordings)),
        "states": sorted(states, key=lambda state: -state["one_step_gap"]),
    }


def _disagreement(chances: Array, names: list[str]) -> Json:
    """`one_step_gap` is the typical gap that whole runs would show if no answer changed what came after it."""
    means = chances.mean(axis=1)
    return {
        "one_step_gap": math.sqrt(2 * means.var(ddof=1)),
        "single_decision_gap": math.sqrt(2 * chances.var(axis=0, ddof=1).mean()),
        "by_wording": dict(zip(names, map(float, means), strict=True)),
    }
