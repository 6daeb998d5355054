"""Single decisions put to the model outside any run: its response to a real change, and its free replies."""

from collections.abc import Sequence

from socgym.core import tasks
from socgym.core.hashing import derive_seed
from socgym.core.models.base import GenerateRequest, Sampling
from socgym.core.models.recorded import Address, RecordedModel
from socgym.core.records import Json
from socgym.sims.agents.memory import within_window
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision
from socgym.sims.parsing import Unparsed
from socgym.sims.policies import option_probabilities
from socgym.sims.prompt import Prompt
from socgym.sims.scenario import find_scenario


async def responses(model: RecordedModel, cell: str, condition: Condition) -> list[float]:
    """For each of the scenario's pairs of states, how much likelier its option is in the first than the second."""
    scenario = find_scenario(condition.scenario)
    if (contrast := scenario.contrast) is None:
        return []

    async def chance(numbered: tuple[int, Decision]) -> float:
        index, decision = numbered
        prompt = Prompt(within_window(decision, condition.memory), condition.wording, scenario.phrasebook)
        probabilities = await option_probabilities(model, Address(0, index, cell, "response"), prompt)
        return contrast.chance(decision, condition.sampling.reshape(probabilities))

    states = [decision for pair in contrast.pairs(condition.scenario_params()) for decision in pair]
    chances = await tasks.each(enumerate(states), chance)
    return [high - low for high, low in zip(chances[::2], chances[1::2], strict=True)]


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
        return not reply.failure and bool(prompt.parse(reply.text))
    except Unparsed:
        return False
