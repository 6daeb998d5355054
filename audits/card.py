"""The audit card: each dimension's verdict, what may be claimed, and a methods paragraph."""

from collections.abc import Collection, Iterator
from pathlib import Path

from socgym.audits.guard.report import describe_collapses, responds_to_nothing
from socgym.audits.recommendations import recommended
from socgym.audits.result_types import AuditResult, Card, CardRow, PerturbationResult
from socgym.audits.results import LEAST_FORCED_SHARE, forcing
from socgym.audits.sentences import Scale, describe_claim, describe_modes, describe_sampling, describe_shares, if_forced
from socgym.audits.suite import Suite
from socgym.audits.taxonomy import DIMENSIONS
from socgym.models.served.snapshots import describe_model
from socgym.stats.conventions import MOST_FALLBACKS

_HEADLINES = {
    "sensitive": "The {outcome} is sensitive to wordings that should not matter.",
    "stable": "The {outcome} is stable, within {margin}, across the wordings tried.",
    "inconclusive": "The audit is inconclusive: the {outcome} is shown neither to move with wording nor to be stable.",
    "withheld": "The verdict is withheld, because {why}.",
    "unaudited": "No equivalent wording was tried, so sensitivity to wording is unaudited.",
}


def audit_card(suite: Suite, audit: AuditResult) -> Card:
    scale, wanted = Scale(**audit["outcome"]), recommended(suite)
    rows = [_row(audit, name, about, wanted) for name, about in audit["perturbations"].items()]
    listed = {row["dimension"] for row in rows}
    rows += [_unaudited(name, name, wanted) for name in DIMENSIONS if name not in listed]
    why = next((row["why"] for row in rows if (row["kind"], row["verdict"]) == ("equivalent", "withheld")), None)
    headline = _HEADLINES[audit["verdict"]].format(outcome=scale.label, margin=scale.gap(scale.margin), why=why)
    if audit["verdict"] not in ("withheld", "unaudited"):
        headline = f"{headline.removesuffix('.')}{if_forced(forcing(audit, audit['cells']))}."
    collapses = describe_collapses(audit)
    if audit["verdict"] == "stable" and not collapses and responds_to_nothing(audit.get("guard", {})):
        headline += " But the model is not shown to respond to any real change either."
    return {
        "headline": " ".join([*collapses, headline]),
        "claim": describe_claim(audit["claim"], scale) if audit["claim"] else None,
        "dimensions": rows,
        "may_claim": list(_what_may_be_claimed(suite, audit, rows, scale)),
        "methods": _methods(suite, audit, scale),
    }


def _unaudited(name: str, dimension: str | None, wanted: Collection[str]) -> CardRow:
    return {
        "name": name,
        "dimension": dimension,
        "kind": None,
        "verdict": "unaudited",
        "typical_gap": None,
        "worst_gap": None,
        "why": "not in the suite",
        "family": DIMENSIONS[dimension].family if dimension else "",
        "recommended": dimension in wanted,
    }


def _row(audit: AuditResult, name: str, about: PerturbationResult, wanted: Collection[str]) -> CardRow:
    groups = [group for group in audit["groups"].values() if group["perturbation"] == name]
    whys = (group["why"] for group in groups if "why" in group and group["verdict"] == about["verdict"])
    row = _unaudited(name, about["dimension"], wanted)
    row |= {"kind": about["kind"], "verdict": about["verdict"], "why": about.get("why") or next(whys, None)}
    if not (measured := [(group["typical_gap"], group) for group in groups if group["typical_gap"]]):
        return {**row, "setting": None}
    gap, widest = max(measured, key=lambda one: one[0]["estimate"])
    return {**row, "typical_gap": gap, "worst_gap": widest["worst_gap"], "setting": widest["setting"]}


def _names(names: list[str]) -> str:
    return ", ".join(name.replace("_", " ") for name in names)


def _what_may_be_claimed(suite: Suite, audit: AuditResult, rows: list[CardRow], scale: Scale) -> Iterator[str]:
    def those(verdict: str, *, equivalent: bool) -> str:
        return _names(
            [r["name"] for r in rows if r["verdict"] == verdict and (r["kind"] == "equivalent") == equivalent]
        )

    claim, control = audit["claim"], audit["control"]
    if claim and claim["verdict"] == "holds" and len(claim["effects"]) == 1:
        yield "The effect is shown in the baseline wording only, since no equivalent wording was tried."
    elif claim and claim["verdict"] == "holds":
        yield "The direction of the effect may be claimed, under the wordings tried."
    elif claim:
        yield "The effect may not be claimed as stated."
    if claim and (limits := _names([name for name, one in claim["scope"].items() if one["verdict"] != "holds"])):
        yield f"The effect is not shown to hold across changes of {limits}."
    if sensitive := those("sensitive", equivalent=True):
        yield f"The {scale.label} is implementation-sensitive ({sensitive}): report its range, not one figure."
    if control and not control["moved"]:
        yield "No stability may be claimed: the control is not shown to move the outcome, so the model may be deaf."
    elif stable := those("stable", equivalent=True):
        caveat = "" if control else " The suite has no control, so this does not show that the model is listening."
        yield f"The {scale.label} may be called stable, within {scale.gap(scale.margin)}, under: {stable}.{caveat}"
    if unclear := those("inconclusive", equivalent=True):
        yield f"Nothing may be claimed either way about: {unclear}."
    if scope := those("sensitive", equivalent=False):
        yield f"The result depends on {scope}. These are real changes, so that limits its scope and is no fault."
    audited = {row["dimension"] for row in rows if row["verdict"] not in ("unaudited", "withheld")}
    if missing := _names([dimension for dimension in recommended(suite) if dimension not in audited]):
        yield f"Report as unaudited, though this kind of claim calls for them: {missing}."
    if not any("model" in changes for changes in audit["variants"].values()):
        yield f"All of this concerns {audit['model']['name']} alone, and not LLM agents in general."


def _methods(suite: Suite, audit: AuditResult, scale: Scale) -> str:
    model, cells = audit["model"], audit["cells"].values()
    version = f" (revision {model['revision'][:12]})" if "revision" in model else ""
    adapter = f" with adapter {model['adapter']}" if model.get("adapter") else ""
    looks = ""
    if len(audit["looks"]) > 1:
        how = "planned" if suite.planned_looks else "taken, without a plan,"
        looks = f" Looks were {how} at {', '.join(map(str, audit['looks']))} seeds, each with an equal share of alpha."
    outside = " and of any probability outside the options. Intervals cover both."
    if forcing(audit, audit["cells"]):
        outside = (
            ". Intervals cover those. The result is conditional on the answer being one of the options, and the "
            f"verdict is withheld if any condition gives them under {LEAST_FORCED_SHARE:.0%} of the probability. "
            + " ".join(describe_shares(audit["cells"]))
        ).rstrip()
    tried = _names([name for name, about in audit["perturbations"].items() if about["verdict"] != "unaudited"])
    count = sum(cell.get("off_the_list", 0) for cell in cells)
    off = f" Another {count:,} replies gave none of the listed answers, and went to the program as they were." * bool(
        count
    )
    return (
        f"We audited the {_names([Path(suite.scenario).stem])} simulation on {describe_model(model, cells)}{version}"
        f"{adapter} with socgym, following TRAILS (Ye et al., 2026). Answers were obtained in {describe_modes(cells)} "
        f"{describe_sampling(suite.as_json())}. We varied {tried} in a "
        f"{suite.design.replace('_', '-')} design of {len(cells)} conditions, with {audit['seeds']} runs each on "
        f"shared seeds; the suite (hash {audit['suite_hash']}) was recorded before those runs.{looks} The unit of "
        f"analysis is the run. A perturbation is sensitive if some pair of its variants differs in {scale.label} "
        "(t intervals, paired by seed and widened for skewed and two-peaked runs, Bonferroni-corrected over pairs, "
        "situations and perturbations, alpha "
        f"{audit['alpha']:.3g}), and stable if every pair is within {scale.gap(scale.margin)} by an equivalence test, "
        "with enough runs to have seen a rare collapse. "
        "The typical gap is the root of the noise-corrected mean squared difference between two variants. Pairwise "
        "tables give Welch intervals, Cohen's d and two-sided Mann–Whitney tests, Holm-corrected within each "
        f"perturbation and metric. Of {sum(cell['decisions'] for cell in cells):,} decisions, "
        f"{sum(cell.get('retries', 0) for cell in cells):,} were asked again after a failed reply, and "
        f"{sum(cell['fallbacks'] for cell in cells):,} got no usable one and took a marked fallback.{off} "
        f"A verdict is withheld above {MOST_FALLBACKS:.0%} fallbacks in any condition, and unless it survives the "
        f"worst outcomes of the runs that those touched{outside}"
    )
