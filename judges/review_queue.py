"""Who reviews which reply. It is kept in the folder, so that browsers, terminals and sheets share one queue."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypedDict, cast

from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed
from socgym.core.records import Json, write_json
from socgym.core.stage import FORMAT, read_versioned
from socgym.judges.review_clashes import Clash, news_for
from socgym.judges.reviews import Reviews, standing

_SECONDS_ON_A_SCREEN, _SECONDS_IN_A_SHEET = 30 * 60, 7 * 24 * 60 * 60


class Hold(TypedDict):
    reviewer: str
    replies: list[str]
    is_sheet: bool
    until: float


class _Stored(TypedDict):
    twice: float
    holds: list[Hold]
    told: dict[str, int]
    """By reviewer, the number of the last review that they have been told of."""


def by_doubt(judgement: Json) -> tuple[bool, float, str]:
    """Unscored replies first, and then those whose score lies nearest to a threshold."""
    return judgement["status"] != "unscored", round(abs(judgement["margin"]), 6), judgement["id"]


class Queue:
    """As one person sees it."""

    def __init__(self, judged: Path, reviewer: str) -> None:
        self._path, self._reviews = judged.parent / "reviewing.json", Reviews(judged)
        self._read()
        # Or "ann" would be asked for a second grade on what "Ann" has graded.
        known = [one["reviewer"] for history in self.histories.values() for one in history]
        known += [hold["reviewer"] for hold in self._stored["holds"]]
        self.reviewer: str = next((name for name in known if name.casefold() == reviewer.casefold()), reviewer)

    def _read(self) -> None:
        stored = read_versioned(self._path) if self._path.exists() else {"twice": 0, "holds": [], "told": {}}
        self._stored, self.histories = cast(_Stored, stored), self._reviews.histories()
        self._stored["holds"] = [hold for hold in self._stored["holds"] if hold["until"] > time.time()]

    @contextmanager
    def _changing(self) -> Iterator[_Stored]:
        with self._reviews.lock():
            self._read()
            yield self._stored
            write_json(self._path, {"format": FORMAT, **self._stored})

    @property
    def twice(self) -> float:
        """The share of replies that two people are to grade."""
        return self._stored["twice"]

    def grade_twice(self, share: float) -> None:
        if not 0 <= share <= 1:
            raise SocgymError(f"the share to grade twice must be from 0 to 1, not {share:g}")
        with self._changing() as stored:
            stored["twice"] = share

    def _reviewers(self, reply: str) -> set[str]:
        return {one["reviewer"] for one in self.histories.get(reply, ())}

    def _needed(self, reply: str) -> int:
        # By the reply alone, so that a larger share includes a smaller one.
        return 2 if self.twice and derive_seed("twice", reply) / 2**63 < self.twice else 1

    def is_due(self, reply: str) -> bool:
        """Whether it lacks a review that this person could give. If so, they are not shown anybody else's."""
        given = self._reviewers(reply)
        return self.reviewer not in given and len(given) < self._needed(reply)

    def free(self, order: Iterable[str]) -> Iterator[str]:
        holders = defaultdict[str, set[str]](set)
        for reply, holder in self._held_by_others():
            holders[reply].add(holder)
        for reply in filter(self.is_due, order):
            if len(self._reviewers(reply) | holders[reply]) < self._needed(reply):
                yield reply

    def _held_by_others(self) -> set[tuple[str, str]]:
        theirs = (hold for hold in self._stored["holds"] if hold["reviewer"] != self.reviewer)
        return {(reply, hold["reviewer"]) for hold in theirs for reply in hold["replies"]}

    def with_others(self) -> Counter[str]:
        """How many replies each of the others has yet to review, which this person could have had."""
        held = self._held_by_others()
        return Counter(who for reply, who in held if self.is_due(reply) and who not in self._reviewers(reply))

    def take(self, order: Iterable[str]) -> str | None:
        """The first that is free, in place of the one that this person had on their screen."""
        with self._changing() as stored:
            stored["holds"] = [one for one in stored["holds"] if one["is_sheet"] or one["reviewer"] != self.reviewer]
            if reply := next(self.free(order), None):
                self._hold([reply], is_sheet=False)
        return reply

    @contextmanager
    def taking_for_a_sheet(self, order: Iterable[str], most: int) -> Iterator[list[str]]:
        """None is set aside unless the sheet gets written."""
        with self._changing():
            yield (replies := list(islice(self.free(order), most)))
            self._hold(replies, is_sheet=True)

    def _hold(self, replies: list[str], *, is_sheet: bool) -> None:
        until = time.time() + (_SECONDS_IN_A_SHEET if is_sheet else _SECONDS_ON_A_SCREEN)
        self._stored["holds"].append(Hold(reviewer=self.reviewer, replies=replies, is_sheet=is_sheet, until=until))

    def sheet_came_back(self, replies: Collection[str], reviewers: Collection[str]) -> None:
        """Its empty rows are free again. Another person's sheet may hold some of the same replies, and stays out."""
        with self._changing() as stored:
            sheets = [hold for hold in stored["holds"] if hold["is_sheet"] and set(hold["replies"]) & set(replies)]
            own = [hold for hold in sheets if hold["reviewer"] in reviewers]
            back = own or [hold for hold in sheets if set(hold["replies"]) >= set(replies)][:1]
            stored["holds"] = [hold for hold in stored["holds"] if hold not in back]

    def free_from(self, holder: str) -> None:
        with self._changing() as stored:
            stored["holds"] = [hold for hold in stored["holds"] if hold["reviewer"] != holder]

    def news(self) -> list[Clash]:
        return news_for(self.reviewer, self.histories, self._stored["told"].get(self.reviewer, 0))

    def take_news(self) -> list[Clash]:
        if news := self.news():
            self.mark_told(news[-1].review["number"])
        return news

    def mark_told(self, number: int) -> None:
        with self._changing() as stored:
            stored["told"][self.reviewer] = max(number, stored["told"].get(self.reviewer, 0))

    def reviewed(self) -> list[Json]:
        """How each reply stands, the latest first."""
        return [
            {
                "id": reply,
                "reviewers": list(dict.fromkeys(one["reviewer"] for one in history)),
                "awaits_a_second": self.is_due(reply),
                **({} if self.is_due(reply) else standing(history)),
            }
            for reply, history in sorted(self.histories.items(), key=lambda item: -item[1][-1]["number"])
        ]

    def latest_own(self) -> Sequence[Json]:
        """This person's latest review, last, and those that came in one sheet with it."""
        own = [one for history in self.histories.values() for one in history if one["reviewer"] == self.reviewer]
        own.sort(key=lambda one: one["number"])
        if own and "sheet" in own[-1]:
            return [one for one in own if (one.get("sheet"), one["time"]) == (own[-1]["sheet"], own[-1]["time"])]
        return own[-1:]
