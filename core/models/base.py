"""What every back end is asked, and what it answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypedDict

from pydantic import Field

from socgym.core.hashing import digest
from socgym.core.records import Json
from socgym.core.settings import Settings

Failure = Literal["refused", "truncated", "unparsed", "transport"]
FAILURES: tuple[Failure, ...] = ("refused", "truncated", "unparsed", "transport")


class Message(TypedDict):
    role: str
    content: str


class Sampling(Settings):
    temperature: float = Field(default=1.0, ge=0)
    top_p: float = Field(default=1.0, gt=0, le=1)
    max_tokens: int = Field(default=128, ge=1)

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

    def described(self) -> Json:
        schema = {"schema": self.schema} if self.constrained else {}
        return {"messages": self.messages, "seed": self.seed, **vars(self.sampling), **schema, **_named(self.model)}


@dataclass(frozen=True)
class ScoreRequest:
    messages: list[Message]
    prefix: str
    """The start of the reply, up to the answer."""
    options: list[str]
    run: int = 0
    model: str | None = None

    def described(self) -> Json:
        return {"messages": self.messages, "prefix": self.prefix, "options": self.options, **_named(self.model)}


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

    @classmethod
    def cut_off(cls, text: str) -> "Reply":
        return cls(text, "truncated", "the reply was cut off at sampling.max_tokens")


class Backend(Protocol):
    identity: Json
    """Everything about the model that can change a result."""

    async def generate(self, request: GenerateRequest) -> Reply: ...

    async def score(self, request: ScoreRequest) -> list[float]:
        """The log-probability of each option as the continuation of the prefix, up to a constant that all share."""

    def close(self) -> None: ...


def normalise(log_probabilities: Sequence[float]) -> list[float]:
    top = max(log_probabilities)
    weights = [math.exp(value - top) for value in log_probabilities]
    total = sum(weights)
    return [weight / total for weight in weights]
