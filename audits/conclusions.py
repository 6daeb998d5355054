"""What a suite's runs add up to: a verdict for each group, perturbation and claim."""

from typing import cast

from socgym.audits import verdicts
from socgym.audits.design import Design
from socgym.audits.result_types import (
    ClaimResult,
    ClaimVerdict,
    Conclusions,
    Difference,
    GroupResult,
    PerturbationResult,
    Played,
)
from socgym.audits.results import WORDING_SETS, assess, assess_claim, claimed, difference, forcing
from socgym.audits.taxonomy import UNTOUCHED


def assess_group(design: Design, audit: Played, name: str) -> GroupResult:
    """All of a suite's perturbations share one chance of a false alarm; the seen and held-out sets have their own."""
    group = design.groups[name]
    own = group["perturbation"]
    is_wording = design.perturbations[own]["kind"] == "equivalent"
    if is_wording and all(audit["cells"][cell].get("reworded") == 0 for cell in group["cells"]):
        return cast(GroupResult, {**group, **verdicts.withheld(UNTOUCHED), "verdict": "unaudited"})
    sharing = [
        g for g in design.groups.values() if g["perturbation"] == own or not {own, g["perturbation"]} & {*WORDING_SETS}
    ]
    return cast(GroupResult, {**group, **assess(audit, group["cells"], len(sharing)), **forcing(audit, group["cells"])})


def conclude(design: Design, audit: Played) -> Conclusions:
    groups = {name: assess_group(design, audit, name) for name in design.groups}
    control = _check(audit, design.control)
    # A model that ignores a real change ignores wording too, and earns nothing by it.
    for group in groups.values() if control and not control["moved"] else ():
        if group["verdict"] == "stable":
            group |= {"verdict": "inconclusive", "why": "the control is not shown to move the outcome"}
    perturbations: dict[str, PerturbationResult] = {}
    for name, about in design.perturbations.items():
        parts = [group["verdict"] for group in groups.values() if group["perturbation"] == name]
        perturbations[name] = {**about, "verdict": verdicts.combined(parts)}
    for name in perturbations["together"].get("mixes", ()) if "together" in perturbations else ():
        why = "it was sampled together with others, so its own part is unknown"
        perturbations[name] |= {"verdict": "inconclusive", "why": why, "mixed": True}
    wordings = [about for about in perturbations.values() if about["kind"] == "equivalent" and "mixed" not in about]
    return {
        "groups": groups,
        "perturbations": perturbations,
        "verdict": verdicts.combined([about["verdict"] for about in wordings]),
        "control": control,
        "noise_floor": _check(audit, design.noise_floor),
        "claim": _claim(design, audit),
    }


def _check(audit: Played, cells: list[str] | None) -> Difference | None:
    return {"cells": cells, **difference(audit, *cells)} if cells else None


def is_settled(conclusions: Conclusions) -> bool:
    """Whether more seeds could not turn an open verdict into a closed one."""
    return (
        all(group["verdict"] != "inconclusive" and "in_doubt" not in group for group in conclusions["groups"].values())
        and (not (claim := conclusions["claim"]) or (claim["verdict"] != "unresolved" and "in_doubt" not in claim))
        and (not conclusions["control"] or conclusions["control"]["moved"])
    )


def _claim(design: Design, audit: Played) -> ClaimResult | None:
    claim = design.suite.claim
    if claim is None:
        return None
    higher, lower = claim.contrast if claim.direction == "higher" else claim.contrast[::-1]
    names = {(cell.variant, cell.setting): name for name, cell in design.cells.items()}
    smallest = claim.smallest_effect or audit["outcome"]["margin"]

    def under(cells: list[str]) -> ClaimVerdict:
        variants = dict.fromkeys(design.cells[name].variant for name in cells)
        pairs = {v: (names[v, higher], names[v, lower]) for v in variants if {(v, higher), (v, lower)} <= names.keys()}
        return assess_claim(audit, pairs, smallest, audit["alpha"])

    wordings, redesigns = [design.baselines[higher]], dict[str, list[str]]()
    for group in design.groups.values():
        if design.perturbations[group["perturbation"]]["kind"] == "equivalent":
            wordings += group["cells"]
        else:
            redesigns.setdefault(group["perturbation"], []).extend(group["cells"][1:])
    redesigned = {name for cells in redesigns.values() for name in cells}
    found = claimed(under([name for name in wordings if name not in redesigned]), higher, lower, smallest)
    scope = {name: under([design.baselines[higher], *cells]) for name, cells in redesigns.items()}
    return {**found, **forcing(audit, audit["cells"]), "scope": scope}
