"""The calls of one run: numbered as they come, and known by their content when the run is played again."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import TypeVar

from socgym.core import tasks
from socgym.core.errors import BadRequest, SocgymError
from socgym.core.hashing import derive_seed, digest
from socgym.core.records import Json
from socgym.models.base import Reply
from socgym.models.endpoint.embeddings import scripted_embeddings
from socgym.models.endpoint.request import Request
from socgym.models.recorded import Address, RecordedModel
from socgym.sims.decision import MAIN
from socgym.sims.engine import Run
from socgym.sims.policies import ModelPolicy, Outcome
from socgym.sims.programs.format import ProgramFile
from socgym.sims.programs.process import Failed
from socgym.sims.text.prompt import TextPrompt, as_decision
from socgym.sims.text.relaying import as_sent_back

T = TypeVar("T")
PROGRAM = "program"


class Session:
    def __init__(self, program: ProgramFile, run: Run) -> None:
        self._program, self._run, self._setup = program, run, run.condition
        self._sampling = program.sampling.model_dump(exclude_unset=True) | self._setup.sampling.model_dump(
            exclude_unset=True
        )
        self._phrasebook, self._policies = self._setup.phrasebook, dict[str | None, ModelPolicy]()
        self.log = run.model if isinstance(run.model, RecordedModel) else None
        notes = (self.log and self.log.noted(self._note_at(step)) for step in count())
        self.requests = [Request(**note) for note in takewhile(bool, notes) if note]
        """By step, also those of an earlier try at this run."""
        self._times = Counter[str]()
        self._known_as = {step: self._next_of(vars(request)) for step, request in enumerate(self.requests)}
        self._earlier = {known_as: step for step, known_as in self._known_as.items()}
        self._times.clear()
        self.names: Sequence[str] = [*self._setup.models, "model"]
        self.steps: list[int] = []
        self.outcomes: dict[Address, Outcome] = {}
        self.reworded = 0
        self.asked_for: set[str] = set()
        self.refusal = ""
        self._calls, self._under_way, self._last_heard = 0, 0, time.monotonic()
        self._stop: Exception | None = None

    @property
    def left_its_log(self) -> bool:
        """An earlier try made calls that this one did not."""
        return bool(self._earlier)

    def _note_at(self, step: int) -> Address:
        return Address(self._run.seed, step, PROGRAM, "request")

    def _next_of(self, content: Json) -> tuple[str, int]:
        self._times[key := digest(content)] += 1
        return key, self._times[key]

    async def reply(self, request: Request) -> Sequence[Reply]:
        self._check_count()
        known_as = self._next_of(vars(request))
        if (step := self._earlier.pop(known_as, None)) is None:
            step = len(self.requests)
            self.requests.append(request)
            if self.log:
                self.log.note(self._note_at(step), vars(request))
        return [as_sent_back(*one) for one in await self._attending(lambda: self._answer(step, request, known_as))]

    async def replay(self, step: int, request: Request) -> None:
        await self._answer(step, request, self._known_as.get(step) or self._next_of(vars(request)))

    async def _answer(self, step: int, request: Request, known_as: tuple[str, int]) -> list[tuple[TextPrompt, Json]]:
        """Seeds follow the content and the run. A program's own fixed seed would make all its runs one."""
        setup, name = self._setup, self._setup.models.get(request.model)
        self.asked_for.add(request.model)
        asked = as_decision(
            replace(request, settings=request.settings | self._sampling), by_choice=setup.mode == "choice"
        )
        if name not in self._policies:
            self._policies[name] = ModelPolicy(self._run.model, setup, name)

        async def one(number: int) -> tuple[TextPrompt, Json]:
            at = Address(self._run.seed, step, f"{PROGRAM} {number + 1}" if number else PROGRAM, MAIN)
            seed = derive_seed(self._run.seed, *known_as, number, setup.stream)
            prompt, outcome = await self._policies[name].relay(
                at, TextPrompt(asked, setup.wording, self._phrasebook), seed
            )
            self.outcomes[at] = outcome
            self.reworded += prompt.is_reworded
            return prompt, outcome.replies[-1]

        wanted = request.settings.get("n", 1)
        said = await tasks.each(range(wanted), one) if wanted > 1 else [await one(0)]
        self.steps.append(step)
        return said

    async def embed(self, body: Json) -> Json:
        self._check_count()
        body, log = {key: value for key, value in body.items() if key != "user"}, self.log
        key, times = self._next_of(body)
        self.asked_for.add(asked := str(body.get("model")))
        if not log:
            return scripted_embeddings(body)
        at, name = Address(self._run.seed, times, PROGRAM, f"embedding:{key}"), self._setup.models.get(asked)
        return await self._attending(lambda: log.embed(at, body, name, self._setup.memory.embedder))

    async def _attending(self, work: Callable[[], Awaitable[T]]) -> T:
        """A cap or an outage is no fault of the program, and must not become its result."""
        self._under_way += 1
        try:
            return await work()
        except BadRequest as error:
            self.refusal = str(error)
            raise
        except Exception as error:
            self._stop = self._stop or error
            raise SocgymError("the run has stopped") from error
        finally:
            self._under_way, self._last_heard = self._under_way - 1, time.monotonic()

    def _check_count(self) -> None:
        self._calls += 1
        if self._calls > self._program.max_calls:
            self._stop = self._stop or Failed(f"made more than {self._program.max_calls:,} calls (see max_calls)")
        if self._stop:
            raise BadRequest("the run has stopped")

    def begin(self) -> None:
        self._last_heard = time.monotonic()

    def raise_any_stop(self) -> None:
        if self._stop:
            raise self._stop

    def check(self) -> None:
        self.raise_any_stop()
        if not self._under_way and time.monotonic() - self._last_heard > self._program.timeout:
            raise Failed(f"hung: it made no call and did not end for {self._program.timeout:g} s (see timeout)")

    async def settle(self) -> None:
        """Waits for the replies under way, which may have been paid for."""
        while self._under_way:
            await asyncio.sleep(0.01)
