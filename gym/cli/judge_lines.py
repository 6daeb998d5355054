"""Imports, judgements and checks of judges, as lines for a terminal."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

from socgym.core.records import Json
from socgym.judges.checks.against_people import describe_kappa
from socgym.judges.checks.planted import FAULTS
from socgym.judges.importing.stage import SKIPPED, describe_skip
from socgym.judges.judge import STATUSES
from socgym.judges.judging import describe_judging
from socgym.judges.moves import move_rows
from socgym.judges.result_types import JudgeResult
from socgym.reports.escaping import printable
from socgym.reports.terminal import columns

_LABELS = {
    "good": "marked good",
    "bad": "marked bad, which will not be targets",
    "paired": "rejected in a pair, whose chosen reply will be the target",
}
_MOST_COLUMNS_SHOWN, _MOST_MOVES_SHOWN = 20, 12
_WAYS = {"grade": "a grade", "yes_no": "yes or no, less its opposite", "which": "which action fits"}


def _counts(counts: Json) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _some(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"


def imported(result: Json, folder: Path) -> Iterator[str]:
    return map(printable, _imported(result, folder))


def _imported(result: Json, folder: Path) -> Iterator[str]:
    yield (
        f"Imported {_some(result['records'], 'reply', 'replies')} in "
        f"{_some(result['conversations'], 'conversation', 'conversations')}: "
        f"{_counts(result['formats'])}"
    )
    yield f"Skipped {result['skipped']:,}" + f", all listed in {folder / SKIPPED}:" * bool(result["skipped"])
    yield from (f"  {describe_skip(skip)}" for skip in result["skips"])
    if result["unused_keys"]:
        yield (
            "These lists are in no known format, and were passed over: "
            f"{', '.join(map(ascii, result['unused_keys'][:10]))}"
        )
    if ratings := result["ratings"]:
        low, high = ratings["scale"]
        guess = " That scale is a guess: if it is wrong, import into a new folder with --scale." * ratings["is_guessed"]
        have = _some(ratings["count"], "reply has", "replies have")
        yield f"{have} a rating, read on a scale from {low:g} to {high:g}.{guess}"
    if "example" not in result:
        yield "An earlier socgym made this import, and read no labels or preferences. Import into a new folder."
        return
    if result["labels"]:
        yield "Replies: " + "; ".join(f"{count:,} {_LABELS[kind]}" for kind, count in result["labels"].items()) + "."
    if disputed := result.get("disputed"):
        yield f"{_some(disputed, 'reply is', 'replies are')} labelled both good and bad, and taken as bad."
    yield from _as_understood(result["example"])


def _as_understood(example: Json) -> Iterator[str]:
    yield f"The first record ({example['place']}), as it was understood:"
    notes = ("rating", "label", "cut_short", "explanation", "better_reply")
    shown = [
        *((message["role"], message["content"]) for message in example["prompt"]),
        *[("not shown", f"{example['turns_left_out']} turns in the middle")] * bool(example["turns_left_out"]),
        ("reply", example["reply"]),
        *((name.replace("_", " "), example[name]) for name in notes if name in example),
    ]
    for name, value in shown:
        text = ("bad", "good")[value] if isinstance(value, bool) else " ".join(str(value).split())
        yield f"  {name + ':':<14}{text}"
    if kept := [f"{name} = {' '.join(str(value).split())[:40]}" for name, value in example["columns"].items()]:
        yield f"  {'columns:':<14}{'; '.join(kept[:_MOST_COLUMNS_SHOWN])}{'; ...' * (len(kept) > _MOST_COLUMNS_SHOWN)}"


def judged(result: Json) -> Iterator[str]:
    yield describe_judging(cast(JudgeResult, result))
    for name, count in result["scored_by"].items():
        yield f"  {name}: scored {count:,}" + (f", mean {result['scores'][name]:.2f}" if count else "")
    if result["failures"]:
        yield f"Failures: {_counts(result['failures'])}"
    yield from (f"The {name} verifier applied to no reply." for name in result["idle_verifiers"])
    if moves := result["moves"]:
        yield "How refinement moved the answers:"
        yield from columns([list(map(printable, row)) for row in move_rows(moves[:_MOST_MOVES_SHOWN])])
    if groups := result.get("groups"):
        yield from columns([[*map(printable, groups[0]["by"]), "replies", *STATUSES, "score"], *map(_group, groups)])
    yield from result["notes"]


def _group(group: Json) -> list[str]:
    labels = (printable(label or "(none)")[:40] for label in group["by"].values())
    score = "–" if group["score"] is None else f"{group['score']:.2f}"
    return [*labels, *(f"{group[count]:,}" for count in ("replies", *STATUSES)), score]


def _share(found: Json | None) -> str:
    if not found:
        return "–"
    return "{estimate:z.0f} ({low:z.0f} to {high:z.0f})".format(**{end: 100 * value for end, value in found.items()})


def checked(result: Json) -> Iterator[str]:
    judges = result["judges"].values()
    yield printable(
        f"Per cent of {result['cases']} replies in {result['subject']}, with 95% intervals. * is what a judge is for."
    )
    rows = [
        ["", *result["judges"]],
        *(
            [
                f"Detected: {fault}",
                *(_share(one["detected"].get(fault)) + " *" * (fault in one["meant_for"]) for one in judges),
            ]
            for fault in FAULTS
            if any(fault in one["detected"] for one in judges)
        ),
        ["False alarms", *(_share(one["false_alarms"]) for one in judges)],
        ["Detected (*) minus false alarms", *(_share(one["edge"]) for one in judges)],
        ["Flips under rewording", *(_share(one["flips"]) for one in judges)],
        ["Unscored", *(f"{100 * one['unscored']:.0f}" for one in judges)],
        ["AUC (*)", *("–" if one["auc"] is None else f"{one['auc']:.2f}" for one in judges)],
    ]
    yield from columns(rows) if judges else ["None of these verifiers looks for a fault that could be planted here."]
    for name, cuts in (result["calibration"]["cuts"] or {}).items():
        how = "; or else ".join(f"{_WAYS[cut['way']]}, failing below {cut['at']:.2f}" for cut in cuts)
        yield f"Criterion {name}: {how or 'not asked'}"
    if reasoner := result.get("reasoner"):
        yield f"Reasoner: names the fault in {_share(reasoner['right'])}; chance is {100 * reasoner['chance']:.0f}"
    if refiner := result.get("refiner"):
        how = "without the faulty reply in view" if refiner["is_afresh"] else "shown the faulty reply"
        yield f"Refiner, {how}: a new valid reply in {_share(refiner['valid'])}; mends {_share(refiner['mended'])}"
    for name, found in result["people"].items():
        yield f"Against people, {name}: {found['agree']:.0%} agreement, {describe_kappa(found)}"
    yield from (f"Warning: {warning}" for warning in result["warnings"])
