"""The probe: fixed decisions, asked under any wording, with no further play."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from socgym.audits.result_types import Disagreement, InState, Probed
from socgym.core import tasks
from socgym.core.hashing import derive_seed, digest
from socgym.models.base import Backend
from socgym.models.recorded import Address, AddressedModel
from socgym.sims.answers import levels
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import Choice, Decision, Value
from socgym.sims.fixed_decisions import Fixed
from socgym.sims.policies import ModelPolicy
from socgym.sims.spreads import Compared, Entry, Spread, compared_fields, read_answer
from socgym.sims.text.prompt import prompt_for
from socgym.sims.turns import can_drift
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.parsing import Unparsed
from socgym.sims.wording.prompt import Prompt
from socgym.stats.interval import Array

WRITTEN_REPLIES = 5


@dataclass(frozen=True)
class Answered:
    fields: Sequence[Compared]
    chances: Sequence[Sequence[float]]
    """For each field, over its levels, given that the answer is usable. Where none was, they are even."""
    usable: float
    """The options' share of the model's probability, or the share of its replies that could be read."""
    replies: int = 0
    """How many usable replies the chances were counted from. Scored chances are exact, and have none."""

    def leaning(self, field: int = 0) -> Array:
        """A choice's chances. A number leans to its two ends, top first, by its mean place between them."""
        places, chances = self._places(field), np.array(self.chances[field])
        return np.asarray(chances @ places, dtype=np.float64)

    def mean_of(self, score: Callable[[Value], float]) -> float:
        return sum(chance * score(one) for one, chance in zip(levels(self.fields[0]), self.chances[0], strict=True))

    def spread(self, field: int = 0) -> Array:
        """The variance that one reply has in each part of the leaning."""
        variance = np.array(self.chances[field]) @ self._places(field) ** 2 - self.leaning(field) ** 2
        return np.asarray(variance.clip(0), dtype=np.float64)

    def _places(self, number: int) -> Array:
        if isinstance(field := self.fields[number], Choice):
            return np.eye(len(field.options))
        places = (np.array(levels(field), dtype=np.float64) - field.low) / (field.high - field.low or 1)
        return np.column_stack([places, 1 - places])


def mean_answer(alike: Sequence[Answered]) -> Answered:
    """Of decisions with the same fields."""
    chances = [np.mean(field, axis=0).tolist() for field in zip(*(one.chances for one in alike), strict=True)]
    return Answered(alike[0].fields, chances, fmean(one.usable for one in alike), sum(one.replies for one in alike))


def is_scored(decision: Decision, condition: Condition) -> bool:
    return condition.mode == "choice" and bool(decision.options)


def scoring(condition: Condition, backend: Backend) -> Condition:
    """In choice mode, unless the model is on somebody else's server, which may have no probabilities to give."""
    return condition if can_drift([(condition, backend)]) else condition.model_copy(update={"mode": "choice"})


@dataclass(frozen=True)
class Probe:
    """Asks as the condition's runs would, but for the wording."""

    model: AddressedModel
    condition: Condition

    def prompt(self, decision: Decision, wording: Wording) -> Prompt:
        return prompt_for(decision, wording, self.condition.phrasebook)

    async def ask(self, at: Address, decision: Decision, wording: Wording, replies: int = WRITTEN_REPLIES) -> Answered:
        """The options are scored if they can be. If not, the model writes `replies`, logged as runs from `at` on."""
        policy = ModelPolicy(self.model, self.condition.model_copy(update={"wording": wording}))
        fields = compared_fields(decision, self.condition)
        if is_scored(decision, self.condition):
            scored = await policy.decide(at, decision, plans=False)
            return Answered(fields, [scored.chances or ()], 1 if scored.option_share is None else scored.option_share)

        async def write(number: int) -> Entry | None:
            outcome = await policy.decide(place := at._replace(run=at.run + number), decision, plans=False)
            read = not outcome.fallback and await read_answer(
                self.model, place, self.condition, decision, outcome.answer
            )
            return Entry(outcome.answer, read, 1) if read else None

        if not (entries := list(filter(None, await tasks.each(range(replies), write)))):
            return Answered(fields, [[1 / len(levels(field))] * len(levels(field)) for field in fields], 0)
        drawn = Spread.evenly(fields, entries)
        return Answered(fields, list(map(drawn.chances_of, fields)), len(entries) / replies, len(entries))

    async def ask_each(self, decisions: Sequence[Fixed], wording: Wording) -> list[Answered]:
        """Calls are addressed by their content, so that one log serves any sample and any wordings."""

        async def ask(one: Fixed) -> Answered:
            prompt = self.prompt(one.decision, wording)
            asked = (
                prompt.score_request().described()
                if is_scored(one.decision, self.condition)
                else [list(one.address), prompt.messages, wording.as_json(), self.condition.mode]
            )
            at = one.address._replace(purpose=f"probe:{digest([asked, self.condition.sampling.as_json()])}")
            return await self.ask(at, one.decision, wording)

        return await tasks.each(decisions, ask)

    async def is_valid(self, at: Address, decision: Decision, wording: Wording) -> bool:
        """Whether the first reply can be read, when nothing holds the model to a format."""
        prompt = self.prompt(decision, wording)
        request = prompt.generate_request(self.condition.sampling, derive_seed(*at))
        reply = await self.model.generate(at, request)
        try:
            return (reply.is_beginning or not reply.failure) and bool(prompt.parse(reply.text, cut=reply.is_beginning))
        except Unparsed:
            return False


def one_step_gap(answers: Sequence[Sequence[Answered]]) -> float:
    """From [wording][decision]: the typical gap that whole runs would show if no answer changed what came after it.

    It counts every option, in the field where it is widest, less what drawing a few replies explains.
    """
    means = defaultdict[str, dict[object, Array]](lambda: defaultdict(lambda: np.zeros(len(answers))))
    noise, counts = defaultdict[str, float](float), defaultdict[str, int](int)
    for wording, row in enumerate(answers):
        for one in row:
            for number, field in enumerate(one.fields):
                parts = field.options if isinstance(field, Choice) else (1, 0)
                for part, share in zip(parts, one.leaning(number), strict=True):
                    means[field.name][part][wording] += share
                noise[field.name] += float(one.spread(number).sum()) / max(one.replies - 1, 1) * bool(one.replies)
                counts[field.name] += not wording
    squares = (
        (sum(float(part.var(ddof=1)) for part in parts.values()) - noise[name] / len(answers)) / counts[name] ** 2
        for name, parts in means.items()
    )
    return math.sqrt(max([0, *squares]))


async def disagreement(probe: Probe, decisions: Sequence[Fixed], wordings: Mapping[str, Wording]) -> Probed:
    answers = {name: await probe.ask_each(decisions, wording) for name, wording in wordings.items()}
    people, by_state = find_scenario(probe.condition.scenario).people, defaultdict(list)
    for index, (_, decision) in enumerate(decisions):
        keys = people.state if people else decision.state
        by_state[", ".join(f"{key} {decision.state.get(key)}" for key in keys) or "all"].append(index)

    def among(indices: Sequence[int]) -> Disagreement:
        rows = {name: [row[index] for index in indices] for name, row in answers.items()}
        singles = [one_step_gap([[row[index]] for row in answers.values()]) for index in indices]
        return {
            "decisions": len(indices),
            "one_step_gap": one_step_gap(list(rows.values())),
            "single_decision_gap": math.sqrt(fmean(gap**2 for gap in singles)),
            "by_wording": {name: mean_leaning(row) for name, row in rows.items()},
        }

    states: list[InState] = [{"state": state, **among(indices)} for state, indices in by_state.items()]
    first = next(iter(answers.values()))[0].fields[0]
    return {
        "measure": f"chance of {first.options[0]}" if isinstance(first, Choice) else "place on the scale",
        "option_share": {name: fmean(one.usable for one in row) for name, row in answers.items()},
        **among(range(len(decisions))),
        "states": sorted(states, key=lambda state: -state["one_step_gap"]),
    }


def mean_leaning(answers: Sequence[Answered]) -> float:
    return fmean(one.leaning()[0] for one in answers)
