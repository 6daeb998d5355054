"""Tools and formats as plain text and a schema, for models that have no server to take them.

Wherever tools are offered, a reply's text is one JSON object, with `tool_calls`, a `reply` or both.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from socgym.core.records import Json
from socgym.models.base import Message

CALLS, REPLY = "tool_calls", "reply"
_HOW_TO_CALL = 'To call one, answer with {"tool_calls": [{"name": NAME, "arguments": {...}}]}.'
_HOW_TO_REPLY = ' Otherwise answer with {"reply": TEXT}.'


def offered(settings: Json) -> list[Json]:
    """The functions that may be called."""
    choice, functions = settings.get("tool_choice"), [tool["function"] for tool in settings.get("tools", ())]
    if isinstance(choice, dict) and (named := choice.get("function", {}).get("name")):
        return [function for function in functions if function["name"] == named]
    return [] if choice == "none" else functions


def _may_reply(settings: Json) -> bool:
    return settings.get("tool_choice") in (None, "auto")


def schema_of(settings: Json) -> Json | None:
    """That of the whole reply, if it is held to one."""
    given = settings.get("response_format", {"type": "text"})
    own = None if given["type"] == "text" else (given.get("json_schema") or {}).get("schema") or {"type": "object"}
    if not (functions := offered(settings)):
        return own
    parameters = [one.get("parameters") or _object() for one in functions]
    calls = [_object(name={"const": one["name"]}, arguments=p) for one, p in zip(functions, parameters, strict=True)]
    calling = _object(tool_calls={"type": "array", "items": {"anyOf": calls}, "minItems": 1, "maxItems": 1})
    # A reference counts from the root.
    parts = {name: part for schema in (*parameters, own or {}) for name, part in schema.get("$defs", {}).items()}
    return {"anyOf": [calling, *[_object(reply=own or {"type": "string"})] * _may_reply(settings)], "$defs": parts}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def plain_messages(messages: Sequence[Json], settings: Json) -> list[Message]:
    plain = list(map(_plain, messages))
    if not (functions := offered(settings)):
        return plain
    listed = "\n".join(json.dumps(function, ensure_ascii=False) for function in functions)
    told = f"You have these tools:\n{listed}\n{_HOW_TO_CALL}{_HOW_TO_REPLY * _may_reply(settings)}"
    if plain[0]["role"] == "system":  # many chat templates allow only one
        told = f"{plain.pop(0)['content']}\n\n{told}"
    return [{"role": "system", "content": told}, *plain]


def _plain(message: Json) -> Message:
    if message["role"] == "tool":
        return {"role": "user", "content": f"The tool answers: {message['content']}"}
    text = wrapped(message["content"], message[CALLS]) if CALLS in message else message["content"]
    plain: Message = {"role": message["role"], "content": text}
    return {**plain, "moved": True} if message.get("moved") else plain


def wrapped(content: str, calls: Sequence[Json]) -> str:
    """`calls` are as a chat completion has them."""
    made = [{"name": one["function"]["name"], "arguments": _decoded(one["function"]["arguments"])} for one in calls]
    parts: Json = ({CALLS: made} if made else {}) | ({REPLY: content} if content or not made else {})
    return json.dumps(parts, ensure_ascii=False)


def _decoded(arguments: str) -> object:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(arguments), dict):
            return found
    return arguments


def unwrapped(text: str, settings: Json) -> tuple[str | None, list[Json]]:
    """The content, and each call's `name` and `arguments` as text. A reply that was cut short stays as it is."""
    if not offered(settings) or not isinstance(parts := _decoded(text), dict) or not parts.keys() <= {CALLS, REPLY}:
        return text, []
    calls = [{"name": one["name"], "arguments": _as_text(one["arguments"])} for one in parts.get(CALLS, ())]
    return _as_text(parts[REPLY]) if REPLY in parts else None, calls


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
