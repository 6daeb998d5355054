"""A back end in the place of a recorded model, for calls that are never replayed."""

from socgym.models.base import Backend, GenerateRequest, NearestRequest, Reply, ScoreRequest, Scores
from socgym.models.recorded import Address


class Unrecorded:
    def __init__(self, model: Backend) -> None:
        self._model = model

    async def generate(self, address: Address, request: GenerateRequest) -> Reply:
        return await self._model.generate(request)

    async def score(self, address: Address, request: ScoreRequest) -> Scores:
        return await self._model.score(request)

    async def nearest(self, address: Address, request: NearestRequest) -> list[int]:
        return list(range(len(request.texts)))[: request.count]
