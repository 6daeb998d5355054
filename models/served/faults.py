"""Telling apart the ways in which a server can fail to answer."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from socgym.core.records import Json

_LONGEST_MESSAGE = 300
_WORTH_RETRYING = ("rate_limited", "timeout", "connection", "server_error", "malformed")
_OVERFLOW = re.compile(
    r"context.(length|size|window)|maximum (model|context) length|max_model_len|prompt is too long|too many tokens"
)
_FILTERED = re.compile(r"content.(filter|policy|management)|moderation|flagged")
_NO_CREDIT = re.compile(r"insufficient.(quota|credit)|billing_hard_limit")
LOGPROBS = re.compile(r"log.?prob", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d{1,9}(?:\.\d+)?)s"')
_UNKNOWN_MODEL = re.compile(r"model_not_found|deploymentnotfound|not a valid model|model.*(does not exist|not found)")


class Fault(Exception):
    def __init__(self, kind: str, message: str, *, wait: float | None = None, parameter: str | None = None) -> None:
        super().__init__(" ".join(message.split())[:_LONGEST_MESSAGE])
        self.kind, self.wait, self.parameter = kind, wait, parameter

    @property
    def worth_retrying(self) -> bool:
        return self.kind in _WORTH_RETRYING


def fault_in(status: int, body: object, text: str, headers: Mapping[str, str]) -> Fault | None:
    """OpenRouter reports errors that arise during generation with status 200, in the body or in a choice."""
    error = _error_in(body)
    if status == 200 and error is None:
        return None if isinstance(body, dict) else Fault("malformed", f"the answer is no JSON object: {text}")
    details: Json = error if isinstance(error, dict) else {"message": error}
    if status == 200:
        status = details["code"] if isinstance(details.get("code"), int) else 500
    message = str(details.get("message") or text)
    clues = f"{details.get('code')} {details.get('type')} {message}".casefold()
    wait = float(delay[1]) if (delay := _RETRY_DELAY.search(text)) else retry_after(headers)
    return Fault(_kind(status, clues), f"HTTP {status}: {message}", wait=wait, parameter=details.get("param"))


def _error_in(body: object) -> object:
    body = body[0] if isinstance(body, list) and body else body  # as Gemini wraps its errors
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    if isinstance(choices, list) and choices and isinstance(choices[0], dict):
        if choices[0].get("error") or choices[0].get("finish_reason") in ("error", "abort"):
            return choices[0].get("error") or "the server broke off its reply"
        return None
    return body.get("error") or (body if body.get("object") == "error" else None)


def _kind(status: int, clues: str) -> str:
    if status == 402 or _NO_CREDIT.search(clues):
        return "no_credit"
    if status == 429:
        return "rate_limited"
    if status == 413 or (status != 401 and _OVERFLOW.search(clues)):
        return "overflow"
    if status in (400, 403) and _FILTERED.search(clues):
        return "filtered"
    if (status == 403 and LOGPROBS.search(clues)) or (status == 404 and "requested parameters" in clues):
        return "bad_request"
    if status in (401, 403):
        return "bad_key" if status == 401 else "forbidden"
    if status in (408, 504):
        return "timeout"
    if status == 409 or (status >= 500 and status != 501):
        return "server_error"
    if _UNKNOWN_MODEL.search(clues):
        return "unknown_model"
    return "no_route" if status in (404, 405, 501) or status < 400 else "bad_request"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from Azure's header in milliseconds, or from the standard one in seconds or as a date."""
    for name, unit in (("retry-after-ms", 1e-3), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) >= 0:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None
