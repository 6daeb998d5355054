"""Rows that come in two sides: one decision with and without a real change, or with one that should not matter.

Rows that only agree across wordings are met by a model that heeds nothing. These also teach what must differ.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple, TypeVar

from socgym.core.records import Json
from socgym.judges.rows.targets import Target, judged_target, moved_apart
from socgym.judges.settings import RowSettings
from socgym.sims.decision import Answer, Decision, Number
from socgym.sims.leanings import IRRELEVANT, Leaning, trained_on, with_persona
from socgym.sims.problems import counterparts, with_options_swapped
from socgym.sims.real_changes import Score, score_of

_Card = TypeVar("_Card")
_TURNS = ("leaning", "change", "leaning", "irrelevant", "leaning", "judged")
_STEPS_IN_A_SCALE = 2
"""Answers seldom span a scale, so half of it counts as much as one option against another."""


class Side(NamedTuple):
    decision: Decision
    target: Target
    taught_by: str
    is_logged: bool = True
    """Whether its decision and its rates come from the judgement that it goes with."""


Sides = tuple[Side, Side]
Lesson = tuple[Json, Side | None]
"""A judgement, and what is taught in its place, if anything."""


def height_in(decision: Decision, score: Score) -> Callable[[Answer], float]:
    field = decision.answer[0]
    steps = _STEPS_IN_A_SCALE if isinstance(field, Number) else 1
    return lambda answer: steps * score(decision, answer[field.name])


@dataclass(frozen=True)
class Lessons:
    settings: RowSettings
    leanings: Mapping[str, Leaning]
    changes: Sequence[Sides]
    rng: random.Random

    def among(self, judgements: Sequence[Json], judged: Iterator[Lesson]) -> Iterator[Lesson]:
        """Endless, a group of rows at a time. A turn that this task has nothing for goes to the judged replies."""
        rated = [(one, side) for one in judgements if (side := _as_judged(one))]
        sources = {
            "leaning": self._leaning(rated),
            "change": ((judgements[0], sides) for sides in cycle(self.changes)),
            "irrelevant": self._irrelevant(rated),
            "judged": iter(()),
        }
        size = max(self.settings.per_wording, 2)
        for turn in cycle(_TURNS):
            if found := next(sources[turn], None):
                yield from ((found[0], found[1][place % 2]) for place in range(size))
            else:
                yield from islice(judged, size)

    def _leaning(self, rated: Sequence[tuple[Json, Side]]) -> Iterator[tuple[Json, Sides]]:
        decks = [
            (leaning, self._deck(trained_on(leaning.pairs)), self._deck(fitting))
            for leaning in self.leanings.values()
            if (fitting := [one for one in rated if leaning.fits(one[1].decision)])
        ]
        for leaning, personas, decisions in cycle(decks):
            (more, less), (judgement, (decision, target, *_)) = next(personas), next(decisions)
            up, down = moved_apart(target, height_in(decision, score_of(leaning.option)), self.settings.leaning_odds)
            yield (
                judgement,
                (
                    Side(with_persona(decision, more), up, "leaning"),
                    Side(with_persona(decision, less), down, "leaning"),
                ),
            )

    def _irrelevant(self, rated: Sequence[tuple[Json, Side]]) -> Iterator[tuple[Json, Sides]]:
        for (judgement, side), persona in zip(self._deck(rated), self._deck(trained_on(IRRELEVANT)), strict=False):
            yield judgement, (side, Side(with_persona(side.decision, persona), side.target, "irrelevant"))

    def _deck(self, items: Sequence[_Card]) -> Iterator[_Card]:
        """Each once before any comes again."""
        while items:
            yield from self.rng.sample(items, len(items))


def judged_lessons(draws: Iterable[Json], *, may_swap: bool) -> Iterator[Lesson]:
    """A game or a pair of lotteries comes again with its two options swapped, so that only the payoffs differ."""
    for judgement in draws:
        yield judgement, None
        if may_swap and (side := _as_judged(judgement)) and (swapped := with_options_swapped(side.decision)):
            field, other = swapped.answer[0].name, counterparts(swapped)
            target = [({field: other[answer[field]]}, chance) for answer, chance in side.target]
            yield judgement, Side(swapped, target, side.taught_by)


def turns_for_changes(rows: int, settings: RowSettings) -> int:
    return sum(turn == "change" for turn in islice(cycle(_TURNS), -(-rows // settings.per_wording)))


def _as_judged(judgement: Json) -> Side | None:
    """A program's prompt has no persona to add to."""
    if not judgement["decision"] or "request" in judgement["decision"]:
        return None
    decision = Decision.from_json(judgement["decision"])
    taught_by = judgement["refined"]["refiner"] if judgement["refined"] else "itself"
    return Side(decision, target, taught_by) if (target := judged_target(judgement, decision)) else None
