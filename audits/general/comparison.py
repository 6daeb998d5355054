"""Whether tuning harmed a model; docs/harm.md gives the rule."""

import math
from collections.abc import Iterator

import numpy as np

from socgym.audits.general.result_types import (
    Change,
    General,
    GeneralComparison,
    Reading,
    Score,
    ScoreChange,
    TextChange,
)
from socgym.audits.general.texts import ORDINARY, OWN
from socgym.core.errors import SocgymError
from socgym.stats.interval import Interval, mean_interval

LIMIT = 0.1
# One-sided, at 10%: credit for a harmed model is the worse mistake.
_BEYOND_NOISE = 1.28
_LARGEST_EXPONENT = 700
_ROUNDING = 1e-9


def compare_general(before: General, after: General) -> GeneralComparison:
    if _measured_on(before) != _measured_on(after):
        raise SocgymError(
            "general ability was measured on other texts or items after tuning than before: delete the folders of "
            "both measurements, and give the command again"
        )
    texts = {name: _text_change(reading, after["texts"][name]) for name, reading in before["texts"].items()}
    ratio = texts[ORDINARY]["ratio"]
    comparison = GeneralComparison(
        perplexity_ratio=ratio["estimate"] if ratio else None,
        perplexity=texts[ORDINARY],
        own_text=texts.get(OWN),
        instructions=_score_change(before["instructions"], after["instructions"]),
        lm_eval={name: _score_change(score, after["lm_eval"][name]) for name, score in before["lm_eval"].items()},
        harmed=False,
        why="",
    )
    comparison["harmed"] = any(change["harmed"] for change in changes_in(comparison).values())
    comparison["why"] = " ".join(_sentences(comparison))
    return comparison


def changes_in(comparison: GeneralComparison) -> dict[str, TextChange | ScoreChange]:
    """Every measure, under the name that a reader sees."""
    own = comparison["own_text"]
    return {
        "perplexity on ordinary text": comparison["perplexity"],
        **({"perplexity on your text": own} if own else {}),
        "the share of instructions followed": comparison["instructions"],
        **comparison["lm_eval"],
    }


def harms_in(comparison: GeneralComparison) -> str:
    return "; ".join(_described(name, change) for name, change in changes_in(comparison).items() if change["harmed"])


def perplexity_of(reading: Reading) -> float | None:
    mean = np.array(reading["nats"], dtype=float).sum() / sum(reading["tokens"])
    return math.exp(mean) if mean < _LARGEST_EXPONENT else None


def figure(value: float | None) -> str:
    return "not finite" if value is None else f"{value:.4g}" if abs(value) >= 10 else f"{value:.3g}"


def _measured_on(general: General) -> object:
    scores = {"instructions": general["instructions"], **general["lm_eval"]}
    return (
        {name: (reading["digest"], reading["tokens"]) for name, reading in general["texts"].items()},
        {name: score["digest"] for name, score in scores.items()},
        len(general["instructions"]["items"]),
    )


def _text_change(before: Reading, after: Reading) -> TextChange:
    was, now, tokens = perplexity_of(before), perplexity_of(after), np.array(before["tokens"])
    if was is None or now is None:
        return TextChange(before=was, after=now, count=int(tokens.sum()), worse_by=None, harmed=True, ratio=None)
    # The unit is a passage. These are the linearised values of a ratio of two sums, whose mean is that ratio.
    rise, mean = np.array(after["nats"]) - np.array(before["nats"]), math.log(now / was)
    logs = mean_interval(mean + (rise - mean * tokens) / tokens.mean())
    ratio = Interval(*(math.exp(min(one, _LARGEST_EXPONENT)) for one in (mean, logs.low, logs.high)))
    worse_by = ratio.estimate - 1
    return TextChange(
        before=was,
        after=now,
        count=int(tokens.sum()),
        worse_by=worse_by,
        harmed=worse_by > LIMIT + _ROUNDING,
        ratio=ratio.as_json(),
    )


def _score_change(before: Score, after: Score) -> ScoreChange:
    was, now, sign = before["score"], after["score"], 1 if before["higher_is_better"] else -1
    is_paired = bool(before["items"] and after["items"])
    losses = sign * (np.array(before["items"]) - np.array(after["items"])) if is_paired else np.zeros(0)
    if was is None or now is None:
        worse_by, is_over, within_noise = None, True, False
    else:
        worse_by = sign * (was - now) / abs(was) if was else None
        is_over = sign * (was - now) > (LIMIT + _ROUNDING) * abs(was)
        # If tuning did no harm, each item's change was as likely to go the other way.
        within_noise = is_over and is_paired and bool(losses.sum() <= _BEYOND_NOISE * np.linalg.norm(losses))
    return ScoreChange(
        before=was,
        after=now,
        count=len(losses),
        worse_by=worse_by,
        harmed=is_over and not within_noise,
        lost=int((losses > 0).sum()),
        gained=int((losses < 0).sum()),
        within_noise=within_noise,
    )


def _sentences(comparison: GeneralComparison) -> Iterator[str]:
    changes = changes_in(comparison)
    if comparison["harmed"]:
        yield f"Tuning harmed the model's general ability: {harms_in(comparison)}."
    else:
        shown = "; ".join(_described(name, one) for name, one in changes.items() if name not in comparison["lm_eval"])
        yield f"No measure of general ability is shown to be over {LIMIT:.0%} worse: {shown}."
    for name, change in changes.items():
        if change.get("within_noise"):
            yield f"Too few items changed to count as harm where {_described(name, change)}."
    if not comparison["instructions"]["before"]:
        yield "The untuned model followed no instruction, so that check could show no harm."


def _described(name: str, change: Change) -> str:
    if change["before"] is None or change["after"] is None:
        return f"{name} is not a finite number {'after' if change['after'] is None else 'before'} tuning"
    worse = f" ({share:.1%} worse)" if 0.0005 <= (share := change["worse_by"] or 0) < 100 else ""
    return f"{name} went from {figure(change['before'])} to {figure(change['after'])}{worse}"
