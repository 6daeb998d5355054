"""Refiners: some supply a distribution over the answers and invent no reason, and the others a written reply."""

import json
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.models.base import Message
from socgym.core.models.recorded import Address
from socgym.core.records import Json
from socgym.judges.bench import Sitting
from socgym.judges.cases import Case, Distribution, Lean
from socgym.sims.policies import option_probabilities
from socgym.sims.reference import Reference
from socgym.sims.wording import Wording


@dataclass(frozen=True)
class Refinement:
    case: Case
    """The refiner takes the model's place, so that its reply faces the same verifiers."""
    distribution: Distribution | None = None


class Refiner(Protocol):
    async def refine(self, case: Case, verdict: Json, rng: random.Random) -> Refinement | None:
        """None if this refiner cannot say."""


def _in_place_of(case: Case, text: str, lean: Lean | None = None, cut_short: str | None = None) -> Case:
    return Case(case.asked, text, lean, cut_short, key=f"{case.key}:refined", is_refined=True)


class _ByRates(ABC):
    @abstractmethod
    async def rates(self, case: Case, wording: Wording) -> Distribution | None:
        """What should be answered when the case's decision is put in `wording`."""

    async def refine(self, case: Case, verdict: Json, rng: random.Random) -> Refinement | None:
        prompt, own = case.prompt, case.lean
        if not (prompt and own and (distribution := await self.rates(case, prompt.wording))):
            return None

        async def lean(wording: Wording) -> Distribution:
            return await self.rates(case, wording) or await own(wording)

        (value,) = rng.choices(prompt.decision.options, distribution)
        return Refinement(_in_place_of(case, prompt.write({prompt.fields[0].name: value}), lean), distribution)


@dataclass(frozen=True)
class ReferenceRefiner(_ByRates):
    reference: Reference

    async def rates(self, case: Case, wording: Wording) -> Distribution | None:
        return self.reference.distribution(case.prompt.decision) if case.prompt else None


@dataclass(frozen=True)
class ConsensusRefiner(_ByRates):
    """The model's own answer, averaged over equivalent wordings."""

    panel: Sequence[Wording]

    async def rates(self, case: Case, wording: Wording) -> Distribution | None:
        equivalent = [other for other in self.panel if other.is_equivalent_to(wording)]
        if len(equivalent) < 2 or not (case.prompt and case.lean and case.prompt.decision.options):
            return None
        return [fmean(option) for option in zip(*await tasks.each(equivalent, case.lean), strict=True)]


class ImportedRefiner:
    """The better reply that came with an imported one."""

    async def refine(self, case: Case, verdict: Json, rng: random.Random) -> Refinement | None:
        better = case.imported.get("better_reply")
        return Refinement(_in_place_of(case, better)) if better else None


@dataclass(frozen=True)
class ModelRefiner:
    sitting: Sitting

    async def refine(self, case: Case, verdict: Json, rng: random.Random) -> Refinement | None:
        prompt, most = case.prompt, self.sitting.settings.max_characters
        if max(len(case.text), sum(len(message["content"]) for message in case.messages)) > most:
            return None
        told = (
            f"That reply scored {verdict['score']:.2f} of 1. Its reviewer wrote: {json.dumps(verdict['explanation'])}"
        )
        messages: list[Message] = [
            *case.messages,
            {"role": "assistant", "content": case.whole_text or "(nothing)"},
            {"role": "user", "content": f"{told}\n\n{self.sitting.rubric.refiner}"},
        ]
        reply = await self.sitting.write("refiner", case.key, messages, prompt.schema if prompt else None)

        async def lean(wording: Wording) -> Distribution:
            assert prompt
            asked = prompt.reworded(wording)
            address = Address(0, 0, "refiner", digest(asked.score_request().described()))
            return await option_probabilities(self.sitting.model, address, asked, "refiner")

        # A server that only writes has no rates to show. Its reply then cannot mend a failure of rates.
        has_rates = prompt and self.sitting.settings.played_by_models["refiner"].used_mode == "choice"
        cut_short = reply.why or reply.failure
        return Refinement(_in_place_of(case, reply.text.strip(), lean if has_rates else None, cut_short))
