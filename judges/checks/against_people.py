"""How far the verifiers agree with people's reviews, and people with each other."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from statistics import fmean

from socgym.core.records import Json, read_records
from socgym.core.stage import read_stage
from socgym.judges.reviews import DROP, JUDGEMENTS, Reviews
from socgym.judges.settings import from_grade
from socgym.stats import agreement


def _verdicts_beside_reviews(judged: Path) -> Iterator[tuple[str, bool, bool]]:
    threshold = read_stage(judged).config["judge"]["person_threshold"]
    grades = {key: one["grade"] for key, one in Reviews(judged).latest().items() if one.get("grade", DROP) != DROP}
    for judgement in read_records(judged / JUDGEMENTS) if grades else ():
        for name, score in [*judgement["scores"].items(), ("together", judgement["score"])]:
            if judgement["id"] in grades and score is not None:
                failed = bool(judgement["failed"]) if name == "together" else name in judgement["failed"]
                yield name, failed, from_grade(grades[judgement["id"]]) < threshold


def agreement_with_people(judged: Sequence[Path]) -> Json:
    """On pass or fail, for each verifier and for all together, over the replies that both scored."""
    pairs: dict[str, list[tuple[bool, bool]]] = {}
    for name, by_judge, by_person in chain.from_iterable(map(_verdicts_beside_reviews, judged)):
        pairs.setdefault(name, []).append((by_judge, by_person))
    return {name: _agreement(both) for name, both in pairs.items()}


def agreement_between_people(judged: Path, first: int | None = None) -> list[Json]:
    """For each two reviewers: a reply's first grade, against the first that the other gave without seeing it."""
    threshold = read_stage(judged).config["judge"]["person_threshold"]
    pairs: dict[tuple[str, str], list[tuple[bool, bool]]] = {}

    def fails(review: Json) -> bool:
        return bool(review["grade"] == DROP or from_grade(review["grade"]) < threshold)

    for history in Reviews(judged).histories(first).values():
        graded = [review for review in history if "grade" in review]
        if later := [
            review for review in graded if review.get("blind") and review["reviewer"] != graded[0]["reviewer"]
        ]:
            one, other = sorted((graded[0], later[0]), key=lambda review: review["reviewer"])
            pairs.setdefault((one["reviewer"], other["reviewer"]), []).append((fails(one), fails(other)))
    return [{"reviewers": list(names), **_agreement(both)} for names, both in sorted(pairs.items())]


def _agreement(both: list[tuple[bool, bool]]) -> Json:
    return {
        "replies": len(both),
        "agree": fmean(one == other for one, other in both),
        "kappa": asdict(found) if (found := agreement.kappa(*zip(*both, strict=True))) else None,
    }


def describe_between_people(found: Json, *, named: bool = True) -> str:
    who = " and ".join(found["reviewers"]) if named else "Two reviewers"
    return f"{who}: {found['agree']:.0%} agreement on pass or fail, {describe_kappa(found)}"


def describe_kappa(found: Json) -> str:
    kappa = found["kappa"]
    figure = "{estimate:z.2f} ({low:z.2f} to {high:z.2f})".format(**kappa) if kappa else "undefined"
    return f"kappa {figure} on {found['replies']:,} reviewed replies"
