"""Reading a chat completion."""

import re
from dataclasses import replace

from socgym.core.records import Json
from socgym.models.base import AT_MAX_TOKENS, Message, Reply
from socgym.models.endpoint.tools import offered, wrapped

_THINKING_FIELDS = (
    "reasoning",
    "reasoning_content",
    "reasoning_text",
    "thinking",
    "reasoning_details",
    "thinking_blocks",
)
_CLEAN_STOPS = ("stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete", "tool_calls", "function_call")
_OUT_OF_TOKENS = ("length", "max_tokens", "max_output_tokens")
_FILTERED = ("content_filter", "content_filtered", "refusal", "safety", "recitation", "blocklist", "prohibited_content")
CHARACTERS_A_TOKEN = 3.5
# No tokenizer packs prose this tightly, once runs of one character are counted as one.
_MOST_CHARACTERS_A_TOKEN = 9
# No server's context is shorter. Below it, a low count more likely leaves out cached tokens.
_SHORTEST_CONTEXT = 512


def estimated_tokens(messages: list[Message]) -> int:
    return round(sum(len(message["content"]) / CHARACTERS_A_TOKEN + 8 for message in messages))


def looks_cut(messages: list[Message], reported_tokens: int) -> bool:
    """Ollama cuts a prompt to its context, and answers as if nothing had happened."""
    most = reported_tokens * _MOST_CHARACTERS_A_TOKEN
    return 0 < most < sum(len(message["content"]) for message in messages) and most < sum(
        len(re.sub(r"(.)\1+", r"\1", message["content"])) for message in messages
    )


def surely_cut(messages: list[Message], reported_tokens: int) -> bool:
    return looks_cut(messages, reported_tokens) and estimated_tokens(messages) > 2 * _SHORTEST_CONTEXT


def read_reply(answer: Json, most_tokens: int) -> Reply:
    return replace(_read(answer, most_tokens), snapshot=str(answer.get("model") or ""), id=str(answer.get("id") or ""))


def read_relayed(answer: Json, most_tokens: int, relayed: Json) -> Reply:
    """With all that the program may have asked for."""
    reply, choice, usage = read_reply(answer, most_tokens), answer["choices"][0], answer.get("usage") or {}
    if offered(relayed) and reply.failure in (None, "unparsed"):
        reply = replace(
            reply, text=wrapped(reply.text, choice["message"].get("tool_calls") or ()), failure=None, why=""
        )
    kept = {key: usage.get(key) for key in ("prompt_tokens", "completion_tokens")}
    kept["logprobs"] = (choice.get("logprobs") or {}).get("content")
    return replace(reply, relayed={key: value for key, value in kept.items() if value is not None})


def _read(answer: Json, most_tokens: int) -> Reply:
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    message, finish = choice["message"], str(choice.get("finish_reason") or "").casefold()
    thinking = [message.get(name) for name in _THINKING_FIELDS]
    content = message.get("content") or ""
    if isinstance(content, list):
        thinking += [part.get("thinking") or part for part in content if re.search("think|reason", part["type"])]
        content = "".join(part["text"] for part in content if part["type"] in ("text", "output_text"))
    if hidden := (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"):
        thinking.append(f"({hidden} tokens that the server does not show)")
    if message.get("refusal"):
        return Reply(str(message["refusal"]), "refused", "the model refused to answer")
    if finish in _FILTERED:
        return Reply(content, "refused", "the server's content filter stopped the reply")
    if finish in _OUT_OF_TOKENS or (not finish and (usage.get("completion_tokens") or 0) >= most_tokens):
        cut = AT_MAX_TOKENS
    elif not finish:
        cut = "" if content.rstrip().endswith(("}", "```")) else "the server does not say why the reply ended"
    else:
        cut = "" if finish in _CLEAN_STOPS else f"the server ended the reply with '{finish[:60]}'"
    if message.get("tool_calls") and not (cut or content.strip()):
        return Reply("", "unparsed", "the model called a tool")
    reply = Reply.written(content, cut, str(next(filter(None, thinking), "")))
    return reply if reply.failure or reply.text.strip() else Reply("", "unparsed", "the reply is empty")
