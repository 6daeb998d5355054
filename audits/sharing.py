"""How much of a simulation's prompts a model with a cache must compute, since many repeat or begin alike."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from os.path import commonprefix
from statistics import fmean

from socgym.audits.rehearsal import CHARACTERS_A_TOKEN, TEMPLATE_TOKENS, Known, Rehearsal
from socgym.models.base import Message
from socgym.models.recorded import Address
from socgym.sims.condition import Condition

USUAL_REPLY_TOKENS = 48
"""An answer, and a sentence for its reason."""
_CALLS, _CONDITIONS = 200, 4
ANSWER_TOKENS = 12
"""What scoring adds to a prompt: the reply's beginning, and the options."""


class _Heard(Rehearsal):
    def __init__(self, condition: Condition, seed: int) -> None:
        self.prompts = list[str]()
        super().__init__(condition, _CALLS, seed)

    def _hear(self, address: Address, messages: list[Message]) -> None:
        super()._hear(address, messages)
        self.prompts.append("\n".join(message["content"] for message in messages))


def new_share(conditions: Sequence[Condition], runs: int) -> float:
    """Of the prompt tokens in so many runs of each. It comes from a few of them, and from a few runs."""
    if not runs or not conditions or conditions[0].is_program:
        return 1
    sampled = conditions[:: math.ceil(len(conditions) / _CONDITIONS)]
    return fmean(_share(Known.of(condition), runs) for condition in sampled)


@lru_cache(256)
def _share(known: Known, runs: int) -> float:
    condition, heard = known.condition, list[_Heard]()
    while len(heard) < runs and (len(heard) < 2 or sum(max(run.calls, 1) for run in heard) < _CALLS):
        heard.append(_Heard(condition, len(heard)))
    half, count = math.ceil(len(heard) / 2), len(heard)
    early, new = (_in_a_tree([text for run in heard[:end] for text in run.prompts]) for end in (half, count))
    if count < runs:  # each further run brings less that is new, as a power of their number
        new *= (runs / count) ** min(math.log(new / early, count / half), 1)
    return new / (runs * max(fmean(run.tokens for run in heard), 1))


def _in_a_tree(prompts: Sequence[str]) -> float:
    distinct = sorted(set(prompts))
    characters = sum(map(len, distinct)) - sum(len(commonprefix(pair)) for pair in pairwise(distinct))
    return TEMPLATE_TOKENS + characters / CHARACTERS_A_TOKEN + ANSWER_TOKENS * len(distinct)
