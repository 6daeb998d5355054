"""Which of a program's templates get other answers when they are reworded."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from statsmodels.stats.multitest import multipletests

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

MOST_RANKED, _PROMPTS = 20, 4
_FEWEST_DRAWS = 2
_LONGEST_SHOWN = 100


@dataclass(frozen=True)
class _Asked:
    """One prompt, in each text that the wordings make of it. The baseline's is the first."""

    decision: TextDecision
    texts: list[list[Message]]
    text_of: dict[str, int]
    """By wording."""
    answers: list[list[Value | None]]
    """By text. An open question's are the replies themselves, and None is a reply that gives no listed answer."""
    field: Choice | Number | None

    def vectors(self) -> Array:
        """By text and draw. Half the squared distance between two texts' means is their squared gap."""
        features = [[self._features(answer) for answer in row] for row in self.answers]
        names = list(dict.fromkeys(name for row in features for one in row for name in one))
        return np.array([[[one.get(name, 0) for name in names] for one in row] for row in features], dtype=np.float64)

    def _features(self, answer: Value | None) -> Mapping[object, float]:
        if answer is None or isinstance(self.field, Choice):
            return {answer: 1}
        if self.field:
            place = (float(answer) - self.field.low) / (self.field.high - self.field.low)
            return {"high": place, "low": 1 - place}
        words = set(re.findall(r"\w+", str(answer).casefold())) or {""}
        return dict.fromkeys(words, len(words) ** -0.5)

    def described(self, text: int) -> str:
        answers = self.answers[text]
        listed = [(one, 1 / len(answers)) for one in answers if one is not None]
        if not self.field:
            return f"for example: {' '.join(str(Counter(answers).most_common(1)[0][0]).split())[:_LONGEST_SHOWN]}"
        scale = len(answers) / len(listed) if listed and isinstance(self.field, Number) else 1
        said = [describe(self.field, [(one, chance * scale) for one, chance in listed])] if listed else []
        return ", ".join([*said, *[f"none of those listed {1 - len(listed) / len(answers):.0%}"] * (None in answers)])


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
        for one, p in zip(tested, multipletests([one["p"] for one in tested], method="holm")[1].tolist(), strict=True):
            one["p"], one["moved"] = p, p <= ALPHA
    return sorted(ranked, key=lambda one: (not one["moved"], one["gap"] is None, -(one["gap"] or 0)))


async def _ask(
    model: AddressedModel, setup: Setup, decision: TextDecision, wordings: Mapping[str, Wording], draws: int
) -> _Asked:
    prompts = {name: TextPrompt(decision, wording, setup.phrasebook) for name, wording in wordings.items()}
    keys = {name: digest(prompt.messages) for name, prompt in prompts.items()}
    firsts = {key: next(name for name in keys if keys[name] == key) for key in keys.values()}
    reader = reader_of(decision)

    async def answers_to(key: str) -> list[Value | None]:
        policy = ModelPolicy(model, setup.model_copy(update={"wording": wordings[firsts[key]]}))
        purpose = f"template:{digest([key, decision.as_json()])}"

        async def draw(number: int) -> Value | None:
            outcome = await policy.decide(Address(number, 0, "", purpose), decision)
            said = None if outcome.fallback else outcome.answer[REPLY]
            return reader.read(str(said)) if reader and decision.is_written and said is not None else said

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
    asked, field = [one for one in every if one.answers], every[0].field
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
