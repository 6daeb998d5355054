"""How likely each answer to a decision is: exactly where the answers can be listed, and else from drawn replies."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from socgym.core import tasks
from socgym.core.copying import changed
from socgym.core.hashing import derive_seed
from socgym.models.base import GenerateRequest, Sampling
from socgym.models.recorded import Address, AddressedModel
from socgym.sims.answers import describe, distance, level_of, levels
from socgym.sims.catalogue import find_scenario
from socgym.sims.classifier import Classifier
from socgym.sims.condition import Condition
from socgym.sims.decision import Answer, Choice, Decision, Number, Text, TextDecision, Value
from socgym.sims.people import Reference
from socgym.sims.policies import option_odds
from socgym.sims.text.prompt import TextPrompt, reader_of
from socgym.sims.text.replies import REPLY
from socgym.sims.wording.parsing import Unparsed
from socgym.sims.wording.prompt import Prompt
from socgym.sims.wording.reply_form import ReplyForm

DRAWS, TEXT_DRAWS = 16, 8
_FEWEST_USABLE = 2
_TOKENS_A_FIELD = 48
Compared = Choice | Number
"""A text is compared as a choice among its classes."""


class Entry(NamedTuple):
    answer: Answer
    """As it was given: a number is not rounded to its bin, and a text is whole."""
    read: Answer
    """The same, with each text's class in its place."""
    chance: float
    draw: int | None = None
    """Replies with the same number were drawn with the same seed."""


@dataclass(frozen=True)
class Spread:
    fields: Sequence[Compared]
    entries: Sequence[Entry]
    option_share: float | None = None
    """How likely a usable answer is. The chances are given that the answer is one."""

    @staticmethod
    def over(
        field: Compared, values: Iterable[Value], chances: Iterable[float], share: float | None = None
    ) -> "Spread":
        answers = ({field.name: value} for value in values)
        return Spread([field], [Entry(one, one, chance) for one, chance in zip(answers, chances, strict=True)], share)

    @staticmethod
    def over_options(decision: Decision, chances: Iterable[float], share: float | None = None) -> "Spread":
        field = decision.answer[0]
        assert not isinstance(field, Text)
        return Spread.over(field, decision.options, chances, share)

    @staticmethod
    def evenly(fields: Sequence[Compared], entries: Sequence[Entry], share: float | None = None) -> "Spread":
        return Spread(fields, [one._replace(chance=1 / len(entries)) for one in entries], share)

    @property
    def field(self) -> Compared:
        return self.fields[0]

    @property
    def chances(self) -> list[float]:
        return self.chances_of(self.field)

    @property
    def is_drawn(self) -> bool:
        return self.entries[0].draw is not None

    def chances_of(self, field: Compared) -> list[float]:
        """Over its `levels`."""
        chances = [0.0] * len(levels(field))
        for entry in self.entries:
            chances[level_of(field, entry.read[field.name])] += entry.chance
        return chances

    def distance_in(self, field: Compared, other: "Spread") -> float:
        return distance(field, self.chances_of(field), other.chances_of(field))

    def distance(self, other: "Spread") -> float:
        """In the field where they differ most."""
        return max(self.distance_in(field, other) for field in self.fields)

    def sample(self, count: int, rng: random.Random) -> "Spread":
        return Spread.evenly(self.fields, rng.choices(self.entries, [one.chance for one in self.entries], k=count))

    def describe(self, field: Compared | None = None) -> str:
        field = field or self.field
        return describe(field, [(entry.read[field.name], entry.chance) for entry in self.entries])

    def answers(self) -> list[tuple[Answer, float]]:
        """Each different answer once, with its chance."""
        chances = defaultdict[tuple[tuple[str, Value], ...], float](float)
        for entry in self.entries:
            chances[tuple(entry.answer.items())] += entry.chance
        return [(dict(answer), chance) for answer, chance in chances.items()]


def pooled(spreads: Sequence[Spread]) -> Spread:
    """Their mean."""
    if spreads[0].is_drawn:
        entries = [one._replace(chance=one.chance / len(spreads)) for spread in spreads for one in spread.entries]
    else:
        alike = zip(*(spread.entries for spread in spreads), strict=True)
        entries = [same[0]._replace(chance=fmean(one.chance for one in same)) for same in alike]
    return Spread(spreads[0].fields, entries)


def reshuffled(spreads: Sequence[Spread], rng: random.Random) -> list[Spread]:
    """Drawn spreads as they might have come out of one distribution: the replies of each seed change places."""
    by_draw, dealt = defaultdict[int | None, list[Entry]](list), [list[Entry]() for _ in spreads]
    places = defaultdict[int | None, list[int]](list)
    for place, spread in enumerate(spreads):
        for entry in spread.entries:
            by_draw[entry.draw].append(entry)
            places[entry.draw].append(place)
    for draw, entries in by_draw.items():
        for place, entry in zip(places[draw], rng.sample(entries, len(entries)), strict=True):
            dealt[place].append(entry)
    return [Spread.evenly(spreads[0].fields, entries) for entries in dealt]


def spread_of_people(reference: Reference, decision: Decision) -> Spread | None:
    field, answers = decision.answer[0], reference.answers(decision)
    if not answers or isinstance(field, Text):
        return None
    return Spread.over(field, [value for value, _ in answers], [chance for _, chance in answers])


def _classifiers(condition: Condition) -> Mapping[str, Classifier]:
    declared = find_scenario(condition.scenario).classifiers(condition.scenario_params())
    return {name: one for name, one in declared.items() if one.works_in(condition)}


def compared_fields(decision: Decision, condition: Condition) -> list[Compared]:
    """The required fields, up to the first text that nothing classifies: what follows it depends on that text."""
    if isinstance(decision, TextDecision):
        return [reader.field] if (reader := reader_of(decision)) else []
    fields: list[Compared] = []
    for field in decision.required_fields:
        if not isinstance(field, Text):
            fields.append(field)
        elif classifier := _classifiers(condition).get(field.name):
            fields.append(Choice(field.name, classifier.classes))
        else:
            break
    return fields


def draws_of(decision: Decision, condition: Condition, wanted: int | None = None) -> int:
    """The replies that a spread takes, if the decision's answers cannot be listed."""
    compared = decision.required_fields[: len(compared_fields(decision, condition))]
    usual = TEXT_DRAWS if any(isinstance(field, Text) for field in compared) else DRAWS
    return (wanted or usual) if compared else 0


async def read_answer(
    model: AddressedModel, address: Address, condition: Condition, decision: Decision, answer: Answer
) -> Answer | None:
    """Its compared fields, with each text's class in its place. None if a class is unclear."""
    if isinstance(decision, TextDecision) and decision.is_written:
        reader = reader_of(decision)
        return None if not reader or (value := reader.read(str(answer[REPLY]))) is None else {REPLY: value}
    read = {field.name: answer[field.name] for field in compared_fields(decision, condition)}
    for name in (field.name for field in decision.answer if isinstance(field, Text) and field.name in read):
        at = address._replace(purpose=f"{address.purpose}:class:{name}")
        if not (found := await _classifiers(condition)[name].classify(model, at, condition, decision, str(read[name]))):
            return None
        read[name] = found
    return read


async def spread_of(
    model: AddressedModel,
    address: Address,
    prompt: Prompt,
    sampling: Sampling,
    condition: Condition,
    draws: int | None = None,
) -> Spread | None:
    """None if the decision has nothing to compare, or if fewer than two of the drawn replies are usable.

    Addresses that differ only in purpose draw with the same seeds, which takes noise out of a comparison.
    """
    decision = prompt.decision
    if decision.options:
        odds = await option_odds(model, address, prompt, sampling)
        return Spread.over_options(decision, odds.chances, odds.option_share)
    if not (fields := compared_fields(decision, condition)):
        return None
    count = draws_of(decision, condition, draws)

    async def draw(number: int) -> Entry | None:
        at = address._replace(purpose=f"{address.purpose}:draw:{number}")
        answer = await drawn_answer(model, at, prompt, sampling, derive_seed(*address._replace(purpose="draw"), number))
        read = answer and await read_answer(model, at, condition, decision, answer)
        return Entry({name: answer[name] for name in read}, read, 1, number) if answer and read else None

    entries = list(filter(None, await tasks.each(range(count), draw)))
    return Spread.evenly(fields, entries, len(entries) / count) if len(entries) >= _FEWEST_USABLE else None


async def drawn_answer(
    model: AddressedModel, address: Address, prompt: Prompt, sampling: Sampling, seed: int
) -> Answer | None:
    """One reply that is held to its schema, as in a simulation. None if it is unusable."""
    is_text = isinstance(prompt, TextPrompt)
    reply = await model.generate(
        address, prompt.generate_request(sampling, seed) if is_text else _held(prompt, sampling, seed)
    )
    try:
        return prompt.parse(reply.text, cut=reply.is_beginning) if reply.is_beginning or not reply.failure else None
    except Unparsed:
        return None


def _held(prompt: Prompt, sampling: Sampling, seed: int) -> GenerateRequest:
    fields = list(prompt.decision.answer)
    # A closing reason changes no answer, so it is cut short. Without its key, a number could not end in a comma.
    if isinstance(last := fields[-1], Text) and not last.required:
        fields[-1] = changed(last, max_length=1)
    form = ReplyForm(changed(prompt.decision, answer=fields), prompt.wording)
    # A limit on tokens would keep only the classes that are quickly said.
    room = sum(_TOKENS_A_FIELD + (field.max_length // 2 if isinstance(field, Text) else 0) for field in fields)
    sampling = sampling.model_copy(update={"max_tokens": max(room, sampling.max_tokens)})
    return GenerateRequest(prompt.messages, sampling, seed, form.schema, True)
