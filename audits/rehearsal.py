"""One run with a scripted model and no folder: what a condition would ask, learned at no cost."""

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed
from socgym.core.models.base import GenerateRequest, Message, NearestRequest, Reply, ScoreRequest, Scores
from socgym.core.models.recorded import Address
from socgym.core.models.scripted import ScriptedModel
from socgym.sims.condition import Condition
from socgym.sims.decision import MAIN
from socgym.sims.engine import Run
from socgym.sims.exhibits import Exhibit
from socgym.sims.scenario import find_scenario

_CHARACTERS_A_TOKEN = 3.5
_TEMPLATE_TOKENS = 25


class Rehearsal:
    """Stands in for the model, and keeps only totals, since a run may be large."""

    def __init__(self, condition: Condition) -> None:
        self.calls = self.written = self.characters = 0
        self.fingerprint = 0
        """Of every prompt, in any order."""
        self._example: tuple[tuple[bool, int, int], list[Message]] | None = None
        self._model = ScriptedModel("random")

        self.answers: set[str] = set()
        """The names of the fields that were answered."""

        async def play() -> tuple[list[Exhibit], list[str]]:
            run = Run(0, condition, self, lambda _, outcome: self.answers.update(outcome.answer))
            await find_scenario(condition.scenario).play(run, condition.scenario_params())
            return run.exhibits, run.idle_settings()

        self.exhibits, self.idle = tasks.run_to_end(play())

    @property
    def tokens(self) -> float:
        """In all prompts, roughly."""
        return _TEMPLATE_TOKENS * self.calls + self.characters / _CHARACTERS_A_TOKEN

    @property
    def example(self) -> list[Message]:
        """The first main prompt of the last step, whose history is the fullest."""
        if not self._example:
            raise SocgymError("every decision follows a rule, so there is no prompt")
        return self._example[1]

    async def generate(self, address: Address, request: GenerateRequest) -> Reply:
        self._hear(address, request.messages)
        self.written += 1
        return await self._model.generate(request)

    async def score(self, address: Address, request: ScoreRequest) -> Scores:
        self._hear(address, request.messages)
        return await self._model.score(request)

    async def nearest(self, address: Address, request: NearestRequest) -> list[int]:
        return list(range(len(request.texts)))[: request.count]

    def _hear(self, address: Address, messages: list[Message]) -> None:
        self.calls += 1
        self.characters += sum(len(message["content"]) for message in messages)
        self.fingerprint += derive_seed(*address, messages)
        merit = address.purpose == MAIN, address.step, -self.calls
        if not self._example or merit > self._example[0]:
            self._example = merit, messages
