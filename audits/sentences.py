"""Results in words. The terminal and the report say the same because both come here."""

import math
from dataclasses import dataclass
from statistics import fmean

from socgym.audits.verdicts import WORDINGS_FOR_A_HEADLINE
from socgym.core.records import Json

GROUP_NAMES = {"seen": "seen wordings", "held_out": "held-out wordings"}


@dataclass(frozen=True)
class Scale:
    """How an outcome is printed: a rate in per cent and points, anything else in its own units."""

    name: str
    low: float
    high: float
    margin: float

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def is_rate(self) -> bool:
        return (self.low, self.high) == (0, 1)

    def number(self, value: float) -> str:
        decimals = 0 if self.is_rate else max(0, 2 - math.floor(math.log10(self.high - self.low)))
        return f"{value * 100 if self.is_rate else value:z.{decimals}f}".replace("-", "−")

    def level(self, value: float) -> str:
        return self.number(value) + "%" * self.is_rate

    def gap(self, value: float) -> str:
        number = self.number(value)
        return number + (" point" if number.lstrip("−") == "1" else " points") * self.is_rate

    def bounds(self, interval: Json) -> str:
        return f"{self.number(interval['low'])} to {self.number(interval['high'])}"

    def interval(self, interval: Json) -> str:
        return f"{self.gap(interval['estimate'])} ({self.bounds(interval)})"


RATE = Scale("rate", 0, 1, 0.1)


def describe_sensitivity(group: Json, means: dict[str, float], scale: Scale) -> str:
    if group["verdict"] == "withheld":
        return f"verdict withheld, because {group['why']}."
    lowest, highest = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    text = (
        f"{group['verdict']}. The {scale.label} runs from {scale.level(means[lowest])} ({lowest}) to "
        f"{scale.level(means[highest])} ({highest}); the typical gap is {scale.interval(group['typical_gap'])}."
    )
    if group["small_gap"]:
        text += f" A real gap exists, but it is below the margin of {scale.gap(scale.margin)}."
    if group["runs_needed"]:
        text += f" If these figures hold, a verdict needs about {group['runs_needed']:,} runs each."
    return text


def describe_group(audit: Json, name: str, scale: Scale) -> str:
    group = audit["groups"][name]
    means = {cell: fmean(values) for cell in group["cells"] if (values := audit["cells"][cell]["values"])}
    return f"Across {len(group['cells'])} {GROUP_NAMES[name]}: {describe_sensitivity(group, means, scale)}"


def headline_group(comparison: Json) -> str:
    return "held_out" if "held_out" in comparison else next(iter(comparison))


def describe_shift(comparison: Json, name: str, scale: Scale) -> str:
    shift = comparison[name]
    if shift["verdict"] == "withheld":
        return f"The verdict is withheld: {shift['why']}."
    counted = f"{shift['wordings']} {GROUP_NAMES[name]}"
    general = shift["generalises"] and name == "held_out"
    scope = f"on new wordings ({counted})" if general else f"on these wordings ({counted})"
    if general and shift["wordings"] < WORDINGS_FOR_A_HEADLINE:
        scope = f"on new wordings ({counted}, too few for a headline)"
    opening = {
        "reduced": f"Sensitivity was reduced {scope}",
        "increased": f"Sensitivity increased {scope}",
        "not shown": f"No change in sensitivity was shown {scope}",
        "no credit": f"No credit {scope}, because the model is not shown to keep responding to real changes",
        "unguarded": f"The gap fell {scope}, but nothing checked that the model still responds to real changes",
    }[shift["verdict"]]
    return (
        f"{opening}: the typical gap in {scale.label} went from {scale.number(shift['before']['estimate'])} to "
        f"{scale.gap(shift['after']['estimate'])} (95% interval for the change: {scale.bounds(shift['change'])})."
    )


def describe_listening(shift: Json, option: object, contrast: str) -> str:
    listening = shift["listening"]
    before, after = listening["before"]["estimate"], listening["after"]["estimate"]
    weakest = listening["weakest_after"]
    return (
        f"Still listening: {'yes' if listening['passed'] else 'no'}. The model chooses {option} {RATE.gap(after)} more "
        f"{contrast} (before: {RATE.number(before)}; in the weakest wording: {RATE.number(weakest)})."
    )
