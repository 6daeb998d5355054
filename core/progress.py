"""Progress on stderr: a live bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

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
    done_at_start = done

    def print_line(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        now = time.monotonic()
        if now - last_line >= _SECONDS_BETWEEN_LINES and done_at_start < done < total:
            last_line = now
            left = (now - started) * (total - done) / (done - done_at_start)
            for tell in (say, *watchers):
                tell(f"{label}: {done:,} of {total:,}, about {duration(left)} left")

    if sys.stderr.isatty():
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        left = TimeRemainingColumn(), TextColumn("left")
        console = Console(stderr=True)
        with Progress(*columns, *left, console=console, transient=True, speed_estimate_period=300) as bar:
            task = bar.add_task(label, total=total, completed=done)
            yield lambda amount: bar.advance(task, amount)
    else:
        yield print_line
    say(f"{label}: done in {duration(time.monotonic() - started)}")
