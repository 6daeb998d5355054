"""A decision holds facts, not text, so that it can be stored and asked again in other words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Discriminator, TypeAdapter

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.models.endpoint.request import Request

Value = str | int | float
Answer = dict[str, Value]


@dataclass(frozen=True)
class Fact:
    """One sentence. With `values`, `text` is a template; `label` names the fact in tables."""

    text: str
    values: dict[str, Value] = field(default_factory=dict)
    label: str = ""


@dataclass(frozen=True)
class Listing:
    """Rows that a wording may show as a table, as sentences or in another layout."""

    columns: dict[str, str]
    """The heading for each key of a row."""
    sentence: str
    """A row in prose."""
    rows: Sequence[dict[str, Value]]


@dataclass(frozen=True)
class History(Listing):
    """All that has happened to the agent, oldest first. Its memory decides what reaches the prompt."""

    derived_columns: dict[str, str] = field(default_factory=dict)
    """Columns that follow from the others and the rules. A brief wording leaves them out."""
    derived_sentence: str = ""
    now: Fact | None = None
    """Where things stand, such as the round. It follows from the rows, and a brief wording leaves it out too."""
    summary: Sequence[Fact] = ()
    window: int | None = None
    """How many of the newest rows the scenario's design shows, unless `memory.window` is set."""
    links: Sequence[tuple[str, str, str]] = ()
    """For graph memory: subject, relation and object, where a row's key stands for its value."""
    recalled: Sequence[Fact] = ()
    """Filled in by the memory, like `dropped`: what it makes of older rows."""
    dropped: int = 0


@dataclass(frozen=True)
class Choice:
    name: str
    options: Sequence[str]
    kind: Literal["choice"] = "choice"

    def __post_init__(self) -> None:
        if not 2 <= len(self.options) == len({option.casefold() for option in self.options}):
            raise SocgymError(f"the choice '{self.name}' needs two or more different options, not {self.options}")


@dataclass(frozen=True)
class Number:
    name: str
    low: float
    high: float
    whole: bool = True
    kind: Literal["number"] = "number"


@dataclass(frozen=True)
class Text:
    name: str
    max_length: int = 200
    required: bool = True
    description: str = "a short sentence"
    kind: Literal["text"] = "text"


AnswerField = Annotated[Choice | Number | Text, Discriminator("kind")]
MAIN = "decide"
"""The purpose of a scenario's main decision, which probes and plots are about."""
REASON = Text("reason", required=False)
MOST_LISTED_NUMBERS = 101


@dataclass(frozen=True, kw_only=True)
class Decision:
    question: Fact
    answer: Sequence[AnswerField]
    """The fields of the reply. The first is the answer itself."""
    fallback: Answer
    """Stands in, marked as such, when no reply is usable."""
    persona: Sequence[Fact] = ()
    rules: Sequence[Fact] = ()
    history: History | None = None
    situation: Sequence[Fact] = ()
    view: Listing | None = None
    """What the agent sees now, such as a feed. It follows the situation, and is never shortened."""
    notices: Sequence[Fact] = ()
    """Interventions addressed to the agent, such as a moderator's message."""
    actor: str = "A"
    """Filled in by the engine."""
    state: dict[str, str] = field(default_factory=dict)
    """What a reference table is looked up by. It never reaches the prompt."""

    @property
    def required_fields(self) -> list[AnswerField]:
        return [part for part in self.answer if not isinstance(part, Text) or part.required]

    @property
    def is_written(self) -> bool:
        """Whether a text is part of the answer, and not just its reason."""
        return any(isinstance(part, Text) for part in self.required_fields)

    @property
    def action(self) -> Choice | Number | None:
        """The answer, if that is one option or one number."""
        first, *others = self.required_fields or [REASON]
        return None if others or isinstance(first, Text) else first

    @property
    def options(self) -> Sequence[Value]:
        """Every possible answer, or none if they cannot be listed and scored."""
        first = self.answer[0]
        if len(self.required_fields) != 1 or isinstance(first, Text):
            return ()
        if isinstance(first, Choice):
            return first.options
        numbers = range(int(first.low), int(first.high) + 1)
        return numbers if first.whole and 2 <= len(numbers) <= MOST_LISTED_NUMBERS else ()

    def as_json(self) -> Json:
        stored: Json = _STORED[isinstance(self, TextDecision)].dump_python(self, mode="json")
        return stored

    @staticmethod
    def from_json(stored: Mapping[str, object]) -> "Decision":
        return _STORED["request" in stored].validate_python(stored)


@dataclass(frozen=True, kw_only=True)
class TextDecision(Decision):
    """One that came as a finished prompt, so its wordings edit text."""

    request: Request
    keeps_order: bool = False
    """Its options stay in their places under every wording."""


_STORED: tuple[TypeAdapter[Decision], ...] = (TypeAdapter(Decision), TypeAdapter(TextDecision))
