"""Choices among words of which none is the better, to be answered evenly.

A model favours some words, letter cases and places in a list, whatever they stand for. One scenario has too few labels
to unlearn that on, so these rows bring hundreds, and each sets several against one another.
"""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from socgym.core.settings import Versioned
from socgym.core.yamlfiles import read_yaml
from socgym.judges.rows.lessons import Side
from socgym.judges.rows.targets import over_options
from socgym.judges.settings import RowSettings
from socgym.sims.condition import Condition
from socgym.sims.decision import REASON, Choice, Decision, Fact

_OPTIONS = 6


class _Material(Versioned):
    situations: list[str]
    questions: list[str]
    keys: list[str]
    words: str


@cache
def _material() -> _Material:
    path = Path(__file__).with_suffix(".yaml")
    return _Material.parse(read_yaml(path), str(path))


def share_of_picks(settings: RowSettings, played: Condition | None, *, has_people: bool) -> float:
    """They need a scenario's wordings. People's rates are worth more, and get all the rows."""
    has_wordings = played and not played.is_program and settings.wordings == "seen"
    return settings.even_picks if has_wordings and not has_people else 0


def even_picks(rows: float, settings: RowSettings, rng: random.Random) -> Iterator[Side]:
    """At most so many, in whole groups. A group's rows differ only from the options on."""
    given = _material()
    words = given.words.split()
    for _ in range(int(rows / settings.per_wording)):
        situation, question = rng.choice(given.situations), rng.choice(given.questions)
        for _ in range(settings.per_wording):
            field = Choice(rng.choice(given.keys), tuple(rng.sample(words, _OPTIONS)))
            decision = Decision(
                rules=[],
                situation=[Fact(situation)],
                question=Fact(question),
                answer=[field, REASON],
                fallback={field.name: field.options[0]},
            )
            yield Side(decision, over_options(decision, [1 / _OPTIONS] * _OPTIONS), "even", is_logged=False)
