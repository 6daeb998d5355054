"""A model whose every call is logged at an address, and replayed from the log when asked again."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.models.base import Backend, GenerateRequest, Reply, ScoreRequest
from socgym.core.records import Json, RecordLog, read_records

CALLS = "calls.jsonl"


class Address(NamedTuple):
    run: int
    step: int
    actor: str
    purpose: str
    attempt: int = 0

    @classmethod
    def of(cls, record: Json) -> "Address":
        return cls(record["run"], record["step"], record["actor"], record["purpose"], record.get("attempt", 0))


class AddressedModel(Protocol):
    async def generate(self, address: Address, request: GenerateRequest) -> Reply: ...

    async def score(self, address: Address, request: ScoreRequest) -> list[float]: ...


class RecordedModel:
    def __init__(self, backend: Backend, earlier: Sequence[Path], log: RecordLog) -> None:
        self._backend, self._path, self._log = backend, earlier[-1], log
        self._earlier: dict[Address, tuple[str, Json]] = {
            Address.of(call): (call["request_hash"], call["reply"]) for path in earlier for call in read_records(path)
        }

    async def generate(self, address: Address, request: GenerateRequest) -> Reply:
        async def call() -> Json:
            reply = await self._backend.generate(replace(request, run=address.run))
            return {name: value for name, value in vars(reply).items() if value or name in ("text", "failure")}

        return Reply(**await self._replay_or_call(address, request.described(), call))

    async def score(self, address: Address, request: ScoreRequest) -> list[float]:
        async def call() -> Json:
            return {"log_probabilities": await self._backend.score(replace(request, run=address.run))}

        return list((await self._replay_or_call(address, request.described(), call))["log_probabilities"])

    async def _replay_or_call(self, address: Address, request: Json, call: Callable[[], Awaitable[Json]]) -> Json:
        request_hash = digest(request)
        if address not in self._earlier:
            reply = await call()
            self._log.append({**address._asdict(), "request_hash": request_hash, "request": request, "reply": reply})
            if "log_probabilities" in reply:  # fixed states and probes come back to an address
                self._earlier[address] = request_hash, reply
            return reply
        earlier_hash, reply = self._earlier[address]
        if earlier_hash != request_hash:
            raise SocgymError(
                f"{self._path} holds another prompt for run {address.run}, step {address.step}, {address.actor}: "
                "the scenario or its wording has changed since it was recorded. Choose another folder"
            )
        return reply


@contextmanager
def recording(backend: Backend, folder: Path) -> Iterator[RecordedModel]:
    with RecordLog(folder / CALLS) as log:
        yield RecordedModel(backend, [folder / CALLS], log)
