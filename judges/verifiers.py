"""Verifiers that need no judge model. One that cannot judge a reply returns None, never a score."""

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
        if case.cut_short:
            return Finding(0, {"why": case.cut_short})
        try:
            case.prompt.parse(case.text)
        except Unparsed as why:
            return Finding(0, {"why": str(why)})
        return Finding(1, {})


@dataclass(frozen=True)
class ConsistencyVerifier:
    """One minus the largest distance to the same decision in another equivalent wording."""

    panel: Sequence[Wording]

    async def verify(self, case: Case) -> Finding | None:
        own = case.prompt.wording
        others = [wording for wording in self.panel if wording != own and wording.is_equivalent_to(own)]
        if not others or not case.decision.options:
            return None
        as_asked, *elsewhere = await tasks.each([own, *others], case.lean)
        wording, furthest = max(zip(others, elsewhere, strict=True), key=lambda other: distance(as_asked, other[1]))
        evidence = {"as_asked": as_asked, "reworded": furthest, "change": wording.describe(own)}
        return Finding(1 - distance(as_asked, furthest), evidence)


@dataclass(frozen=True)
class ReferenceVerifier:
    """One minus the distance to people's rates. People mix their choices, so no single answer is wrong."""

    reference: Reference

    async def verify(self, case: Case) -> Finding | None:
        if (people := self.reference.distribution(case.decision)) is None:
            return None
        as_asked = await case.lean(case.prompt.wording)
        return Finding(1 - distance(as_asked, people), {"as_asked": as_asked, "people": people})
