"""From a suite to the cells to play and the groups to compare."""

import itertools
import math
import random
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from socgym.audits.rehearsal import Rehearsal, rehearsal_of
from socgym.audits.result_types import Group, OutcomeScale, PerturbationResult
from socgym.audits.suite import Perturbation, Suite
from socgym.audits.taxonomy import DIMENSIONS, UNTOUCHED, Variants, default_variants
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.core.settings import override
from socgym.core.stage import differences
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.editions import edition_of, in_edition
from socgym.sims.wording.axes import Wording

Kind = Literal["equivalent", "treatment", "parameter"]
BASELINE = "baseline"
MOST_CELLS = 5000
_SECONDS_OF_SILENCE = 10
_CALLS_OF_A_GLANCE = 500


@dataclass(frozen=True)
class Cell:
    variant: str
    setting: str
    condition: Condition
    model: str | None
    """In place of the audited model."""

    @property
    def identity(self) -> str:
        return digest([self.condition.resolved(), self.model])


class Design:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self.settings = suite.settings or {"": {}}
        self.cells: dict[str, Cell] = {}
        self.variants: Variants = {}
        self.groups: dict[str, Group] = {}
        self.perturbations: dict[str, PerturbationResult] = {}
        """Each one's kind and dimension, or why it cannot be audited."""
        self._rehearsals: dict[str, Rehearsal] = {}
        self._seconds_unannounced = 0.0
        self._names: dict[str, str] = {}
        self._add_wordings()
        factors = {name: self._usable_variants(name, spec) for name, spec in suite.perturbations.items()}
        getattr(self, f"_add_{suite.design}")({name: variants for name, variants in factors.items() if variants})
        if not self.groups:
            reasons = "; ".join(f"{name}: {about['why']}" for name, about in self.perturbations.items())
            raise SocgymError(f"none of the suite's perturbations applies ({reasons})")
        first = next(iter(self.settings))
        self.baselines: dict[str, str] = {}
        if suite.claim or suite.probe or suite.noise_floor or suite.control:
            self.baselines = {setting: self._add_cell(BASELINE, {}, setting) for setting in self.settings}
        self.noise_floor = (
            self._beside_baseline("repeat", {"stream": suite.stream + 1}, first) if suite.noise_floor else None
        )
        self.control = self._beside_baseline("control", suite.control, first) if suite.control else None
        self._check_ranges()

    def going_on_in(self, folder: Path) -> Self:
        """With the prompts that the folder's audit began with."""
        edition = edition_of(folder)
        for name, cell in self.cells.items():
            self.cells[name] = replace(cell, condition=in_edition(cell.condition, edition))
        if not edition:
            self._rehearsals.clear()
        return self

    def rehearsal(self, condition: Condition) -> Rehearsal:
        if (identity := condition.model_dump_json()) not in self._rehearsals:
            started = time.monotonic()
            self._rehearsals[identity] = rehearsal_of(condition)
            self._seconds_unannounced += time.monotonic() - started
            if self._seconds_unannounced > _SECONDS_OF_SILENCE:
                self._seconds_unannounced = 0
                say(f"Rehearsing the conditions, with no model: {len(self._rehearsals)} so far")
        return self._rehearsals[identity]

    def wording_groups(self) -> dict[str, Group]:
        """Those that vary equivalent wordings, with everything else at the baseline."""
        kinds = {name: self.perturbations[group["perturbation"]]["kind"] for name, group in self.groups.items()}
        return {
            name: group for name, group in self.groups.items() if kinds[name] == "equivalent" and not group["within"]
        }

    def equivalent_wordings(self) -> dict[str, Wording]:
        """By variant, the baseline's first."""
        cells = (self.cells[name] for group in self.wording_groups().values() for name in group["cells"])
        return {BASELINE: self.suite.wording} | {cell.variant: cell.condition.wording for cell in cells}

    def outcome(self) -> OutcomeScale:
        low, high = self.ranges()[self.suite.outcome_name]
        return {
            "name": self.suite.outcome_name,
            "low": low,
            "high": high,
            "margin": self.suite.margin or (high - low) / 10,
        }

    def ranges(self) -> dict[str, tuple[float, float]]:
        """Wide enough for every cell."""
        each = [find_scenario(c.condition.scenario).ranges(c.condition.scenario_params()) for c in self.cells.values()]
        return {name: (min(one[name][0] for one in each), max(one[name][1] for one in each)) for name in each[0]}

    def _check_ranges(self) -> None:
        low, high = self.ranges()[self.suite.outcome_name]
        if not (self.suite.margin or 0) < high - low:
            raise SocgymError(
                f"{self.suite.outcome_name} runs from {low:g} to {high:g}, which leaves no room for the margin"
            )

    def cell(self, variant: str, changes: Json, setting: str) -> Cell:
        data = override(override(self.suite.baseline.as_json(), self.settings[setting]), changes)
        model = data.pop("model", None)
        if data["scenario"] != self.suite.scenario:
            raise SocgymError(f"the variant {variant} changes the scenario, which a suite cannot do")
        return Cell(variant, setting, Condition.parse(data, f"the variant {variant}"), model and str(model))

    def _add_cell(self, variant: str, changes: Json, setting: str) -> str:
        """Cells with the same condition are played once, under the first name given."""
        cell = self.cell(variant, changes, setting)
        if cell.identity not in self._names:
            name = f"{variant}@{setting}" if setting else variant
            name = name if len(name) <= 120 else f"{name[:100]}-{digest(name)}"
            if name.casefold() in map(str.casefold, self.cells):
                raise SocgymError(f"two different variants are named '{variant}': rename one")
            if len(self.cells) == MOST_CELLS:
                raise SocgymError(f"the suite has more than {MOST_CELLS:,} cells: use design: sampled")
            self._names[cell.identity], self.cells[name] = name, cell
            self.variants.setdefault(variant, changes)
        elif self.cells[self._names[cell.identity]].setting != setting:
            raise SocgymError(f"the variant {variant} undoes the difference between situations: both change one key")
        return self._names[cell.identity]

    def _beside_baseline(self, variant: str, changes: Json, setting: str) -> list[str]:
        pair = [self.baselines[setting], self._add_cell(variant, changes, setting)]
        if pair[0] == pair[1]:
            raise SocgymError(f"the {variant} changes nothing in the baseline")
        return pair

    def _add_group(self, perturbation: str, variants: Variants, within: str = "") -> None:
        for setting in self.settings:
            cells = list(dict.fromkeys(self._add_cell(name, changes, setting) for name, changes in variants.items()))
            name = perturbation + (within and f" with {within}") + (setting and f"@{setting}")
            if len(cells) > 1:
                self.groups[name] = {"perturbation": perturbation, "setting": setting, "within": within, "cells": cells}

    def _add_wordings(self) -> None:
        for group in ("seen", "held_out"):
            if wordings := getattr(self.suite, group):
                self.perturbations[group] = {"kind": "equivalent", "dimension": None}
                dotted = {name: {f"wording.{axis}": v for axis, v in one.items()} for name, one in wordings.items()}
                self._add_group(group, dotted)

    def _usable_variants(self, name: str, spec: Perturbation) -> Variants:
        dimension = spec.dimension or (name if name in DIMENSIONS else None)
        offered = spec.variants or default_variants(str(dimension), self.suite.baseline)
        why = DIMENSIONS[dimension].if_absent if dimension else "it changes nothing"
        if self.suite.is_program and dimension:
            why = (
                "the program has no paraphrases"
                if dimension == "paraphrase"
                else UNTOUCHED
                if offered
                else "it needs a scenario's facts"
            )
        if not spec.variants:
            # A default that sets what the settings set would erase the contrast between them.
            taken = {key for changes in self.settings.values() for key in changes}
            if any(taken & changes.keys() for changes in offered.values()):
                why = "its variants would override the suite's situations"
            offered = {variant: changes for variant, changes in offered.items() if not taken & changes.keys()}
        kinds = {variant: self._kind(variant, changes) for variant, changes in offered.items()}
        if spec.variants and (
            idle := [variant for variant, kind in kinds.items() if kind is None and offered[variant]]
        ):
            raise SocgymError(
                f"perturbations.{name}: the variant {idle[0]} changes no prompt or setting of the baseline"
            )
        present = set(kinds.values()) - {None}
        if "equivalent" in present and len(present) > 1 and not spec.treatment:
            raise SocgymError(f"perturbations.{name} mixes equivalent wordings with other changes: split it in two")
        kind = "parameter" if present == {"parameter"} else "treatment" if spec.treatment or len(present) > 1 else None
        self.perturbations[name] = {"kind": kind or next(iter(present), None), "dimension": dimension}
        if not present:
            self.perturbations[name]["why"] = why
        return {variant: offered[variant] for variant, kind in kinds.items() if kind}

    def _kind(self, variant: str, changes: Json) -> Kind | None:
        """Worked out from what changes, so that it cannot be mislabelled. None if the model would meet no change."""
        for setting in self.settings:
            base, cell = self.cell(BASELINE, {}, setting), self.cell(variant, changes, setting)
            changed = {
                key.split(".")[0] for key, _, _ in differences(base.condition.resolved(), cell.condition.resolved())
            }
            if "params" in changed:
                return "parameter"
            if cell.model != base.model or changed - {"wording", "memory", "messages", "interventions"}:
                return "treatment"
            if self._prompts_differ(base.condition, cell.condition):
                same_facts = changed == {"wording"} and cell.condition.wording.is_equivalent_to(base.condition.wording)
                return "equivalent" if same_facts else "treatment"
        return None

    def _prompts_differ(self, base: Condition, other: Condition) -> bool:
        """Most changes show at once, which spares a large world its whole rehearsal."""
        whole = self.rehearsal(base)
        if whole.is_cut_short:  # the runs will tell
            return base.wording != other.wording
        if whole.calls > _CALLS_OF_A_GLANCE and base.model_copy(update={"wording": other.wording}) == other:
            first, second = (Rehearsal(one, _CALLS_OF_A_GLANCE).fingerprint for one in (base, other))
            if first != second:
                return True
        return whole.fingerprint != self.rehearsal(other).fingerprint

    def _add_one_at_a_time(self, factors: dict[str, Variants]) -> None:
        for name, variants in factors.items():
            self._add_group(name, {BASELINE: {}, **variants})

    def _add_factorial(self, factors: dict[str, Variants]) -> None:
        """A perturbation is compared within every combination of the others, so interactions cannot hide."""
        if math.prod(len(variants) + 1 for variants in factors.values()) * len(self.settings) > MOST_CELLS:
            raise SocgymError(f"the factorial design has more than {MOST_CELLS:,} cells: use design: sampled")
        levels = {name: [None, *variants] for name, variants in factors.items()}
        for name in factors:
            for chosen in itertools.product(*(levels[other][: 1 if other == name else None] for other in factors)):
                fixed = dict(zip(factors, chosen, strict=True))
                crossed = dict(_combine(factors, {**fixed, name: level}) for level in levels[name])
                self._add_group(name, crossed, within="+".join(filter(None, chosen)))

    def _add_sampled(self, factors: dict[str, Variants]) -> None:
        """Random mixes of the equivalent wordings. They say how far results spread, and not which change did it."""
        mixed = {
            name: variants for name, variants in factors.items() if self.perturbations[name]["kind"] == "equivalent"
        }
        self._add_one_at_a_time({name: variants for name, variants in factors.items() if name not in mixed})
        rng, mixes = random.Random(0), {BASELINE: Json()}
        wanted = min(self.suite.samples + 1, math.prod(len(variants) + 1 for variants in mixed.values()))
        while len(mixes) < wanted:
            mixes.update([_combine(mixed, {name: rng.choice([None, *variants]) for name, variants in mixed.items()})])
        if mixed:
            self.perturbations["together"] = {"kind": "equivalent", "dimension": None, "mixes": list(mixed)}
            self._add_group("together", {f"mix{n:02}" if n else BASELINE: mix for n, mix in enumerate(mixes.values())})


def _combine(factors: dict[str, Variants], chosen: dict[str, str | None]) -> tuple[str, Json]:
    changes: Json = {}
    for name, variant in chosen.items():
        for key, value in factors[name][variant].items() if variant else ():
            if key in changes:
                raise SocgymError(f"two perturbations both change {key}, so they cannot be crossed")
            changes[key] = value
    return "+".join(filter(None, chosen.values())) or BASELINE, changes
