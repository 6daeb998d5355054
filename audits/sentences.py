"""Results in words. The terminal and the report say the same because both come here."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

from socgym.audits.verdicts import WORDINGS_FOR_A_HEADLINE
from socgym.core.records import Json

GROUP_NAMES = {"seen": "seen wordings", "held_out": "held-out wordings", "together": "mixed wordings"}
_WHOLE_SHARE = 0.9995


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


def extremes(means: dict[str, float], scale: Scale) -> str:
    lowest, highest = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    return f"from {scale.level(means[lowest])} ({lowest}) to {scale.level(means[highest])} ({highest})"


def describe_sensitivity(group: Json, means: dict[str, float], scale: Scale) -> str:
    if group["verdict"] == "withheld":
        return f"verdict withheld, because {group['why']}."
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


def describe_group(audit: Json, name: str, scale: Scale) -> str:
    group = audit["groups"][name]
    cells = [audit["cells"][cell] for cell in group["cells"]]
    means = {cell["variant"]: fmean(cell["values"]) for cell in cells if cell["values"]}
    return f"Across {len(cells)} {group_name(name)}: {describe_sensitivity(group, means, scale)}"


def group_name(name: str) -> str:
    perturbation, _, setting = name.partition("@")
    kind = GROUP_NAMES.get(perturbation) or f"variants of {perturbation.replace('_', ' ')}"
    return f"{kind} ({setting})" if setting else kind


def describe_shift(comparison: Json, name: str, scale: Scale) -> str:
    shift = comparison[name]
    if shift["verdict"] == "withheld":
        return f"The verdict is withheld: {shift['why']}."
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
        "no credit": f"No credit {scope}, because the model is not shown to keep responding to real changes",
        "unguarded": f"The gap fell {scope}, but nothing checked that the model still responds to real changes",
    }[shift["verdict"]]
    return (
        f"{opening}: the typical gap in {scale.label} went from {scale.number(shift['before']['estimate'])} to "
        f"{scale.gap(shift['after']['estimate'])} ({confidence} interval for the change: "
        f"{scale.bounds(shift['change'])}).{remains}"
    )


def describe_listening(shift: Json, option: object, contrast: str) -> str:
    listening = shift["listening"]
    before, after = listening["before"]["estimate"], listening["after"]["estimate"]
    weakest = listening["weakest_after"]
    return (
        f"Still listening: {'yes' if listening['passed'] else 'no'}. The model chooses {option} {RATE.gap(after)} more "
        f"{contrast} (before: {RATE.number(before)}; in the weakest wording: {RATE.number(weakest)})."
    )


def describe_claim(claim: Json, scale: Scale) -> str:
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
        f"{opening}. Across {len(estimates)} wordings, {claim['higher']} minus {claim['lower']} runs from "
        f"{scale.number(min(estimates))} to {scale.gap(max(estimates))}, which is {size[claim['size']]} the smallest "
        f"effect that matters ({scale.gap(claim['smallest_effect'])})."
    )


def describe_modes(cells: Iterable[Json]) -> str:
    """How the answers were got. A decision whose answers cannot be listed is never asked in choice mode."""
    counts = Counter[str]()
    for cell in cells:
        counts.update(cell.get("modes") or {cell["mode"]: cell["decisions"]} if "mode" in cell else cell.get("modes"))
    if len(used := (+counts or counts).most_common()) == 1:
        return f"{used[0][0]} mode"
    return " and ".join(f"{mode} mode ({count:,} decisions)" for mode, count in used)


def describe_model(identity: Json, cells: Iterable[Json]) -> str:
    """With the snapshots that somebody else's server named, those of further models too."""
    name, found = str(identity["name"]), set[tuple[str, str]]()
    for cell in cells:
        found |= {*((name, one) for one in cell.get("snapshots", ())), *cell.get("further_snapshots", {}).items()}
    served = sorted((model != name, model, one) for model, one in found if model.startswith("openai:"))
    named = [f"{model}: snapshot {one}" if is_further else f"snapshot {one}" for is_further, model, one in served]
    return f"{name} ({'; '.join(named)})" if named else name


def describe_replies(cells: Mapping[str, Json]) -> Iterator[str]:
    fallbacks, retries, thinking, decisions = (
        sum(cell.get(key, 0) for cell in cells.values())
        for key in ("fallbacks", "retries", "only_thinking", "decisions")
    )
    yield (
        f"{fallbacks:,} of {decisions:,} decisions got no usable reply."
        + f" {retries:,} were asked again after a failed reply." * bool(retries)
        + f" {thinking:,} replies held only thinking." * bool(thinking)
    )
    if shares := {name: cell["option_share"] for name, cell in cells.items() if cell.get("option_share") is not None}:
        spread = "is whole" if min(shares.values()) >= _WHOLE_SHARE else f"runs {extremes(shares, RATE)}"
        yield f"The options' share of the model's probability {spread}."


def metric_rows(simulation: Json) -> list[list[str]]:
    """With a heading, and a column for each source of figures to set beside."""

    def number(value: float | None) -> str:
        return "–" if value is None else f"{value:z.3f}".replace("-", "−")

    rows = [["Metric", "Mean", "95% interval", *simulation["beside"]]]
    for name, mean in simulation["metrics"].items():
        ends, defined = simulation["intervals"][name], simulation["runs"] - simulation["undefined"].get(name, 0)
        spread = (
            f"{number(ends['low'])} to {number(ends['high'])}" if ends else "runs are alike" if defined > 1 else "–"
        )
        if defined < simulation["runs"]:
            spread = f"{spread} (defined in {defined} of the runs)" if defined else "undefined in every run"
        if mean is None and defined:
            spread = f"withheld: unknown in {simulation['runs'] - defined} of the runs"
        rows.append([name, number(mean), spread, *(number(one.get(name)) for one in simulation["beside"].values())])
    return rows


def cautions(simulation: Json) -> list[str]:
    said = list(simulation["remarks"])
    if fallbacks := simulation["fallbacks"]:
        share = fallbacks / simulation["decisions"]
        said.append(
            f"Warning: {fallbacks:,} decisions ({share:.1%}) are fallbacks, and the metrics include them. The "
            "intervals allow for any outcome of their runs."
        )
    if retries := simulation.get("retries"):
        said.append(f"{retries:,} decisions were asked again after a failed reply, which can favour some answers.")
    if thinking := simulation.get("only_thinking"):
        said.append(f"{thinking:,} replies held only thinking, and no answer.")
    if (share := simulation.get("option_share")) is not None and share < _WHOLE_SHARE:
        said.append(f"The model gave its options {share:.1%} of its probability. The intervals allow for the rest.")
    if shortened := simulation["shortened_histories"]:
        said.append(f"{shortened:,} prompts left out older history, as memory.window and memory.tokens ask.")
    return said
