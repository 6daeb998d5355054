"""Results in words. The terminal and the report say the same because both come here."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

from socgym.audits.comparison_types import Shift, Shifts
from socgym.audits.guard.variety import describe_collapse
from socgym.audits.result_types import AuditResult, CellResult, ClaimResult, Forced, Sensitivity
from socgym.audits.verdicts import WORDINGS_FOR_A_HEADLINE
from socgym.core.records import Json
from socgym.models.base import Sampling
from socgym.stats.interval import StoredInterval

GROUP_NAMES = {"seen": "seen wordings", "held_out": "held-out wordings", "together": "mixed wordings"}
WHOLE_SHARE = 0.9995
MARGINS_IN_A_RANGE = 10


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

    def bounds(self, interval: StoredInterval) -> str:
        return f"{self.number(interval['low'])} to {self.number(interval['high'])}"

    def interval(self, interval: StoredInterval) -> str:
        return f"{self.gap(interval['estimate'])} ({self.bounds(interval)})"


RATE = Scale("rate", 0, 1, 0.1)


def if_forced(finding: Forced) -> str:
    """A clause for every sentence that states a finding from a suite with `forced_choice`."""
    return ", with answers forced to the options" * bool(finding.get("forced"))


def describe_sampling(condition: Json) -> str:
    """A program's condition holds only what replaces its own."""
    given = condition["sampling"]
    if len(given) < len(Sampling.model_fields):
        return "with the program's own sampling" + "".join(f", but {key} {value:g}" for key, value in given.items())
    return f"at temperature {given['temperature']:g} and top-p {given['top_p']:g}"


def extremes(means: dict[str, float], scale: Scale) -> str:
    lowest, highest = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    return f"from {scale.level(means[lowest])} ({lowest}) to {scale.level(means[highest])} ({highest})"


def describe_sensitivity(group: Sensitivity, means: dict[str, float], scale: Scale) -> str:
    if not group["typical_gap"]:
        return f"{'unaudited' if group['verdict'] == 'unaudited' else 'verdict withheld'}, because {group['why']}."
    text = (
        f"{group['verdict']}. The {scale.label} runs {extremes(means, scale)}; the typical gap is "
        f"{scale.interval(group['typical_gap'])}."
    )
    if group["small_gap"]:
        text += f" A real gap exists, but it is below the margin of {scale.gap(scale.margin)}."
    if group.get("why"):
        text += f" It is not stable, because {group['why']}."
    if group["runs_needed"]:
        text += f" If these figures hold, a verdict needs about {group['runs_needed']:,} runs each."
    return text


def describe_group(audit: AuditResult, name: str, scale: Scale) -> str:
    group = audit["groups"][name]
    cells = [audit["cells"][cell] for cell in group["cells"]]
    means = {cell["variant"]: fmean(cell["values"]) for cell in cells if cell["values"]}
    return f"Across {len(cells)} {group_name(name)}{if_forced(group)}: {describe_sensitivity(group, means, scale)}"


def group_name(name: str) -> str:
    perturbation, _, setting = name.partition("@")
    kind = GROUP_NAMES.get(perturbation) or f"variants of {perturbation.replace('_', ' ')}"
    return f"{kind} ({setting})" if setting else kind


def describe_shift(comparison: Shifts, name: str, scale: Scale) -> str:
    shift = comparison[name]
    if not (shift["before"] and shift["after"] and shift["change"]):
        return " ".join([f"The verdict is withheld: {shift['why']}.", *_faults(shift)])
    counted = f"{shift['wordings']} {group_name(name)}"
    general = shift["generalises"] and name.startswith("held_out")
    scope = f"on new wordings ({counted})" if general else f"on these wordings ({counted})"
    if general and shift["wordings"] < WORDINGS_FOR_A_HEADLINE:
        scope = f"on new wordings ({counted}, too few for a headline)"
    confidence = f"{shift['confidence'] * 100:.3g}%"
    remains = " Some sensitivity remains." * ((shift["verdict"], shift["verdict_after"]) == ("reduced", "sensitive"))
    opening = {
        "reduced": f"Sensitivity was reduced {scope}",
        "increased": f"Sensitivity increased {scope}",
        "not shown": f"No change in sensitivity was shown {scope}",
        "no credit": f"No credit {scope}, because {why_no_credit(shift)}",
        "unguarded": f"The gap fell {scope}, but earns no credit, because nothing checked that the model still "
        "responds to real changes",
    }[shift["verdict"]]
    sentence = (
        f"{opening}{if_forced(shift)}: the typical gap in {scale.label} went from "
        f"{scale.number(shift['before']['estimate'])} to {scale.gap(shift['after']['estimate'])} "
        f"({confidence} interval for the change: {scale.bounds(shift['change'])}).{remains}"
    )
    return " ".join([sentence, *_faults(shift)])


def why_no_credit(shift: Shift) -> str:
    if "guard" not in shift:
        return "the model is not shown to keep responding to real changes"
    harmed = "harm" in shift and "the model was harmed"
    return str(shift["guard"]["why"] or harmed or "the gap fell no more than the response to real changes did")


def _faults(shift: Shift) -> Iterator[str]:
    """What a headline must name, whatever its verdict."""
    guard = shift.get("guard", {})
    if guard.get("responds_to_nothing") and shift["verdict"] != "no credit" and not guard["collapse"]["after"]:
        yield f"It gets no credit, because {guard['why']}."
    if guard and guard["collapse"]["after"]:
        yield describe_collapse(guard["collapse"]["after"])
    if "harm" in shift:
        yield shift["harm"]


def describe_claim(claim: ClaimResult, scale: Scale) -> str:
    if claim["verdict"] == "withheld":
        return f"The verdict on the claim is withheld, because {claim['why']}."
    estimates = [effect["estimate"] for effect in claim["effects"].values()]
    opening = {
        "holds": "The claim holds: the effect is clear under every wording tried",
        "flips": "The claim flips: the effect is clear in both directions, depending on the wording",
        "unresolved": "The claim is unresolved: the effect is not clear under every wording",
    }[claim["verdict"]]
    if claim["verdict"] == "unresolved" and claim["contradicted"]:
        opening = "The claim is unresolved, and under at least one wording the effect clearly runs the other way"
    size = {"matters": "clearly above", "too small": "clearly below", "unclear": "not shown to be everywhere above"}
    return (
        f"{opening}{if_forced(claim)}. Across {len(estimates)} wordings, {claim['higher']} minus {claim['lower']} "
        f"runs from {scale.number(min(estimates))} to {scale.gap(max(estimates))}, which is {size[claim['size']]} the "
        f"smallest effect that matters ({scale.gap(claim['smallest_effect'])})."
    )


def describe_modes(cells: Iterable[CellResult]) -> str:
    """How the answers were got. A decision whose answers cannot be listed is never asked in choice mode."""
    counts, forced = Counter[str](), ""
    for cell in cells:
        forced = forced or if_forced(cell).removeprefix(",")
        counts.update(cell.get("modes") or {cell["mode"]: cell["decisions"]} if "mode" in cell else cell.get("modes"))
    if len(used := (+counts or counts).most_common()) == 1:
        return f"{used[0][0]} mode{forced}"
    return " and ".join(f"{mode} mode ({count:,} decisions)" for mode, count in used) + forced


def describe_replies(cells: Mapping[str, CellResult]) -> Iterator[str]:
    counts = [
        (cell.get("fallbacks", 0), cell.get("retries", 0), cell.get("only_thinking", 0), cell.get("decisions", 0))
        for cell in cells.values()
    ]
    fallbacks, retries, thinking, decisions = map(sum, zip(*counts, strict=True))
    yield (
        f"{fallbacks:,} of {decisions:,} decisions got no usable reply."
        + f" {retries:,} were asked again after a failed reply." * bool(retries)
        + f" {thinking:,} replies held only thinking." * bool(thinking)
    )
    if off := sum(cell.get("off_the_list", 0) for cell in cells.values()):
        yield (
            f"{off:,} replies seem to give none of the answers that their prompt lists. The program got them as they "
            "were, so check what it makes of those."
        )
    yield from describe_shares(cells)


def describe_shares(cells: Mapping[str, CellResult]) -> Iterator[str]:
    if shares := {name: share for name, cell in cells.items() if (share := cell.get("option_share")) is not None}:
        spread = "is whole" if min(shares.values()) >= WHOLE_SHARE else f"runs {extremes(shares, RATE)}"
        yield f"The options' share of the model's probability {spread}."
