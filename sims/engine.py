"""What a scenario's `play` is handed."""

import random
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed
from socgym.core.models.recorded import Address
from socgym.sims.decision import Answer, Decision
from socgym.sims.policies import ModelPolicy, Outcome, Rule, follow_rule

T = TypeVar("T")
R = TypeVar("R")


class Run:
    """One play of a scenario under one condition and seed."""

    def __init__(
        self, seed: int, policy: ModelPolicy, memory_window: int, record: Callable[[Address, Outcome], None]
    ) -> None:
        self.seed = seed
        self._policy, self._memory_window, self._record = policy, memory_window, record
        self._streams: dict[str, random.Random] = {}
        self._asked: set[Address] = set()

    def rng(self, name: str) -> random.Random:
        """A stream that depends on the seed and `name` alone. Inside `each`, give every item its own name."""
        if name not in self._streams:
            self._streams[name] = random.Random(derive_seed("world", self.seed, name))
        return self._streams[name]

    async def each(self, items: Iterable[T], work: Callable[[T], Awaitable[R]]) -> list[R]:
        """Do `work` for the items at once, with results in their order. Change the world only afterwards."""
        return await tasks.each(items, work)

    async def decide(
        self, step: int, actor: str, decision: Decision, *, rule: Rule | None = None, purpose: str = "decide"
    ) -> Answer:
        """Ask the model, or follow `rule`. An actor who decides twice in a step needs a `purpose` for each."""
        address = Address(self.seed, step, actor, purpose)
        if address in self._asked:
            raise SocgymError(f"{actor} decides twice in step {step}: give each decision its own purpose")
        self._asked.add(address)
        decision = replace(within_window(decision, self._memory_window), actor=actor)
        outcome = follow_rule(rule, address, decision) if rule else await self._policy.decide(address, decision)
        self._record(address, outcome)
        return dict(outcome.answer)


def within_window(decision: Decision, window: int) -> Decision:
    history = decision.history
    if history is None or len(history.rows) <= window:
        return decision
    dropped = history.dropped + len(history.rows) - window
    return replace(decision, history=replace(history, rows=history.rows[-window:], dropped=dropped))
