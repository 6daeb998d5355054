"""Putting a request to a model, and getting the reply that its sender can read."""

from contextlib import suppress

from socgym.core.errors import BadRequest
from socgym.core.hashing import derive_seed
from socgym.core.records import Json
from socgym.models.base import Reply, Sampling
from socgym.models.recorded import Address, AddressedModel
from socgym.sims.text.prompt import TextPrompt
from socgym.sims.wording.parsing import Unparsed


async def relay(
    model: AddressedModel, address: Address, prompt: TextPrompt, seed: int, name: str | None
) -> tuple[TextPrompt, list[Json]]:
    """The prompt as it was last put, and each attempt's reply as an `Outcome` holds it.

    A reply that cannot be mapped back is asked for again, with the options in their own order.
    """
    reply = await model.generate(address, prompt.generate_request(Sampling(), seed, model=name))
    try:
        prompt.restored(reply.text)
    except Unparsed as why:
        again = address._replace(attempt=1), prompt.in_given_order(), derive_seed(seed, 1), name
        prompt, later = await relay(model, *again)
        return prompt, [{"text": reply.text, "failure": "unparsed", "why": str(why)}, *later]
    return prompt, [_as_recorded(prompt, reply)]


def _as_recorded(prompt: TextPrompt, reply: Reply) -> Json:
    """Programs often cut a reply after its answer on purpose, which is no failure."""
    recorded: Json = {"text": reply.text, "relayed": reply.relayed, "ended": reply.failure}
    with suppress(Unparsed):
        if reply.is_beginning and prompt.reader and prompt.reader.read(prompt.restored(reply.text)) is not None:
            return recorded
    return recorded | ({"failure": reply.failure, "why": reply.why or reply.failure} if reply.failure else {})


def as_sent_back(prompt: TextPrompt, recorded: Json) -> Reply:
    if recorded.get("ended") == "transport":
        raise BadRequest(recorded["why"])
    text, relayed = prompt.restored(recorded["text"]), recorded.get("relayed", {})
    return Reply(text, recorded.get("ended"), recorded.get("why", ""), relayed=relayed)
