"""Which of a program's templates get other answers when they are reworded."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from socgym.audits.template_types import RankedTemplate, WorstWording
from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.progress import progress
from socgym.models.base import Message
from socgym.models.recorded import Address, AddressedModel
from socgym.sims.answers import describe
from socgym.sims.decision import Choice, Decision, Number, TextDecision, Value
from socgym.sims.policies import ModelPolicy
from socgym.sims.setup import Setup
from socgym.sims.text.prompt import TextPrompt, reader_of
from socgym.sims.text.replies import REPLY
from socgym.sims.text.templates import Template, templates_of
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.prompt import difference_between
from socgym.stats.conventions import ALPHA
from socgym.stats.interval import Array
from socgym.stats.kernels import distance_between, spread_beyond_chance
from socgym.stats.pairwise import holm

MOST_RANKED, _PROMPTS = 20, 4
_FEWEST_DRAWS = 2
_LONGEST_SHOWN = 100
_Chances = Mapping[Value | None, float]
"""A scored choice's, or 1 for what a reply answers: None if no listed answer, and its text for an open question."""


@dataclass(frozen=True)
class _Asked:
    """One prompt, in each text that the wordings make of it. The baseline's is the first."""

    decision: TextDecision
    texts: list[list[Message]]
    text_of: dict[str, int]
    """By wording."""
    draws: list[list[_Chances]]
    """By text."""
    field: Choice | Number | None

    def vectors(self) -> Array:
        """By text and draw. Half the squared distance between two texts' means is their squared gap."""
        features = [list(map(self._features, row)) for row in self.draws]
        names = list(dict.fromkeys(name for row in features for one in row for name in one))
        return np.array([[[one[name] for name in names] for one in row] for row in features], dtype=np.float64)

    def _features(self, chances: _Chances) -> Mapping[object, float]:
        features = defaultdict[object, float](float)
        for answer, chance in chances.items():
            if answer is None or isinstance(self.field, Choice):
                features[answer] += chance
            elif self.field:
                place = (float(answer) - self.field.low) / (self.field.high - self.field.low)
                features["high"] += chance * place
                features["low"] += chance * (1 - place)
            else:
                words = set(re.findall(r"\w+", str(answer).casefold())) or {""}
                features |= dict.fromkeys(words, len(words) ** -0.5)
        return features

    def described(self, text: int) -> str:
        shares = defaultdict[Value | None, float](float)
        for answer, chance in (one for draw in self.draws[text] for one in draw.items()):
            shares[answer] += chance / len(self.draws[text])
        if not self.field:
            return f"for example: {' '.join(str(max(shares, key=shares.__getitem__)).split())[:_LONGEST_SHOWN]}"
        unlisted = shares.get(None, 0)
        among = 1 - unlisted if isinstance(self.field, Number) else 1
        listed = [(answer, share / among) for answer, share in shares.items() if answer is not None]
        said = [describe(self.field, listed)] if listed else []
        return ", ".join([*said, *[f"none of those listed {unlisted:.0%}"] * bool(unlisted)])


def calls_to_rank(decisions: Iterable[TextDecision], wordings: int, replies: int) -> int:
    """At most, for these prompts."""
    return min(len(templates_of(decisions)), MOST_RANKED) * wordings * replies


async def rank_templates(
    model: AddressedModel, setup: Setup, decisions: Iterable[Decision], wordings: Mapping[str, Wording], replies: int
) -> list[RankedTemplate]:
    """The most fragile first. `wordings` begin with the baseline, and in each a template gets so many `replies`."""
    templates = templates_of(one for one in decisions if isinstance(one, TextDecision))[:MOST_RANKED]
    ranked = []
    with progress("Ranking the templates", len(templates)) as advance:
        for template in templates:
            some = template.decisions[:_PROMPTS]
            draws = max(math.ceil(replies / len(some)), _FEWEST_DRAWS)
            ranked.append(
                _ranked(template, [await _ask(model, setup, one, wordings, draws) for one in some], list(wordings))
            )
            advance(1)
    if tested := [one for one in ranked if one["p"] is not None]:
        for one, p in zip(tested, holm([one["p"] or 0 for one in tested]), strict=True):
            one["p"], one["moved"] = p, p <= ALPHA
    return sorted(ranked, key=lambda one: (not one["moved"], one["gap"] is None, -(one["gap"] or 0)))


async def _ask(
    model: AddressedModel, setup: Setup, decision: TextDecision, wordings: Mapping[str, Wording], draws: int
) -> _Asked:
    prompts = {name: TextPrompt(decision, wording, setup.phrasebook) for name, wording in wordings.items()}
    keys = {name: digest(prompt.messages) for name, prompt in prompts.items()}
    firsts = {key: next(name for name in keys if keys[name] == key) for key in keys.values()}
    reader = reader_of(decision)

    async def answers_to(key: str) -> list[_Chances]:
        policy = ModelPolicy(model, setup.model_copy(update={"wording": wordings[firsts[key]]}))
        purpose = f"template:{digest([key, decision.as_json()])}"

        async def draw(number: int) -> _Chances:
            outcome = await policy.decide(Address(number, 0, "", purpose), decision)
            if outcome.chances:
                return dict(zip(decision.options, outcome.chances, strict=True))
            said = None if outcome.fallback else outcome.answer[REPLY]
            return {reader.read(str(said)) if reader and decision.is_written and said is not None else said: 1}

        return await tasks.each(range(draws), draw)

    answers = await tasks.each(firsts, answers_to) if len(firsts) > 1 else []
    text_of = {name: list(firsts).index(key) for name, key in keys.items()}
    return _Asked(
        decision,
        [prompts[name].messages for name in firsts.values()],
        text_of,
        answers,
        reader.field if reader else None,
    )


def _ranked(template: Template, every: Sequence[_Asked], wordings: Sequence[str]) -> RankedTemplate:
    asked, field = [one for one in every if one.draws], every[0].field
    found: RankedTemplate = {
        "template": template.name,
        "calls": template.calls,
        "prompts_asked": len(asked),
        "wordings": sum(any(one.text_of[name] for one in asked) for name in wordings),
        "compared": "words" if not field else "options" if isinstance(field, Choice) else "numbers",
        "gap": None,
        "p": None,
        "moved": False,
        "example": every[0].texts[0],
        "worst": None,
    }
    if not asked:
        return found
    vectors = [one.vectors() for one in asked]
    shifts = {
        name: [
            distance_between(own[0], own[one.text_of[name]]) if one.text_of[name] else 0
            for one, own in zip(asked, vectors, strict=True)
        ]
        for name in wordings
        if any(one.text_of[name] for one in asked)
    }
    name = max(shifts, key=lambda name: fmean(shifts[name]))
    shown = max(zip(shifts[name], asked, strict=True), key=lambda pair: (bool(pair[1].text_of[name]), pair[0]))[1]
    worst: WorstWording = {
        "name": name,
        "shift": math.sqrt(min(max(fmean(shifts[name]), 0), 1)),
        "diff": difference_between(shown.texts[0], shown.texts[shown.text_of[name]]),
        "before": shown.described(0),
        "after": shown.described(shown.text_of[name]),
    }
    square, p = spread_beyond_chance(vectors)
    return {**found, "gap": math.sqrt(max(square, 0)), "p": p, "example": shown.texts[0], "worst": worst}
