"""Refiners: some supply a distribution over the answers and invent no reason, and the others a written reply."""

import json
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.records import Json
from socgym.judges.bench import Sitting
from socgym.judges.cases import Case, Lean
from socgym.models.base import Message
from socgym.models.recorded import Address
from socgym.sims.decision import Value
from socgym.sims.people import Reference
from socgym.sims.policies import option_probabilities
from socgym.sims.spreads import Spread, pooled, spread_of_people
from socgym.sims.text.prompt import TextPrompt
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.prompt import Prompt

_AFRESH = "Stay in your role, and keep to what has really happened. Give any reason in one sentence of your own."


@dataclass(frozen=True)
class Refinement:
    case: Case
    """The refiner takes the model's place, so that its reply faces the same verifiers."""
    rates: Spread | None = None


class Refiner(Protocol):
    async def refine(self, case: Case, verdict: Json, rng: random.Random) -> Refinement | None:
        """None if this refiner cannot say."""


def _in_place_of(case: Case, text: str, lean: Lean | None = None, cut_short: str | None = None) -> Case:
    return Case(case.asked, text, lean, cut_short, key=f"{case.key}:refined", is_refined=True)


class _ByRates(ABC):
    @abstractmethod
    async def rates(self, case: Case, wording: Wording) -> Spread | None:
        """What should be answered when the case's decision is put in `wording`."""

    async def refine(self, case: Case, verdict: Json, rng: random.Random) -> Refinement | None:
        prompt, own = case.prompt, case.lean
        if not (prompt and own and (rates := await self.rates(case, prompt.wording))):
            return None

        async def lean(wording: Wording) -> Spread | None:
            return await self.rates(case, wording) or await own(wording)

        answer = rates.sample(1, rng).entries[0].answer
        saying = prompt.able_to_say([answer])
        return Refinement(replace(_in_place_of(case, saying.write(answer), lean), asked=saying), rates)


@dataclass(frozen=True)
class ReferenceRefiner(_ByRates):
    reference: Reference

    async def rates(self, case: Case, wording: Wording) -> Spread | None:
        return spread_of_people(self.reference, case.prompt.decision) if case.prompt else None


@dataclass(frozen=True)
class ConsensusRefiner(_ByRates):
    """The model's own answer, averaged over equivalent wordings."""

    panel: Sequence[Wording]

    async def rates(self, case: Case, wording: Wording) -> Spread | None:
        equivalent = [other for other in self.panel if other.is_equivalent_to(wording)]
        if len(equivalent) < 2 or not case.lean:
            return None
        spreads = list(filter(None, await tasks.each(equivalent, case.lean)))
        return pooled(spreads) if len(spreads) > 1 else None


class ImportedRefiner:
    """The better reply that came with an imported one."""

    async def refine(self, case: Case, verdict: Json, rng: random.Random) -> Refinement | None:
        better = case.imported.get("better_reply")
        return Refinement(_in_place_of(case, better)) if better else None


@dataclass(frozen=True)
class ModelRefiner:
    sitting: Sitting
    is_afresh: bool = False
    """Without the faulty reply in view, which a small model would copy."""

    async def refine(self, case: Case, verdict: Json, rng: random.Random) -> Refinement | None:
        prompt, most = case.prompt, self.sitting.settings.max_characters
        if max(len(case.text), sum(len(message["content"]) for message in case.messages)) > most:
            return None
        schema, keep = _held_to(prompt, verdict.get("own_answer")) if prompt else (None, "")
        reply = await self.sitting.write("refiner", case.key, self._messages(case, verdict, keep), schema)

        async def lean(wording: Wording) -> Spread | None:
            assert prompt
            asked = prompt.reworded(wording)
            address = Address(0, 0, "refiner", digest(asked.score_request().described()))
            chances = await option_probabilities(self.sitting.model, address, asked, "refiner")
            return Spread.over_options(asked.decision, chances)

        # A server that only writes has no rates to show. Its reply then cannot mend a failure of rates.
        scores = self.sitting.settings.played_by_models["refiner"].used_mode == "choice"
        has_rates = scores and prompt and prompt.decision.options
        cut_short = reply.why or reply.failure
        return Refinement(_in_place_of(case, reply.text.strip(), lean if has_rates else None, cut_short))

    def _messages(self, case: Case, verdict: Json, keep: str) -> list[Message]:
        if self.is_afresh:
            *earlier, last = case.messages
            return [*earlier, {"role": last["role"], "content": f"{last['content']}\n\n{_AFRESH}{keep}"}]
        told = (
            f"That reply scored {verdict['score']:.2f} of 1. Its reviewer wrote: {json.dumps(verdict['explanation'])}"
        )
        return [
            *case.messages,
            {"role": "assistant", "content": case.whole_text or "(nothing)"},
            {"role": "user", "content": f"{told}\n\n{self.sitting.rubric.refiner}{keep}"},
        ]


def _held_to(prompt: Prompt, answer: Value | None) -> tuple[Json | None, str]:
    """The reply's schema, and the sentence that asks for the same."""
    if isinstance(prompt, TextPrompt):
        return None, ""
    if answer is None:
        return prompt.schema, ""
    name, shown, schema = prompt.fields[0].name, prompt.labels.get(answer, answer), prompt.schema
    only = {"enum": [shown]} if isinstance(shown, str) else {"minimum": shown, "maximum": shown}
    (schema if prompt.is_plain else schema["properties"][name]).update(only)
    return schema, f" Your {name} must be {json.dumps(shown)}, and any reason must speak for it."
