"""Progress on stderr: a live bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from socgym.core.activity import on_progress

Advance = Callable[[int], None]
_SECONDS_BETWEEN_LINES = 20
watchers: list[Callable[[str], None]] = []
"""Each is also given the lines that go to a log."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Advance]:
    started = last_line = time.monotonic()
    done_at_start, is_live = done, sys.stderr.isatty()

    def count(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        on_progress(label, done, total)
        now = time.monotonic()
        if not is_live and now - last_line >= _SECONDS_BETWEEN_LINES and done_at_start < done < total:
            last_line = now
            left = (now - started) * (total - done) / (done - done_at_start)
            for tell in (say, *watchers):
                tell(f"{label}: {done:,} of {total:,}, about {duration(left)} left")

    if is_live:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        left = TimeRemainingColumn(), TextColumn("left")
        console = Console(stderr=True)
        with Progress(*columns, *left, console=console, transient=True, speed_estimate_period=300) as bar:
            task = bar.add_task(label, total=total, completed=done)

            def count_and_draw(amount: int) -> None:
                count(amount)
                bar.advance(task, amount)

            yield count_and_draw
    else:
        yield count
    say(f"{label}: done in {duration(time.monotonic() - started)}")
