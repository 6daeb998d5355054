"""One run with a scripted model and no folder: what a condition would ask, learned at no cost."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed
from socgym.models.base import GenerateRequest, Message, NearestRequest, Reply, ScoreRequest, Scores
from socgym.models.recorded import Address
from socgym.models.scripted import ScriptedModel
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import MAIN, Decision, TextDecision
from socgym.sims.engine import Run
from socgym.sims.exhibits import Exhibit
from socgym.sims.policies import Outcome

CHARACTERS_A_TOKEN = 3.5
TEMPLATE_TOKENS = 25


def rehearsal_of(condition: Condition) -> "Rehearsal":
    """Checking, pricing and auditing one suite share its rehearsals. An edited scenario is loaded afresh."""
    return Rehearsal(condition) if condition.wording.rewrite else _rehearsed(Known.of(condition))


@dataclass(frozen=True)
class Known:
    """A condition as the key of a cache, which an edit of its scenario changes."""

    by: tuple[object, ...]
    condition: Condition = field(compare=False)

    @classmethod
    def of(cls, condition: Condition) -> "Known":
        scenario = find_scenario(condition.scenario)
        versions = scenario.params, scenario.play, condition.code_digest(), condition.wording.names_keys_only
        return cls((condition.model_dump_json(), *versions), condition)


@lru_cache(64)
def _rehearsed(known: Known) -> "Rehearsal":
    return Rehearsal(known.condition)


class _Enough(Exception):
    pass


class Rehearsal:
    """Stands in for the model, and keeps only totals, since a run may be large."""

    def __init__(self, condition: Condition, most_calls: int | None = None, seed: int = 0) -> None:
        """With `most_calls`, a longer run is broken off there."""
        self._most_calls = most_calls
        self.calls = self.written = self.characters = 0
        self._reply_tokens, self._usual_reply_tokens = 0, condition.sampling.max_tokens
        self.longest_text = 0
        """The most characters that the text fields of one reply may hold."""
        self.fingerprint = 0
        """Of every prompt, in any order."""
        self._example: tuple[tuple[bool, int, int], list[Message]] | None = None
        self._model = ScriptedModel("random")

        self.answers: set[str] = set()
        """The names of the fields that were answered."""
        self.decisions: dict[tuple[str, ...], Decision] = {}
        """One of each kind that is put to the model under study, by the names of its fields."""
        self.unlisted = Counter[tuple[str, ...]]()
        """How many of each kind had answers that cannot be listed."""

        self.texts: list[TextDecision] = []
        """A program's requests."""

        def record(_: Address, outcome: Outcome) -> None:
            self.answers.update(outcome.answer)
            if outcome.mode != "scripted" and not outcome.model:
                kind = tuple(part.name for part in outcome.decision.answer)
                self.decisions.setdefault(kind, outcome.decision)
                if isinstance(outcome.decision, TextDecision):
                    self.texts.append(outcome.decision)
                self.unlisted[kind] += not outcome.decision.options

        async def play() -> tuple[list[Exhibit], list[str]]:
            run = Run(seed, condition, self, record)
            await find_scenario(condition.scenario).play(run, condition.scenario_params())
            self.is_cut_short = "failure" in run.notes
            return run.exhibits, run.idle_settings()

        self.is_cut_short = False
        """A program failed on the scripted replies, so it may have further prompts."""
        self.exhibits: list[Exhibit] = []
        self.idle: list[str] = []
        with suppress(_Enough):
            self.exhibits, self.idle = tasks.run_to_end(play())

    @property
    def tokens(self) -> float:
        """In all prompts, roughly."""
        return TEMPLATE_TOKENS * self.calls + self.characters / CHARACTERS_A_TOKEN

    @property
    def tokens_a_reply(self) -> float:
        """At their limit, which a program sets for each."""
        return self._reply_tokens / self.written if self.texts and self.written else self._usual_reply_tokens

    @property
    def example(self) -> list[Message]:
        """The first main prompt of the last step, whose history is the fullest."""
        if not self._example:
            raise SocgymError("every decision follows a rule, so there is no prompt")
        return self._example[1]

    async def generate(self, address: Address, request: GenerateRequest) -> Reply:
        self._hear(address, request.messages)
        self.written += 1
        self._reply_tokens += request.sampling.max_tokens
        fields = (request.schema or {}).get("properties", {}).values()
        self.longest_text = max(self.longest_text, sum(part.get("maxLength", 0) for part in fields))
        return await self._model.generate(request)

    async def score(self, address: Address, request: ScoreRequest) -> Scores:
        self._hear(address, request.messages)
        return await self._model.score(request)

    async def nearest(self, address: Address, request: NearestRequest) -> list[int]:
        return list(range(len(request.texts)))[: request.count]

    def _hear(self, address: Address, messages: list[Message]) -> None:
        if self.calls == self._most_calls:
            raise _Enough
        self.calls += 1
        self.characters += sum(len(message["content"]) for message in messages)
        self.fingerprint += derive_seed(*address, messages)
        merit = address.purpose == MAIN, address.step, -self.calls
        if not self._example or merit > self._example[0]:
            self._example = merit, messages
