"""Single decisions put to the model outside any run: its response to a real change, and its free replies."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean

from socgym.core import tasks
from socgym.core.hashing import derive_seed
from socgym.core.models.base import GenerateRequest, Sampling
from socgym.core.models.recorded import Address, RecordedModel
from socgym.core.records import Json
from socgym.sims.agents.memory import within_window
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision
from socgym.sims.parsing import Unparsed
from socgym.sims.policies import ModelPolicy, option_odds
from socgym.sims.prompt import Prompt
from socgym.sims.scenario import find_scenario

_WRITTEN_REPLIES = 5


def askings(condition: Condition) -> int:
    """How often each fixed state is put. A model that writes its answers may have no probabilities to give."""
    return 1 if condition.mode == "choice" else _WRITTEN_REPLIES


async def responses(model: RecordedModel, cell: str, condition: Condition) -> list[float]:
    """For each of the scenario's pairs of states, how much likelier its option is in the first than the second."""
    scenario = find_scenario(condition.scenario)
    if (contrast := scenario.contrast) is None:
        return []

    async def chance(asking: int, index: int, state: Decision) -> tuple[float, float]:
        """Also how likely any usable answer is."""
        address, decision = Address(asking, index, cell, "response"), within_window(state, condition.memory)
        if condition.mode == "choice":
            prompt = Prompt(decision, condition.wording, scenario.phrasebook)
            odds = await option_odds(model, address, prompt, condition.sampling)
            return contrast.chance(state, odds.chances), 1 if odds.option_share is None else odds.option_share
        written = await ModelPolicy(model, condition).decide(address, decision, plans=False)
        answer = written.answer[state.answer[0].name]
        return contrast.chance(state, [option == answer for option in state.options]), not written.fallback

    async def difference(asked: tuple[int, int]) -> float:
        number, asking = asked
        high, low = await tasks.each(enumerate(pairs[number], 2 * number), lambda state: chance(asking, *state))
        # An unusable reply shows no response.
        return (high[0] - low[0]) * min(high[1], low[1])

    pairs, times = contrast.pairs(condition.scenario_params()), askings(condition)
    differences = await tasks.each(product(range(len(pairs)), range(times)), difference)
    return [fmean(differences[first : first + times]) for first in range(0, len(differences), times)]


async def free_replies(model: RecordedModel, cell: str, condition: Condition, records: Sequence[Json]) -> Json:
    """How many of the logged decisions get a valid reply at the first try, when nothing holds the model to a format."""
    phrasebook = find_scenario(condition.scenario).phrasebook

    async def is_valid(record: Json) -> bool:
        prompt = Prompt(Decision.from_json(record["decision"]), condition.wording, phrasebook)
        address = Address.of(record)._replace(purpose=f"{record['purpose']}:free:{cell}")
        return await is_valid_reply(model, address, prompt, condition.sampling)

    return {"asked": len(records), "valid": sum(await tasks.each(records, is_valid))}


async def is_valid_reply(model: RecordedModel, address: Address, prompt: Prompt, sampling: Sampling) -> bool:
    reply = await model.generate(
        address, GenerateRequest(prompt.messages, sampling, derive_seed(*address), prompt.schema)
    )
    try:
        return (reply.is_beginning or not reply.failure) and bool(prompt.parse(reply.text, cut=reply.is_beginning))
    except Unparsed:
        return False
