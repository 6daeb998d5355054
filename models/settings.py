"""How a model is reached and run. Only the revision, the precision and `extra_body` can change a result."""

import json
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from socgym.core.keys import VARIABLE, without_keys
from socgym.core.records import Json
from socgym.core.settings import Settings, added_later

_SET_BY_SOCGYM = {
    "model",
    "messages",
    "temperature",
    "top_p",
    "max_tokens",
    "max_completion_tokens",
    "seed",
    "stream",
    "n",
}
KEY_VARIABLES = {"OPENAI_API_KEY"}
"""All that some back end's settings have named. No program under study inherits them."""


class Prices(Settings):
    """Of a million tokens."""

    prompt: float = Field(default=0, ge=0)
    """The price of a million tokens that are sent."""
    reply: float = Field(default=0, ge=0)
    """The price of a million tokens that are written."""

    def of(self, prompt_tokens: float, reply_tokens: float) -> float:
        return (prompt_tokens * self.prompt + reply_tokens * self.reply) / 1e6


class VllmSettings(Settings):
    command: str = "vllm"
    """vLLM's program, which may belong to another environment."""
    tensor_parallel_size: int = Field(default=1, ge=1)
    """The GPUs over which one copy of the model is split."""
    data_parallel_size: int = Field(default=1, ge=1)
    """Copies of the model, each on GPUs of its own."""
    gpu_memory_utilization: float | None = Field(default=None, gt=0, le=1)
    """The share of each GPU's memory that vLLM takes. By default, what the model needs."""
    max_model_len: int | None = Field(default=None, ge=1)
    """The most tokens in a prompt and its reply. By default, the model's own limit."""
    startup_timeout: float = Field(default=1200, gt=0)
    """Seconds to wait for vLLM to start."""
    flags: list[str] = []
    """Further flags for `vllm serve`."""

    @field_validator("flags")
    @classmethod
    def _leaves_ours_alone(cls, flags: list[str]) -> list[str]:
        ours = {"--host", "--port", "--api-key", "--hf-token", "--dtype", "--lora-modules", "--served-model-name"}
        for flag in ours & {flag.partition("=")[0].replace("_", "-") for flag in flags}:
            raise ValueError(f"{flag} cannot be given: socgym sets it, and keys belong in the environment")
        return list(without_keys(flags, "vllm.flags"))


class Server(Settings):
    base_url: list[str] = []
    """One for each replica. `${NAME}` in its path stands for the key in that variable."""
    api_key_env: str = "OPENAI_API_KEY"
    """The environment variable that holds the key."""

    @field_validator("base_url", mode="before")
    @classmethod
    def _addresses(cls, given: Any) -> Any:
        urls = [given] if isinstance(given, str) else given
        if not isinstance(urls, list):
            return urls
        for url in map(str, urls):
            parts = urlsplit(url)
            if parts.username or parts.password or parts.query:
                raise ValueError(
                    "an address is stored, so it cannot hold a login or a query: put the key in a variable"
                )
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError(
                    f"'{without_keys(url, 'base_url')}' is not an address such as http://localhost:8000/v1"
                )
        return without_keys([str(url).rstrip("/").removesuffix("/chat/completions") for url in urls], "base_url")

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str) -> str:
        if not (name.isidentifier() and name.isupper()):
            raise ValueError("give the name of an environment variable, such as OPENAI_API_KEY, and not the key")
        KEY_VARIABLES.add(name)
        return name


class BackendSettings(Server):
    revision: str | None = None
    """A hub model's branch, tag or commit. By default, main."""
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    """The precision of a local model. 16 bits take half the memory, and round its probabilities."""
    cpu_bfloat16: bool = added_later(False)
    """With float32 on a processor that has bfloat16 instructions, use them for the products within the layers."""
    cpu_int8: bool = added_later(False)
    """With float32 on an x86 processor, do those products in 8-bit integers. `cpu_bfloat16` goes first."""
    device: str = "auto"
    """`cuda`, `cuda:N`, `mps` or `cpu`. `auto` takes the first that is there."""
    cache_mb: int = Field(default=512, ge=1)
    """Memory in which a local model keeps the prompts' shared beginnings."""

    further: dict[str, Server] = {}
    """By name, the servers of other models that a role or a variant uses."""
    concurrency: int = Field(default=64, ge=1, le=10_000)
    """The most requests under way at one replica."""
    timeout: float = Field(default=300, gt=0)
    """Seconds to wait for a server's answer."""
    retries: int = Field(default=6, ge=0, le=100)
    """How often a request that failed on its way is sent again."""
    extra_body: Json = {}
    """Added to each chat request. `${NAME}` in a text stands for the key in that variable."""
    prices: Prices = Prices()
    """What the server charges, for plans and for `max_cost`."""
    max_calls: int | None = Field(default=None, ge=0)
    """Stop once a folder has made so many calls to a server."""
    max_cost: float | None = Field(default=None, ge=0)
    """Stop before a folder's calls cost more than this."""
    vllm: VllmSettings = VllmSettings()
    """How socgym starts the server of a `vllm:` model."""

    @property
    def is_exact(self) -> bool:
        """Whether a local model computes in float32 throughout."""
        return self.dtype == "float32" and not (self.cpu_bfloat16 or self.cpu_int8)

    def at_server_of(self, name: str) -> Self:
        """For a model other than the one that these were given for."""
        own: Json = dict(self.further[name]) if name in self.further else {}
        if own:  # a key is for the server that it was given with
            own["extra_body"] = {
                key: one for key, one in self.extra_body.items() if not VARIABLE.search(json.dumps(one))
            }
        return self.model_copy(update={"revision": None, **own})

    @field_validator("extra_body")
    @classmethod
    def _leaves_ours_alone(cls, body: Json) -> Json:
        for key in body.keys() & _SET_BY_SOCGYM:
            raise ValueError(f"{key} cannot be set here: socgym sets it from the condition")
        return dict(without_keys(body, "extra_body"))

    @model_validator(mode="after")
    def _cost_can_be_counted(self) -> Self:
        if self.max_cost is not None and not self.prices.of(1, 1):
            raise ValueError("max_cost needs prices.prompt and prices.reply, each for a million tokens")
        return self


_OF_THE_RESULT = ("dtype", "cpu_bfloat16", "cpu_int8", "extra_body")
RESOURCES = [f"backend.{name}" for name in BackendSettings.model_fields if name not in _OF_THE_RESULT]
"""What may change between two commands on one folder. A changed revision shows in the model's identity."""
