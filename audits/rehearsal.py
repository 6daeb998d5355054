"""One run with a scripted model and no folder: what a condition would ask, learned at no cost."""

from dataclasses import dataclass

from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.models.base import GenerateRequest, Message, Reply, ScoreRequest
from socgym.core.models.recorded import Address
from socgym.core.models.scripted import ScriptedModel
from socgym.sims.condition import Condition
from socgym.sims.engine import Run
from socgym.sims.policies import ModelPolicy
from socgym.sims.scenario import find_scenario


@dataclass(frozen=True)
class Rehearsal:
    requests: dict[Address, GenerateRequest | ScoreRequest]

    @property
    def fingerprint(self) -> str:
        return digest([request.messages for request in self.requests.values()])

    @property
    def example(self) -> list[Message]:
        """The first prompt of the last step, whose history is the fullest."""
        last_step = max(address.step for address in self.requests)
        return next(request.messages for address, request in self.requests.items() if address.step == last_step)


class _Listener:
    def __init__(self) -> None:
        self.requests: dict[Address, GenerateRequest | ScoreRequest] = {}
        self._model = ScriptedModel("random")

    async def generate(self, address: Address, request: GenerateRequest) -> Reply:
        self.requests[address] = request
        return await self._model.generate(request)

    async def score(self, address: Address, request: ScoreRequest) -> list[float]:
        self.requests[address] = request
        return await self._model.score(request)


def rehearse(condition: Condition) -> Rehearsal:
    listener = _Listener()
    run = Run(0, ModelPolicy(listener, condition), condition.memory_window, lambda *_: None)

    async def play() -> None:
        await find_scenario(condition.scenario).play(run, condition.scenario_params())

    tasks.run_to_end(play())
    return Rehearsal(dict(sorted(listener.requests.items())))
