"""The keys of a scenario file. The docstrings reach editors through the JSON Schema."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    WithJsonSchema,
    model_validator,
)

from socgym.core.records import Json
from socgym.core.settings import Settings, Versioned
from socgym.sims.agents.networks import Kind as NetworkKind

MOST_ROUNDS = 100_000
_SCALAR: Json = {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]}


def _scalar(given: Any) -> Any:
    if not isinstance(given, str | int | float):
        raise ValueError("this must be one number or text; quote it if it has a colon, a comma or a brace")
    return given


def _name(given: str) -> str:
    if not (given.isascii() and given.isidentifier() and given[0].isalpha() and len(given) <= 40):
        raise ValueError(f"'{given[:50]}' is no name: use up to 40 letters, digits and _, and begin with a letter")
    return given


def _start(given: Any) -> Any:
    if isinstance(given, dict):
        if not (all(type(weight) in (int, float) and 0 <= weight < 1e15 for weight in given.values())):
            raise ValueError("a weight must be a number, and not below zero")
        if not any(given.values()):
            raise ValueError("there is no value to draw")
    elif isinstance(given, list) and not list(map(_scalar, given)):
        raise ValueError("there is no value to draw")
    return given


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


Name = Annotated[
    str, AfterValidator(_name), WithJsonSchema({"type": "string", "pattern": "^[A-Za-z][A-Za-z0-9_]{0,39}$"})
]
Names = Annotated[list[Name], BeforeValidator(_listed, json_schema_input_type=Name | list[Name]), Field(max_length=50)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=5000)]
Scalar = Annotated[Any, AfterValidator(_scalar), WithJsonSchema(_SCALAR)]
Expression = Annotated[str, BeforeValidator(lambda given: str(_scalar(given))), WithJsonSchema(_SCALAR)]
Ends = Annotated[list[Expression], Field(min_length=2, max_length=2)]
_DRAWS = [{"type": "array", "items": _SCALAR}, {"type": "object", "additionalProperties": {"type": "number"}}]
Start = Annotated[
    Any, AfterValidator(_start), WithJsonSchema({"anyOf": [*_SCALAR["anyOf"], {"type": "null"}, *_DRAWS]})
]
Variables = Annotated[dict[Name, Start], Field(max_length=200)]


class Part(Settings):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Phrase(Part):
    says: Prose
    """Text, with expressions in braces."""
    paraphrases: dict[Name, Prose] = Field(default={}, max_length=100)
    """By name, other words with the same meaning and the same expressions."""
    framings: dict[Name, Prose] = Field(default={}, max_length=100)
    """By name, words that may change behaviour."""


class Sentence(Phrase):
    label: str = Field(default="", max_length=100)
    """Its heading, in wordings that make a table."""
    where: Expression | None = None
    """It is shown only where this holds."""


class HistoryRow(Sentence):
    columns: list[Prose] = []
    """A heading for each expression in `says`."""


def _said(given: Any) -> Any:
    if isinstance(given, dict) and len(given) == 1 and "says" not in given:
        raise ValueError("a sentence that has a colon, or begins with a brace, needs quotes")
    return {"says": given} if isinstance(given, str) else given


Said = Annotated[Phrase, BeforeValidator(_said, json_schema_input_type=Prose | Phrase)]
_Told = Annotated[Sentence, BeforeValidator(_said, json_schema_input_type=Prose | Sentence)]
Sentences = Annotated[list[_Told], Field(max_length=100)]


class Param(Part):
    default: Scalar
    min: float | None = None
    max: float | None = None
    options: list[Prose] | None = Field(default=None, min_length=1)


def _param(given: Any) -> Any:
    return given if isinstance(given, dict) else {"default": given}


class Role(Part):
    count: Expression | None = None
    """How many agents have it. The roles without a count divide the other agents by `share`."""
    share: Expression = "1"
    public: Variables = {}
    """The profile that others may be shown. Each is an expression, a list to draw from, or values with weights."""
    private: Variables = {}
    """The profile that only its owner may be shown."""
    state: Variables = {}
    """Variables with their values at the start; null is missing."""
    persona: Sentences = []
    rules: Sentences = []
    history: Annotated[HistoryRow, BeforeValidator(_said, json_schema_input_type=Prose | HistoryRow)] | None = None
    """What the agent remembers of each round."""


class Step(Part):
    where: Expression | None = None
    """Only the agents for whom this holds take part."""
    reveals: bool = False
    """Private data may reach others through this step."""


class Question(Step):
    who: Names = Field(default=["everyone"], min_length=1)
    situation: Sentences = []
    reads: Names = []
    """The messages and broadcasts that are shown."""
    question: Said
    options: list[Prose] | None = Field(default=None, min_length=2, max_length=100)
    number: Ends | None = None
    """The lowest and highest whole number."""
    text: int | None = Field(default=None, ge=1, le=5000)
    """The most characters of a written answer."""
    main: bool = False
    """Probes and previews are about this decision. By default, the first that is not text."""
    rule: Expression | None = None
    """The answer of a rule-following agent, under params.rule."""
    fallback: Expression | None = None
    """Stands in, marked, when no reply is usable. By default, the first option or the lowest number."""
    state: dict[Name, Expression] = Field(default={}, max_length=20)
    """What a table of people's choices is looked up by."""

    @model_validator(mode="after")
    def _has_one_kind_of_answer(self) -> Self:
        if sum(kind is not None for kind in (self.options, self.number, self.text)) != 1:
            raise ValueError("a question needs exactly one of options, number and text")
        if self.options and len({option.casefold() for option in self.options}) < len(self.options):
            raise ValueError("two options are the same")
        return self


class Decide(Question):
    decide: Name
    """The variable that holds each agent's answer."""


class Request(Question):
    request: Name
    """`who` tell their partners what `says` has. The partners answer the question, into this variable."""
    says: Said


class Pair(Step):
    pair: Names = Field(min_length=1, max_length=2)
    """One role, or two to pair across. It sets `partner`, or with `size` it sets `group`."""
    size: Expression | None = None
    among_neighbours: Expression | None = None
    """If this holds, only neighbours are paired."""
    once: Expression | None = None
    """If this holds, the first round's pairs stay."""


class News(Step):
    says: Said | None = None
    value: Expression | None = None
    """What expressions get from the message's name, as a list of all that have arrived."""
    keep: bool = False
    """Recipients keep them, and not only the last round's."""

    @model_validator(mode="after")
    def _carries_something(self) -> Self:
        if self.says is None and self.value is None:
            raise ValueError("it needs says, value or both")
        return self


class Message(News):
    message: Name
    who: Names = Field(default=["everyone"], min_length=1)
    to: Name
    """partner, group, neighbours, or a role."""


class Broadcast(News):
    broadcast: Name
    who: Names = []
    """By default, the world announces it."""


class Aggregate(Step):
    aggregate: Name
    """The world's variable that holds the sum, the winner, the number of pairs, or the price."""
    sum: Expression | None = None
    vote: Expression | None = None
    match: Ends | None = None
    """Two roles' scores. The highest become partners, then the next, and so on."""
    market: Ends | None = None
    """Bids and asks for one unit each, cleared at one price. Those who trade become partners."""

    @model_validator(mode="after")
    def _has_one_method(self) -> Self:
        if sum(method is not None for method in (self.sum, self.vote, self.match, self.market)) != 1:
            raise ValueError("an aggregate needs exactly one of sum, vote, match and market")
        return self


class Update(Step):
    update: dict[Name, Expression] = Field(min_length=1, max_length=100)
    """Set one after another, each for all agents at once."""
    who: Names = []
    """By default, the variables are the world's."""


KINDS = ("decide", "pair", "message", "broadcast", "request", "aggregate", "update")


def kind_of(step: Any) -> str | None:
    return next((kind for kind in KINDS if kind in (step if isinstance(step, dict) else dir(step))), None)


def name_of(step: Step) -> str:
    named = getattr(step, str(kind_of(step)))
    return named if isinstance(named, str) else ", ".join(named)


Phase = Annotated[
    Annotated[Decide, Tag("decide")]
    | Annotated[Pair, Tag("pair")]
    | Annotated[Message, Tag("message")]
    | Annotated[Broadcast, Tag("broadcast")]
    | Annotated[Request, Tag("request")]
    | Annotated[Aggregate, Tag("aggregate")]
    | Annotated[Update, Tag("update")],
    Discriminator(
        lambda step: None if isinstance(step, str | list) else kind_of(step),
        custom_error_type="unknown_step",
        custom_error_message=f"A phase needs one of the keys {', '.join(KINDS)}",
    ),
]


class Metric(Part):
    value: Expression
    """Worked out at the end of each round."""
    range: Ends
    """Its lowest and highest possible value."""
    over: Literal["last", "mean"] = "last"
    """The last round's value, or the mean of the rounds'."""


class Treatment(Part):
    params: dict[Name, Scalar] = Field(min_length=1)
    expect: Literal["higher", "lower"]
    """What it does to the first metric."""
    finding: Prose


class Ties(Part):
    kind: NetworkKind
    mean_degree: float | None = Field(default=None, ge=1)
    rewiring: float | None = Field(default=None, ge=0, le=1)


class ScenarioFile(Part, Versioned):
    description: Prose
    domain: Prose = "other"
    source: str = ""
    params: dict[Name, Annotated[Param, BeforeValidator(_param, json_schema_input_type=Scalar | Param)]] = Field(
        default={}, max_length=200
    )
    """The environment's data, which --set params.NAME and a table can replace."""
    agents: int | None = Field(default=None, ge=2)
    """Needed unless every role has a count."""
    rounds: Expression = "1"
    world: Variables = {}
    """Shared variables, with their values at the start."""
    network: Ties | None = None
    roles: dict[Name, Role] = Field(min_length=1, max_length=50)
    rules: Sentences = []
    """Shown to every role."""
    phases: list[Phase] = Field(min_length=1, max_length=200)
    """Played in this order in every round."""
    metrics: dict[Name, Metric] = Field(min_length=1, max_length=100)
    """The first is the default outcome."""
    treatment: Treatment | None = None


def json_schema() -> Json:
    def plain(part: Any) -> Any:
        """Grammar engines lack oneOf, and keep to the order of keys, so a phase's kind comes first."""
        if isinstance(part, list):
            return list(map(plain, part))
        if not isinstance(part, dict):
            return part
        kept = sorted((key for key in part if key not in ("propertyNames", "title")), key=lambda key: key not in KINDS)
        return {"anyOf" if key == "oneOf" else key: plain(part[key]) for key in kept}

    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **plain(ScenarioFile.model_json_schema())}
