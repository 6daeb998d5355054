"""What the experimenter does to chosen agents at chosen times."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from socgym.core.errors import SocgymError, unknown
from socgym.core.settings import Settings
from socgym.core.tables import fold
from socgym.sims.agents.profiles import Agent, world_stream
from socgym.sims.decision import Decision, Fact, Text, Value
from socgym.sims.wording.parsing import Unparsed, read_value

_LONGEST_PERSONA = 600


class Between(Settings):
    min: float | None = None
    """The lowest value that matches."""
    max: float | None = None
    """The highest value that matches."""


class Intervention(Settings):
    at: int = Field(default=1, ge=0)
    """The first step in which it applies."""
    until: int | None = None
    """The last step; by default it goes on to the end."""

    role: str | None = None
    """Only agents of this role. By default, any."""
    where: dict[str, Value | list[Value] | Between] = {}
    """Only agents with this trait, attribute or `id`, as they are at the start."""
    share: float = Field(default=1, gt=0, le=1)
    """The share of the matching agents that get it, drawn by the seed."""

    notice: str | None = None
    """Text that is added to what the agent sees now."""
    persona: str | None = None
    """Text that is added to the agent's persona."""
    profile: dict[str, Value] = {}
    """By label, what the agent is told of itself in place of its own value."""
    rewrite: str | None = None
    """An instruction by which a model rewrites the agent's persona."""
    answer: dict[str, Value] = {}
    """By field, what the agent is made to answer."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.notice or self.persona or self.profile or self.rewrite or self.answer):
            raise ValueError("an intervention needs a notice, a persona, a profile, a rewrite or an answer")
        if self.until is not None and self.until < self.at:
            raise ValueError(f"until ({self.until}) comes before at ({self.at})")
        return self

    def choose(self, agents: Collection[Agent], seed: int) -> set[str] | None:
        """None for everybody. A larger share includes a smaller one, so that conditions stay paired."""
        if self.role is None and not self.where and self.share == 1:
            return None
        roles = {agent.role for agent in agents}
        if self.role is not None and self.role not in roles:
            raise SocgymError(unknown("role", self.role, roles))
        known = {name for agent in agents for name in _attributes(agent)}
        for name in self.where.keys() - known:
            raise SocgymError(unknown("attribute", name, known))
        matching = [agent.id for agent in agents if self.role in (None, agent.role) and self._matches(agent)]
        world_stream(seed, "interventions").shuffle(matching)
        if not (chosen := matching[: int(self.share * len(matching) + 0.5)]):
            raise SocgymError(f"it reaches nobody in run {seed}: {len(matching)} of {len(agents)} agents match")
        return set(chosen)

    def _matches(self, agent: Agent) -> bool:
        own = _attributes(agent)
        return all(name in own and _fits(own[name], wanted) for name, wanted in self.where.items())

    def forced(self, decision: Decision) -> Value | None:
        field = decision.answer[0]
        try:
            return read_value(field, self.answer[field.name], {}) if field.name in self.answer else None
        except Unparsed as why:
            raise SocgymError(f"interventions: the answer cannot be given, because {why}") from None


class Interventions:
    """Those of one run."""

    def __init__(self, planned: Sequence[Intervention], agents: Collection[Agent], seed: int) -> None:
        self._planned: list[tuple[Intervention, set[str] | None]] = []
        for number, one in enumerate(planned, start=1):
            try:
                self._planned.append((one, one.choose(agents, seed)))
            except SocgymError as error:
                raise SocgymError(f"intervention {number}: {error}") from None

    def apply(self, step: int, actor: str, decision: Decision) -> tuple[Decision, Value | None, list[int]]:
        """The decision as it is now put, any answer that is forced, and the places of those that had a part."""
        answer, applied = None, []
        for place, (one, chosen) in enumerate(self._planned):
            if one.at <= step and (one.until is None or step <= one.until) and (chosen is None or actor in chosen):
                if one.notice:
                    decision = replace(decision, notices=[*decision.notices, Fact(one.notice)])
                if one.persona:
                    decision = replace(decision, persona=[*decision.persona, Fact(one.persona)])
                if one.profile:
                    decision = replace(decision, persona=_with_values(decision.persona, one.profile))
                forced = one.forced(decision)
                answer = answer if forced is None else forced
                if one.notice or one.persona or one.profile or one.rewrite or forced is not None:
                    applied.append(place)
        return decision, answer, applied


def _with_values(persona: Sequence[Fact], profile: Mapping[str, Value]) -> list[Fact]:
    """A fact keeps its place and, if it has a single value, its words."""
    facts = list(persona)
    for name, value in profile.items():
        place = next((n for n, fact in enumerate(facts) if fold(fact.label) == fold(name)), len(facts))
        if place < len(facts) and "value" in facts[place].values:
            facts[place] = replace(facts[place], values=facts[place].values | {"value": value})
        else:
            facts[place : place + 1] = [
                Fact("Your {name}: {value}.", {"name": name, "value": value}, name.capitalize())
            ]
    return facts


def rewriting(persona: Sequence[Fact], instruction: str) -> Decision:
    return Decision(
        situation=[Fact("This describes a character in a simulation:"), *(persona or [Fact("You are a person.")])],
        question=Fact(
            "Rewrite the description, and keep what need not change. The change: {how}", {"how": instruction}
        ),
        answer=[Text("description", _LONGEST_PERSONA, description="a few sentences addressed to the character")],
        fallback={"description": ""},
    )


def _attributes(agent: Agent) -> dict[str, Value]:
    return {"id": agent.id, **agent.traits, **agent.public, **agent.private}


def _comparable(value: Value) -> str | float:
    try:
        return float(value)
    except ValueError:
        return str(value).casefold()


def _fits(value: Value, wanted: Value | list[Value] | Between) -> bool:
    own = _comparable(value)
    if not isinstance(wanted, Between):
        return own in map(_comparable, wanted if isinstance(wanted, list) else [wanted])
    if isinstance(own, str):
        raise SocgymError(f"min and max need numbers, and an agent has '{value}'")
    return (wanted.min is None or wanted.min <= own) and (wanted.max is None or own <= wanted.max)
