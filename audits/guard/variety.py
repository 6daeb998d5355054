"""How varied the answers of whole runs are, and whether they have collapsed."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from socgym.audits.guard.result_types import Collapse, Variety
from socgym.audits.result_types import CellResult
from socgym.sims.answers import level_of, levels
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.decision import MAIN, Decision, Number, Text, TextDecision, Value
from socgym.sims.simulation import model_decisions
from socgym.sims.text.prompt import reader_of

NEARLY_ALL, _FEWEST_DECISIONS = 0.95, 20
_LEAST_CERTAINTY, _FEWEST_DRAWS = 0.9, 10
_TEXT_KEPT = 80


def variety_in(folder: Path, condition: Condition) -> Variety | None:
    """Of the main decision, or of the commonest if the model makes only others. Fallbacks are no answers."""
    classifiers = find_scenario(condition.scenario).classifiers(condition.scenario_params())
    answers = defaultdict[str, Counter[str]](Counter)
    places, tops = defaultdict[str, Counter[float]](Counter), defaultdict[str, list[float]](list)
    for record in (record for record in model_decisions(folder) if not record["fallback"]):
        decision, said = Decision.from_json(record["decision"]), list[Value]()
        for field in decision.required_fields:
            value = record["answer"][field.name]
            if isinstance(field, Text) and isinstance(decision, TextDecision) and (reader := reader_of(decision)):
                said.append("none listed" if (listed := reader.read(value)) is None else listed)
            elif isinstance(field, Text):
                read = field.name in classifiers and classifiers[field.name].by_rules
                said.append((read and read(decision, value)) or " ".join(value.casefold().split())[:_TEXT_KEPT])
            else:
                said.append(levels(field)[level_of(field, value)])
            if isinstance(field, Number) and len(decision.required_fields) == 1:
                places[record["purpose"]][round((value - field.low) / (field.high - field.low or 1), 3)] += 1
        answers[record["purpose"]][", ".join(map(str, said))] += 1
        if record["probabilities"]:
            tops[record["purpose"]].append(
                max(
                    record["chances"]
                    if "request" in record["decision"]
                    else condition.sampling.reshape(record["probabilities"])
                )
            )
    if not answers:
        return None
    purpose = min(answers, key=lambda name: (name != MAIN, -answers[name].total(), name))
    counts = answers[purpose]
    commonest, total = min(counts, key=lambda answer: (-counts[answer], answer)), counts.total()
    apart = _distances(places[purpose]) if purpose in places else total**2 - sum(n * n for n in counts.values())
    found: Variety = {
        "decisions": total,
        "commonest": commonest,
        "times": counts[commonest],
        "variety": round(apart / max(total * (total - 1), 1), 9),
    }
    if len(tops[purpose]) == total:
        found["certainty"] = round(fmean(tops[purpose]), 6)
    return found


def _distances(places: Mapping[float, int]) -> float:
    """Summed over all ordered pairs of answers."""
    at, counts = np.array(sorted(places.items())).T
    below = counts.cumsum()[:-1]
    return float(2 * np.diff(at) @ (below * (counts.sum() - below)))


def within_wordings(cells: Sequence[CellResult]) -> float | None:
    known = [one["variety"] for one in _varieties(cells) if one["decisions"] > 1]
    return fmean(known) if known else None


def collapse_of(cells: Sequence[CellResult]) -> Collapse | None:
    """Within each wording, since a model with one answer for each has lost its variety all the same."""
    known = [one for one in _varieties(cells) if one["decisions"] > 1]
    times, decisions = sum(one["times"] for one in known), sum(one["decisions"] for one in known)
    # Every wording has a commonest answer, so its first decision shows nothing.
    if decisions < _FEWEST_DECISIONS or times - len(known) < NEARLY_ALL * (decisions - len(known)):
        return None
    if _may_be_luck(known):
        return None
    by_answer = Counter[str]()
    for one in known:
        by_answer[one["commonest"]] += one["times"]
    answers = sorted(by_answer, key=lambda answer: (-by_answer[answer], answer))
    return {"answers": answers, "times": times, "decisions": decisions}


def _may_be_luck(varieties: Sequence[Variety]) -> bool:
    """Wordings share their seeds, and so their luck: three runs in each of 24 wordings are three draws."""
    if all("certainty" in one for one in varieties):
        return fmean(one["certainty"] for one in varieties) < _LEAST_CERTAINTY
    return max(one["decisions"] for one in varieties) < _FEWEST_DRAWS


def describe_collapse(collapse: Collapse, who: str = "The model", where: str = "") -> str:
    first, *others = collapse["answers"]
    answer = f"one answer for each wording (most often '{first}')" if others else f"one answer ('{first}')"
    return (
        f"{who} has collapsed{where}: it gave {answer} in {collapse['times']:,} of {collapse['decisions']:,} decisions."
    )


def _varieties(cells: Sequence[CellResult]) -> list[Variety]:
    return [variety for cell in cells if (variety := cell.get("variety"))]
