"""Requests to the replicas of one model: retries, fail-over, caps, and stopping without losing a paid reply."""

import asyncio
import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import NoReturn, TypeVar

from socgym.core.errors import SocgymError
from socgym.core.keys import spellings_of_keys, with_keys
from socgym.core.records import Json
from socgym.models.served.faults import Fault
from socgym.models.served.replica import Replica
from socgym.models.served.watch import Watch
from socgym.models.settings import BackendSettings
from socgym.models.usage import Meter

T = TypeVar("T")
FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0
_LONGEST_RETRY_AFTER = 600
_SECONDS_DOWN = 15
# Enough turns of the event loop for an answer to travel up to the log.
_TURNS_TO_RECORD = 20
_NEVER_THE_PROMPT = ("rate_limited", "connection")
RESUME = "Run the same command again to go on from what is saved"


class Client:
    def __init__(
        self,
        urls: Sequence[str],
        key: str | None,
        settings: BackendSettings,
        meter: Meter,
        cause_of_death: Callable[[], str | None] = lambda: None,
    ) -> None:
        self._cause_of_death = cause_of_death
        self._extra_body = with_keys(settings.extra_body)
        further_keys = list(spellings_of_keys([list(urls), settings.extra_body]))
        self.replicas = [Replica(url, key, settings.concurrency, settings.timeout, further_keys) for url in urls]
        self._settings, self._meter = settings, meter
        self._watch = Watch(urls, settings.timeout, meter.traffic)
        self._answers = 0
        self._newest_answered = -math.inf
        """When the latest request that got an answer was sent."""
        self._failing_since: dict[object, float] = {}
        self._stopped: SocgymError | None = None

    async def post(
        self, path: str, body: Json, read: Callable[[Json], T], run: int, most_cost: float | None = None
    ) -> T:
        """`read` takes the answer apart. With `most_cost`, the call counts toward the caps.

        Raises a `Fault` that retrying cannot mend, or one that kept recurring while other calls were answered.
        """
        call, given = object(), self._settings.extra_body
        body = body | {
            name: value for name, value in self._extra_body.items() if body.get(name) == given[name] != value
        }
        try:
            with self._watch.call():
                return await self._try_until_answered(call, lambda one: one.send(path, body), read, run, most_cost)
        finally:
            self._failing_since.pop(call, None)

    async def _try_until_answered(
        self,
        call: object,
        send: Callable[[Replica], Awaitable[Json]],
        read: Callable[[Json], T],
        run: int,
        most_cost: float | None,
    ) -> T:
        answers_before = answers_seen = self._answers
        failures = 0
        while True:
            replica = self._route(run)
            async with replica.turn():
                if replica is not self._route(run):
                    continue
                async with self._within_caps(most_cost):
                    sent_at = time.monotonic()
                    try:
                        result = _read_checked(read, await send(replica))
                    except Fault as caught:
                        fault = caught
                    else:
                        self._answers += 1
                        self._watch.answered()
                        self._newest_answered = max(self._newest_answered, sent_at)
                        return result
                self._meter.fault(fault.kind)
                first_failure = self._failing_since.setdefault(call, time.monotonic())
                if cause := self._cause_of_death():
                    await self.stop(f"the server has died: {cause}. {RESUME}")
                if not fault.worth_retrying:
                    raise fault
                wait = self._back_off(replica, fault, sent_at, failures)
            # Being rate limited costs no try for as long as other calls get through.
            failures += fault.kind != "rate_limited" or self._answers == answers_seen
            answers_seen = self._answers
            if wait > _LONGEST_RETRY_AFTER:
                await self.stop(f"{replica.url} asks for a wait of {wait / 60:,.0f} minutes ({fault}). {RESUME}")
            if failures >= (most_tries := self._settings.retries + len(self.replicas)):
                # An outage must stop the run, since a fallback would stay in the log for good.
                alone = len(self._failing_since) == 1 and self._answers > answers_before and not self._stopped
                if (alone or self._newest_answered > first_failure) and fault.kind not in _NEVER_THE_PROMPT:
                    raise fault
                await self.stop(f"{describe_outage(replica.url, fault)}, on try {failures}. {RESUME}")
            if fault.kind == "rate_limited":
                self._watch.failed(f"{replica.url} is at its rate limit ({fault})", wait, pauses_all=True)
            else:
                self._watch.failed(f"{describe_outage(replica.url, fault)}, on try {failures} of {most_tries}", wait)
            if self._route(run) is replica:
                await asyncio.sleep(wait)

    async def stop(self, message: str, kind: type[SocgymError] = SocgymError) -> NoReturn:
        """Sends nothing more, and raises once the replies under way are in the log."""
        self._stopped = self._stopped or kind(message)
        traffic = self._meter.traffic
        traffic.stopping = traffic.stopping or message
        try:
            while traffic.under_way:
                await traffic.next_landing()
            for _ in range(_TURNS_TO_RECORD):
                await asyncio.sleep(0)
        finally:
            traffic.stopping = None
        raise self._stopped from None

    def _route(self, run: int) -> Replica:
        """A run stays on one replica, which has its prompts cached, and moves only while that one is down."""
        now = time.monotonic()
        up = [replica for replica in self.replicas if replica.down_until <= now]
        home = self.replicas[run % len(self.replicas)]
        if home in up or not up:
            return home if up else min(self.replicas, key=lambda replica: replica.down_until)
        return up[run // len(self.replicas) % len(up)]

    def _back_off(self, replica: Replica, fault: Fault, sent_at: float, failures: int) -> float:
        wait: float = min(FIRST_WAIT * 2 ** (failures // len(self.replicas)), _LONGEST_WAIT) * random.uniform(0.75, 1)
        wait = wait if fault.wait is None else fault.wait
        if fault.kind in ("rate_limited", "timeout"):
            replica.slow_down(sent_at, wait if fault.kind == "rate_limited" and wait <= _LONGEST_RETRY_AFTER else 0)
        if fault.kind != "rate_limited":
            replica.down_until = time.monotonic() + _SECONDS_DOWN
            if len(self.replicas) > 1 and all(other.down_until > time.monotonic() for other in self.replicas):
                replica.paused_until = max(replica.paused_until, time.monotonic() + min(wait, _LONGEST_WAIT))
        return wait

    @asynccontextmanager
    async def _within_caps(self, most_cost: float | None) -> AsyncIterator[None]:
        traffic = self._meter.traffic
        while self._stopped is None and most_cost is not None and (cap := self._meter.cap_in_the_way(most_cost)):
            if not traffic.under_way:
                await self.stop(
                    f"stopped at the cap {cap}. Raise it and run the same command to go on from what is saved"
                )
            await traffic.next_landing()
        if cause := self._stopped or traffic.stopping:
            await self.stop(str(cause))
        traffic.under_way += 1
        if most_cost is not None:
            self._meter.reserve(most_cost)
        try:
            yield
        finally:
            if most_cost is not None:
                self._meter.release(most_cost)
            traffic.land()


def _read_checked(read: Callable[[Json], T], answer: Json) -> T:
    try:
        return read(answer)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise Fault("malformed", f"the answer lacks a part ({error!r}): {answer}") from None


def describe_outage(url: str, fault: Fault) -> str:
    return {
        "rate_limited": f"{url} keeps answering with its rate limit ({fault})",
        "timeout": f"{url} timed out ({fault}; see backend.timeout and backend.concurrency)",
        "connection": f"cannot reach {url} ({fault})",
        "malformed": f"{url} does not answer as an OpenAI-compatible server does ({fault})",
    }.get(fault.kind, f"{url} keeps failing ({fault})")
