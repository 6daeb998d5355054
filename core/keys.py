"""Keys within a back end's settings. Settings and files hold a variable's name, and only a request holds the key."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from socgym.core.errors import SocgymError

VARIABLE = re.compile(r"\$\{([A-Z_][A-Z0-9_]*)\}")
_OURS = "SOCGYM_KEY_"
_KEY_WORDS = (
    "key|apikey|token|secret|password|passwd|pwd|passphrase|credential|authorization|authentication|auth|cookie|"
    "signature|sig|jwt|bearer"
)
_NAMES_A_KEY = re.compile(
    rf"(^|_)({_KEY_WORDS})(_id|_value|_?\d+)?$|(key|secret|password)$|(^|_)(secret|password|credential)s?(_|$)"
)
_HOLDS_KEYS = re.compile(r"(^|_)(keys|secrets|credentials?|auth|authorization|authentication|headers|cookies)$")
_NAMES_NO_KEY = re.compile(r"(^|_)((bos|eos|eot|pad|unk|stop|start|end)_token|token_id|cache_key)$")
_LOOKS_RANDOM_BY_RIGHT = re.compile(
    r"(^|_)(stop|grammar|regex|pattern|template|choice|enum|models?|revision|deployments?|accounts?|projects?)(_id)?$"
)
_SURELY_A_KEY = re.compile(
    r"(?<![A-Za-z0-9])(sk|pk|rk|hf|gsk|xai|ghp|pplx|nvapi|pat|tok)[-_][\w-]{6}|AIza[\w-]{20}|AKIA\w{12}|eyJ[\w-]{10}"
    rf"|://[^/\s]+@|(?i:(?<![a-z])({_KEY_WORDS})(=|\"\s*:\s*\")[^\s\"])"
)
_BESIDE_A_KEY_WORD = re.compile(rf"(^|[-_.:/])({_KEY_WORDS})[-_.:/]|[-_.:]({_KEY_WORDS})$|secret|passw", re.IGNORECASE)
_PLAIN_PART = re.compile(
    r"\w{1,7}|20\d{6}|[a-z]{1,15}\d{0,2}|([A-Z][a-z]{2,14}){1,3}[A-Z]{0,3}\d{0,2}|v\d(alpha|beta)\d"
)
_SCHEME = re.compile(r"(bearer|basic|token) +", re.IGNORECASE)
_MOST_PLAIN_SWITCHES = 5
_LARGEST_TOKEN_ID = 999_999


def without_keys(value: Any, name: str = "") -> Any:
    """Any JSON value, with the keys in its back ends' settings moved to this process's environment."""
    parts = name.split(".")
    if "params" in parts:
        return value
    if "extra_body" in parts:
        return _in_body(value, parts[-1], any(_HOLDS_KEYS.search(_words(part)) for part in parts[:-1]))
    if parts[-2:] == ["vllm", "flags"] and isinstance(value, list):
        return [_in_flag(flag, str(before)) for before, flag in pairwise(["", *value])]
    if parts[-1] == "base_url" and isinstance(value, str):
        return _in_address(value)
    if isinstance(value, dict):
        return {key: without_keys(inner, f"{parts[-1]}.{key}") for key, inner in value.items()}
    if isinstance(value, list) and value and (parts[-1] == "base_url" or isinstance(value[0], dict)):
        return [without_keys(inner, name) for inner in value]
    return value


def with_keys(value: Any) -> Any:
    """For settings only: a prompt or a reply must never be able to name a variable."""
    return _filled(value, lambda found: _look_up(found[1]))


def with_stored_keys(value: Any) -> Any:
    """As it was before `without_keys`, for the digests in a folder that was stored with its keys."""
    return _filled(value, lambda found: os.environ.get(found[1], found[0]) if found[1].startswith(_OURS) else found[0])


def spellings_of_keys(settings: Any) -> Iterator[str]:
    """Of the keys that these settings name, as a server might echo them."""
    for key in map(_look_up, VARIABLE.findall(json.dumps(settings))):
        yield from (key, json.dumps(key)[1:-1], quote(key, safe=""), key.replace("/", r"\/"))


def _filled(value: Any, fill: Callable[[re.Match[str]], str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(inner, fill) for key, inner in value.items()}
    if isinstance(value, list):
        return [_filled(inner, fill) for inner in value]
    return VARIABLE.sub(fill, value) if isinstance(value, str) else value


def _look_up(variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    if variable.startswith(_OURS):
        raise SocgymError(
            f"a key in the server's address or in extra_body was not stored: give that setting again, or put the key "
            f"in the variable {variable}"
        )
    raise SocgymError(f"the back end's settings name the variable {variable}, which is not set")


def _moved(key: str) -> str:
    """Jobs and other child processes inherit the variable."""
    if VARIABLE.search(key) or not key.strip() or not key.replace("\n", "").isprintable():
        return key
    os.environ[variable := _variable_for(key)] = key
    return f"${{{variable}}}"


@cache
def _variable_for(key: str) -> str:
    """It tells two values apart, and is short and slow to compute so that it does not give a password away."""
    return _OURS + hashlib.scrypt(key.encode(), salt=b"socgym", n=1 << 12, r=8, p=1, dklen=4).hex().upper()


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")


def _is_named_as_a_key(name: str) -> bool:
    return bool(_NAMES_A_KEY.search(_words(name))) and not _NAMES_NO_KEY.search(_words(name))


def _looks_like_a_key(text: str, name: str) -> bool:
    if _SURELY_A_KEY.search(text):
        return True
    if _LOOKS_RANDOM_BY_RIGHT.search(_words(name)) or _NAMES_NO_KEY.search(_words(name)):
        return False
    if re.search(r"\s", text):
        return bool(re.search(r"\b(?=[a-zA-Z]*\d)[a-zA-Z\d]{16}", text))
    parts = re.findall(r"[A-Za-z0-9]+", text)
    switches = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", text))
    return (
        (len(text) >= 8 and bool(_BESIDE_A_KEY_WORD.search(text)))
        or not all(map(_PLAIN_PART.fullmatch, parts))
        or switches > _MOST_PLAIN_SWITCHES
    )


def _in_body(value: Any, name: str, among_keys: bool) -> Any:
    among_keys = among_keys or bool(_HOLDS_KEYS.search(_words(name)))
    if isinstance(value, dict):
        # Such as {"name": "X-Api-Key", "value": …}, or {"api_key": {"value": …}}.
        label = str(value.get("name", name))
        return {k: _in_body(inner, label if k == "value" else str(k), among_keys) for k, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_in_body(inner, name, among_keys) for inner in value]
    if isinstance(value, int) and value > _LARGEST_TOKEN_ID and _is_named_as_a_key(name):
        return _moved(str(value))
    if not isinstance(value, str):
        return value
    if (scheme := _SCHEME.match(value)) and " " not in value[scheme.end() :] and len(value) - scheme.end() >= 8:
        return scheme[0] + _moved(value[scheme.end() :])
    return _moved(value) if among_keys or _is_named_as_a_key(name) or _looks_like_a_key(value, name) else value


def _in_address(url: str) -> str:
    start, path = re.split(r"(?<![/:])(?=[/?#])|$", url, maxsplit=1)
    steps = path.split("/")
    for place, (before, step) in enumerate(pairwise(["", *steps])):
        follows_a_key_word = re.fullmatch(f"({_KEY_WORDS})s?", before) and len(step) >= 6
        if follows_a_key_word or _looks_like_a_key(step, before):
            steps[place] = _moved(step)
    return start + "/".join(steps)


def _in_flag(flag: Any, before: str) -> Any:
    """Paths and revisions look random too, so a look alone is not enough here."""
    if not isinstance(flag, str):
        return flag
    name, equals, value = flag.partition("=") if flag.startswith("--") else (before, "", flag)
    if (name.startswith("--") and _is_named_as_a_key(name)) or _SURELY_A_KEY.search(value):
        return f"{name}={_moved(value)}" if equals else _moved(value) or flag
    return flag
