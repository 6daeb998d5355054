"""What vLLM and llama.cpp add to the OpenAI API: tokenising, and the probability of any given token."""

from collections import ChainMap
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, Protocol

from socgym.core import tasks
from socgym.core.records import Json
from socgym.models.answer_tree import LIKELIEST, AnswerScorer, Found, Tokens, Wanted
from socgym.models.base import Message, ScoreRequest, Scores
from socgym.models.own_system import PROBES, own_system
from socgym.models.sequences import TEMPLATE_SETTINGS

Step = tuple[Tokens, int]
"""A token, after all that come before it."""
_SURELY_BIASED = -1.0
"""No token outside the likeliest has a log-probability this high."""


class Post(Protocol):
    async def __call__(self, path: str, body: Json, read: Callable[[Json], Any], *, paid: bool = False) -> Any: ...


class Dialect(Protocol):
    neutral_sampling: Json
    """Turns off the server's own defaults, which would change the sampling unseen."""
    template: Json
    """So that a reply is written to the very prompt that is scored."""
    scorer: AnswerScorer

    async def encode(self, post: Post, messages: list[Message], replies: Sequence[str]) -> list[list[int]]: ...

    async def decode(self, post: Post, paths: list[Tokens]) -> list[str]: ...

    async def likeliest(self, post: Post, contexts: list[Tokens]) -> Found: ...

    async def log_probabilities(self, post: Post, steps: list[Step]) -> dict[Step, float]: ...


async def exact_scores(dialect: Dialect, post: Post, request: ScoreRequest) -> Scores:
    async def ask(root: list[int], wanted: Wanted) -> Found:
        contexts = {(*root, *so_far): tokens for so_far, tokens in wanted.items()}
        found = await dialect.likeliest(post, list(contexts))
        missing = [(one, token) for one, tokens in contexts.items() for token in sorted(tokens - found[one].keys())]
        for (context, token), value in (await dialect.log_probabilities(post, missing)).items():
            found[context][token] = value
        return {context[len(root) :]: values for context, values in found.items()}

    return await dialect.scorer.score(request, partial(dialect.encode, post), partial(dialect.decode, post), ask)


async def own_system_at(dialect: Dialect, post: Post) -> str:
    prompts = [tuple((await dialect.encode(post, probe, ["Yes"]))[0]) for probe in PROBES]
    return own_system(*await dialect.decode(post, prompts))


class Vllm:
    neutral_sampling: Json = {"top_k": 0, "min_p": 0, "repetition_penalty": 1}

    def __init__(self, template_settings: Json) -> None:
        self.template = {"chat_template_kwargs": TEMPLATE_SETTINGS | template_settings}
        self.scorer = AnswerScorer()

    async def encode(self, post: Post, messages: list[Message], replies: Sequence[str]) -> list[list[int]]:
        async def one(reply: str) -> list[int]:
            turns = [*messages, {"role": "assistant", "content": reply}]
            body = {"messages": turns, "continue_final_message": True, "add_generation_prompt": False}
            return list(await post("/tokenize", body | self.template, lambda answer: answer["tokens"]))

        return await tasks.each(replies, one)

    async def decode(self, post: Post, paths: list[Tokens]) -> list[str]:
        return await tasks.each(paths, lambda path: post("/detokenize", {"tokens": path}, itemgetter("prompt")))

    async def likeliest(self, post: Post, contexts: list[Tokens]) -> Found:
        def check(found: dict[int, float]) -> None:
            # vLLM 0.27 gives no others to a whole batch in which any client asks by `logprob_token_ids`.
            if len(found) < LIKELIEST:
                raise ValueError("the likeliest tokens are missing")

        return await self._next_tokens(post, contexts, {"logprobs": LIKELIEST}, check)

    async def log_probabilities(self, post: Post, steps: list[Step]) -> dict[Step, float]:
        """A bias forces each token, and the server reports its probability from before the bias."""

        async def force(token: int) -> dict[Step, float]:
            def check(found: dict[int, float]) -> None:
                if found[token] > _SURELY_BIASED:
                    raise ValueError("log-probabilities must be raw: leave out --logprobs-mode")

            contexts = [context for context, one in steps if one == token]
            found = await self._next_tokens(post, contexts, {"logprobs": 1, "logit_bias": {str(token): 100}}, check)
            return {(context, token): found[context][token] for context in contexts}

        return dict(ChainMap(*await tasks.each({token for _, token in steps}, force)))

    async def _next_tokens(
        self, post: Post, contexts: list[Tokens], asked: Json, check: Callable[[dict[int, float]], None]
    ) -> Found:
        def read(answer: Json) -> Found:
            tops = {choice["index"]: choice["logprobs"]["top_logprobs"][0] for choice in answer["choices"]}
            found: Found = {}
            for index, context in enumerate(contexts):
                found[context] = {int(name.removeprefix("token_id:")): float(one) for name, one in tops[index].items()}
                check(found[context])
            return found

        one_token = {"max_tokens": 1, "temperature": 1, "top_p": 1, **self.neutral_sampling}
        body = {"prompt": contexts, **one_token, **asked, "return_tokens_as_token_ids": True}
        return dict(await post("completions", body, read, paid=True))


class LlamaCpp:
    neutral_sampling: Json = {"top_k": 0, "min_p": 0, "repeat_penalty": 1}

    def __init__(self, template_settings: Json) -> None:
        self.template = {"chat_template_kwargs": TEMPLATE_SETTINGS | template_settings}
        self.scorer = AnswerScorer()

    async def encode(self, post: Post, messages: list[Message], replies: Sequence[str]) -> list[list[int]]:
        prompt = await post("/apply-template", {"messages": messages, **self.template}, lambda answer: answer["prompt"])

        async def one(reply: str) -> list[int]:
            body = {"content": prompt + reply, "add_special": True}
            return list(await post("/tokenize", body, lambda answer: answer["tokens"]))

        return await tasks.each(replies, one)

    async def decode(self, post: Post, paths: list[Tokens]) -> list[str]:
        return await tasks.each(paths, lambda path: post("/detokenize", {"tokens": path}, itemgetter("content")))

    async def likeliest(self, post: Post, contexts: list[Tokens]) -> Found:
        def read(answer: Json) -> dict[int, float]:
            (written,) = answer["completion_probabilities"]
            return {int(one["id"]): float(one["logprob"]) for one in written["top_logprobs"]}

        body = {"n_predict": 1, "n_probs": LIKELIEST, "temperature": 0}
        return {one: await post("/completion", {"prompt": one, **body}, read, paid=True) for one in contexts}

    async def log_probabilities(self, post: Post, steps: list[Step]) -> dict[Step, float]:
        """A bias forces each token in turn, and the server reports its probability from before the bias."""
        found: dict[Step, float] = {}
        for context, token in steps:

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
