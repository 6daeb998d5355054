"""The evaluation judge's score on fresh runs, before tuning and after each round."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from socgym.core import tasks
from socgym.core.progress import say
from socgym.core.records import Json, read_records
from socgym.core.stage import has_results, read_stage
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.task import Task
from socgym.judges.bench import open_bench
from socgym.judges.checks.stage import Check
from socgym.judges.judging import finished_judging, judge_logs
from socgym.judges.reviews import JUDGEMENTS
from socgym.models.base import Backend
from socgym.sims.condition import Condition
from socgym.sims.simulation import NothingUsable, simulate
from socgym.sims.turns import play_each
from socgym.stats.interval import mean_interval, relative_rise

# Between the seeds of audits and those of training. Every round has the same, so that its runs are paired.
_FIRST_SEED = 600_000_000
_WIDEST_RISE = 1000
"""An interval whose ends lie this many times apart says nothing."""
_LARGEST_SHARE = 2
"""A larger rise reads better as a multiple."""


def evaluate(task: Task, done: int, backend: Backend) -> None:
    """In the seen wordings, since a user who watches this score would otherwise tune to the held-out ones."""
    settings, wordings = task.loop.evaluation, task.suite.wordings("seen")
    if not settings.seeds:
        return
    place = task.home / f"evaluation-{done}"
    baseline = task.suite.baseline.as_json() | ({"mode": settings.mode} if settings.mode else {})

    async def play(name: str) -> Path | None:
        first = _FIRST_SEED + list(wordings).index(name) * settings.seeds
        condition = Condition.parse({**baseline, "wording": wordings[name]}, "evaluation")
        # Leaving out a wording with no usable reply would flatter the score. Judging that has begun keeps its logs.
        seeds, is_new = range(first, first + settings.seeds), not has_results(place / "judge")
        with suppress(NothingUsable):
            await simulate(condition, backend, seeds, place / "simulate" / name, for_its_replies=is_new)
            return place / "simulate" / name
        return None

    places = tasks.run_to_end(play_each(list(wordings), play, interleaved=baseline["mode"] != "choice"))
    played = list(filter(None, places))
    with open_bench(task.loop.evaluation_judge, task.folder) as bench:
        judged, panel = place / "judge", list(wordings.values())
        # Every round is judged as the first was.
        first_judged = task.home / "evaluation-0" / "judge"
        check = Check(bench, Condition.parse(baseline, "evaluation"), played, first_judged, task.folder, backend)
        tasks.run_to_end(judge_logs(played, backend, check.calibrated(), panel, task.reference(), judged, mend=False))
    when = f"after round {done}" if done else "before tuning"
    say(task.titled(f"Judge's score on fresh runs {when}: {describe_score(_evaluation_of(place))}"))


def evaluations_in(home: Path, rounds: int) -> list[Json]:
    """Before tuning and after each round, with each score's rise as a share of the first."""
    places = [home / f"evaluation-{done}" for done in range(rounds + 1)]
    found = list(map(_evaluation_of, places))
    for key, only_valid in (("rise", False), ("valid_rise", True)):
        before = means_by_run(places[0], only_valid=only_valid)
        for place, one in zip(places[1:], found[1:], strict=True):
            rise = relative_rise(before, means_by_run(place, only_valid=only_valid))
            one[key] = rise.as_json() if rise and 1 + rise.high < _WIDEST_RISE * (1 + rise.low) else None
    return found


def means_by_run(place: Path, *, only_valid: bool) -> dict[int, float]:
    """A valid reply that no other verifier could read, such as one with no reason, shows nothing beyond its form."""
    by_run = defaultdict(list)
    for judgement in read_records(place / "judge" / JUDGEMENTS):
        is_read = judgement["answer"] is not None and judgement["scores"].keys() - {"rules"}
        if judgement["score"] is not None and (is_read or not only_valid):
            by_run[judgement["source"]["run"]].append(judgement["score"])
    return {run: fmean(scores) for run, scores in by_run.items()}


def _score(means: list[float]) -> Json:
    if len(means) > 1:
        return dict(mean_interval(means).within(0, 1).as_json())
    return {"estimate": fmean(means) if means else None, "low": None, "high": None}


def _evaluation_of(place: Path) -> Json:
    """The unit is one run."""
    judged, config = finished_judging(place / "judge"), read_stage(place / "judge").config
    means, valid = (list(means_by_run(place, only_valid=only).values()) for only in (False, True))
    counts = {key: judged[key] for key in ("replies", "passed", "unscored", "scores")}
    return {
        "score": _score(means),
        "valid_score": _score(valid),
        "runs": len(means),
        "wordings_without_a_reply": len(config["panel"]) - len(config["logs"]),
        **counts,
    }


def describe_score(evaluation: Json) -> str:
    score = evaluation["score"]
    if score["estimate"] is None:
        return "none"
    interval = f" ({score['low']:.2f} to {score['high']:.2f})" if score["low"] is not None else ""
    notes = [
        f", with {evaluation['unscored']} of {evaluation['replies']} replies unscored" * bool(evaluation["unscored"]),
        f", without {evaluation['wordings_without_a_reply']} wording(s) that got no usable reply"
        * bool(evaluation["wordings_without_a_reply"]),
    ]
    return f"{score['estimate']:.2f}{interval}{''.join(notes)}"


def describe_scores(evaluations: list[Json]) -> str:
    scores = "; ".join(map(describe_score, evaluations))
    said = f"Judge's score on fresh runs, before tuning and after each round: {scores}"
    if not (rise := evaluations[-1]["rise"]):
        return said
    said += f". That is a change of {describe_rise(rise)}"
    if evaluations[0]["valid_score"] != evaluations[0]["score"]:
        said += f"; for valid replies alone, {describe_rise(evaluations[-1]['valid_rise'])}"
    return said


def describe_rise(rise: Json | None) -> str:
    if not rise:
        return "too few runs to say"
    if rise["estimate"] < _LARGEST_SHARE:
        return "{estimate:+z.0%} ({low:+z.0%} to {high:+z.0%})".format(**rise)
    return "{:,.1f}-fold ({:,.1f} to {:,.1f})".format(*(1 + rise[end] for end in ("estimate", "low", "high")))


def independence_warnings(config: LoopConfig) -> Iterator[str]:
    training, evaluation = config.judge, config.evaluation_judge
    grader = evaluation.played_by_models.get("verifier")
    shared = [role for role, one in training.played_by_models.items() if grader and one.model == grader.model]
    if shared:
        yield (
            f"The evaluation judge's model, {grader and grader.model}, is also the training "
            f"{' and '.join(shared)}, so a "
            "higher score may only mean that the model learnt its tastes. Set evaluation.judge to another."
        )
    elif not grader and set(evaluation.used_verifiers) <= set(training.used_verifiers):
        yield (
            "The evaluation judge is the same as the training judge, so its score is expected to rise, and is no "
            "independent evidence. Set evaluation.judge to another."
        )
