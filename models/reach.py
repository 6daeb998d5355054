"""Whether a model can be reached, found without loading it and without a paid call."""

import asyncio
from contextlib import suppress
from pathlib import Path

from socgym.core import tasks
from socgym.core.errors import SocgymError, require_train_extra
from socgym.models.local.files import ADAPTER_CONFIG, config_file, find_model
from socgym.models.opening import check_settings_apply, kind_of
from socgym.models.scripted import ScriptedModel
from socgym.models.served.backend import ServedModel
from socgym.models.served.client import describe_outage
from socgym.models.served.faults import Fault
from socgym.models.served.replica import Replica
from socgym.models.served.vllm_process import check_flags, find_command
from socgym.models.source import Source
from socgym.models.usage import Meter

_SECONDS_TO_ANSWER = 4


def check_reach(source: Source) -> None:
    """A server that is slow or busy passes, since the run waits for it and says so."""
    kind, name = kind_of(source.model)
    if kind == "scripted":
        ScriptedModel(name)
    elif kind == "openai":
        tasks.run_to_end(_Visitor(name, source.backend, Meter(source.backend, None)).knock())
    else:
        if kind == "vllm":
            check_flags(source.backend.vllm)
            find_command(source.backend.vllm)
        require_train_extra(f"the model {source.model}", ("torch", "transformers"))
        if not (folder := Path(name)).is_dir():
            config_file(name, source.backend.revision)
        elif (folder / ADAPTER_CONFIG).exists() or not (folder / "config.json").exists():
            find_model(name, None)  # which says what is wrong. Of a sound folder, it would read all the weights.


def check_lead(source: Source) -> None:
    """For the model under study, which the back end's settings were given for."""
    check_settings_apply(source.model, source.backend)
    check_reach(source)


class _Visitor(ServedModel):
    async def knock(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_ANSWER):
                await self._connect()
                for replica in self._client.replicas:
                    await self._knock_at(replica)

    async def _knock_at(self, replica: Replica) -> None:
        with suppress(Fault):
            listed = (await replica.send("models", None)).get("data")
            names = [one.get("id") for one in listed if isinstance(one, dict)] if isinstance(listed, list) else None
            if names is not None and (not names or self._name in names):
                return
        # Not every server lists its models, or all their names. With no messages, a request is turned down unpaid.
        try:
            await replica.send("chat/completions", {"model": self._name})
        except Fault as fault:
            if fault.kind in ("connection", "malformed"):
                raise SocgymError(describe_outage(replica.url, fault)) from None
            if fault.kind in ("bad_key", "forbidden", "unknown_model", "no_route"):
                await self._stop_for(fault)
