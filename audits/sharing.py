"""How much of a simulation's prompts a model with a cache must compute, since many repeat or begin alike."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from os.path import commonprefix
from statistics import fmean

from socgym.audits.rehearsal import CHARACTERS_A_TOKEN, TEMPLATE_TOKENS, Rehearsal
from socgym.models.base import Message
from socgym.models.recorded import Address
from socgym.sims.condition import Condition

USUAL_REPLY_TOKENS = 48
"""An answer, and a sentence for its reason."""
_RUNS, _CALLS_A_RUN, _CONDITIONS = 4, 200, 4
_ANSWER_TOKENS = 12
"""What scoring adds to a prompt: the reply's beginning, and the options."""


class _Heard(Rehearsal):
    def __init__(self, condition: Condition, seed: int) -> None:
        self.prompts = list[str]()
        super().__init__(condition, _CALLS_A_RUN, seed)

    def _hear(self, address: Address, messages: list[Message]) -> None:
        super()._hear(address, messages)
        self.prompts.append("\n".join(message["content"] for message in messages))


def new_share(conditions: Sequence[Condition], runs: int) -> float:
    """Of the prompt tokens in so many runs of each. It comes from a few of them, and from a few runs."""
    if not runs or not conditions or conditions[0].is_program:
        return 1
    shares = []
    for condition in conditions[:: math.ceil(len(conditions) / _CONDITIONS)]:
        a_run, new = _new_tokens(condition.model_dump_json())
        # Each further run brings less that is new, as a power of their number.
        growth = math.log2(new[-1] / new[_RUNS // 2 - 1])
        shares.append((new[runs - 1] if runs <= _RUNS else new[-1] * (runs / _RUNS) ** growth) / (runs * a_run))
    return fmean(shares)


@lru_cache(256)
def _new_tokens(condition: str) -> tuple[float, list[float]]:
    """The tokens of one run's prompts, and those that are computed in the first run, the first two, and so on."""
    heard = [_Heard(Condition.model_validate_json(condition), seed) for seed in range(_RUNS)]
    new = [_in_a_tree([text for run in heard[: count + 1] for text in run.prompts]) for count in range(_RUNS)]
    return max(fmean(run.tokens for run in heard), 1), new


def _in_a_tree(prompts: Sequence[str]) -> float:
    distinct = sorted(set(prompts))
    characters = sum(map(len, distinct)) - sum(len(commonprefix(pair)) for pair in pairwise(distinct))
    return TEMPLATE_TOKENS + characters / CHARACTERS_A_TOKEN + _ANSWER_TOKENS * len(distinct)
