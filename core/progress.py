"""Progress on stderr: a live bar on a terminal, an occasional line in a log, and what the work is waiting for."""

import asyncio
import math
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from socgym.core.activity import on_doing, on_progress
from socgym.core.records import Json

Advance = Callable[[int], None]
_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_LOOKS = 20, 1.0
_LOOKS_FOR_THE_PACE = 300
watchers: list[Callable[[str], None]] = []
"""Each is also given the lines that go to a log."""


@dataclass
class _Now:
    progress: Json | None = None
    waits: dict[object, str] = field(default_factory=dict)
    accounts: dict[str, tuple[int, float]] = field(default_factory=dict)
    paying_for: Path | None = None
    said_a_wait_at: float = -math.inf

    @property
    def spent(self) -> Json | None:
        paid = self.accounts.values()
        return {"calls": sum(calls for calls, _ in paid), "cost": sum(cost for _, cost in paid)} if paid else None


_now = _Now()


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def describe_doing(doing: Json) -> str:
    """What `activity.on_doing` was told, in a line."""
    shown = doing.get("progress")
    count = shown and "{label}: {done:,} of {total:,}".format_map(shown)
    figures = ", ".join(filter(None, [count, _time_left_and_cost(shown, doing.get("spent"))]))
    return " ".join(filter(None, [doing.get("waiting"), figures]))


def _time_left_and_cost(shown: Json | None, spent: Json | None) -> str:
    parts = [f"about {duration(shown['seconds_left'])} left"] if shown and "seconds_left" in shown else []
    if spent:
        cost = f", costing {spent['cost']:,.4f}" * bool(spent["cost"])
        parts.append(f"{spent['calls']:,} server call{'s' * (spent['calls'] != 1)} so far{cost}")
    return ", ".join(parts)


def _tell(**doing: object) -> None:
    for tell in (say, *watchers):
        tell(describe_doing({"progress": _now.progress, "spent": _now.spent, **doing}))


def spend_for(folder: Path) -> None:
    if folder != _now.paying_for:
        _now.paying_for, _now.accounts = folder, {}


def count_spending(account: str, calls: int, cost: float) -> None:
    """An account's totals in the folder, with those of earlier commands."""
    _now.accounts[account] = calls, cost
    on_doing(spent=_now.spent, is_news=False)


@contextmanager
def waiting(describe: Callable[[float], str | None]) -> Iterator[None]:
    """In a coroutine. `describe` is given the seconds so far, and says what is waited for if that is worth saying."""
    loop, started = asyncio.get_running_loop(), time.monotonic()
    timer: asyncio.TimerHandle

    def show(sentence: str | None) -> None:
        if sentence:
            _now.waits[describe] = sentence
        elif not _now.waits.pop(describe, None):
            return
        on_doing(waiting=(every := " ".join(dict.fromkeys(_now.waits.values())) or None))
        if sentence and time.monotonic() - _now.said_a_wait_at >= _SECONDS_BETWEEN_LINES:
            _now.said_a_wait_at = time.monotonic()
            _tell(waiting=every)

    def look() -> None:
        nonlocal timer
        timer = loop.call_later(_SECONDS_BETWEEN_LOOKS, look)
        show(describe(time.monotonic() - started))

    timer = loop.call_later(_SECONDS_BETWEEN_LOOKS, look)
    try:
        yield
    finally:
        timer.cancel()
        show(None)


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Advance]:
    started = last_line = time.monotonic()
    # The pace counts from the first look, since a resumed run begins with a burst of replayed calls.
    looks = deque[tuple[float, int]](maxlen=_LOOKS_FOR_THE_PACE)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(*columns, TextColumn("{task.fields[more]}"), console=Console(stderr=True), transient=True)
    task, is_live = bar.add_task(label, total=total, completed=done, more=""), sys.stderr.isatty()

    def count(amount: int) -> None:
        nonlocal done, last_line
        done, now, estimate = done + amount, time.monotonic(), {}
        if now - (looks[-1][0] if looks else started) >= _SECONDS_BETWEEN_LOOKS:
            looks.append((now, done))
        if len(looks) > 1 and done > looks[0][1]:
            estimate = {"seconds_left": (now - looks[0][0]) * max(total - done, 0) / (done - looks[0][1])}
        _now.progress = {"label": label, "done": done, "total": total, **estimate}
        on_progress(label, done, total, **estimate)
        if is_live:
            bar.update(task, completed=done, more=_time_left_and_cost(_now.progress, _now.spent))
        elif now - last_line >= _SECONDS_BETWEEN_LINES and done < total:
            last_line = now
            _tell()

    try:
        with bar if is_live else nullcontext():
            count(0)
            yield count
    finally:
        _now.progress = None
        on_progress(label, total, total)
    say(f"{label}: done in {duration(time.monotonic() - started)}")
