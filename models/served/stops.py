"""What a user is told when a server's fault ends the run."""

import os

from socgym.models.served.client import RESUME, describe_outage
from socgym.models.served.faults import Fault

CANNOT_SCORE = (
    "so there are no probabilities. In place of choice mode, use --mode constrained or --mode free, and leave "
    "consistency and reference out of judge.verifiers"
)


def describe_stop(fault: Fault, place: str, label: str, variable: str) -> str:
    key = f"rejects the key in {variable}" if os.environ.get(variable) else f"needs a key: set {variable}"
    return {
        "bad_key": f"{place} {key} ({fault})",
        "forbidden": f"{place} {key}, or forbids this request, as some do for a model or for choice mode ({fault})",
        "no_credit": f"the account at {place} is out of credit or quota ({fault}). {RESUME}",
        "unknown_model": f"unknown model '{label}' at {place} ({fault})",
        "no_route": f"{place} has no such route; a base URL usually ends in /v1 ({fault})",
        "overflow": f"a prompt and its reply are longer than the context of {label} ({fault}): shorten the "
        "prompt, or lower memory.tokens or sampling.max_tokens",
        "cut_prompt": str(fault),
        "filtered": f"the content filter at {place} rejects a prompt ({fault}), {CANNOT_SCORE}",
        "bad_request": f"{place} rejects the request ({fault})",
    }.get(fault.kind, f"{describe_outage(place, fault)}. {RESUME}")
