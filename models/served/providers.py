"""What known providers would ignore without a word, so that a result would carry a setting that was never used."""

from collections.abc import Sequence
from typing import Literal
from urllib.parse import urlsplit

from socgym.core.records import Json

Provider = Literal["anthropic", "openrouter", "ollama", "other"]
_OLLAMA_OPTIONS = ("temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty")
_OLLAMA_NEUTRAL = {"top_k": 0, "min_p": 0, "repeat_penalty": 1}


def provider_of(name: str, url: str, listed: Sequence[Json]) -> Provider:
    """By its list of models where that shows it, since a gateway has an address of its own."""
    host = urlsplit(url).hostname or ""
    if host.endswith("openrouter.ai") or any("supported_parameters" in model for model in listed):
        return "openrouter"
    if any(model.get("owned_by") in ("library", "ollama") for model in listed):
        return "ollama"
    return "anthropic" if host == "api.anthropic.com" or name.startswith("claude") else "other"


def is_claude(name: str) -> bool:
    """Whoever serves it, its temperature ends at 1."""
    return "claude" in name.casefold()


def for_openrouter(body: Json) -> Json:
    return {**body, "provider": {"require_parameters": True, **body.get("provider", {})}}


def for_ollama(body: Json) -> Json:
    """A chat request for Ollama's own route. Its OpenAI route cannot switch off a model's top-k of 40."""
    options = {key: body[key] for key in _OLLAMA_OPTIONS if key in body} | {"num_predict": body["max_tokens"]}
    asked: Json = {key: body[key] for key in ("messages", "logprobs", "top_logprobs") if key in body}
    if form := body.get("response_format"):
        asked["format"] = form["json_schema"]["schema"]
    if effort := body.get("reasoning_effort"):
        asked["think"] = effort != "none" and effort
    return {**asked, "stream": False, "options": _OLLAMA_NEUTRAL | options | body.get("options", {})}


def from_ollama(answer: Json) -> Json:
    choice = {
        "message": answer["message"],
        "finish_reason": answer.get("done_reason"),
        "logprobs": {"content": answer.get("logprobs")},
    }
    usage = {"prompt_tokens": answer.get("prompt_eval_count"), "completion_tokens": answer.get("eval_count")}
    return {"model": answer.get("model"), "choices": [choice], "usage": usage}


INSTEAD = {
    "temperature": "its fixed value of 1 is the one asked for",
    "top_p": "its fixed value of 1 is the one asked for",
    "seed": "replies are sampled without one, and replayed from the log",
    "max_tokens": "sending max_completion_tokens",
}


def can_do_without(parameter: str, value: object) -> bool:
    return parameter in ("seed", "max_tokens") or (parameter in INSTEAD and value == 1)
