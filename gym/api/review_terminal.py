"""Reviewing in the terminal, one question at a time."""

import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from socgym.core.records import Json
from socgym.core.stage import read_stage
from socgym.judges import review_sheet
from socgym.judges.logged import as_played
from socgym.judges.review_clashes import own_clash
from socgym.judges.review_queue import Queue
from socgym.judges.reviews import (
    DROP,
    REMOVE,
    Reviews,
    checked_review,
    describe_standing,
    refuse_unused,
    rubric_of,
    standing,
)

_QUESTIONS = {
    "grade": f"Grade from 1 to 5 (4 passes), or {DROP}",
    "failure": "Failure",
    "explanation": "Explanation",
    "better_reply": "Better reply, on one line",
}
_ASKED_OF = {"verifier": ["grade"], "reasoner": ["failure", "explanation"], "refiner": ["better_reply"]}
_END, _UNDO = "q", "u"


def fields_asked(judged: Path) -> list[str]:
    return [field for role in read_stage(judged).config["judge"]["people"] or _ASKED_OF for field in _ASKED_OF[role]]


def printable(text: str) -> str:
    """A model's text must not move the cursor, recolour the terminal or turn the line round."""
    shown = (c if c in "\n\t" or unicodedata.category(c) not in ("Cc", "Cf", "Cs") else ascii(c)[1:-1] for c in text)
    return "".join(shown)


def _tell(text: str, end: str = "\n") -> None:
    print(printable(text), end=end, file=sys.stderr, flush=True)


class Sitting:
    def __init__(self, judged: Path, queue: Queue) -> None:
        self._judged, self._queue, self._reviews = judged, queue, Reviews(judged)
        self._fields, self._rubric = fields_asked(judged), rubric_of(judged)
        self._saved: list[Json] = []

    def ask_about(self, judgements: Sequence[Json], most: int, *, again: bool) -> int:
        """The number of reviews that it added. Unless `again`, it passes over replies that others have or have done."""
        _tell(
            f"Reviewing as {self._queue.reviewer}. Enter leaves a field as it is, and {REMOVE} empties it; "
            f"{_UNDO} goes back, and {_END} ends. Each review is saved at once.\n"
            f"Failures: {', '.join(self._rubric.failures)}"
        )
        chosen = {one["id"]: one for one in as_played(list(judgements), self._judged)}
        order, behind, start = list(chosen), list[int](), 0
        try:
            while len(behind) < most and (reply := self._next(order[start:], again=again)):
                self._tell_news()
                _tell(f"\n===== {len(behind) + 1} of {min(most, len(order))}: {reply} =====")
                start, command = order.index(reply), self._review(chosen[reply])
                if command == _END:
                    break
                if command != _UNDO:
                    behind.append(start)
                    start += 1
                elif behind:
                    self._undo(order[start := behind.pop()])
        finally:
            self._queue.take(())
        return len(self._saved)

    def _next(self, order: list[str], *, again: bool) -> str | None:
        taken = self._queue.take(order[:1] if again else order)
        return order[0] if again and order else taken

    def _tell_news(self) -> None:
        for clash in self._queue.take_news():
            _tell(f"On {clash.review['id']}: {clash.told_to(self._queue.reviewer)}")

    def _undo(self, reply: str) -> None:
        if self._saved and self._saved[-1]["id"] == reply:
            self._reviews.undo([self._saved.pop()], self._queue.reviewer)
            _tell("Your review of the reply before is undone.")

    def _review(self, judgement: Json) -> str | None:
        """Returns the command that broke it off, if any. What was answered before an end is kept."""
        reply, given = judgement["id"], dict[str, object]()
        history = [] if self._queue.is_due(reply) else self._queue.histories[reply]
        earlier, is_corrected = describe_standing(history), "better_reply" in standing(history)
        _tell("".join(f"{name}: {str(cell)[:200]!r}\n" for name, cell in judgement.get("columns", {}).items()), end="")
        for name, text in (review_sheet.shown(judgement) | {"earlier_review": earlier}).items():
            if text != "" and name != "id":
                lines = "\n".join(f"  | {line}" for line in str(text).split("\n"))
                _tell(f"{name.replace('_', ' ').capitalize()}:\n{lines}")
        try:
            for field in self._fields:
                if isinstance(answer := self._ask(field, judgement, given), str):
                    given = {} if answer == _UNDO else given
                    return answer
                given |= answer
                # A correction outlasts a passing grade, so there must be a chance to remove it.
                if field == "grade" and given.get("grade", 5) in ((DROP,) if is_corrected else (4, 5, DROP)):
                    break
        finally:
            if given:
                self._save({"id": reply, **given, "blind": not earlier})
        return None

    def _ask(self, field: str, judgement: Json, given: Json) -> Json | str:
        while True:
            _tell(f"{_QUESTIONS[field]}: ", end="")
            if (command := (line := sys.stdin.readline() or _END).strip().casefold()) in (_END, _UNDO):
                return command
            try:
                answer = checked_review(judgement, {field: line}, self._rubric)
                if answer.get("better_reply"):
                    refuse_unused(given | answer, self._reviews.histories().get(judgement["id"], []))
            except ValueError as why:
                _tell(f"Not taken: {why}")
            else:
                return answer

    def _save(self, review: Json) -> None:
        self._reviews.add([review], name := self._queue.reviewer)
        history = self._reviews.histories()[review["id"]]
        self._saved.append(next(one for one in reversed(history) if one["reviewer"] == name))
        if clash := own_clash(history, name):
            _tell(clash.told_to(name))
