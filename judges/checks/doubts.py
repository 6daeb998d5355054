"""What a user must hear before training on some judgements, and what rules that out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.progress import say
from socgym.core.records import Json, write_json
from socgym.core.stage import FORMAT, read_versioned
from socgym.judges.checks.against_people import agreement_with_people, describe_kappa
from socgym.judges.checks.stage import Check
from socgym.judges.moves import one_sided
from socgym.judges.reviews import read_judgements

_WARNINGS = "warnings.json"
_FEWEST_REVIEWS = 20


def at_chance(checked: Json) -> Iterator[str]:
    for name, one in checked.get("judges", {}).items():
        if not one["beats_chance"] and name != "rules":
            points = {end: 100 * value for end, value in one["edge"].items()}
            yield (
                f"The {name} verifier{f' ({model})' if (model := one['model']) else ''} is no better than chance on "
                f"planted faults: it fails {one['detection_rate']:.0%} of the faulty replies and "
                f"{one['false_alarms']['estimate']:.0%} of the clean ones, a difference of "
                + "{estimate:z.0f} points ({low:z.0f} to {high:z.0f}).".format(**points)
                + f" It gave no readable verdict on {one['unscored']:.0%} of them: see its replies in judge-check/."
                * (one["unscored"] > 0.5)
            )


def refuse_chance(check: Check) -> None:
    _refuse(at_chance(check.result))


def refuse_stored_chance(judged: Path) -> None:
    _refuse(stored_chance(judged))


def stored_chance(judged: Path) -> list[str]:
    return list(_stored(judged).get("at_chance", ()))


def _refuse(findings: Iterable[str]) -> None:
    for why in findings:
        raise SocgymError(
            f"{why} Nothing is trained on such a judge: name a stronger one. If your judge looks for other things than "
            "the planted faults, name those in judge.rubric, or set judge.check=0. To judge again, first delete the "
            "folder judge, and judge-check too if the same name now stands for a better judge"
        )


def doubts(checked: Json, agreed: Json) -> Iterator[str]:
    yield from at_chance(checked)
    if unused := [name for name, cuts in (checked.get("calibration", {}).get("cuts") or {}).items() if not cuts]:
        yield f"The model verifier cannot tell clean from faulty replies on {', '.join(unused)}, so is not asked."
    if (reasoner := checked.get("reasoner")) and not reasoner["beats_chance"]:
        yield (
            f"The reasoner names {reasoner['right']['estimate']:.0%} of the planted faults, which is not clearly above "
            f"chance ({reasoner['chance']:.0%}). It is asked only if judge.reasoner is `model`."
        )
    if (refiner := checked.get("refiner")) and refiner["mended"]["estimate"] < 0.5:
        yield f"The refiner mends only {refiner['mended']['estimate']:.0%} of the planted faults."
    for name, found in agreed.items():
        is_judged = name in ("entailment", "model", "rating") and found["replies"] >= _FEWEST_REVIEWS
        if is_judged and found["kappa"] and found["kappa"]["low"] <= 0:
            yield f"The {name} verifier agrees with people no better than chance: {describe_kappa(found)}."


def warn_about(check: Check) -> list[str]:
    for warning in (warnings := store_warnings(check)):
        say(f"Warning: {warning}")
    return warnings


def store_warnings(check: Check) -> list[str]:
    """Beside the judgements, so that an export knows them without opening a judge."""
    warnings = list(doubts(check.result, agreement_with_people([check.judged])))
    if check.is_due and not check.bench.settings.check:
        warnings.insert(0, "The model judges are used with no check on planted faults, since judge.check is 0.")
    elif check.is_due and check.result["judges"].keys() <= {"rules"}:
        warnings.insert(
            0, "The model judges are unchecked, since none of the planted faults is one that they look for."
        )
    warnings += one_sided(read_judgements(check.judged))
    stored = {"format": FORMAT, "warnings": warnings, "at_chance": list(at_chance(check.result))}
    write_json(check.judged / _WARNINGS, stored)
    return warnings


def stored_warnings(judged: Path) -> list[str]:
    return list(_stored(judged).get("warnings", ()))


def _stored(judged: Path) -> Json:
    return read_versioned(judged / _WARNINGS) if (judged / _WARNINGS).exists() else {}
