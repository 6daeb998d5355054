"""Telling a model that always gives one reply from a server that repeats whatever it said first."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed, digest
from socgym.core.records import Json, read_records
from socgym.models.base import GenerateRequest, Message, Sampling
from socgym.models.recorded import CALLS, Address, RecordedModel
from socgym.models.witness import REPEATING

_CALLS_READ = 2000
_FEWEST_ALIKE = 10
_PROMPTS_TRIED, _ASKINGS = 4, 8
_SHARE_THAT_DIFFERS = 0.15


async def check_replies_are_drawn(model: RecordedModel, cells: Mapping[str, Path]) -> None:
    """If no seed ever changed a reply, asks again with zero-width spaces, which change only a cache's key."""
    suspects: dict[str, list[Json]] = {}
    for name, folder in cells.items():
        by_prompt = defaultdict(list)
        for call in islice(read_records(folder / CALLS), _CALLS_READ):
            is_drawn = (
                call["request"].get("temperature") and "messages" in call["request"] and "seed" in call["request"]
            )
            if is_drawn and "model" not in call["request"] and call["reply"]["text"]:
                by_prompt[digest(call["request"]["messages"])].append(call)
        if any(len({call["reply"]["text"] for call in calls}) > 1 for calls in by_prompt.values()):
            return
        if (
            len(suspects) < _PROMPTS_TRIED
            and len(calls := max(by_prompt.values(), key=len, default=[])) >= _FEWEST_ALIKE
        ):
            suspects[name] = calls

    async def differs(asking: tuple[str, int]) -> bool:
        name, spaces = asking
        request, said = (suspects[name][0][part] for part in ("request", "reply"))
        *earlier, last = request["messages"]
        messages: list[Message] = [*earlier, {"role": last["role"], "content": last["content"] + "\u200b" * spaces}]
        sampling = Sampling(**{key: request[key] for key in Sampling.model_fields})
        address = Address(0, spaces, name, f"repeats:{digest(messages)}")
        again = GenerateRequest(messages, sampling, derive_seed(*address), request.get("schema"), "schema" in request)
        relayed = request.get("relayed") and {key: one for key, one in request["relayed"].items() if key != "messages"}
        reply = await model.generate(address, replace(again, relayed=relayed))
        return bool(reply.text and reply.text != said["text"])

    found = await tasks.each([(name, spaces + 1) for name in suspects for spaces in range(_ASKINGS)], differs)
    if sum(found) > _SHARE_THAT_DIFFERS * len(found):
        raise SocgymError(
            f"the server repeats its replies across seeds: no seed ever changed one, yet an invisible space after the "
            f"prompt changed {sum(found)} of {len(found)}, {REPEATING}"
        )
