"""What is unknown about some cells' runs, and the worst that it could hide.

A cell's `unknown` gives, for each run, the share of its outcome that could have been anything. Its `missing`
counts runs that have no outcome at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from socgym.audits.result_types import CellResult, OutcomeScale
from socgym.core.records import Json
from socgym.stats.gaps import Sample
from socgym.stats.interval import Array

_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Runs:
    """One entry a run, on a scale from 0 to 1."""

    variants: NDArray[np.intp]
    seeds: NDArray[np.intp]
    values: Array
    unknown: Array
    is_missing: NDArray[np.bool_]

    @classmethod
    def of(cls, cells: Sequence[CellResult], outcome: OutcomeScale) -> "Runs":
        """A cell's `seeds` numbers its runs. Without it, the nth runs of all cells share a seed."""
        sizes, lost = [len(cell["values"]) for cell in cells], [cell.get("missing", 0) for cell in cells]
        named = np.concatenate([cell.get("seeds", np.arange(len(cell["values"]))) for cell in cells])
        seeds = np.unique(named, return_inverse=True)[1]
        stand_ins = np.repeat([np.mean(cell["values"]) for cell in cells], lost)
        values = np.concatenate([*(cell["values"] for cell in cells), stand_ins])
        unknown = [cell.get("unknown") or np.zeros(len(cell["values"])) for cell in cells]
        return cls(
            np.repeat(np.tile(np.arange(len(cells)), 2), sizes + lost),
            np.concatenate([seeds, seeds.max() + 1 + np.arange(sum(lost))]),
            np.clip((values - outcome["low"]) / (outcome["high"] - outcome["low"]), 0, 1),
            np.concatenate([*unknown, np.ones(sum(lost))]),
            np.arange(len(values)) >= sum(sizes),
        )

    @property
    def doubt(self) -> Array:
        """For each variant, how far its lowest possible mean lies from its highest."""
        return self._means(self.unknown)

    @property
    def are_known(self) -> bool:
        return bool(self.doubt.max() < _NEGLIGIBLE)

    def observed(self) -> Sample:
        seen = ~self.is_missing
        return Sample.of(self.variants[seen], self.seeds[seen], self.values[seen])

    def pushed(self, up: Array | NDArray[np.bool_]) -> Sample:
        """With this share of each variant's unknown part at the top of the scale, and the rest at its bottom."""
        return Sample.of(self.variants, self.seeds, self._lowest + self.unknown * up[self.variants])

    def closest(self) -> Sample:
        """With the variants' means as alike as they could be."""
        low, doubt = self._means(self._lowest), self.doubt
        centre = optimize.brentq(lambda level: np.clip(level, low, low + doubt).mean() - level, -1, 2)
        return self.pushed(np.clip((centre - low) / np.maximum(doubt, _NEGLIGIBLE), 0, 1))

    def farthest(self) -> Sample:
        """With the higher variants at their highest, and the others at their lowest."""
        low, doubt = self._means(self._lowest), self.doubt
        ranks = (low + doubt / 2).argsort().argsort()
        return self.pushed(max((ranks >= split for split in range(len(low))), key=lambda up: (low + doubt * up).var()))

    def both_ends(self) -> Sample:
        """Every variant twice, at its lowest and at its highest, so that each pair is there at its widest."""
        return Sample.of(
            np.concatenate([self.variants, self.variants + len(self.doubt)]),
            np.tile(self.seeds, 2),
            np.concatenate([self._lowest, self._lowest + self.unknown]),
        )

    @property
    def _lowest(self) -> Array:
        return self.values * (1 - self.unknown)

    def _means(self, by_run: Array) -> Array:
        return np.asarray(np.bincount(self.variants, by_run) / np.bincount(self.variants), dtype=np.float64)


def missing_rate(cell: CellResult) -> float:
    """Of a table's outcomes. A simulation's are never missing."""
    lost = cell.get("missing", 0) + (0 if "decisions" in cell else sum(cell.get("unknown", ())))
    return float(lost / max(len(cell["values"]) + cell.get("missing", 0), 1))


def describe_doubt(name: str, cell: CellResult) -> str:
    if rate := missing_rate(cell):
        return f"{rate:.1%} of the outcomes under '{name}' are missing"
    touched, runs = cell["touched_runs"], len(cell["values"])
    if failed := cell.get("failed_runs"):
        return f"{failed} of the {runs} runs under '{name}' failed"
    if cell.get("bounded_runs", 0) > touched:
        return f"the outcome is only partly known in {cell['bounded_runs']} of the {runs} runs under '{name}'"
    if 2 * touched >= sum(cell["unknown"]):
        return f"a fallback or a retry touched {touched} of the {runs} runs under '{name}'"
    return f"under '{name}' the model gives its options only {1 - sum(cell['unknown']) / runs:.1%} of its probability"


def describe_unrecorded(name: str, cell: CellResult, model: Json) -> str | None:
    """Why not even the doubts can be known. A scripted model's answers are whole, so it leaves none."""
    if not cell.get("decisions") or model.get("name", "").startswith("scripted:"):
        return None
    opening = f"an earlier release played '{name}', and did not record"
    if not cell.get("shares_are_recorded", cell["mode"] != "choice"):
        return f"{opening} the options' share of the probability"
    return f"{opening} which runs were retried" if "unknown" not in cell and any(cell["invalid"].values()) else None
