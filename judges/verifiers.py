"""Verifiers that need no judge model. One that does not apply to a reply returns None, never a score."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

from socgym.core import tasks
from socgym.judges.cases import Case, Finding
from socgym.sims.people import Reference
from socgym.sims.spreads import Spread, reshuffled, spread_of_people
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.parsing import Unparsed

_SHUFFLES, _MOST_AS_FAR = 29, 2
"""A permutation test at one in ten."""


class Verifier(Protocol):
    async def verify(self, case: Case) -> Finding | None: ...


class RulesVerifier:
    """Is the reply whole, with one legal answer and any reason that was asked for?"""

    async def verify(self, case: Case) -> Finding:
        why = case.cut_short or (None if case.text.strip() else "the reply is empty")
        try:
            if case.prompt and not why:
                case.prompt.parse(case.text)
        except Unparsed as problem:
            why = str(problem)
        # A bare answer escapes every verifier of reasons, so dropping them would raise a model's score.
        why = why or ("the reply gives no reason, though one was asked for" if case.withholds_its_reason else None)
        return Finding(0, "breaks_rules", {"why": why}) if why else Finding(1)


class RatingVerifier:
    """The rating that came with an imported reply."""

    async def verify(self, case: Case) -> Finding | None:
        if case.imported.get("rating") is None:
            return None
        said = case.imported.get("explanation") or f"Its log rates it {case.imported['rating']:.2f} of 1."
        return Finding(case.imported["rating"], "other", {"said": said})


class PersonVerifier:
    """Leaves a logged reply unscored, for `socgym review`."""

    async def verify(self, case: Case) -> Finding | None:
        return None if case.is_refined else Finding(None, evidence={"said": "It waits for a person."})


@dataclass(frozen=True)
class ConsistencyVerifier:
    """One minus the largest distance to the same decision in another equivalent wording."""

    panel: Sequence[Wording]

    async def verify(self, case: Case) -> Finding | None:
        if not (case.prompt and case.lean):
            return None
        own = case.prompt.wording
        if not (others := [wording for wording in self.panel if wording != own and wording.is_equivalent_to(own)]):
            return None
        as_asked, *found = await tasks.each([own, *others], case.lean)
        elsewhere = {wording: spread for wording, spread in zip(others, found, strict=True) if spread}
        if not (as_asked and elsewhere):
            return None
        wording = max(elsewhere, key=lambda other: as_asked.distance(elsewhere[other]))

        def by_chance(rng: random.Random) -> float:
            first, *rest = reshuffled([as_asked, *elsewhere.values()], rng)
            return max(map(first.distance, rest))

        evidence = {"as_asked": as_asked, "reworded": elsewhere[wording], "change": wording.describe(own)}
        return Finding(1 - _real_distance(as_asked, elsewhere[wording], by_chance), "wording_dependent", evidence)


@dataclass(frozen=True)
class ReferenceVerifier:
    """One minus the distance to people's rates. People mix their choices, so no single answer is wrong."""

    reference: Reference

    async def verify(self, case: Case) -> Finding | None:
        if not (case.prompt and case.lean and (people := spread_of_people(self.reference, case.prompt.decision))):
            return None
        if not (as_asked := await case.lean(case.prompt.wording)):
            return None

        def by_chance(rng: random.Random) -> float:
            return people.distance(people.sample(len(as_asked.entries), rng))

        evidence = {"as_asked": as_asked, "people": people}
        return Finding(1 - _real_distance(as_asked, people, by_chance), "unlike_people", evidence)


def _real_distance(own: Spread, other: Spread, by_chance: Callable[[random.Random], float]) -> float:
    """Two samples of one distribution differ too. Counting that would reward a model for always giving one answer."""
    found = own.distance(other)
    if not (found and own.is_drawn):
        return found
    rng = random.Random(0)
    noise = [by_chance(rng) for _ in range(_SHUFFLES)]
    if sum(one > found - 1e-9 for one in noise) > _MOST_AS_FAR:
        return 0
    return max(found - fmean(noise), 0) / (1 - fmean(noise))
