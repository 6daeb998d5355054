"""The back end for OpenAI-compatible servers. Nothing is sent until a call is missing from the log."""

import asyncio
import math
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NoReturn, TypeVar

from socgym.core.errors import BadRequest, CannotScore, GivesNoProbabilities, SocgymError, suggest
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.models.answer_tree import LIKELIEST
from socgym.models.base import GenerateRequest, Message, Reply, Sampling, ScoreRequest, Scores
from socgym.models.own_system import is_moved, keeping, unmarked
from socgym.models.served import top_tokens
from socgym.models.served.client import Client
from socgym.models.served.dialects import DIALECTS, Dialect, exact_scores, own_system_at
from socgym.models.served.faults import LOGPROBS, Fault
from socgym.models.served.listing import models_at
from socgym.models.served.providers import (
    INSTEAD,
    Provider,
    can_do_without,
    for_ollama,
    for_openrouter,
    from_ollama,
    is_claude,
    provider_of,
)
from socgym.models.served.replies import (
    CHARACTERS_A_TOKEN,
    estimated_tokens,
    looks_cut,
    read_relayed,
    read_reply,
    surely_cut,
)
from socgym.models.served.snapshots import Snapshot, SnapshotChanged
from socgym.models.served.stops import CANNOT_SCORE, describe_stop
from socgym.models.settings import BackendSettings
from socgym.models.shared_results import SharedResults
from socgym.models.usage import Meter

T = TypeVar("T")
OPENAI = "https://api.openai.com/v1"
OWN_FORMS = {"messages", "tools", "tool_choice", "parallel_tool_calls", "response_format"}
"""The fields by which a program asks a server for what a plain prompt and a schema do elsewhere."""
_OF_THE_REQUEST = ("bad_request", "overflow")
_OLLAMA_CHAT = "/api/chat"
_SEEDS = 1 << 31
_TOKENS_TO_AN_ANSWER, _TRIES_TO_SCORE = 32, 3


class ServedModel:
    def __init__(self, name: str, settings: BackendSettings, meter: Meter) -> None:
        if not name:
            raise SocgymError("openai: needs a model's name after it, such as openai:gpt-4.1-mini")
        self.identity: Json = {"name": f"openai:{name}", "extra_body": settings.extra_body}
        self._name = self._label = name
        self._settings, self._meter = settings, meter
        self._client: Client
        self._scores, self._snapshot = SharedResults[Scores](), Snapshot(meter)
        self._own_system = SharedResults[str]()
        self._meeting: asyncio.Task[None] | None = None
        self._dialect: Dialect | None = None
        self._provider: Provider = "other"
        self._has_scored = False
        self.server = "an OpenAI-compatible server"
        self.rejected: set[str] = set()
        """Parameters that the model does without."""

    async def generate(self, request: GenerateRequest) -> Reply:
        await self._meet()
        request = replace(request, messages=await self._unmarked(request.messages))
        body: Json = {"seed": request.seed % _SEEDS}
        if request.sampling.temperature > 1 and is_claude(self._name):
            await self._client.stop(
                f"{self._label} treats any temperature above 1 as 1: use --set sampling.temperature=1"
            )
        was_free = request.constrained and self._provider == "anthropic"
        if request.constrained and request.schema and not (was_free or (request.relayed or {}).keys() & OWN_FORMS):
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        read = partial(read_reply, most_tokens=request.sampling.max_tokens)
        if request.relayed is not None:
            body, read = body | request.relayed, partial(read_relayed, **read.keywords, relayed=request.relayed)
        try:
            reply: Reply = await self._chat(
                request.messages, request.sampling, body, read, request.run, request.relayed is not None
            )
        except Fault as fault:
            if request.relayed is not None and fault.kind in _OF_THE_REQUEST:
                raise BadRequest(f"{self._label} rejects the request ({fault})") from None
            if fault.kind == "cut_prompt":
                return Reply("", "truncated", str(fault), final=True)
            if fault.kind == "filtered":
                return Reply("", "refused", f"the server's content filter rejects the prompt ({fault})", final=True)
            if fault.worth_retrying:
                return Reply("", "transport", f"every try failed, the last with {fault.kind} ({fault})", final=True)
            await self._stop_for(fault)
        return replace(reply, was_free=was_free)

    async def score(self, request: ScoreRequest) -> Scores:
        await self._meet()
        request = replace(request, messages=await self._unmarked(request.messages))
        if request.spellings and not self._dialect:
            # These odds follow one written reply, with its thinking and its moment. Shared, it would pass for wording.
            return await self._compute_scores(request)
        return await self._scores.get(request.key, lambda: self._compute_scores(request))

    async def embed(self, body: Json) -> Json:
        """With the model that `body` names."""
        await self._meet()

        def read(answer: Json) -> Json:
            return {**answer, "data": list(answer["data"])}

        try:
            size = round(len(str(body.get("input"))) / CHARACTERS_A_TOKEN), 0
            return await self._post("embeddings", body, read, run=0, model=body["model"], paid=True, most_tokens=size)
        except Fault as fault:
            if fault.kind in (*_OF_THE_REQUEST, "unknown_model", "no_route"):
                raise BadRequest(f"the server of {self._label} rejects the embedding ({fault})") from None
            await self._stop_for(fault)

    def start_again(self) -> None:
        """After an outage. The caps still hold."""
        if self._meeting and self._meeting.done():
            self._meeting = None

    def close(self) -> None:
        self._scores.clear()

    @property
    def scores_exactly(self) -> bool:
        return self._dialect is not None

    @property
    def _cannot_score(self) -> type[SocgymError]:
        return CannotScore if self._has_scored or self._dialect else GivesNoProbabilities

    async def _unmarked(self, messages: list[Message]) -> list[Message]:
        """Only a server that shows its tokens can tell whether its template writes a system message."""
        if not (is_moved(messages) and (dialect := self._dialect)):
            return unmarked(messages)
        try:
            own = await self._own_system.get("", lambda: own_system_at(dialect, partial(self._post, run=0)))
        except Fault as fault:
            await self._stop_for(fault)
        return keeping(own, messages)

    async def _compute_scores(self, request: ScoreRequest) -> Scores:
        try:
            if self._dialect:
                scores = await exact_scores(self._dialect, partial(self._post, run=request.run), request)
            else:
                scores = await self._scores_from_top_tokens(request)
        except top_tokens.Unreadable as why:
            await self._client.stop(
                f"cannot score the options with {self._label}: {why}, {CANNOT_SCORE}", self._cannot_score
            )
        except Fault as fault:
            await self._stop_for(fault)
        if not all(map(math.isfinite, scores.log_probabilities)):
            await self._client.stop(f"{self._label} gave log-probabilities that are not finite, {CANNOT_SCORE}")
        return replace(scores, snapshot=self._meter.snapshots.get(self._name, ""))

    async def _scores_from_top_tokens(self, request: ScoreRequest) -> Scores:
        def read(answer: Json) -> Scores:
            tokens = (answer["choices"][0].get("logprobs") or {}).get("content")
            if not tokens or not all(token.get("top_logprobs") for token in tokens):
                raise top_tokens.Unreadable("the server accepts logprobs and sends none back")
            scores, self._has_scored = top_tokens.option_scores(tokens, request), True
            return scores

        # At temperature 1 it does not matter whether a server reports probabilities from before or after applying it.
        sampling, body = (
            Sampling(max_tokens=_TOKENS_TO_AN_ANSWER),
            {"logprobs": True, "top_logprobs": LIKELIEST},
        )
        for attempt in range(_TRIES_TO_SCORE):
            try:
                seeded = {**body, "seed": (request.seed + attempt) % _SEEDS}
                return await self._chat(request.messages, sampling, seeded, read, request.run)
            except top_tokens.NoAnswer:
                if attempt == _TRIES_TO_SCORE - 1 and not (request.spellings and self._has_scored):
                    raise
        return Scores([0.0] * len(request.options), [0.0] * len(request.options))

    async def _chat(
        self,
        messages: list[Message],
        sampling: Sampling,
        extra: Json,
        read: Callable[[Json], T],
        run: int,
        is_relayed: bool = False,
    ) -> T:
        def read_whole(answer: Json) -> T:
            counted = (answer.get("usage") or {}).get("prompt_tokens") or 0
            if surely_cut(messages, counted):
                sent = f"it read {counted:,} of about {estimated_tokens(messages):,} tokens"
                raise Fault("cut_prompt", f"the server cut the prompt ({sent}): raise its context length")
            if looks_cut(messages, counted):
                self._meter.fault("suspected_cut_prompt")
            return read(answer)

        neutral, template = (self._dialect.neutral_sampling, self._dialect.template) if self._dialect else ({}, {})
        while True:
            body = {
                "messages": messages,
                **sampling.as_json(),
                **neutral,
                **self._settings.extra_body,
                **template,
                **extra,
            }
            if "max_tokens" in self.rejected and body["max_tokens"]:
                body["max_completion_tokens"] = body["max_tokens"]
            body = {
                key: value
                for key, value in body.items()
                if not (key in self.rejected and can_do_without(key, value)) and extra.get(key, True) is not None
            }
            try:
                most = (estimated_tokens(messages), sampling.max_tokens)
                path, sent = "chat/completions", for_openrouter(body) if self._provider == "openrouter" else body
                if self._provider == "ollama" and not is_relayed:
                    path, sent = _OLLAMA_CHAT, for_ollama(body)
                return await self._post(path, sent, read_whole, run=run, paid=True, most_tokens=most)
            except Fault as fault:
                if fault.kind != "bad_request":
                    raise
                await self._adapt_to(fault, body)

    async def _adapt_to(self, fault: Fault, body: Json) -> None:
        """Leaves out a rejected parameter only if the result is still the one that was asked for."""
        text = LOGPROBS.sub("logprobs", f"{fault.parameter} {fault}")
        # Claude takes temperature or top_p, and names both. OpenRouter names none of those that it cannot route.
        every = ("logprobs", "response_format", "top_p", "temperature", "seed", "max_tokens")
        is_unnamed = "requested parameters" in text
        for parameter in sorted(every, key=lambda one: not can_do_without(one, body.get(one))):
            named = parameter in text or is_unnamed or (parameter == "response_format" and "schema" in text.casefold())
            if (
                parameter not in body
                or not named
                or (parameter == "max_tokens" and "max_completion_tokens" not in text)
            ):
                continue
            if can_do_without(parameter, body[parameter]):
                if parameter not in self.rejected:
                    say(f"{self._label} takes no {parameter}: {INSTEAD[parameter]}")
                self.rejected.add(parameter)
                return
            advice = {"logprobs": CANNOT_SCORE, "response_format": "so replies cannot be constrained. Use --mode free"}
            default = f"and results would be labelled with a value that was not used. Use --set sampling.{parameter}=1"
            why = f"{self._label} rejects {parameter} ({fault}), {advice.get(parameter, default)}"
            await self._client.stop(why, self._cannot_score if parameter == "logprobs" else SocgymError)
        raise fault

    async def _post(
        self,
        path: str,
        body: Json,
        read: Callable[[Json], T],
        *,
        run: int,
        model: str | None = None,
        paid: bool = False,
        most_tokens: tuple[int, int] = (0, 1),
    ) -> T:
        name = model or self._name

        def count_and_read(answer: Json) -> T:
            answer = from_ollama(answer) if path == _OLLAMA_CHAT else answer
            usage = answer.get("usage") or {}
            prompt = usage.get("prompt_tokens", answer.get("tokens_evaluated"))
            reply = 0 if path == "embeddings" else usage.get("completion_tokens", answer.get("tokens_predicted"))
            if prompt is None or reply is None:
                self._meter.fault("uncounted_tokens")
                prompt, reply = most_tokens
            is_priced = isinstance(usage.get("cost"), int | float) and math.isfinite(usage["cost"])
            cost = usage["cost"] if is_priced else self._settings.prices.of(int(prompt), int(reply))
            snapshot = answer.get("model") and str(answer["model"])
            self._meter.add(int(prompt), int(reply), name, snapshot, cost)
            self._snapshot.check(name, snapshot)
            return read(answer)

        most_cost = self._settings.prices.of(*most_tokens) if paid else None
        while True:
            asked_for = self._snapshot.pinned.get(name, name)
            try:
                return await self._client.post(
                    path, {"model": asked_for, **body}, count_and_read if paid else read, run, most_cost
                )
            except SnapshotChanged as change:
                if not self._snapshot.pin(name, asked_for):
                    await self._client.stop(str(change))

    async def _stop_for(self, fault: Fault) -> NoReturn:
        place, variable = ", ".join(replica.url for replica in self._client.replicas), self._settings.api_key_env
        message = describe_stop(fault, place, self._label, variable)
        await self._client.stop(f"{self._snapshot.change}: {message}" if self._snapshot.change else message)

    def _new_client(self) -> Client:
        settings = self._settings
        key = os.environ.get(settings.api_key_env, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise SocgymError(f"{settings.api_key_env} holds characters that no key has")
        urls = (
            settings.base_url
            or BackendSettings.parse(
                {"base_url": os.environ.get("OPENAI_BASE_URL") or OPENAI}, "OPENAI_BASE_URL"
            ).base_url
        )
        if urls == [OPENAI] and not key:
            raise SocgymError(
                f"openai:{self._name} needs a key in {settings.api_key_env}, or --base-url for another server"
            )
        return Client(urls, key, settings, self._meter)

    async def _meet(self) -> None:
        if self._meeting is None or self._meeting.cancelled():
            self._meeting = asyncio.create_task(self._connect())
            self._meeting.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.shield(self._meeting)

    async def _connect(self) -> None:
        """Checks the name too: llama.cpp answers under any, so results could name a model that never ran."""
        self._client = self._new_client()
        replicas = self._client.replicas
        for replica, listed in zip(replicas, await models_at(replicas), strict=True):
            self._provider = provider_of(self._name, replica.url, listed)
            owner = next((str(model.get("owned_by")) for model in listed if model.get("owned_by") in DIALECTS), None)
            if owner is None:
                continue
            names = [str(name) for model in listed for name in (model.get("id"), *model.get("aliases", ()))]
            if self._name not in names:
                raise SocgymError(f"unknown model '{self._label}' at {replica.url}; {suggest(self._name, names)}")
            self._provider = "other"
            self.server, self._dialect = (
                owner,
                DIALECTS[owner](self._settings.extra_body.get("chat_template_kwargs", {})),
            )
