"""OpenAI's responses, put in the terms of a chat completion and back."""

from collections import OrderedDict
from collections.abc import Iterator
from uuid import uuid4

from socgym.core.errors import BadRequest
from socgym.core.records import Json
from socgym.models.endpoint.request import Request, read_request, text_of

_REMEMBERED = 10_000
_AS_IN_CHAT = ("model", "temperature", "top_p", "top_logprobs", "parallel_tool_calls")
_UNFINISHED = {"length": "max_output_tokens", "content_filter": "content_filter"}


class Responses:
    """It remembers the latest conversations, for `previous_response_id`."""

    def __init__(self) -> None:
        self._earlier = OrderedDict[str, list[Json]]()

    def read(self, body: Json) -> Request:
        if body.get("conversation") or body.get("background") or body.get("prompt"):
            raise BadRequest("conversation, background and prompt are not served")
        if (previous := body.get("previous_response_id")) and previous not in self._earlier:
            raise BadRequest(f"previous_response_id is not among the last {_REMEMBERED:,} responses")
        messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
        messages += [*self._earlier.get(previous or "", ()), *_messages(body.get("input") or [])]
        chat = {key: body.get(key) for key in _AS_IN_CHAT} | {"max_tokens": body.get("max_output_tokens")}
        chat["tools"] = list(map(_function, body.get("tools") or ()))
        chat["tool_choice"] = _function(one) if isinstance(one := body.get("tool_choice"), dict) else one
        chat["reasoning_effort"] = (body.get("reasoning") or {}).get("effort")
        if form := (body.get("text") or {}).get("format"):
            chat["response_format"] = _nested(form, "json_schema") if form["type"] == "json_schema" else form
        if body.get("top_logprobs") or "message.output_text.logprobs" in (body.get("include") or ()):
            chat["logprobs"] = True
        return read_request({**chat, "messages": messages})

    def write(self, request: Request, chat: Json, body: Json) -> Json:
        (choice,), name = chat["choices"], f"resp_{uuid4().hex}"
        self._earlier[name] = [*request.messages[bool(body.get("instructions")) :], choice["message"]]
        if len(self._earlier) > _REMEMBERED:
            self._earlier.popitem(last=False)
        unfinished, usage = _UNFINISHED.get(choice["finish_reason"]), chat["usage"]
        return {
            "id": name,
            "object": "response",
            "created_at": chat["created"],
            "model": chat["model"],
            "status": "incomplete" if unfinished else "completed",
            "incomplete_details": unfinished and {"reason": unfinished},
            "error": None,
            "output": list(_output(choice)),
            "parallel_tool_calls": body.get("parallel_tool_calls", True),
            "tool_choice": body.get("tool_choice") or "auto",
            "tools": body.get("tools") or [],
            "usage": {
                "input_tokens": usage["prompt_tokens"],
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens": usage["completion_tokens"],
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage["total_tokens"],
            },
        }


def _nested(given: Json, kind: str) -> Json:
    return {"type": kind, kind: {key: value for key, value in given.items() if key != "type" and value is not None}}


def _function(given: Json) -> Json:
    if given.get("type") != "function":
        raise BadRequest("only tools of the type function are served")
    return _nested(given, "function")


def _messages(given: str | list[Json]) -> list[Json]:
    messages: list[Json] = []
    for item in [{"role": "user", "content": given}] if isinstance(given, str) else given:
        if (kind := item.get("type")) == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            messages[-1].setdefault("tool_calls", []).append({"id": item["call_id"], "function": item})
        elif kind == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": text_of(item["output"])})
        elif kind != "reasoning":
            messages.append({"role": item.get("role"), "content": item.get("content")})
    return messages


def _output(choice: Json) -> Iterator[Json]:
    if (text := choice["message"]["content"]) is not None:
        tokens = choice["logprobs"]["content"] if choice["logprobs"] else []
        parts = [{"type": "output_text", "text": text, "annotations": [], "logprobs": tokens}]
        yield {
            "type": "message",
            "id": f"msg_{uuid4().hex}",
            "status": "completed",
            "role": "assistant",
            "content": parts,
        }
    for call in choice["message"].get("tool_calls", ()):
        about = {"type": "function_call", "id": f"fc_{uuid4().hex}", "call_id": call["id"], "status": "completed"}
        yield about | call["function"]


def response_events(whole: Json) -> Iterator[Json]:
    return ({**event, "sequence_number": number} for number, event in enumerate(_events(whole)))


def _events(whole: Json) -> Iterator[Json]:
    begun: Json = {**whole, "status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield from ({"type": kind, "response": begun} for kind in ("response.created", "response.in_progress"))
    for index, item in enumerate(whole["output"]):
        at, empty = {"output_index": index, "item_id": item["id"]}, "content" if "content" in item else "arguments"
        yield {**at, "type": "response.output_item.added", "item": {**item, empty: type(item[empty])()}}
        for part in item.get("content", ()):
            within = {**at, "content_index": 0}
            yield {**within, "type": "response.content_part.added", "part": {**part, "text": "", "logprobs": []}}
            yield {**within, "type": "response.output_text.delta", "delta": part["text"], "logprobs": part["logprobs"]}
            yield {**within, "type": "response.output_text.done", "text": part["text"], "logprobs": part["logprobs"]}
            yield {**within, "type": "response.content_part.done", "part": part}
        if "arguments" in item:
            done = {key: item[key] for key in ("name", "arguments")}
            yield {**at, "type": "response.function_call_arguments.delta", "delta": item["arguments"]}
            yield {**at, "type": "response.function_call_arguments.done", **done}
        yield {**at, "type": "response.output_item.done", "item": item}
    yield {"type": f"response.{whole['status']}", "response": whole}
