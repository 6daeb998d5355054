"""The state of one run of a scenario file."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from socgym.sims.agents.mail import Event, Mail
from socgym.sims.agents.profiles import world_stream
from socgym.sims.decision import Fact, Value


@dataclass(eq=False, slots=True)
class Member:
    id: str
    role: str
    values: dict[str, Any]
    partner: "Member | None" = None
    group: Sequence["Member"] = ()
    history: list[dict[str, Value]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Letter(Event):
    name: str
    fact: Fact | None
    value: Any


@dataclass
class World:
    seed: int
    values: dict[str, Any]
    """The params, and the world's variables."""
    members: list[Member] = field(default_factory=list)
    mail: Mail | None = None
    find_neighbours: Callable[[], Mapping[str, Sequence[str]]] = dict
    round: int = 0
    known: dict[object, Any] = field(default_factory=dict)
    """Results that are the same for every agent, until a variable changes."""
    arrivals: dict[str, tuple[int, int]] = field(default_factory=dict)
    """By message, the first and last round whose arrivals count now."""

    played: set[tuple[str | int, ...]] = field(default_factory=set)
    follows_rules: bool = False

    def store(self, name: str, members: Sequence[Member], values: Sequence[Any]) -> None:
        for member, value in zip(members, values, strict=True):
            (self.values if member is NOBODY else member.values)[name] = value
        self.known.clear()

    def frame(self, stream: object, me: Member | None = None) -> "Frame":
        return Frame(self, stream, me or NOBODY)

    def of(self, roles: Sequence[str]) -> list[Member]:
        return [member for member in self.members if member.role in roles]

    def company(self, me: Member, holder: str) -> Sequence[Member]:
        if holder == "partner":
            return [me.partner] if me.partner else []
        if holder == "neighbours":
            return self._neighbours[me.id]
        return me.group if holder == "group" else self._by_role.get(holder, [])

    def inbox(self, me: Member, name: str) -> list[Letter]:
        return self.letters(me, name, *self.arrivals[name]) if name in self.arrivals else []

    def letters(self, me: Member, name: str, first: int, last: int) -> list[Letter]:
        assert self.mail is not None
        return [letter for letter in self.mail.inbox(me.id, Letter, first, last) if letter.name == name]

    @cached_property
    def _by_role(self) -> dict[str, list[Member]]:
        return {"everyone": self.members} | {role: self.of([role]) for role in {one.role for one in self.members}}

    @cached_property
    def _neighbours(self) -> dict[str, list[Member]]:
        by_id = {member.id: member for member in self.members}
        return {name: [by_id[other] for other in others] for name, others in self.find_neighbours().items()}


@dataclass
class Frame:
    """Where an expression is worked out. Its stream is its own, so that conditions stay paired."""

    world: World
    stream: object
    me: Member

    @cached_property
    def rng(self) -> random.Random:
        return world_stream(self.world.seed, f"{self.stream} {self.world.round} {self.me.id}")


NOBODY = Member("", "", {})
"""Stands for the world, where a step has no agents."""
