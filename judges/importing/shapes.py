"""Telling a row's format from its keys."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from socgym.core.records import Json
from socgym.core.tables import fold
from socgym.judges.importing.conversations import Conversation, Skip, clean, conversation, folded, is_message

PROMPTS = ("prompt", "instruction", "question", "query", "input", "user")
REPLIES = ("response", "completion", "output", "reply", "assistant", "answer")
_LISTS = ("messages", "conversations", "conversation", "chat", "dialogue", "turns")
# YuLan-OneSim's keys. A person's word comes before a model's.
NOTES = {
    "rating": ("human_rating", "rating", "llm_rating", "reward"),
    "explanation": ("human_reason", "reason", "llm_reason", "low_quality_reason"),
    "better_reply": ("human_feedback", "feedback", "llm_feedback", "refined_output"),
}
MAX_DEPTH = 8
UNKNOWN = "no prompt and reply in any known format"
_FAILED_SAMPLE = "a sample that failed before any reply"


@dataclass(frozen=True)
class Columns:
    """The user's names for the prompt and the reply, in place of the usual ones."""

    prompt: str | None = None
    response: str | None = None

    def among(self, names: Any) -> tuple[str, str] | None:
        prompts = [fold(self.prompt)] if self.prompt else PROMPTS
        replies = [fold(self.response)] if self.response else REPLIES
        prompt, reply = (next((name for name in wanted if name in names), None) for wanted in (prompts, replies))
        return (prompt, reply) if prompt and reply else None


def is_conversation(value: object) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def conversations_in(value: object, columns: Columns, depth: int = 0) -> Iterator[Conversation | Skip]:
    """Looks inside lists and wrappers until it finds a known shape. Yields nothing if there is none."""
    try:
        found = _recognised(value, columns)
    except Skip as why:
        yield why
        return
    if found:
        yield from found
    elif isinstance(value, dict | list) and depth < MAX_DEPTH:
        inner = value.values() if isinstance(value, dict) else value
        is_known, strangers = False, 0
        for one in inner:
            inside = list(conversations_in(one, columns, depth + 1))
            is_known, strangers = is_known or bool(inside), strangers + (not inside)
            yield from inside
        if is_known and isinstance(value, list):
            yield from [Skip(UNKNOWN)] * strangers


def _recognised(value: object, columns: Columns) -> Sequence[Conversation]:
    if isinstance(value, list):
        return [conversation("JSON conversations", value)] if is_conversation(value) else []
    if not isinstance(value, dict):
        return []
    row = folded(value)
    if (columns.prompt or columns.response) and (names := columns.among(row)):
        return [_pair(row, *names)]
    request = row.get("request", row)
    if isinstance(request, dict) and request_messages(request, strict=True) and _is_completion(row.get("response")):
        return answered("OpenAI chat", request_messages(request), row["response"])
    if key := next((key for key in _LISTS if is_conversation(row.get(key))), None):
        return [_inspect_sample(row)] if key == "messages" and {"epoch", "id"} <= row.keys() else [_chat(row, key)]
    if "epoch" in row and "messages" in row:
        raise Skip(_FAILED_SAMPLE)
    return [_pair(row, *names)] if (names := columns.among(row)) and not (columns.prompt or columns.response) else []


def _is_completion(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("choices"), list)


def _system(text: object) -> list[Json]:
    return [{"role": "system", "content": text}] if text else []


def _as_turns(role: str, given: object) -> list[object]:
    if isinstance(given, list) and is_conversation(given):
        return given
    if is_message(given):
        return [given]
    return [{"role": role, "content": json.dumps(given, ensure_ascii=False) if isinstance(given, dict) else given}]


def _chat(row: Json, key: str) -> Conversation:
    reply = next((row[name] for name in REPLIES if name in row), None)
    turns = [*_system(row.get("system")), *row[key]]
    format = "ShareGPT" if "from" in folded(row[key][0]) else "OpenAI chat"
    found = conversation(format, turns)
    if reply is not None and found.messages[-1]["role"] != "assistant":
        return conversation(format, [*turns, *_as_turns("assistant", reply)])
    return found


def _inspect_sample(row: Json) -> Conversation:
    attachments = row.get("attachments")
    found = conversation("Inspect", row["messages"], attachments if isinstance(attachments, dict) else None)
    choices = row["output"].get("choices") if isinstance(row.get("output"), dict) else None
    if isinstance(choices, list) and choices and isinstance(choices[0], dict):
        found.ended_by(choices[0].get("stop_reason"))
    if row.get("error") and not found.replies:
        raise Skip(_FAILED_SAMPLE)
    return found


def _pair(row: Json, prompt_key: str, reply_key: str) -> Conversation:
    prompt, earlier = row[prompt_key], list[object]()
    format = f"prompt and reply ({prompt_key}, {reply_key})"
    if prompt_key == "instruction":
        format, history = "Alpaca", row.get("history") or []
        prompt = "\n".join(str(part) for part in (prompt, row.get("input", row.get("context"))) if part)
        if not (isinstance(history, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in history)):
            raise Skip("a history that is not a list of pairs")
        earlier = [
            turn for asked, said in history for turn in (*_as_turns("user", asked), *_as_turns("assistant", said))
        ]
    elif (prompt_key, reply_key) == ("prompt", "output") and not {"agent_id", "decision_id"}.isdisjoint(row):
        format = "YuLan-OneSim"
    system = _system(row.get("system", row.get("system_prompt")))
    found = conversation(
        format, [*system, *earlier, *_as_turns("user", prompt), *_as_turns("assistant", row[reply_key])]
    )
    if found.replies and found.replies[-1]["turn"] == len(found.messages) - 1:
        found.replies[-1] |= _notes(row, is_onesim=format == "YuLan-OneSim")
    return found


def _notes(row: Json, *, is_onesim: bool) -> Json:
    """Elsewhere, `reason` or `feedback` could mean anything."""
    keys = NOTES if is_onesim else {"rating": ("rating",)}
    given = {name: next((row[key] for key in keys[name] if row.get(key, "") != ""), None) for name in keys}
    notes = {name: value for name, value in given.items() if value is not None}
    for name, value in notes.items():
        notes[name] = (
            _rating(value) if name == "rating" else clean(value if isinstance(value, str) else json.dumps(value))
        )
    return {name: value for name, value in notes.items() if value is not None}


def _rating(given: object) -> float | None:
    try:
        rating = float(str(given).replace(",", "."))
    except ValueError:
        if str(given).casefold() in ("na", "n/a", "none", "null", "-"):
            return None
        raise Skip("a rating that is not a number") from None
    return rating if math.isfinite(rating) else None


def request_messages(body: Json, *, strict: bool = False) -> list[object]:
    """Of a request for a chat completion or, unless `strict`, for a response or a plain completion."""
    if is_conversation(body.get("messages")):
        return list(body["messages"])
    given = None if strict else body.get("input", body.get("prompt"))
    return [*_system(body.get("instructions")), *_as_turns("user", given)] if given else []


def answered(format: str, asked: list[object], body: Json) -> list[Conversation]:
    """One for each choice in a server's answer. Assistant messages in the request are context, and no replies."""
    endings: list[tuple[object, object]] = []
    for choice in body["choices"] if isinstance(body.get("choices"), list) else ():
        if isinstance(choice, dict):
            endings.append(
                (
                    choice.get("message") or {"role": "assistant", "content": choice.get("text")},
                    choice.get("finish_reason"),
                )
            )
    for item in body["output"] if isinstance(body.get("output"), list) else ():
        if isinstance(item, dict) and item.get("type") == "message":
            details = body.get("incomplete_details")
            endings.append((item, details.get("reason") if isinstance(details, dict) else None))
    if not endings:
        raise Skip("an answer that holds no message")
    context, found = conversation(format, asked), []
    for message, finish in endings:
        one = conversation(format, [*asked, {"role": "assistant", **message} if isinstance(message, dict) else message])
        one.replies, one.skipped = one.replies[len(context.replies) :], one.skipped[len(context.skipped) :]
        one.ended_by(finish)
        found.append(one)
    return found
