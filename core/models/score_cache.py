"""Each distinct prompt is scored once, also when many runs ask at the same moment."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from typing import Any

from socgym.core.hashing import digest
from socgym.core.models.base import ScoreRequest

_REMEMBERED = 100_000


class ScoreCache:
    def __init__(self) -> None:
        self._scores: OrderedDict[str, asyncio.Task[list[float]]] = OrderedDict()

    async def get(
        self, request: ScoreRequest, compute: Callable[[ScoreRequest], Coroutine[Any, Any, list[float]]]
    ) -> list[float]:
        key = digest(request.described())
        task = self._scores.get(key)
        if task is None or task.cancelled() or (task.done() and task.exception()):
            task = self._scores[key] = asyncio.create_task(compute(request))
            # Every waiter may be cancelled by the time that it fails.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
            if len(self._scores) > _REMEMBERED:
                self._scores.popitem(last=False)
        return task.result() if task.done() else await asyncio.shield(task)

    def clear(self) -> None:
        self._scores.clear()
