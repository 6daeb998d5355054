"""From a decision to an answer, with zero or more calls."""

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from socgym.core.hashing import derive_seed
from socgym.core.records import Json
from socgym.models.base import GenerateRequest, Message, Reply, Sampling
from socgym.models.recorded import Address, AddressedModel
from socgym.sims.decision import Answer, Decision, Fact, Value
from socgym.sims.setup import Setup
from socgym.sims.text.prompt import TextPrompt, prompt_for
from socgym.sims.text.relaying import relay
from socgym.sims.wording.parsing import Unparsed
from socgym.sims.wording.prompt import Prompt

Rule = Callable[[Decision, random.Random], Value]
"""A scripted policy."""

ATTEMPTS = 2
_BEFORE_ANSWERING = {
    "chain_of_thought": "reason step by step about what to do",
    "bdi": "state what you believe about the situation, what you want, and what you therefore intend to do",
    "theory_of_mind": "say what the others probably know, want and will do next",
}


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    """As it was finally put, with the agent's own notes if it made any."""
    answer: Answer
    mode: str
    replies: list[Json] = field(default_factory=list)
    """Each attempt's text, with the kind of failure and its reason if it failed."""
    probabilities: list[float] | None = None
    """Of `decision.options`, before temperature."""
    fallback: bool = False
    model: str | None = None
    """Who answered, if not the model under study."""
    chances: list[float] | None = None
    """Those that the answer was drawn by."""
    option_share: float | None = None
    """How likely the model was to write any of the options."""
    role: str | None = None
    """The actor's, in a run with several."""


@dataclass(frozen=True)
class Odds:
    """As in an `Outcome`: in the order of `decision.options`, whatever order the prompt shows."""

    probabilities: list[float]
    chances: list[float]
    option_share: float | None
    """None in a log from before it was recorded."""


async def option_odds(
    model: AddressedModel, address: Address, prompt: Prompt, sampling: Sampling, name: str | None = None
) -> Odds:
    # Token by token, a high temperature would favour short options, and soon spell none at all.
    is_hot = sampling.temperature > 1
    scores = await model.score(address, prompt.score_request(name, None if is_hot else sampling))
    places = {option: place for place, option in enumerate(prompt.shown_options)}
    order, shown = [places[option] for option in prompt.decision.options], scores.probabilities
    probabilities, total = [shown[place] for place in order], sum(scores.sampled or ())
    if scores.sampled and total and not is_hot:
        return Odds(probabilities, [scores.sampled[place] / total for place in order], min(total, 1))
    return Odds(probabilities, sampling.reshape(probabilities), min(total, 1) if scores.sampled else None)


async def option_probabilities(
    model: AddressedModel, address: Address, prompt: Prompt, name: str | None = None
) -> list[float]:
    return (await option_odds(model, address, prompt, Sampling(), name)).probabilities


def any_option(decision: Decision, rng: random.Random) -> Value:
    return rng.choice(decision.options)


def follow_rule(rule: Rule, address: Address, decision: Decision) -> Outcome:
    value = rule(decision, random.Random(derive_seed(*address)))
    return Outcome(decision, {decision.answer[0].name: value}, "scripted")


class ModelPolicy:
    def __init__(self, model: AddressedModel, condition: Setup, name: str | None = None) -> None:
        """`name` is that of another model than the one under study."""
        self._model, self._condition, self._name = model, condition, name
        self._phrasebook = condition.phrasebook

    async def decide(self, address: Address, decision: Decision, *, plans: bool = True) -> Outcome:
        outcome = await self._decide(address, decision, plans)
        return replace(outcome, model=self._name) if self._name else outcome

    async def _decide(self, address: Address, decision: Decision, plans: bool) -> Outcome:
        if plans and self._condition.policy != "direct":
            noted = await self._with_notes(address, decision)
            if isinstance(noted, Outcome):
                return noted
            decision = noted
        prompt = prompt_for(decision, self._condition.wording, self._phrasebook)
        if isinstance(prompt, TextPrompt):
            return (await self.relay(address, prompt, self._seed(address)))[1]
        if self._condition.mode == "choice" and decision.options:
            return await self._choose(address, prompt, self._seed(address))
        return await self._write(address, prompt, constrained=self._condition.mode != "free")

    async def relay(self, address: Address, prompt: TextPrompt, seed: int) -> tuple[TextPrompt, Outcome]:
        """Whatever the model writes is the answer, since the program reads it. Also the prompt as it was last put."""
        if self._condition.mode == "choice" and prompt.decision.options:
            return prompt, replace(await self._choose(address, prompt, seed), model=self._name)
        prompt, replies = await relay(self._model, address, prompt, seed, self._name)
        answer = None
        with suppress(Unparsed):
            answer = None if replies[-1]["ended"] == "transport" else prompt.parse(replies[-1]["text"])
        decision = prompt.decision
        return prompt, Outcome(decision, answer or decision.fallback, "free", replies, None, not answer, self._name)

    def _seed(self, address: Address) -> int:
        stream = self._condition.stream
        return derive_seed(*address, stream) if stream else derive_seed(*address)

    async def _choose(self, address: Address, prompt: Prompt, seed: int) -> Outcome:
        decision = prompt.decision
        odds = await option_odds(self._model, address, prompt, prompt.sampling(self._condition.sampling), self._name)
        (value,) = random.Random(seed).choices(decision.options, odds.chances)
        answer = {decision.answer[0].name: value}
        return Outcome(decision, answer, "choice", [{"text": prompt.write(answer)}], **vars(odds))

    async def _write(self, address: Address, prompt: Prompt, *, constrained: bool) -> Outcome:
        mode = "constrained" if constrained else "free"
        failed: list[Json] = []
        for attempt in range(ATTEMPTS):
            at = address._replace(attempt=attempt) if attempt else address
            request = prompt.generate_request(self._condition.sampling, self._seed(at), constrained, self._name)
            reply = await self._model.generate(at, request)
            mode = "free" if reply.was_free else mode
            if reply.failure:
                failed.append(_failed(reply))
                # Asking again would keep only the answers that come with short reasons.
                with suppress(Unparsed):
                    if reply.is_beginning:
                        return Outcome(prompt.decision, prompt.parse(reply.text, cut=True), mode, failed)
                if reply.final:
                    break
                continue
            try:
                return Outcome(prompt.decision, prompt.parse(reply.text), mode, [*failed, {"text": reply.text}])
            except Unparsed as why:
                failed.append({"text": reply.text, "failure": "unparsed", "why": str(why)})
        return Outcome(prompt.decision, prompt.decision.fallback, mode, failed, fallback=True)

    async def _with_notes(self, address: Address, decision: Decision) -> Decision | Outcome:
        """Without its notes the agent would follow another policy, so a failure here is the decision's."""
        *earlier, last = Prompt(decision, self._condition.wording, self._phrasebook).messages
        task = f"Do not answer yet. First, in a few plain sentences, {_BEFORE_ANSWERING[self._condition.policy]}."
        messages: list[Message] = [*earlier, {"role": last["role"], "content": f"{last['content']}\n\n{task}"}]
        at = address._replace(purpose=f"{address.purpose}:notes")
        request = GenerateRequest(messages, self._condition.sampling, self._seed(at), model=self._name)
        notes = await self._model.generate(at, request)
        if notes.failure and not (notes.failure == "truncated" and notes.text.strip()):
            return Outcome(decision, decision.fallback, "free", [_failed(notes)], fallback=True)
        note = Fact("Your notes: {notes}", {"notes": notes.text.strip()})
        return replace(decision, situation=[*decision.situation, note])


def _failed(reply: Reply) -> Json:
    failure = {"text": reply.text, "failure": reply.failure, "why": reply.why or reply.failure}
    return failure | {"only_thinking": True} if reply.thinking and not reply.text else failure
