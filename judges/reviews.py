"""People's reviews. They are appended beside the judges' records, and laid over them when those are read."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from filelock import BaseFileLock, FileLock

from socgym.core.errors import SocgymError, unknown
from socgym.core.records import Json, RecordLog, read_records, write_json
from socgym.core.stage import FORMAT, read_stage
from socgym.core.tables import fold
from socgym.judges.cases import Case, asked_in
from socgym.judges.rubric import Rubric
from socgym.judges.settings import GRADES, from_grade
from socgym.sims.wording.parsing import Unparsed

JUDGEMENTS, MENDED = "judgements.jsonl", "mended.jsonl"
FIELDS = ("grade", "failure", "explanation", "better_reply")
DROP = "drop"
REMOVE = "-"
"""Given for a field, it takes away what stood there. It is stored as an empty text."""
_REVIEWS, _DONE = "reviews.jsonl", "reviewed.json"
_LONGEST_NAME = 80


class WouldNotBeUsed(ValueError):
    pass


class Reviews:
    """They lie outside the judge's folder, so that judging afresh loses none.

    The log only grows, and undoing is an entry too, so its `first` so many entries give the reviews as they once were.
    """

    def __init__(self, judged: Path) -> None:
        self._path, self._done = judged.parent / _REVIEWS, judged.parent / _DONE

    def __iter__(self) -> Iterator[Json]:
        for review in read_records(self._path):
            if review.get("format") != FORMAT:
                raise SocgymError(f"{self._path} has a review in format {review.get('format')}: upgrade socgym")
            yield review

    def histories(self, first: int | None = None) -> dict[str, list[Json]]:
        """By reply, the reviews that are not undone, each with its `number` in the log."""
        found: dict[str, list[Json]] = {}
        for number, entry in enumerate(islice(self, first), 1):
            if "undoes" in entry:
                found[entry["id"]] = [one for one in found.get(entry["id"], ()) if one["number"] != entry["undoes"]]
            else:
                found.setdefault(entry["id"], []).append(entry | {"number": number})
        return {reply: history for reply, history in found.items() if history}

    def latest(self, first: int | None = None) -> dict[str, Json]:
        return {reply: standing(history) for reply, history in self.histories(first).items()}

    def add(self, reviews: Iterable[Json], reviewer: str) -> None:
        """`reviewer` gave those that name nobody."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with self.lock(), RecordLog(self._path) as log:
            for review in reviews:
                log.append({"format": FORMAT, "reviewer": reviewer, **review, "time": now})

    def undo(self, reviews: Iterable[Json], reviewer: str) -> None:
        self.add([{"id": one["id"], "undoes": one["number"]} for one in reviews], reviewer)

    def just_undone(self, reviewer: str) -> Json | None:
        """The review that this person's latest entry took back, so that a slip of the finger can be mended."""
        entries = list(self)
        latest = next((one for one in reversed(entries) if one["reviewer"] == reviewer), {})
        return entries[latest["undoes"] - 1] if "undoes" in latest else None

    def lock(self) -> BaseFileLock:
        return FileLock(self._path.with_name(".reviews.lock"))

    @property
    def is_done(self) -> bool:
        return self._done.exists()

    def finish(self) -> None:
        write_json(self._done, {"format": FORMAT})


def givers(history: Iterable[Json]) -> dict[str, Json]:
    """For each field that stands, the review that gave it. A review replaces only the fields that it gives."""
    found: dict[str, Json] = {}
    for review in history:
        found |= {name: review for name in FIELDS if name in review and review[name] != found.get(name, {}).get(name)}
    return {name: found[name] for name in FIELDS if name in found and found[name][name] != ""}


def standing(history: Iterable[Json]) -> Json:
    return {name: review[name] for name, review in givers(history).items()}


def describe_standing(history: Iterable[Json]) -> str:
    lines = (f"{name.replace('_', ' ')}, by {one['reviewer']}: {one[name]}" for name, one in givers(history).items())
    return "\n".join(lines)


def reviewer_name(given: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in given).split())[:_LONGEST_NAME]


def checked_review(judgement: Json, given: Mapping[str, str], rubric: Rubric) -> Json:
    """The fields that are filled in. Raises `ValueError`, with the cause, for one that cannot be used."""
    review: Json = {name: given[name].strip() for name in FIELDS if given.get(name, "").strip()}
    removed = {name: "" for name in FIELDS[1:] if review.get(name) == REMOVE}
    review = {name: text for name, text in review.items() if name not in removed}
    if "grade" in review:
        review["grade"] = _read_grade(review["grade"])
    if "failure" in review:
        if fold(review["failure"]) not in rubric.failures:
            raise ValueError(unknown("failure", review["failure"][:40], rubric.failures))
        review["failure"] = fold(review["failure"])
    if "better_reply" in review:
        better = Case(asked_in(judgement), review["better_reply"])
        try:
            answer = better.prompt.parse(better.text) if better.prompt else None
        except Unparsed as why:
            raise ValueError(f"the better reply cannot be used: {why}") from None
        if better.text.split() == judgement["text"].split() or (answer and answer == judgement["answer"]):
            raise ValueError("the better reply is the same as the logged one")
    return review | removed


def refuse_unused(review: Json, history: list[Json]) -> None:
    """A dropped reply is not trained on, so nobody is left to write a better one in vain."""
    grader = review if "grade" in review else givers(history).get("grade", {})
    if review.get("better_reply") and grader.get("grade") == DROP:
        dropped = "it is graded drop" if grader is review else f"{grader['reviewer']} dropped it"
        raise WouldNotBeUsed(f"a better reply to this one would never be used, since {dropped}: grade it from 1 to 5")


def _read_grade(given: str) -> int | str:
    text = given.casefold().lstrip("'")
    words: dict[str, int | str] = {"pass": GRADES[-1], "fail": GRADES[0], DROP: DROP}
    with suppress(ValueError):
        if (number := float(text.removesuffix("/5").replace(",", "."))) in GRADES:
            return int(number)
    if text not in words:
        raise ValueError(f"the grade '{given[:40]}' is not 1 to 5, pass, fail or {DROP}")
    return words[text]


def rubric_of(judged: Path) -> Rubric:
    return Rubric.parse(read_stage(judged).config["judge"]["rubric"], str(judged))


def read_judgements(judged: Path, first: int | None = None, *, mended: bool = True) -> Iterator[Json]:
    """With the `first` so many reviews, or all of them, laid over the judges' verdicts."""
    reviews, threshold = Reviews(judged).latest(first), read_stage(judged).config["judge"]["person_threshold"]
    later = {one["id"]: one for one in read_records(judged / MENDED)} if mended else {}
    for judgement in read_records(judged / JUDGEMENTS):
        if (review := reviews.get(judgement["id"])) is not None:
            judgement = _overlaid(judgement, review, threshold)
            if _lacks_a_refinement(judgement):
                judgement |= later.get(judgement["id"], {})
                judgement |= _said(review)
        yield judgement


def awaiting_a_refiner(judged: Path) -> list[Json]:
    """Replies that a person failed, and that nobody has mended."""
    if not Reviews(judged).latest():
        return []
    return list(filter(_lacks_a_refinement, read_judgements(judged, mended=False)))


def _lacks_a_refinement(judgement: Json) -> bool:
    return (judgement["failed"], judgement["status"]) == (["person"], "unmended")


def _said(review: Json) -> Json:
    said = {name: review[name] for name in ("failure", "explanation") if name in review}
    return said | ({"reasoner": "person"} if "explanation" in said else {})


def _overlaid(judgement: Json, review: Json, threshold: float) -> Json:
    result, grade = {**judgement, "review": review}, review.get("grade")
    if grade == DROP:
        return {**result, **_said(review), "status": "unmended", "refined": None, "failed": []}
    if grade is not None and from_grade(grade) >= threshold:
        result |= {"score": from_grade(grade), "status": "passed", "failed": [], "failure": None, "refined": None}
    elif grade is not None:
        result |= {"score": from_grade(grade), "failed": ["person"], "failure": judgement["failure"] or "other"}
        if not judgement["failed"]:
            result |= {"status": "unmended", "explanation": f"A person graded it {grade} of {GRADES[-1]}."}
    elif "explanation" in review and judgement["status"] == "unmended":
        result["failed"] = ["person"]
    if text := review.get("better_reply"):
        better = {"refiner": "person", "text": text, "answer": Case(asked_in(judgement), text).answer}
        result |= {"status": "refined", "refined": {**better, "distribution": None, "score": None}}
    # A failure that was named under an earlier grade is kept in the review, and no longer counts as one.
    return result | _said(review) | ({"failure": None} if result["status"] == "passed" else {})
