"""Option probabilities from a server that cannot continue a given reply, read off the likeliest tokens of its own."""

import math
from collections.abc import Sequence

from socgym.core.records import Json

TOP_TOKENS = 20
_UNSEEN = 1e-9
_MOST_UNRESOLVED = 0.01
_LEAST_ON_OPTIONS = 0.5


class Unreadable(Exception):
    """Why no probability can be given."""


def _squeeze(text: str) -> str:
    return "".join(text.split())


def option_scores(tokens: Sequence[Json], prefix: str, options: Sequence[str]) -> list[float]:
    """Follows the written reply through its answer. Each other token on the way counts for the option it begins."""
    prefix, wanted = _squeeze(prefix), [_squeeze(option) for option in options]
    written = [_squeeze(token["token"]) for token in tokens]
    start = "".join(written).find(prefix)
    if start < 0:
        raise Unreadable(f"its reply does not begin as asked: {''.join(token['token'] for token in tokens)!r}")

    def begun(text: str) -> list[int]:
        rest = text[start:].removeprefix(prefix)
        if not text[start:].startswith(prefix) or not rest:
            return []
        return [index for index, option in enumerate(wanted) if option.startswith(rest) or rest.startswith(option)]

    masses, unresolved, reach, so_far = [0.0] * len(options), 0.0, 1.0, ""
    for token, text in zip(tokens, written, strict=True):
        if len(so_far + text) > start + len(prefix):
            goes_on = len(begun(so_far + text)) > 1
            for other in token["top_logprobs"]:
                fitting = (
                    [] if goes_on and other["token"] == token["token"] else begun(so_far + _squeeze(other["token"]))
                )
                if len(fitting) == 1:
                    masses[fitting[0]] += reach * math.exp(other["logprob"])
                elif fitting:
                    unresolved += reach * math.exp(other["logprob"])
            reach *= math.exp(token["logprob"]) if goes_on else 0
            if not goes_on:
                break
        so_far += text
    if sum(masses) < _LEAST_ON_OPTIONS:
        raise Unreadable(f"only {sum(masses):.0%} of its probability falls on the options")
    if unresolved + reach > _MOST_UNRESOLVED * sum(masses):
        raise Unreadable("several options begin with the same token")
    return [math.log(max(mass, _UNSEEN)) for mass in masses]
