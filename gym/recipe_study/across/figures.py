"""An arm's figures over scenarios, beside the untuned model's. Each scenario counts equally."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import TypedDict

import numpy as np

from socgym.audits.general.result_types import GeneralComparison
from socgym.audits.people_types import PeopleError
from socgym.audits.results import LEAST_FORCED_SHARE
from socgym.audits.verdicts import REAL_RESPONSE
from socgym.core.records import Json
from socgym.gym.recipe_study.across.exam import KINDS, AcrossExam, Answers
from socgym.gym.recipe_study.settings import Goal
from socgym.stats.interval import Array, Interval, mean_interval

# A share of less than a point would be a ratio of rounding errors.
SMALLEST_GAP_TO_CUT = 0.01
_Scenarios = Mapping[str, Answers]


class Gaps(TypedDict):
    wordings: int
    typical_gap: Json
    cut: Json | None
    by_scenario: dict[str, float]


class Figures(TypedDict):
    unseen: Gaps
    trained: Gaps | None
    response: Json
    responses: dict[str, Json]
    states: Json | None
    irrelevant: Json
    valid: float | None
    free_replies: int
    option_share: float
    off_the_options: list[str]
    """Scenarios in which a forced answer is not the model's own. With any, there is no cut, and no goal is met."""
    general: GeneralComparison | None
    people: dict[str, PeopleError]
    met: dict[str, bool]


def typical_gap(leanings: Array) -> float:
    """From [wording, decision, part]: the root mean square distance between two wordings' answers to one decision."""
    return math.sqrt(leanings.var(axis=0, ddof=1).sum(axis=-1).mean())


def _gap_of(answers: Answers, without: int | None = None) -> float:
    kept = [row for place, row in enumerate(answers["leanings"]) if place != without]
    # Decisions of one scenario may differ in their number of options.
    return math.sqrt(fmean(typical_gap(np.array(one)[:, None]) ** 2 for one in zip(*kept, strict=True)))


def _mean_gap(scenarios: _Scenarios, without: int | None) -> float:
    return fmean(_gap_of(answers, without) for answers in scenarios.values())


def jackknife(statistic: Callable[[int | None], float], count: int) -> Interval:
    """`statistic` leaves out the unit that it is given."""
    whole, parts = statistic(None), np.array([statistic(place) for place in range(count)])
    return mean_interval(whole + (count - 1) * (parts.mean() - parts))


def _off_the_options(scenarios: _Scenarios) -> list[str]:
    return [name for name, one in scenarios.items() if fmean(one["option_share"]) < LEAST_FORCED_SHARE]


def gaps_of(own: _Scenarios, untuned: _Scenarios, *, is_comparable: bool = True) -> Gaps:
    count = min(len(answers["leanings"]) for answers in own.values())
    can_fall = is_comparable and min(_mean_gap(untuned, place) for place in range(count)) >= SMALLEST_GAP_TO_CUT

    def cut(without: int | None) -> float:
        return 1 - _mean_gap(own, without) / _mean_gap(untuned, without)

    return {
        "wordings": count,
        "typical_gap": dict(jackknife(lambda without: _mean_gap(own, without), count).within(0, 1).as_json()),
        "cut": dict(jackknife(cut, count).within(-math.inf, 1).as_json()) if can_fall else None,
        "by_scenario": {name: _gap_of(answers) for name, answers in own.items()},
    }


def _over_wordings(series: Sequence[Sequence[float]], least: float = -math.inf) -> Json:
    """Scenarios share their wordings, so a wording's mean over them is the unit."""
    means = [fmean(values) for values in zip(*series, strict=False)]
    return dict(mean_interval(means).within(least, math.inf).as_json())


def _response(scenarios: _Scenarios) -> Json:
    heard = [list(one["responses"].values()) for one in scenarios.values() if one["responses"]]
    return _over_wordings([np.mean(kinds, axis=0).tolist() for kinds in heard])


def _states(own: _Scenarios, untuned: _Scenarios) -> Json | None:
    """States declare no direction, so each scenario takes that of the untuned model's mean."""
    series = {
        name: list(one["states"] @ np.sign(np.sum(untuned[name]["states"], axis=0)) / 2)
        for name, one in own.items()
        if one["states"]
    }
    return _over_wordings(list(series.values())) | {"scenarios": list(series)} if series else None


def _irrelevant(scenarios: _Scenarios) -> Json:
    return _over_wordings([one["irrelevant"] for one in scenarios.values()], least=0)


def _valid(scenarios: _Scenarios) -> float | None:
    replies = [valid for one in scenarios.values() for valid in one["valid"]]
    return fmean(replies) if replies else None


def figures_of(own: AcrossExam, untuned: AcrossExam, general: GeneralComparison | None, goal: Goal) -> Figures:
    now, was = own["unseen"], untuned["unseen"]
    off, was_off = (_off_the_options(one["unseen"] | one["trained"]) for one in (own, untuned))
    gaps = partial(gaps_of, is_comparable=not (off or was_off))
    unseen, response, irrelevant, valid = gaps(now, was), _response(now), _irrelevant(now), _valid(now)
    trained = gaps(own["trained"], untuned["trained"]) if own["trained"] else None
    met = {
        "cut": bool(unseen["cut"] and unseen["cut"]["estimate"] >= goal.cut),
        "response": response["low"] > 0 and response["estimate"] >= goal.kept * _response(was)["estimate"],
        "irrelevant": irrelevant["estimate"] <= _irrelevant(was)["estimate"],
    }
    states, had = _states(now, was), _states(was, was)
    if states and had and had["low"] > 0 and had["estimate"] >= REAL_RESPONSE:
        met["states"] = states["low"] > 0 and states["estimate"] >= goal.kept * had["estimate"]
    if trained:
        met["trained_cut"] = bool(trained["cut"] and trained["cut"]["estimate"] >= goal.trained_cut)
    if valid is not None:
        met["valid"] = valid >= (_valid(was) or 0)
    if general:
        ratio = general["perplexity_ratio"]
        met["general"] = not general["harmed"] and ratio is not None and ratio <= 1 + goal.perplexity
    by_kind = {kind: [one["responses"][kind] for one in now.values() if kind in one["responses"]] for kind in KINDS}
    return {
        "unseen": unseen,
        "trained": trained,
        "response": response,
        "responses": {kind: _over_wordings(series) for kind, series in by_kind.items() if series},
        "states": states,
        "irrelevant": irrelevant,
        "valid": valid,
        "free_replies": sum(len(one["valid"]) for one in now.values()),
        "off_the_options": off,
        "option_share": fmean(fmean(one["option_share"]) for one in now.values()),
        "general": general,
        "people": {name: {**one, "by_problem": {}} for name, one in own.get("people", {}).items() if one},
        "met": dict.fromkeys(met, False) if off else met,
    }


def merit(figures: Json) -> tuple[float, ...]:
    """A model that responds comes first, and then an unharmed one."""
    met = figures["met"]
    return met["response"], met.get("general", True), sum(met.values()), -figures["unseen"]["typical_gap"]["estimate"]
