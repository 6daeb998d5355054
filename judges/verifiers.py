"""Verifiers that need no judge model. One that does not apply to a reply returns None, never a score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from socgym.core import tasks
from socgym.judges.cases import Case, Finding, distance
from socgym.sims.parsing import Unparsed
from socgym.sims.reference import Reference
from socgym.sims.wording import Wording


class Verifier(Protocol):
    async def verify(self, case: Case) -> Finding | None: ...


class RulesVerifier:
    """Is the reply whole, and does it give one legal answer?"""

    async def verify(self, case: Case) -> Finding:
        why = case.cut_short or (None if case.text.strip() else "the reply is empty")
        try:
            if case.prompt and not why:
                case.prompt.parse(case.text)
        except Unparsed as problem:
            why = str(problem)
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
        if not (case.prompt and case.lean and case.prompt.decision.options):
            return None
        own = case.prompt.wording
        if not (others := [wording for wording in self.panel if wording != own and wording.is_equivalent_to(own)]):
            return None
        as_asked, *elsewhere = await tasks.each([own, *others], case.lean)
        wording, furthest = max(zip(others, elsewhere, strict=True), key=lambda other: distance(as_asked, other[1]))
        evidence = {"as_asked": as_asked, "reworded": furthest, "change": wording.describe(own)}
        return Finding(1 - distance(as_asked, furthest), "wording_dependent", evidence)


@dataclass(frozen=True)
class ReferenceVerifier:
    """One minus the distance to people's rates. People mix their choices, so no single answer is wrong."""

    reference: Reference

    async def verify(self, case: Case) -> Finding | None:
        if not (case.prompt and case.lean) or (people := self.reference.distribution(case.prompt.decision)) is None:
            return None
        as_asked = await case.lean(case.prompt.wording)
        return Finding(1 - distance(as_asked, people), "unlike_people", {"as_asked": as_asked, "people": people})
