"""What a scenario's `play` is handed."""

import random
from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property, partial
from typing import TypeVar

from socgym.core import tasks
from socgym.core.copying import changed
from socgym.core.errors import SocgymError, unknown
from socgym.core.records import Json
from socgym.models.base import Sampling
from socgym.models.recorded import Address, AddressedModel
from socgym.sims.agents.interventions import Interventions, rewriting
from socgym.sims.agents.mail import Mail, MailSettings
from socgym.sims.agents.memory import Memory, MemorySettings, within_window
from socgym.sims.agents.profiles import Agent, world_stream
from socgym.sims.decision import MAIN, Answer, Decision, Fact, Value
from socgym.sims.exhibits import Exhibit
from socgym.sims.policies import ModelPolicy, Outcome, Rule, follow_rule
from socgym.sims.setup import CLASSIFIER, REWRITER, Setup
from socgym.sims.wording.axes import Wording

T = TypeVar("T")
R = TypeVar("R")
_FOR_REWRITING = Sampling(temperature=0.7, max_tokens=400)


class Run:
    """One play of a scenario under one condition and seed."""

    def __init__(
        self,
        seed: int,
        condition: Setup,
        model: AddressedModel,
        record: Callable[[Address, Outcome], None],
        at_once: int = 256,
    ) -> None:
        self.seed = seed
        self.mail = Mail(condition.messages, seed)
        self.exhibits: list[Exhibit] = []
        self.notes: Json = {}
        """Further keys for the run's record."""
        self.remembers = condition.memory != MemorySettings()
        """Whether a memory was asked for. A scenario whose design has none shows a history only then."""
        self.has_classifier = CLASSIFIER in condition.models
        self._used: set[str] = set()
        self.condition, self.model, self.record, self._at_once = condition, model, record, at_once
        self._policies = {name: ModelPolicy(model, condition, name) for name in [None, *condition.models.values()]}
        self._agents: dict[str, Agent] = {}
        self._memories: dict[tuple[str, str], Memory] = {}
        self._aides: dict[str, ModelPolicy] = {}
        self._rewritten: dict[tuple[str, int, str], str] = {}
        self._streams: dict[str, random.Random] = {}
        self._asked: dict[tuple[int, str], set[str]] = {}

    def rng(self, name: str) -> random.Random:
        """A stream that depends on the seed and `name` alone. Inside `each`, give every item its own name."""
        if name not in self._streams:
            self._streams[name] = world_stream(self.seed, name)
        return self._streams[name]

    def cast(self, agents: list[Agent]) -> list[Agent]:
        """Makes agents known by their ids, for their attributes, models and interventions."""
        if self._asked:
            raise SocgymError("cast every agent before the first decision")
        for agent in agents:
            if self._agents.setdefault(agent.id, agent) is not agent:
                raise SocgymError(f"a {agent.role} and a {self._agents[agent.id].role} both have the id '{agent.id}'")
        return agents

    def show(self, *exhibits: Exhibit) -> None:
        self.exhibits += exhibits

    async def each(self, items: Iterable[T], work: Callable[[T], Awaitable[R]]) -> list[R]:
        """Do `work` for the items at once, with results in their order. Change the world only afterwards."""
        return await tasks.each(items, work, self._at_once)

    async def decide(
        self, step: int, actor: str, decision: Decision, *, rule: Rule | None = None, purpose: str = MAIN
    ) -> Answer:
        """Ask the model, or follow `rule`. An actor who decides twice in a step needs a `purpose` for each."""
        if actor in (asked := self._asked.setdefault((step, purpose), set())):
            raise SocgymError(f"{actor} decides twice in step {step}: give each decision its own purpose")
        asked.add(actor)
        address, agent = Address(self.seed, step, actor, purpose), self._agents.get(actor)
        persona = (
            [*decision.persona, *agent.own_facts()] if agent and (agent.public or agent.private) else decision.persona
        )
        decision = changed(decision, actor=actor, persona=persona)
        if self.condition.interventions:
            decision, forced, applied = self._interventions.apply(step, actor, decision)
            self._used.update(f"intervention {place + 1}" for place in applied if forced is not None or not rule)
            rule = rule if forced is None else lambda decision, rng: forced
            for place in () if rule else applied:
                if not (rewritten := await self._rewrite(address, decision, place)):
                    self.record(address, Outcome(decision, decision.fallback, "constrained", fallback=True))
                    return dict(decision.fallback)
                decision = rewritten
        policy = self._policies[self._stand_ins.get(actor)]
        if rule:
            outcome = follow_rule(rule, address, within_window(decision, self.condition.memory))
        else:
            outcome = await policy.decide(address, await self._remember(address, decision, policy))
        self.record(address, changed(outcome, role=agent.role) if agent and self._has_roles else outcome)
        return dict(outcome.answer)

    async def classify(self, step: int, actor: str, decision: Decision) -> Value:
        """Asks `models.classifier` about what `actor` did, in a way that no other setting or checkpoint changes."""
        address = Address(self.seed, step, actor, CLASSIFIER)
        outcome = await self._aide(CLASSIFIER, Sampling(temperature=0)).decide(address, decision)
        self.record(address, outcome)
        self._used.add(f"models.{CLASSIFIER}")
        return outcome.answer[decision.answer[0].name]

    def idle_settings(self) -> list[str]:
        """Those that were set, and had no part in the run."""
        condition = self.condition
        given = [f"intervention {number}" for number in range(1, len(condition.interventions) + 1)]
        given += ["memory"] * self.remembers + [f"models.{j}" for j in (CLASSIFIER, REWRITER) if j in condition.models]
        given += ["messages"] * (condition.messages != MailSettings() and not self.mail)
        return [name for name in given if name not in self._used]

    async def _remember(self, address: Address, decision: Decision, policy: ModelPolicy) -> Decision:
        settings = self.condition.memory
        if not decision.history:
            return decision
        self._used.add("memory")
        if settings.kind == "window":
            return within_window(decision, settings)

        async def summarise(number: int, asked: Decision) -> str | None:
            at = address._replace(purpose=f"{address.purpose}:summary:{number}")
            outcome = await policy.decide(at, changed(asked, actor=address.actor), plans=False)
            self.record(at, outcome)
            return None if outcome.fallback else str(outcome.answer["summary"])

        if (owner := (address.actor, address.purpose)) not in self._memories:
            self._memories[owner] = Memory(settings)
        nearest = partial(self.model.nearest, address._replace(purpose=f"{address.purpose}:recall"))
        return await self._memories[owner].recall(decision, summarise, nearest)

    async def _rewrite(self, address: Address, decision: Decision, place: int) -> Decision | None:
        """Once for each persona that an agent has. Without it the agent would be untreated, so its decision fails."""
        if not (instruction := self.condition.interventions[place].rewrite):
            return decision
        if (key := (address.actor, place, repr(decision.persona))) not in self._rewritten:
            at = address._replace(purpose=f"{address.purpose}:rewrite:{place + 1}")
            asked = changed(rewriting(decision.persona, instruction), actor=address.actor)
            outcome = await self._aide(REWRITER, _FOR_REWRITING).decide(at, asked)
            self.record(at, outcome)
            self._used.add(f"models.{REWRITER}")
            if outcome.fallback:
                return None
            self._rewritten[key] = str(outcome.answer["description"])
        return changed(decision, persona=[Fact("{text}", {"text": self._rewritten[key]})])

    def _aide(self, job: str, sampling: Sampling) -> ModelPolicy:
        """It is asked in the same words under every wording."""
        if job not in self._aides:
            condition = self.condition
            fixed = {"wording": Wording(), "policy": "direct", "sampling": sampling, "stream": 0}
            self._aides[job] = ModelPolicy(self.model, condition.model_copy(update=fixed), condition.models.get(job))
        return self._aides[job]

    @cached_property
    def _interventions(self) -> Interventions:
        return Interventions(self.condition.interventions, self._agents.values(), self.seed)

    @cached_property
    def _has_roles(self) -> bool:
        return len({agent.role for agent in self._agents.values()}) > 1

    @cached_property
    def _stand_ins(self) -> dict[str, str]:
        """By agent, the model that plays it in place of the one under study."""
        models, roles = self.condition.models, {agent.role for agent in self._agents.values()}
        for name in sorted(name for name in models.keys() - {*roles, CLASSIFIER, REWRITER} if name not in self._agents):
            raise SocgymError(f"models: {unknown('role or id', name, [*roles, *list(self._agents)[:5]])}")
        agents = self._agents.values() if models else ()
        return {agent.id: model for agent in agents if (model := models.get(agent.id) or models.get(agent.role))}
