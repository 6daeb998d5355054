"""What one arm answers in each scenario: fixed decisions in every wording, and real and irrelevant changes in some."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Literal, NotRequired, TypedDict, TypeVar

import numpy as np

from socgym.audits.people import error_against_people
from socgym.audits.people_types import PeopleError
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.progress import progress
from socgym.gym.recipe_study.controls import NOWHERE, ArmProbe
from socgym.gym.recipe_study.settings import Arm, Exam
from socgym.models.recorded import AddressedModel
from socgym.sims.catalogue import find_scenario
from socgym.sims.decision import Decision
from socgym.sims.leanings import IRRELEVANT, held_out, with_persona
from socgym.sims.real_changes import Pair, Score, real_changes
from socgym.sims.scenario import STATES
from socgym.sims.wording.axes import Wording

Kind = Literal["personas", "situations"]
KINDS: tuple[Kind, ...] = ("personas", "situations")
_Item = TypeVar("_Item")


class Answers(TypedDict):
    """Of one scenario."""

    leanings: list[list[list[float]]]
    """By wording and decision: the chance of each option, or a number's place between its two ends."""
    option_share: list[float]
    responses: dict[Kind, list[float]]
    """By the wordings that were asked: how far a change moved the answer in its declared direction."""
    states: list[list[float]]
    """By those wordings: how each part of the leaning differs between the two most unlike states, if there are any."""
    irrelevant: list[float]
    valid: list[bool]


class AcrossExam(TypedDict):
    unseen: dict[str, Answers]
    trained: dict[str, Answers]
    people: NotRequired[dict[str, PeopleError | None]]


async def examine(model: AddressedModel, arm: Arm, exam: Exam, trained: Mapping[str, Suite]) -> AcrossExam:
    found: AcrossExam = {"unseen": {}, "trained": {}}
    trained = trained if exam.trained_wordings else {}
    with progress("Probing", len(exam.scenarios) + len(trained)) as advance:
        for number, (name, suite) in enumerate(exam.scenarios.items()):
            wordings, probe = list(exam.wordings_of(suite).values()), ArmProbe.of(model, suite, arm)
            found["unseen"][name] = await _answers(probe, exam, wordings, exam.changed_wordings, number)
            advance(1)
        for name, suite in trained.items():
            wordings = evenly(list(exam.wordings_of(suite).values()), exam.trained_wordings)
            found["trained"][name] = await _answers(ArmProbe.of(model, suite, arm), exam, wordings, 0, 0)
            advance(1)
    found["people"] = {
        name: await error_against_people(ArmProbe.of(model, task.suite, arm), list(exam.wordings_of(task).values()))
        for name, task in exam.people.items()
    }
    return found


def evenly(items: Sequence[_Item], count: int) -> list[_Item]:
    return [items[place] for place in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]


async def _answers(probe: ArmProbe, exam: Exam, wordings: Sequence[Wording], changed: int, offset: int) -> Answers:
    """Each wording with changes takes the next pair of each kind, so that no one sentence decides the result."""
    found, leanings = real_changes(probe.condition, "unseen"), find_scenario(probe.condition.scenario).leanings
    decisions, turns = evenly(found.examples, exam.decisions), list(enumerate(evenly(wordings, changed)))
    directed = {
        kind: [
            (one.pairs, one.score)
            for name, one in found.changes.items()
            if one.score and (name in leanings) == (kind == "personas")
        ]
        for kind in KINDS
    }
    ask, states = partial(probe.ask, NOWHERE), found.changes.get(STATES)

    async def response(changes: Sequence[tuple[Sequence[Pair], Score]], turn: tuple[int, Wording]) -> float:
        number, which = divmod(turn[0], len(changes))
        pairs, score = changes[which]

        async def height(decision: Decision) -> float:
            return (await ask(decision, turn[1])).mean_of(partial(score, decision))

        first, second = await tasks.each(pairs[number % len(pairs)], height)
        return first - second

    async def moved(pair: Pair, wording: Wording) -> list[float]:
        first, second = await tasks.each(pair, lambda one: ask(one, wording))
        return list(map(float, first.leaning() - second.leaning()))

    async def irrelevant(turn: tuple[int, Wording]) -> float:
        number, wording = turn
        decision, personas = decisions[number % len(decisions)], held_out(IRRELEVANT)
        added = with_persona(decision, personas[(number + offset * len(turns)) % len(personas)])
        return sum(map(abs, await moved((decision, added), wording))) / 2

    answers = await tasks.each(wordings, lambda wording: tasks.each(decisions, lambda one: ask(one, wording)))
    free = [(number, wording) for _, wording in turns for number in range(exam.free_replies * probe.gives_replies)]
    return {
        "leanings": [[one.leaning().tolist() for one in row] for row in answers],
        "option_share": [fmean(one.usable for one in row) for row in answers],
        "valid": await tasks.each(
            free, lambda one: probe.is_valid_as(one[0], decisions[one[0] % len(decisions)], one[1])
        ),
        "states": await tasks.each(turns, lambda turn: moved(states.pairs[0], turn[1])) if states else [],
        "irrelevant": await tasks.each(turns, irrelevant),
        "responses": {
            kind: await tasks.each(turns, partial(response, changes))
            for kind, changes in directed.items()
            if changes and turns
        },
    }
