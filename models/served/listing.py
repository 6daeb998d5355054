"""Asking servers which models they have."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from socgym.core.progress import duration, waiting
from socgym.core.records import Json
from socgym.models.served.faults import Fault
from socgym.models.served.replica import Replica

_SECONDS_TO_LIST = 10


async def models_at(replicas: Sequence[Replica]) -> list[list[Json]]:
    silent = f"Waiting for {', '.join(one.url for one in replicas)} to list its models"
    with waiting(lambda seconds: f"{silent}: {duration(seconds)}." if seconds > _SECONDS_TO_LIST / 2 else None):
        return await asyncio.gather(*map(_list_models, replicas))


async def _list_models(replica: Replica) -> list[Json]:
    """Empty for a server that does not list them. One that is still loading is waited for a little."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS_TO_LIST):
            while True:
                try:
                    listed = (await replica.send("models", None)).get("data")
                    return [model for model in listed if isinstance(model, dict)] if isinstance(listed, list) else []
                except Fault as fault:
                    if "loading" not in str(fault).casefold():
                        break
                await asyncio.sleep(0.5)
    return []
