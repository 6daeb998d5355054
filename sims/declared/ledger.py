"""What is learned while a scenario file is read: its variables, what flows into what, and its problems."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from socgym.sims.declared.format import ScenarioFile
from socgym.sims.declared.problems import Problem
from socgym.sims.declared.terms import Kind, Read

Place = tuple[str | int, ...]
Key = tuple[str, str]
"""An owner and a name. The owner is a role, or one of those below."""
WORLD, PARAMS, MAIL, METRICS, RULES = "world", "params", "mail", "metrics", "rules"


@dataclass(frozen=True)
class Variable:
    kind: Kind | None = None
    texts: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Flow:
    place: Place
    target: Key | None
    """None if what is read goes into a prompt."""
    reads: frozenset[Read]
    reveals: bool = False
    is_decision: bool = False


@dataclass
class Facts:
    """A later phase can add to these for an earlier one, so a file is read until they stop changing."""

    variables: dict[Key, Variable] = field(default_factory=dict)
    companions: dict[Key, frozenset[str]] = field(default_factory=dict)
    """By role and `partner` or `group`: the roles that can be found there."""
    hearers: dict[str, frozenset[str]] = field(default_factory=dict)
    """By message."""


@dataclass
class Ledger:
    file: str
    spec: ScenarioFile
    line_of: Callable[[Sequence[str | int]], int]
    facts: Facts
    ready: set[Key] = field(default_factory=set)
    """What has been set by this point of the first round."""
    used: set[str] = field(default_factory=set)
    """The names that any expression or prompt reads."""
    flows: list[Flow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    phrases: dict[str, dict[str, dict[str, str]]] = field(default_factory=lambda: defaultdict(dict))
    """The phrasebook's `paraphrases` and `framings`."""
    passes: list[int] = field(default_factory=lambda: [0, 0, 0])
    """How many expressions take a fixed time, a time for each agent, and one for each pair of agents."""

    def problem(self, place: Place, kind: str, message: str, *, is_error: bool = True) -> Problem:
        return Problem(self.file, self.line_of(place), kind, message, is_error)
