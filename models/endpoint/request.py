"""What a program asks of a model, in the terms of a chat completion whichever route it came by."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from socgym.core.errors import BadRequest
from socgym.core.records import Json
from socgym.core.settings import describe_problem

MOST_REPLIES = 128
_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant", "tool": "tool"}
_TEXT_PARTS = ("text", "input_text", "output_text")
# They change no reply, and a fresh `user` or `metadata` in each call would keep a run from being replayed.
_NOT_RELAYED = {
    *("model", "messages", "stream", "stream_options", "user", "metadata", "store", "max_completion_tokens"),
    *("safety_identifier", "prompt_cache_key"),
}


@dataclass(frozen=True)
class Request:
    messages: list[Json]
    """Each content is text. Calls of tools and their results keep their further keys."""
    model: str = ""
    settings: Json = field(default_factory=dict)
    """All else that was given, such as `temperature`, `stop` or `tools`."""


class _Function(BaseModel):
    name: str
    description: str | None = None
    parameters: Json | None = None


class _Tool(BaseModel):
    type: Literal["function"]
    function: _Function


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: Json | None = None


class _Checked(BaseModel):
    """The settings that socgym itself reads."""

    model_config = ConfigDict(strict=True)

    temperature: float = Field(default=1, ge=0)
    top_p: float = Field(default=1, gt=0, le=1)
    max_tokens: int = Field(default=1, ge=1)
    n: int = Field(default=1, ge=1, le=MOST_REPLIES)
    seed: int = 0
    stop: list[Annotated[str, Field(min_length=1)]] = []
    top_logprobs: int = Field(default=0, ge=0, le=20)
    frequency_penalty: float = 0
    presence_penalty: float = 0
    tools: list[_Tool] = []
    response_format: _Format | None = None


def read_request(body: Json) -> Request:
    """From the body of a chat completion."""
    if not isinstance(given := body.get("messages"), list) or not given:
        raise BadRequest("messages must be a list of one or more")
    if "functions" in body:
        raise BadRequest("functions is not served: give them as tools")
    settings = {key: value for key, value in body.items() if key not in _NOT_RELAYED and value not in (None, [], {})}
    if body.get("max_completion_tokens") is not None:
        settings["max_tokens"] = body["max_completion_tokens"]
    if isinstance(settings.get("stop"), str):
        settings["stop"] = [settings["stop"]]
    try:
        _Checked.model_validate(settings)
    except ValidationError as error:
        raise BadRequest(describe_problem(error.errors()[0])) from None
    return Request(list(map(_message, given)), str(body.get("model") or ""), settings)


def _message(given: Any) -> Json:
    if not isinstance(given, dict) or given.get("role") not in _ROLES:
        raise BadRequest(f"each message needs a role among {', '.join(_ROLES)}")
    message: Json = {"role": _ROLES[given["role"]], "content": text_of(given.get("content"))}
    if calls := given.get("tool_calls"):
        message["tool_calls"] = [
            {
                "id": str(call["id"]),
                "type": "function",
                "function": {key: str(call["function"][key]) for key in ("name", "arguments")},
            }
            for call in calls
        ]
    return message | {key: str(given[key]) for key in ("tool_call_id", "name") if given.get(key)}


def text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list) or any(part.get("type") not in _TEXT_PARTS for part in content):
        raise BadRequest("a message's content must be text: images, sound and files are not served")
    return "\n".join(part["text"] for part in content)
