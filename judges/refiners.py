"""Refiners that supply a distribution over the answers, and invent no reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Protocol

from socgym.core import tasks
from socgym.judges.cases import Case, Distribution
from socgym.sims.reference import Reference
from socgym.sims.wording import Wording


class Refiner(Protocol):
    async def refine(self, case: Case, wording: Wording) -> Distribution | None:
        """What should be answered when the case's decision is put in `wording`; None if this refiner cannot say."""


@dataclass(frozen=True)
class ReferenceRefiner:
    reference: Reference

    async def refine(self, case: Case, wording: Wording) -> Distribution | None:
        return self.reference.distribution(case.decision)


@dataclass(frozen=True)
class ConsensusRefiner:
    """The model's own answer, averaged over equivalent wordings."""

    panel: Sequence[Wording]

    async def refine(self, case: Case, wording: Wording) -> Distribution | None:
        equivalent = [other for other in self.panel if other.is_equivalent_to(wording)]
        if len(equivalent) < 2 or not case.decision.options:
            return None
        return [fmean(option) for option in zip(*await tasks.each(equivalent, case.lean), strict=True)]
