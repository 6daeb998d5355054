"""What vLLM and llama.cpp add to the OpenAI API: tokenising, and the probability of any given token."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from socgym.core import tasks
from socgym.core.models.base import Message, ScoreRequest
from socgym.core.models.sequences import TEMPLATE_SETTINGS, split_shared
from socgym.core.records import Json

Tokens = tuple[int, ...]
Wanted = dict[Tokens, set[int]]
Found = dict[tuple[Tokens, int], float]
_MOST_TOKEN_IDS = 128


class Post(Protocol):
    async def __call__(self, path: str, body: Json, read: Callable[[Json], Any], *, paid: bool = False) -> Any: ...


class Dialect(Protocol):
    neutral_sampling: Json
    """Turns off the server's own defaults, which would change the sampling unseen."""

    async def encode(self, post: Post, messages: list[Message], replies: Sequence[str]) -> list[list[int]]: ...

    async def next_tokens(self, post: Post, wanted: Wanted) -> Found: ...


async def exact_scores(dialect: Dialect, post: Post, request: ScoreRequest) -> list[float]:
    sequences = await dialect.encode(post, request.messages, [request.prefix + option for option in request.options])
    shared, endings = split_shared(sequences)
    steps = [[((*shared, *ending[:at]), token) for at, token in enumerate(ending)] for ending in endings]
    wanted: Wanted = defaultdict(set)
    for context, token in (step for path in steps for step in path):
        wanted[context].add(token)
    found = await dialect.next_tokens(post, wanted)
    return [sum(found[step] for step in path) for path in steps]


class Vllm:
    neutral_sampling: Json = {"top_k": 0, "min_p": 0, "repetition_penalty": 1}

    def __init__(self, template_settings: Json) -> None:
        self._template = {"chat_template_kwargs": TEMPLATE_SETTINGS | template_settings}
        self.takes_token_ids = True

    async def encode(self, post: Post, messages: list[Message], replies: Sequence[str]) -> list[list[int]]:
        async def one(reply: str) -> list[int]:
            turns = [*messages, {"role": "assistant", "content": reply}]
            body = {"messages": turns, "continue_final_message": True, "add_generation_prompt": False}
            return list(await post("/tokenize", body | self._template, lambda answer: answer["tokens"]))

        return await tasks.each(replies, one)

    async def next_tokens(self, post: Post, wanted: Wanted) -> Found:
        steps = [(context, token) for context, tokens in wanted.items() for token in sorted(tokens)]
        found: Found = {}
        for first in range(0, len(steps), _MOST_TOKEN_IDS):
            if self.takes_token_ids:
                found |= await self._by_token_ids(post, steps[first : first + _MOST_TOKEN_IDS])
        if missing := [step for step in steps if step not in found]:
            # Older servers ignore `logprob_token_ids`. This way is as exact, and passes by the prefix cache.
            self.takes_token_ids = False
            found |= await self._by_prompt(post, missing)
        return found

    async def _by_token_ids(self, post: Post, steps: list[tuple[Tokens, int]]) -> Found:
        contexts = list(dict.fromkeys(context for context, _ in steps))
        ids = sorted({token for _, token in steps})
        body = {"prompt": contexts, "logprobs": 1, "logprob_token_ids": ids, "return_tokens_as_token_ids": True}

        def read(answer: Json) -> Found:
            return {
                (contexts[choice["index"]], int(name.removeprefix("token_id:"))): float(value)
                for choice in answer["choices"]
                for name, value in choice["logprobs"]["top_logprobs"][0].items()
            }

        return dict(await post("completions", self._one_token | body, read, paid=True))

    async def _by_prompt(self, post: Post, steps: list[tuple[Tokens, int]]) -> Found:
        body = {"prompt": [[*context, token] for context, token in steps], "prompt_logprobs": 0}

        def read(answer: Json) -> Found:
            last = {choice["index"]: choice["prompt_logprobs"][-1] for choice in answer["choices"]}
            return {step: float(last[index][str(step[1])]["logprob"]) for index, step in enumerate(steps)}

        return dict(await post("completions", self._one_token | body, read, paid=True))

    @property
    def _one_token(self) -> Json:
        return {"max_tokens": 1, "temperature": 1, "top_p": 1, **self.neutral_sampling}


class LlamaCpp:
    neutral_sampling: Json = {"top_k": 0, "min_p": 0, "repeat_penalty": 1}

    def __init__(self, template_settings: Json) -> None:
        self._template = {"chat_template_kwargs": TEMPLATE_SETTINGS | template_settings}

    async def encode(self, post: Post, messages: list[Message], replies: Sequence[str]) -> list[list[int]]:
        prompt = await post(
            "/apply-template", {"messages": messages, **self._template}, lambda answer: answer["prompt"]
        )

        async def one(reply: str) -> list[int]:
            body = {"content": prompt + reply, "add_special": True}
            return list(await post("/tokenize", body, lambda answer: answer["tokens"]))

        return await tasks.each(replies, one)

    async def next_tokens(self, post: Post, wanted: Wanted) -> Found:
        """A bias forces each token in turn, and the server reports its probability from before the bias."""
        found: Found = {}
        for context, token in ((context, token) for context, tokens in wanted.items() for token in sorted(tokens)):

            def read(answer: Json, token: int = token) -> float:
                (forced,) = answer["completion_probabilities"]
                if forced["id"] != token:
                    raise ValueError("another token was written")
                return float(forced["logprob"])

            body = {"prompt": context, "n_predict": 1, "n_probs": 1, "temperature": 0, "logit_bias": [[token, 1000]]}
            found[context, token] = await post("/completion", body, read, paid=True)
        return found


DIALECTS: dict[str, Callable[[Json], Dialect]] = {"vllm": Vllm, "llamacpp": LlamaCpp}
"""By the `owned_by` of the server's list of models."""
