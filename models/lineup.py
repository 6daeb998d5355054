"""The model under study, together with any others that a role, a variant or a memory names."""

import copy
from collections import ChainMap
from collections.abc import Mapping, MutableMapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, NoReturn, cast

from socgym.core.errors import SocgymError, require_train_extra
from socgym.core.records import Json
from socgym.models.base import Backend, GenerateRequest, NearestRequest, Reply, ScoreRequest, Scores
from socgym.models.opening import kind_of, open_model
from socgym.models.settings import BackendSettings
from socgym.models.usage import Meter

if TYPE_CHECKING:
    from socgym.models.local.embedding import Embedder
    from socgym.models.served.backend import ServedModel


class _Nobody:
    identity: Json = {}

    async def generate(self, request: GenerateRequest | ScoreRequest) -> NoReturn:
        raise SocgymError("the model that wrote these replies is not at hand, so it cannot be asked again")

    score = generate

    def close(self) -> None:
        pass


class Lineup:
    """A back end that sends each request to the model that it names. The others open when first needed."""

    def __init__(self, lead: Backend, settings: BackendSettings, meter: Meter | None = None) -> None:
        self.lead, self.identity = lead, lead.identity
        self._settings, self._meter = settings, meter
        self._further: MutableMapping[str, Backend] = {}
        self._embedders: dict[str, Embedder] = {}
        self._opened = ExitStack()

    @staticmethod
    def of(backend: Backend) -> "Lineup":
        return backend if isinstance(backend, Lineup) else Lineup(backend, BackendSettings())

    @staticmethod
    def of_roles(lead: Backend | None, roles: Mapping[str, Backend]) -> "Lineup":
        """Requests name a role, whose model is open already and stays its opener's to close."""
        lineup = copy.copy(Lineup.of(lead or _Nobody()))
        lineup._further = ChainMap(lineup._further, dict(roles))
        return lineup

    def model(self, name: str | None) -> Backend:
        if name is None:
            return self.lead
        if name not in self._further:
            settings = self._settings.at_server_of(name)
            self._further[name] = self._opened.enter_context(open_model(name, settings, None, self._meter))
        return self._further[name]

    def led_by(self, name: str | None) -> "Lineup":
        lineup = copy.copy(self)
        lineup.lead = self.model(name)
        lineup.identity = lineup.lead.identity
        return lineup

    def embedder(self, name: str) -> "Embedder":
        if name not in self._embedders:
            require_train_extra("embedding text", ("torch", "transformers"))
            from socgym.models.local.embedding import Embedder

            self._embedders[name] = Embedder(name)
        return self._embedders[name]

    async def generate(self, request: GenerateRequest) -> Reply:
        return await self.model(request.model).generate(request)

    async def score(self, request: ScoreRequest) -> Scores:
        return await self.model(request.model).score(request)

    def nearest(self, request: NearestRequest) -> list[int]:
        return self.embedder(request.embedder).nearest(request.query, request.texts, request.count)

    async def embed(self, body: Json, name: str | None, embedder: str) -> Json:
        """At the server of the model `name`, or else with the local `embedder`."""
        from socgym.models.endpoint.embeddings import embeddings, scripted_embeddings

        model = self.model(name)
        kind, own = kind_of(model.identity["name"])
        if kind == "openai":
            served = cast("ServedModel", model)
            return await served.embed({**body, "model": own if name else str(body.get("model"))})
        return scripted_embeddings(body) if kind == "scripted" else embeddings(body, self.embedder(embedder).numbers)

    def load(self) -> None:
        """A local model's weights, now and not at its first call."""
        getattr(self.lead, "scheduler", None)

    def start_again(self) -> None:
        if start := getattr(self.lead, "start_again", None):
            start()

    def forget(self) -> None:
        """Frees what a local model remembers of its prompts, before it turns to another scenario. The weights stay."""
        if forget := getattr(self.lead, "forget", None):
            forget()

    def close(self) -> None:
        self._opened.close()
