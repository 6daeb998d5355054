"""Telling the user what a client waits for, once its server is silent or asks for a pause."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from socgym.core.progress import duration, waiting
from socgym.models.usage import Traffic

_SECONDS_OF_PATIENCE = 5.0


class Watch:
    def __init__(self, urls: Sequence[str], timeout: float, traffic: Traffic) -> None:
        self._urls, self._timeout, self._traffic = urls, timeout, traffic
        self._calls, self._telling = 0, ExitStack()
        self._quiet_since = self._next_try = 0.0
        self._failure = ""
        self._pauses_all = False

    @contextmanager
    def call(self) -> Iterator[None]:
        """From its place in the queue to the end of its last try."""
        if not self._calls:
            self._quiet_since, self._next_try, self._failure = time.monotonic(), 0, ""
            self._telling.enter_context(waiting(lambda _: self._describe()))
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            if not self._calls:
                self._telling.close()

    def answered(self) -> None:
        self._quiet_since = time.monotonic()
        if self._quiet_since >= self._next_try:
            self._failure = ""

    def failed(self, why: str, wait: float, *, pauses_all: bool = False) -> None:
        self._failure, self._pauses_all = why, pauses_all
        self._next_try = max(self._next_try, time.monotonic() + wait)

    def _describe(self) -> str | None:
        now = time.monotonic()
        quiet, pause = now - self._quiet_since, self._next_try - now
        if pause > 0 and quiet + pause * self._pauses_all >= _SECONDS_OF_PATIENCE:
            return f"Waiting {duration(max(pause, 1))} more to try again, since {self._failure}."
        if quiet < _SECONDS_OF_PATIENCE:
            return None
        sent = self._traffic.under_way
        return (
            f"Waiting for {', '.join(self._urls)}: no answer for {duration(quiet)}, with {sent:,} "
            f"call{'s' * (sent != 1)} under way. A try ends after {duration(self._timeout)} (backend.timeout)."
            + f" Before this, {self._failure}."
            * bool(self._failure)
        )
