"""Messages and broadcasts between agents, in the simulation's own time."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from pydantic import Field

from socgym.core.hashing import derive_seed
from socgym.core.settings import Settings


class MailSettings(Settings):
    delay: int = Field(default=0, ge=0)
    """Steps that every message takes beyond the scenario's own timing."""
    loss: float = Field(default=0, ge=0, le=1)
    """The chance that a message never reaches one of its recipients."""


@dataclass(frozen=True, slots=True)
class Event:
    """A scenario's own kinds of message derive from it."""

    sender: str
    step: int


@dataclass(frozen=True, slots=True)
class Speech(Event):
    text: str


E = TypeVar("E", bound=Event)
_STEP = attrgetter("step")


class Mail:
    def __init__(self, settings: MailSettings, seed: int) -> None:
        self._settings, self._seed = settings, seed
        self._sent: defaultdict[str | None, list[Event]] = defaultdict(list)
        """By recipient, in the order of their steps. Broadcasts are under None."""

    def __bool__(self) -> bool:
        return bool(self._sent)

    def send(self, event: Event, to: Iterable[str]) -> None:
        for recipient in to:
            self._file(event, self._sent[recipient])

    def broadcast(self, event: Event) -> None:
        """To all but the sender. It is stored once, however many there are."""
        self._file(event, self._sent[None])

    def inbox(self, recipient: str, kind: type[E], first: int, last: int) -> list[E]:
        """What arrived from step `first` to step `last`, by step and then by sender, whatever the order of sending."""
        first, last = first - self._settings.delay, last - self._settings.delay
        events = [
            event
            for address in (recipient, None)
            if (box := self._sent.get(address))
            for event in box[bisect_left(box, first, key=_STEP) : bisect_right(box, last, key=_STEP)]
            if isinstance(event, kind) and (address or event.sender != recipient)
        ]
        if self._settings.loss:
            events = [event for event in events if not self._is_lost(event, recipient)]
        return sorted(events, key=attrgetter("step", "sender"))

    @staticmethod
    def _file(event: Event, box: list[Event]) -> None:
        if box and box[-1].step > event.step:
            insort(box, event, key=_STEP)
        else:
            box.append(event)

    def _is_lost(self, event: Event, recipient: str) -> bool:
        return derive_seed("loss", self._seed, event.step, event.sender, recipient) < self._settings.loss * 2**63
