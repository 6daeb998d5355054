"""Chat completions and plain completions, as the official client reads them."""

import time
from collections.abc import Iterator, Sequence
from itertools import accumulate
from uuid import uuid4

from socgym.core.errors import BadRequest
from socgym.core.hashing import digest
from socgym.core.records import Json
from socgym.models.base import Reply
from socgym.models.endpoint.request import MOST_REPLIES, Request, read_request
from socgym.models.endpoint.tools import unwrapped
from socgym.models.served.replies import CHARACTERS_A_TOKEN

_FINISHES = {"truncated": "length", "refused": "content_filter"}
_ONLY_IN_COMPLETIONS = ("prompt", "logprobs", "echo", "suffix", "best_of")
_COMPLETION_TOKENS = 16
"""OpenAI's default on that route."""


def chat_completion(request: Request, replies: Sequence[Reply]) -> Json:
    choices = [_choice(request, reply, index) for index, reply in enumerate(replies)]
    return {**_heading("chatcmpl", "chat.completion", request), "choices": choices, "usage": _usage(request, replies)}


def _heading(prefix: str, kind: str, request: Request) -> Json:
    return {"id": f"{prefix}-{uuid4().hex}", "object": kind, "created": int(time.time()), "model": request.model}


def _choice(request: Request, reply: Reply, index: int) -> Json:
    content, calls = unwrapped(reply.text, request.settings)
    message: Json = {"role": "assistant", "content": content, "refusal": None}
    if calls:
        # The program sends these back, so a replay must give the same.
        ids = (f"call_{digest([request.messages, reply.text, index, place])}" for place in range(len(calls)))
        message["tool_calls"] = [{"id": next(ids), "type": "function", "function": call} for call in calls]
    tokens = reply.relayed.get("logprobs")
    return {
        "index": index,
        "message": message,
        "finish_reason": _FINISHES.get(reply.failure or "", "tool_calls" if calls else "stop"),
        "logprobs": None if tokens is None else {"content": tokens, "refusal": None},
    }


def _usage(request: Request, replies: Sequence[Reply]) -> Json:
    def estimated(*texts: str) -> int:
        return round(sum(map(len, texts)) / CHARACTERS_A_TOKEN)

    asked = replies[0].relayed.get("prompt_tokens") or estimated(*(one["content"] for one in request.messages))
    written = sum(reply.relayed.get("completion_tokens") or estimated(reply.text) for reply in replies)
    return {"prompt_tokens": asked, "completion_tokens": written, "total_tokens": asked + written}


def chat_chunks(whole: Json, body: Json) -> Iterator[Json]:
    heading = {**whole, "object": "chat.completion.chunk", "usage": None}
    for choice in whole["choices"]:
        said, index = choice["message"], choice["index"]
        calls = [{"index": place, **call} for place, call in enumerate(said.get("tool_calls", ()))]
        parts: list[Json] = [
            {"delta": {"role": "assistant", "content": None if said["content"] is None else ""}},
            {"delta": {"content": said["content"], "tool_calls": calls or None}, "logprobs": choice["logprobs"]},
            {"delta": {}, "finish_reason": choice["finish_reason"]},
        ]
        yield from ({**heading, "choices": [{"index": index, "finish_reason": None, **part}]} for part in parts)
    yield from _usage_chunk({**heading, "usage": whole["usage"]}, body)


def _usage_chunk(whole: Json, body: Json) -> list[Json]:
    return [{**whole, "choices": []}] * bool((body.get("stream_options") or {}).get("include_usage"))


def read_completions(body: Json) -> list[Request]:
    """Each prompt is put to the model as a user's message."""
    prompts = [given] if isinstance(given := body.get("prompt"), str) else given
    if not (isinstance(prompts, list) and 0 < len(prompts) <= MOST_REPLIES and all(type(p) is str for p in prompts)):
        raise BadRequest(f"prompt must be a text, or a list of up to {MOST_REPLIES}")
    if body.get("echo") or body.get("suffix") or (body.get("best_of") or 1) > (body.get("n") or 1):
        raise BadRequest("echo, suffix and best_of are not served")
    rest = {key: value for key, value in body.items() if key not in _ONLY_IN_COMPLETIONS}
    rest["max_tokens"] = body.get("max_tokens") or _COMPLETION_TOKENS
    if body.get("logprobs") is not None:
        rest |= {"logprobs": True, "top_logprobs": body["logprobs"]}
    return [read_request({**rest, "messages": [{"role": "user", "content": prompt}]}) for prompt in prompts]


def completion(request: Request, chats: Sequence[Json]) -> Json:
    """From the chat completion for each prompt."""
    choices = [
        {
            "index": index,
            "text": choice["message"]["content"],
            "finish_reason": choice["finish_reason"],
            "logprobs": choice["logprobs"] and _by_column(choice["logprobs"]["content"]),
        }
        for index, choice in enumerate(choice for chat in chats for choice in chat["choices"])
    ]
    usage = {key: sum(chat["usage"][key] for chat in chats) for key in chats[0]["usage"]}
    return {**_heading("cmpl", "text_completion", request), "choices": choices, "usage": usage}


def _by_column(tokens: Sequence[Json]) -> Json:
    return {
        "tokens": [one["token"] for one in tokens],
        "token_logprobs": [one["logprob"] for one in tokens],
        "top_logprobs": [{top["token"]: top["logprob"] for top in one["top_logprobs"]} for one in tokens],
        "text_offset": [0, *accumulate(len(one["token"]) for one in tokens)][:-1],
    }


def completion_chunks(whole: Json, body: Json) -> Iterator[Json]:
    yield from ({**whole, "choices": [choice], "usage": None} for choice in whole["choices"])
    yield from _usage_chunk(whole, body)
