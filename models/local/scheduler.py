"""Batches jobs as they arrive, and refills the batch as they end."""

import asyncio

from socgym.core.errors import SocgymError
from socgym.models.local.jobs import Job
from socgym.models.local.network import Network
from socgym.models.local.prefix_tree import Lease, PrefixTree

_TOKENS_A_PASS = 1536
_OUTPUTS_A_PASS = 96
_IDLE_TURNS = 8


class Scheduler:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._tree, self.capacity = PrefixTree(network.capacity), network.capacity
        # Newest first: a run's next prompt then finds its last one still cached, however many runs there are.
        self._waiting: list[Job] = []
        self._running: dict[Job, Lease] = {}
        self._done: dict[Job, asyncio.Future[None]] = {}
        self._driver: asyncio.Task[None] | None = None
        self.tokens_computed = 0

    def submit(self, job: Job) -> asyncio.Future[None]:
        if len(job.shareable) + job.extra_slots > self._tree.capacity:
            raise SocgymError(
                f"a prompt and reply of {len(job.shareable) + job.extra_slots:,} tokens do not fit in the "
                f"key-value cache ({self._tree.capacity:,}): raise backend.cache_mb"
            )
        self._waiting.append(job)
        self._done[job] = asyncio.get_running_loop().create_future()
        if self._driver is None or self._driver.done():
            self._driver = asyncio.create_task(self._drive())
        return self._done[job]

    def run_now(self, job: Job) -> None:
        """Finish one job without an event loop, while no other is under way."""
        self._waiting.append(job)
        while not self._step():
            pass

    async def _drive(self) -> None:
        try:
            while self._done:
                await self._let_callers_catch_up()
                for job in self._step():
                    if not (future := self._done.pop(job)).done():
                        future.set_result(None)
        except BaseException as error:
            # The tree may now list tokens that were never computed.
            self._tree = PrefixTree(self._network.capacity)
            self._waiting.clear()
            self._running.clear()
            while self._done:
                _, future = self._done.popitem()
                if isinstance(error, Exception) and not future.done():
                    future.set_exception(error)
                future.cancel()
            if not isinstance(error, Exception):
                raise

    async def _let_callers_catch_up(self) -> None:
        """Yield until no more jobs arrive, so that batching needs no timer."""
        queued = -1
        while queued != len(self._waiting):
            queued = len(self._waiting)
            for _ in range(_IDLE_TURNS):
                await asyncio.sleep(0)

    def _step(self) -> list[Job]:
        spans = [job.next_span(lease) for job, lease in self._running.items()]
        tokens = outputs = len(spans)
        while self._waiting and tokens < _TOKENS_A_PASS and outputs < _OUTPUTS_A_PASS:
            lease = self._tree.lease(self._waiting[-1].shareable, self._waiting[-1].extra_slots)
            if lease is None:
                break
            job = self._waiting.pop()
            self._running[job] = lease
            spans.append(job.next_span(lease))
            tokens += len(spans[-1].tokens)
            outputs += spans[-1].outputs
        self.tokens_computed += tokens
        results = zip(self._running, self._network.forward(spans), strict=True)
        finished = [job for job, log_probabilities in results if job.advance(log_probabilities)]
        for job in finished:
            self._tree.release(self._running.pop(job))
        return finished
