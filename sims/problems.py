"""One-shot problems with people's answers, split into those that runs play and those that are held out."""

import random
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

from pydantic import Field, model_validator

from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed, digest
from socgym.core.settings import Settings, UserFile
from socgym.sims.decision import Decision, Fact, Value

Group = tuple[tuple[str, str], ...]
"""Attributes with their values. Everyone has none."""
EVERYONE: Group = ()
STATE = ("problem", "group", "order")
_LOTS = 1_000_000


class ProblemSettings(Settings):
    table: UserFile | None = None
    groups: list[str] | None = None
    """The columns that say who answered. By default, those that only some of a problem's rows fill."""
    held_out: float = Field(default=0.2, ge=0, le=1)
    """The share of families that no run plays. At 1, runs play them all, and nothing can be trained on."""
    asked: int = Field(default=100, ge=1, le=100_000)
    """How many held-out problems an audit asks."""
    asked_by_group: int = Field(default=20, ge=0, le=100_000)
    """How many it asks of two groups for each attribute."""
    credit: str | None = None

    @model_validator(mode="after")
    def _is_about_a_table(self) -> Self:
        for key in (key for key, value in self if not self.table and value != type(self).model_fields[key].default):
            raise ValueError(f"problems.{key} needs problems.table")
        return self


class Puzzle(Hashable, Protocol):
    """What is asked. Two with the same content are equal."""

    @property
    def name(self) -> str: ...

    @property
    def kin(self) -> Sequence[str]:
        """Puzzles that share one of these are near twins, and so must lie on one side of the split."""

    def shown(self, rng: random.Random) -> tuple[Decision, Sequence[int]]:
        """Shuffled; and for each of the decision's options, its place among the puzzle's own."""

    def scores(self) -> Mapping[str, Sequence[float]]:
        """By metric, what each of its own options counts for."""


@dataclass(frozen=True)
class Problem:
    puzzle: Puzzle
    family: str
    counts: Mapping[Group, Sequence[float]]
    """Of each of the puzzle's own options. Empty if people never answered it."""

    def put(self, group: Group, rng: random.Random) -> Decision:
        decision, order = self.puzzle.shown(rng)
        # Not a template, in which a value such as "yes" would be taken for the option of that name.
        persona = [Fact(f"Your {name}: {value}.", label=name.capitalize()) for name, value in group]
        state = self.puzzle.name, _named(group), " ".join(map(str, order))
        return replace(decision, persona=persona, state=dict(zip(STATE, state, strict=True)))

    def any_group(self, rng: random.Random) -> Group:
        """Each set of attributes is as likely, or the many small cells of a cross-table would crowd out the rest."""
        kinds = sorted({attributes_of(group) for group in self.counts}) or [()]
        kind = rng.choice(kinds)
        return rng.choice(sorted(group for group in self.counts if attributes_of(group) == kind) or [EVERYONE])

    def rates(self, group: Group) -> list[float]:
        return [count / sum(self.counts[group]) for count in self.counts[group]]


def attributes_of(group: Group) -> tuple[str, ...]:
    return tuple(name for name, _ in group)


def order_of(decision: Decision) -> list[int]:
    return [int(place) for place in decision.state["order"].split()]


def counterparts(decision: Decision) -> dict[Value, Value]:
    return dict(zip(decision.options, decision.options[::-1], strict=True))


def with_options_swapped(decision: Decision) -> Decision | None:
    """Each option gets what the other stood for. None unless it is a problem that describes two options in turn."""
    if set(decision.state) != set(STATE) or len(decision.options) != 2 or not decision.situation or decision.notices:
        return None
    other, half = counterparts(decision), len(decision.situation) // 2
    facts = [
        replace(fact, values={key: other.get(value, value) for key, value in fact.values.items()})
        for fact in [*decision.situation[half:], *decision.situation[:half]]
    ]
    order = " ".join(map(str, order_of(decision)[::-1]))
    return replace(decision, situation=facts, state={**decision.state, "order": order})


def _named(group: Group) -> str:
    return "; ".join(f"{name} {value}" for name, value in group) or "everyone"


@dataclass(frozen=True)
class Problems:
    every: Sequence[Problem]
    settings: ProblemSettings

    @property
    def has_people(self) -> bool:
        return bool(self.settings.table)

    @property
    def credit(self) -> str:
        return self.settings.credit or f"the table {self.settings.table and self.settings.table.name}"

    @cached_property
    def held_out(self) -> list[Problem]:
        """One from each family in turn, so that the first few are as unlike as they can be."""
        families: dict[str, list[Problem]] = {family: [] for family in self._held_out_families}
        for problem in (problem for problem in self._shuffled if problem.family in families):
            families[problem.family].append(problem)
        turns = [(turn, problem) for alike in families.values() for turn, problem in enumerate(alike)]
        return [problem for _, problem in sorted(turns, key=lambda one: one[0])]

    @cached_property
    def played(self) -> list[Problem]:
        """All that a run can meet, and so all that can reach a judge or a training row."""
        held_out = set(self._held_out_families)
        return [problem for problem in self._shuffled if problem.family not in held_out] or self._shuffled

    def why_not_to_train(self) -> str | None:
        return "every problem is held out: lower problems.held_out" if self.settings.held_out == 1 else None

    def rates(self, decision: Decision) -> list[float] | None:
        """People's, over the decision's options. They were shown no notice."""
        if decision.notices or not (problem := self._by_name.get(decision.state.get("problem", ""))):
            return None
        group = next((group for group in problem.counts if _named(group) == decision.state["group"]), None)
        return None if group is None else [problem.rates(group)[place] for place in order_of(decision)]

    @cached_property
    def digest(self) -> str:
        return digest(
            [[one.puzzle.name, sorted(one.counts.items())] for one in self._shuffled] + [self.settings.held_out]
        )

    @cached_property
    def _by_name(self) -> dict[str, Problem]:
        return {problem.puzzle.name: problem for problem in self.every}

    @cached_property
    def _shuffled(self) -> list[Problem]:
        return sorted(self.every, key=lambda problem: derive_seed("problem", problem.puzzle.name))

    @cached_property
    def _held_out_families(self) -> list[str]:
        """Each by a lot of its own, so that other rows, or their order, do not move it across the split."""
        share = self.settings.held_out * self.has_people
        lots = sorted({(derive_seed("held out", one.family) % _LOTS, one.family) for one in self.every})
        count = sum(lot < share * _LOTS for lot, _ in lots)
        if 0 < share < 1:
            if len(lots) < 2:
                raise SocgymError(
                    f"{self.settings.table}: its problems are all one family, so none can be held out. Tell them apart "
                    "in a column `family`, or set problems.held_out to 0 or 1"
                )
            count = min(max(count, 1), len(lots) - 1)
        return sorted((family for _, family in lots[:count]), key=lambda family: derive_seed("asked", family))
