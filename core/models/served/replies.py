"""Reading a chat completion."""

import re

from socgym.core.models.base import Message, Reply
from socgym.core.records import Json

_THINKING = re.compile(r"\A.*</think(?:ing)?>\s*", re.DOTALL)
_OPEN_THINKING = re.compile(r"\s*<think(?:ing)?>")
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


def read_reply(answer: Json) -> Reply:
    choice = answer["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    thinking = message.get("reasoning") or message.get("reasoning_content") or ""
    if inline := _THINKING.match(content):
        thinking, content = inline[0], content[inline.end() :]
    unfinished = bool(_OPEN_THINKING.match(content))
    hidden = ((answer.get("usage") or {}).get("completion_tokens_details") or {}).get("reasoning_tokens")
    if message.get("refusal"):
        return Reply(str(message["refusal"]), "refused", "the model refused to answer")
    if finish == "content_filter":
        return Reply(content, "refused", "the server's content filter stopped the reply")
    if unfinished or (finish == "length" and (thinking or hidden) and not content.strip()):
        return Reply(content or str(thinking), "truncated", "thinking used up sampling.max_tokens, so raise that")
    if finish == "length":
        return Reply.cut_off(content)
    if not content.strip():
        return Reply("", "unparsed", "the model called a tool" if message.get("tool_calls") else "the reply is empty")
    return Reply(content, thinking=str(thinking))
