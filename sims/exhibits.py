"""What a run can hand in for its report's figures. They are stored as data, so a report needs no scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

MOST_DRAWN_AGENTS, _MOST_DRAWN_TIES = 300, 1500


@dataclass(frozen=True)
class Lines:
    """Values by step. The report shows the mean and range of all runs, or with `example` only the first run."""

    title: str
    step: str
    lines: Mapping[str, Sequence[float | None]]
    first_step: int = 1
    example: bool = False
    kind: Literal["lines"] = "lines"


@dataclass(frozen=True)
class Bars:
    """The report shows each run as a dot, and their mean as a bar."""

    title: str
    unit: str
    bars: Mapping[str, float | None]
    kind: Literal["bars"] = "bars"


@dataclass(frozen=True)
class Map:
    """A grid by rows, with a line between neighbours that is darker the more they differ. Of the first run."""

    title: str
    width: int
    cells: Sequence[Sequence[int]]
    kind: Literal["map"] = "map"


@dataclass(frozen=True)
class Places:
    """Where the agents are, for playing a run back: in a grid by rows, or in a network."""

    agents: Sequence[str]
    width: int | None = None
    ties: Sequence[Sequence[int]] = ()
    """Pairs of places in `agents`."""
    title: str = "Places"
    kind: Literal["places"] = "places"


@dataclass(frozen=True)
class Traits:
    """What the agents of `Places` are like as a run is played back."""

    title: str
    features: Mapping[str, Sequence[str]]
    """Each with the names of its values."""
    first: Sequence[Sequence[int]]
    """For each agent, the number of its value of each feature."""
    changes: Sequence[Sequence[int]]
    """In order: the step, the agent's place, the feature's, and the new value."""
    kind: Literal["traits"] = "traits"


def network_of(neighbours: Mapping[str, Sequence[str]]) -> list[Places]:
    """Nothing if it is too large to draw."""
    if len(neighbours) > MOST_DRAWN_AGENTS or sum(map(len, neighbours.values())) > 2 * _MOST_DRAWN_TIES:
        return []
    places = {name: place for place, name in enumerate(neighbours)}
    ties = [(places[one], places[other]) for one in places for other in neighbours[one] if places[one] < places[other]]
    return [Places(list(places), ties=ties)]


Exhibit = Lines | Bars | Map | Places | Traits
