"""What every back end is asked, and what it answers."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NotRequired, Protocol, TypedDict, TypeVar

from pydantic import Field

from socgym.core.hashing import digest
from socgym.core.records import Json
from socgym.core.settings import Settings
from socgym.models.spellings import Spellings
from socgym.models.thinking import split_thinking

Failure = Literal["refused", "truncated", "unparsed", "transport"]
FAILURES: tuple[Failure, ...] = ("refused", "truncated", "unparsed", "transport")
AT_MAX_TOKENS = "the reply was cut off at sampling.max_tokens"
Token = TypeVar("Token")


class Message(TypedDict):
    role: str
    content: str
    moved: NotRequired[bool]
    """A wording moved text between the system and the user: see `own_system`."""


class Sampling(Settings):
    temperature: float = Field(default=1.0, ge=0)
    """How random the replies are. At 0, the model always takes its likeliest token."""
    top_p: float = Field(default=1.0, gt=0, le=1)
    """Draw only among the likeliest tokens that together have this much probability."""
    max_tokens: int = Field(default=128, ge=1)
    """The longest reply, thinking included."""

    def reshape(self, probabilities: Sequence[float]) -> list[float]:
        """Option probabilities after temperature and top-p, with each option treated as one token."""
        top = max(probabilities)
        power = 1 / self.temperature if self.temperature else math.inf
        weights = [(p / top) ** power for p in probabilities]
        total = sum(weights)
        if self.top_p == 1:
            return [weight / total for weight in weights]
        kept = [w if sum(other for other in weights if other > w) < self.top_p * total else 0.0 for w in weights]
        return [weight / sum(kept) for weight in kept]

    def next_token(self, likeliest: Mapping[Token, float]) -> dict[Token, float]:
        """From the likeliest tokens' log-probabilities, the chance that each is drawn at a temperature up to 1."""
        top, power = max(likeliest.values()), 1 / self.temperature if self.temperature else math.inf
        weights = {token: math.exp(value - top) ** power for token, value in likeliest.items()}
        # No other token is likelier than the last of these.
        others = max(1 - sum(map(math.exp, likeliest.values())), 0) / max(math.exp(top), 1e-300)
        total = sum(weights.values()) + others * math.exp(min(likeliest.values()) - top) ** (power - 1)
        if self.top_p < 1:
            limit = self.top_p * total
            weights = {
                t: w * (sum(other for other in weights.values() if other > w) < limit) for t, w in weights.items()
            }
            total = max(sum(weights.values()), limit)
        return {token: weight / total for token, weight in weights.items()}


@dataclass(frozen=True)
class GenerateRequest:
    messages: list[Message]
    sampling: Sampling
    seed: int
    schema: Json | None = None
    """The JSON Schema of the reply that the prompt asks for."""
    constrained: bool = False
    """Whether decoding is held to the schema."""
    run: int = 0
    """Keeps a run on one replica, and changes no result."""
    model: str | None = None
    """In place of the model under study."""
    relayed: Json | None = None
    """A program's own fields of a chat request. A server gets them as they are, in place of the schema."""
    likely_schema: Callable[[], Json] = dict
    """Where none is given: a guess at what the prompt asks for, made only if a scripted model needs it."""

    def described(self) -> Json:
        further = {"schema": self.schema} if self.constrained else {}
        further |= {} if self.relayed is None else {"relayed": self.relayed}
        return {"messages": self.messages, "seed": self.seed, **vars(self.sampling), **further, **_named(self.model)}


@dataclass(frozen=True)
class ScoreRequest:
    messages: list[Message]
    prefix: str
    """The start of the reply, up to the answer."""
    options: list[str]
    run: int = 0
    model: str | None = None
    spellings: Spellings | None = None
    """Without them, just the options' own text is scored."""
    sampling: Sampling = Sampling()  # noqa: RUF009 - it is frozen
    seed: int = 0
    """For a server that must write a reply of its own to be scored."""

    def described(self) -> Json:
        """The spellings follow from these, and a folder's config holds the sampling."""
        return {"messages": self.messages, "prefix": self.prefix, "options": self.options, **_named(self.model)}

    @property
    def key(self) -> Hashable:
        return digest(self.described()), bool(self.spellings), self.sampling.temperature, self.sampling.top_p


@dataclass(frozen=True)
class Scores:
    log_probabilities: list[float]
    """Of each option at temperature 1, up to a constant that all share."""
    sampled: list[float] | None = None
    """For a request with spellings, the chance that its sampling writes each option. The rest is any other text."""
    snapshot: str = ""

    @classmethod
    def of(cls, probabilities: Sequence[float], request: ScoreRequest) -> "Scores":
        """For a rule that never says anything else."""
        return cls([math.log(max(one, 1e-300)) for one in probabilities], request.sampling.reshape(probabilities))

    @property
    def probabilities(self) -> list[float]:
        return normalise(self.log_probabilities)


def _named(model: str | None) -> Json:
    return {"model": model} if model else {}


@dataclass(frozen=True)
class NearestRequest:
    embedder: str
    query: str
    texts: Sequence[str]
    count: int

    def described(self) -> Json:
        return {"model": self.embedder, "query": self.query, "texts_digest": digest(self.texts), "count": self.count}


@dataclass(frozen=True)
class Reply:
    text: str
    failure: Failure | None = None
    why: str = ""
    final: bool = False
    """Asking again cannot help."""
    thinking: str = ""
    is_beginning: bool = False
    """The text is how the model's answer began, before a cut."""
    snapshot: str = ""
    """The name that a server gave for its model."""
    id: str = ""
    """A server's name for this reply."""
    was_free: bool = False
    """It was to be held to a schema, which this provider would have ignored."""
    relayed: Json = field(default_factory=dict, hash=False)
    """For a program: `prompt_tokens`, `completion_tokens` and any `logprobs`, as a chat completion has them."""

    @classmethod
    def written(cls, text: str, cut: str = "", thinking: str = "") -> "Reply":
        """`cut` says why the text did not end by itself. `thinking` came apart from it."""
        inline, answer = split_thinking(text)
        if (thinking := thinking + inline) and not answer.strip():
            why = "thinking used up sampling.max_tokens, so raise that" if cut == AT_MAX_TOKENS else ""
            why = why or f"the reply holds only thinking{f', and {cut}' * bool(cut)}"
            return cls("", "truncated" if cut else "unparsed", why, thinking=thinking)
        return cls(answer, "truncated" if cut else None, cut, thinking=thinking, is_beginning=bool(cut and answer))


class Backend(Protocol):
    identity: Json
    """Everything about the model that can change a result."""

    async def generate(self, request: GenerateRequest) -> Reply: ...

    async def score(self, request: ScoreRequest) -> Scores:
        """Each option as the continuation of the prefix."""

    def close(self) -> None: ...


def normalise(log_probabilities: Sequence[float]) -> list[float]:
    top = max(log_probabilities)
    weights = [math.exp(value - top) for value in log_probabilities]
    total = sum(weights)
    return [weight / total for weight in weights]
