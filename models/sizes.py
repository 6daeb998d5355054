"""How large a model is, from its config alone. This needs no torch and no weights."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.records import Json, read_json
from socgym.models.local.files import config_file
from socgym.models.opening import weights_of

GB = 1 << 30
BYTES = {"float32": 4, "bfloat16": 2, "float16": 2}


@dataclass(frozen=True)
class Size:
    layers: int
    hidden: int
    inner: int
    """Of the feed-forward block that one token passes through."""
    heads: int
    queries: int
    keys: int
    vocabulary: int
    context: int
    experts: float
    """How many times as many feed-forward weights there are as one token uses."""
    is_tied: bool

    @classmethod
    def of(cls, config: Json) -> "Size":
        config = config | config.get("text_config", {})
        hidden, heads = config["hidden_size"], config["num_attention_heads"]
        width, used = config.get("head_dim") or hidden // heads, config.get("num_experts_per_tok") or 1
        return cls(
            layers=config["num_hidden_layers"],
            hidden=hidden,
            inner=used * (config.get("moe_intermediate_size") or config["intermediate_size"]),
            heads=heads,
            queries=heads * width,
            keys=(config.get("num_key_value_heads") or heads) * width,
            vocabulary=config["vocab_size"],
            context=config.get("max_position_embeddings", 4096),
            experts=(config.get("num_experts") or config.get("num_local_experts") or 1) / used,
            is_tied=bool(config.get("tie_word_embeddings")),
        )

    def _in_layers(self, experts: float) -> float:
        return self.layers * self.hidden * (2 * self.queries + 2 * self.keys + 3 * self.inner * experts)

    @property
    def head(self) -> int:
        return self.vocabulary * self.hidden

    @property
    def parameters(self) -> float:
        return self._in_layers(self.experts) + self.head * (2 - self.is_tied)

    @property
    def used_by_a_token(self) -> float:
        """Without the output layer, which only a reply's tokens need."""
        return self._in_layers(1)

    @property
    def cached_by_a_token(self) -> int:
        return 2 * self.layers * self.keys

    def in_an_adapter(self, rank: int, share: float) -> float:
        """On every linear layer of that share of the blocks."""
        sides = 7 * self.hidden + 2 * self.queries + 2 * self.keys + 3 * self.inner
        return rank * sides * self.layers * share


@cache
def _from_the_hub(name: str, revision: str | None) -> Path | None:
    try:
        return config_file(name, revision)
    except SocgymError:
        return None


def _config_of(name: str, revision: str | None) -> Json:
    path = Path(name, "config.json") if Path(name).is_dir() else _from_the_hub(name, revision)
    return read_json(path) if path and path.is_file() else {}


def classifier_bytes(name: str) -> float:
    """Roughly, for an encoder with or without a decoder, in float32. Zero if its config cannot be had."""
    config = _config_of(name, None)
    width = config.get("d_model") or config.get("hidden_size", 0)
    encoders = config.get("encoder_layers") or config.get("num_hidden_layers", 0)
    squares = 12 * encoders + 16 * config.get("decoder_layers", 0)
    return float(BYTES["float32"] * width * (squares * width + config.get("vocab_size", 0)))


def size_of(model: str, revision: str | None = None) -> Size | None:
    """None if it has no weights here, or its config cannot be had or is of an unknown shape."""
    if not (name := weights_of(model)):
        return None
    try:
        return Size.of(_config_of(name, revision))
    except (KeyError, TypeError, OSError):
        return None
