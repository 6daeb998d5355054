"""A model whose every call is logged at an address, and replayed from the log when asked again."""

import json
import math
import zlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from socgym.core.copying import changed
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed, digest
from socgym.core.records import Json, RecordLog, read_records
from socgym.models.base import Backend, GenerateRequest, NearestRequest, Reply, ScoreRequest, Scores
from socgym.models.lineup import Lineup
from socgym.models.witness import Witness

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

    @property
    def key(self) -> str:
        """For holding millions: it takes a third of the memory."""
        return tuple.__repr__(self)


class AddressedModel(Protocol):
    async def generate(self, address: Address, request: GenerateRequest) -> Reply: ...

    async def score(self, address: Address, request: ScoreRequest) -> Scores: ...

    async def nearest(self, address: Address, request: NearestRequest) -> list[int]: ...


class RecordedModel:
    def __init__(self, backend: Backend, earlier: Sequence[Path], log: RecordLog) -> None:
        self._lineup, self._path, self._log = Lineup.of(backend), earlier[-1], log
        self._earlier = {
            Address.of(call).key: _packed(call["request_hash"], call["reply"])
            for path in earlier
            for call in read_records(path)
        }
        self.witness = Witness()
        self.is_crowd = False
        """A large world asks at each address once, and needs every replica for one run."""

    async def generate(self, address: Address, request: GenerateRequest) -> Reply:
        async def call() -> Json:
            reply = await self._lineup.generate(changed(request, run=self._home(address)))
            return {name: value for name, value in vars(reply).items() if value or name in ("text", "failure")}

        reply = Reply(**await self._replay_or_call(address, request.described(), call))
        self.witness.hear(request, reply)
        return reply

    async def score(self, address: Address, request: ScoreRequest) -> Scores:
        async def call() -> Json:
            scores = await self._lineup.score(changed(request, run=self._home(address), seed=derive_seed(*address)))
            if not all(map(math.isfinite, scores.log_probabilities)):
                raise SocgymError("the model scored an option as NaN or infinite: check its weights and backend.dtype")
            return {name: value for name, value in vars(scores).items() if value}

        scores = Scores(**await self._replay_or_call(address, request.described(), call))
        self.witness.hear(request, scores)
        return scores

    async def nearest(self, address: Address, request: NearestRequest) -> list[int]:
        async def call() -> Json:
            return {"nearest": self._lineup.nearest(request)}

        return list((await self._replay_or_call(address, request.described(), call))["nearest"])

    async def embed(self, address: Address, body: Json, name: str | None, embedder: str) -> Json:
        return await self._replay_or_call(address, body, lambda: self._lineup.embed(body, name, embedder))

    def note(self, address: Address, content: Json) -> None:
        """What else a replay needs. It lies among the calls, so that a shard hands it on with them."""
        self._log.append({**address._asdict(), "request_hash": "", "request": {}, "reply": content})

    def noted(self, address: Address) -> Json | None:
        """By an earlier command."""
        return json.loads(found)[1] if (found := self._earlier.get(address.key)) else None

    def _home(self, address: Address) -> int:
        return address.run + (zlib.crc32(address.actor.encode()) if self.is_crowd else 0)

    async def _replay_or_call(self, address: Address, request: Json, call: Callable[[], Awaitable[Json]]) -> Json:
        request_hash, key = digest(request), address.key
        if key not in self._earlier:
            reply = await call()
            self._log.append({**address._asdict(), "request_hash": request_hash, "request": request, "reply": reply})
            if "log_probabilities" in reply and not self.is_crowd:  # fixed states and probes come back to an address
                self._earlier[key] = _packed(request_hash, reply)
            return reply
        earlier_hash, reply = json.loads(self._earlier.pop(key) if self.is_crowd else self._earlier[key])
        if earlier_hash != request_hash:
            raise SocgymError(
                f"{self._path} holds another prompt for run {address.run}, step {address.step}, {address.actor}: "
                "the scenario or its wording has changed since it was recorded. Choose another folder"
            )
        return dict(reply)


def _packed(request_hash: str, reply: Json) -> str:
    return json.dumps([request_hash, reply])


@contextmanager
def recording(backend: Backend, folder: Path) -> Iterator[RecordedModel]:
    with RecordLog(folder / CALLS) as log:
        yield RecordedModel(backend, [folder / CALLS], log)
