"""The audit card: each dimension's verdict, what may be claimed, and a methods paragraph."""

from collections.abc import Iterator
from pathlib import Path

from socgym.audits import verdicts
from socgym.audits.recommendations import recommended
from socgym.audits.sentences import Scale, describe_claim, describe_model, describe_modes
from socgym.audits.suite import Suite
from socgym.audits.taxonomy import DIMENSIONS
from socgym.core.records import Json

_HEADLINES = {
    "sensitive": "The {outcome} is sensitive to wordings that should not matter.",
    "stable": "The {outcome} is stable, within {margin}, across the wordings tried.",
    "inconclusive": "The audit is inconclusive: the {outcome} is shown neither to move with wording nor to be stable.",
    "withheld": "The verdict is withheld, because {why}.",
    "unaudited": "No equivalent wording was tried, so sensitivity to wording is unaudited.",
}


def audit_card(suite: Suite, audit: Json) -> Json:
    scale, wanted = Scale(**audit["outcome"]), recommended(suite)
    rows = []
    for name, about in audit["perturbations"].items():
        groups = [group for group in audit["groups"].values() if group["perturbation"] == name]
        widest: Json = max(
            (g for g in groups if g["typical_gap"]), key=lambda g: g["typical_gap"]["estimate"], default={}
        )
        why = about.get("why") or next(
            (g["why"] for g in groups if "why" in g and g["verdict"] == about["verdict"]), None
        )
        gaps = {key: widest.get(key) for key in ("typical_gap", "worst_gap", "setting")}
        rows.append({"name": name, **{key: about[key] for key in ("dimension", "kind", "verdict")}, **gaps, "why": why})
    listed = {row["dimension"] for row in rows}
    blank = {"kind": None, "verdict": "unaudited", "typical_gap": None, "worst_gap": None, "why": "not in the suite"}
    rows += [{"name": name, "dimension": name, **blank} for name in DIMENSIONS if name not in listed]
    for row in rows:
        row["family"] = DIMENSIONS[row["dimension"]].family if row["dimension"] else ""
        row["recommended"] = row["dimension"] in wanted
    why = next((row["why"] for row in rows if (row["kind"], row["verdict"]) == ("equivalent", "withheld")), None)
    return {
        "headline": _HEADLINES[audit["verdict"]].format(outcome=scale.label, margin=scale.gap(scale.margin), why=why),
        "claim": audit["claim"] and describe_claim(audit["claim"], scale),
        "dimensions": rows,
        "may_claim": list(_what_may_be_claimed(suite, audit, rows, scale)),
        "methods": _methods(suite, audit, scale),
    }


def _names(names: list[str]) -> str:
    return ", ".join(name.replace("_", " ") for name in names)


def _what_may_be_claimed(suite: Suite, audit: Json, rows: list[Json], scale: Scale) -> Iterator[str]:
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


def _methods(suite: Suite, audit: Json, scale: Scale) -> str:
    model, cells = audit["model"], audit["cells"].values()
    version = f" (revision {model['revision'][:12]})" if "revision" in model else ""
    adapter = f" with adapter {model['adapter']}" if model.get("adapter") else ""
    looks = ""
    if len(audit["looks"]) > 1:
        how = "planned" if suite.planned_looks else "taken, without a plan,"
        looks = f" Looks were {how} at {', '.join(map(str, audit['looks']))} seeds, each with an equal share of alpha."
    tried = _names([name for name, about in audit["perturbations"].items() if about["verdict"] != "unaudited"])
    return (
        f"We audited the {_names([Path(suite.scenario).stem])} simulation on {describe_model(model, cells)}{version}"
        f"{adapter} with socgym, following TRAILS (Ye et al., 2026). Answers were obtained in {describe_modes(cells)} "
        f"at temperature {suite.sampling.temperature:g} and top-p {suite.sampling.top_p:g}. We varied {tried} in a "
        f"{suite.design.replace('_', '-')} design of {len(cells)} conditions, with {audit['seeds']} runs each on "
        f"shared seeds; the suite (hash {audit['suite_hash']}) was recorded before those runs.{looks} The unit of "
        f"analysis is the run. A perturbation is sensitive if some pair of its variants differs in {scale.label} "
        "(t intervals, paired by seed and widened for skewed and two-peaked runs, Bonferroni-corrected over pairs, "
        "settings and perturbations, alpha "
        f"{audit['alpha']:.3g}), and stable if every pair is within {scale.gap(scale.margin)} by an equivalence test, "
        "with enough runs to have seen a rare collapse. "
        "The typical gap is the root of the noise-corrected mean squared difference between two variants. Pairwise "
        "tables give Welch intervals, Cohen's d and two-sided Mann–Whitney tests, Holm-corrected within each "
        f"perturbation and metric. Of {sum(cell['decisions'] for cell in cells):,} decisions, "
        f"{sum(cell.get('retries', 0) for cell in cells):,} were asked again after a failed reply, and "
        f"{sum(cell['fallbacks'] for cell in cells):,} got no usable one and took a marked fallback. A verdict is "
        f"withheld above {verdicts.MOST_FALLBACKS:.0%} fallbacks in any condition, and unless it survives the worst "
        "outcomes of the runs that those touched and of any probability outside the options. Intervals cover both."
    )
