"""Pairs of decisions that differ only in what the agent has seen, for rows that keep the model's response to that."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle

from socgym.sims.decision import Choice, Decision, History
from socgym.sims.real_changes import Pair

_PASTS = (
    ("Day", "You", "On day {time} you chose {choice}."),
    ("Occasion", "Your choice", "On occasion {time}, your choice was {choice}."),
    ("Day", "Your neighbour", "On day {time} your neighbour chose {choice}."),
    ("Week", "You took", "You went for {choice} in week {time}."),
)


def with_unlike_pasts(decisions: Iterable[Decision]) -> Iterator[Pair]:
    """For a scenario that has no states: a choice after the first option was taken once, and after the last."""
    choices = (one for one in decisions if isinstance(one.action, Choice) and not (one.history and one.history.rows))
    for decision, (time, who, sentence) in zip(choices, cycle(_PASTS)):
        first, last = (
            replace(decision, history=History({"time": time, "choice": who}, sentence, [{"time": 1, "choice": option}]))
            for option in (decision.options[0], decision.options[-1])
        )
        yield first, last
