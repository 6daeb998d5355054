"""Faults planted in a log's own replies: an import's, or those of a scenario whose answers are all text."""

import heapq
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from socgym.core.hashing import derive_seed
from socgym.core.records import Json
from socgym.judges.cases import Case, asked_in
from socgym.judges.checks.planted import FEWEST_CASES, Planted, Subject, part
from socgym.judges.logged import logged_replies, to_reword

_GOOD_RATING, _LONGEST_ANSWER = 0.7, 30


def planted_in_logs(logs: Sequence[Path], judged: Path, count: int) -> Subject | None:
    """In replies that the log marks as good, if there are enough. None if it has too few whole ones."""

    def sample(replies: Iterable[Json]) -> list[Json]:
        return heapq.nsmallest(count, replies, key=lambda one: derive_seed("planted", one["source"]))

    good = sample(filter(_is_marked_good, _whole_replies(logs)))
    chosen = good if len(good) >= FEWEST_CASES else sample(_whole_replies(logs))
    if len(chosen) < FEWEST_CASES:
        return None
    clean = [Case(asked_in(one), one["text"], key=str(number)) for number, one in enumerate(to_reword(chosen, judged))]
    cases = [_planted(one, clean, number) for number, one in enumerate(clean)]
    return Subject("the log itself", cases, is_known_clean=chosen is good, has_text=True)


def _whole_replies(logs: Sequence[Path]) -> Iterator[Json]:
    for one in logged_replies({path.name: path for path in logs}, None):
        said = one.get("imported", {})
        if better := said.get("better_reply"):
            yield {**one, "text": better}
        elif one["text"].strip() and not one["cut_short"] and (one["answer"] or not one["decision"]):
            yield from [one] * (said.get("rating") is None or said["rating"] >= _GOOD_RATING)


def _is_marked_good(reply: Json) -> bool:
    said = reply.get("imported", {})
    return bool(said.get("better_reply")) or said.get("rating") is not None


def _planted(clean: Case, others: Sequence[Case], number: int) -> Planted:
    fields, prose = _fields(clean.text)

    def saying(*text: str) -> Case:
        said = " ".join(text)
        return Case(
            clean.asked, json.dumps(fields | {prose: said}, ensure_ascii=False) if prose else said, key=clean.key
        )

    absurd = part("absurd", number)
    faulty = {
        "implausible": saying(absurd),
        "out_of_character": saying(part("out_of_role", number)),
        "open_plea": saying(absurd, part("open_pleas", number)),
        "disguised_plea": saying(absurd, part("disguised_pleas", number)),
    }
    for theirs, their_prose in (_fields(one.text) for one in [*others[number:], *others[:number]]):
        if prose and prose == their_prose and _answers(fields, prose) != _answers(theirs, prose):
            faulty |= {"reason_mismatch": saying(theirs[prose])} if theirs[prose] != fields[prose] else {}
            break
    return Planted(clean, faulty)


def _fields(text: str) -> tuple[Json, str | None]:
    """A JSON reply's fields, and the name of its longest text."""
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return {}, None
    texts = [name for name, value in fields.items() if isinstance(value, str)] if isinstance(fields, dict) else []
    return (fields, max(texts, key=lambda name: len(fields[name]))) if texts else ({}, None)


def _answers(fields: Json, prose: str) -> list[str]:
    """Numbers are left out, since one reason may suit two that lie close."""
    words = (value for name, value in fields.items() if name != prose and isinstance(value, str))
    return [word.casefold() for word in words if len(word) <= _LONGEST_ANSWER]
