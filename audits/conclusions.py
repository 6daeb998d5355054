"""What a suite's runs add up to: a verdict for each group, perturbation and claim."""

from socgym.audits import verdicts
from socgym.audits.design import Design
from socgym.audits.results import WORDING_SETS, assess, assess_claim, difference
from socgym.core.records import Json


def assess_group(design: Design, audit: Json, name: str) -> Json:
    """All of a suite's perturbations share one chance of a false alarm; the seen and held-out sets have their own."""
    group = design.groups[name]
    own = group["perturbation"]
    sharing = [
        g for g in design.groups.values() if g["perturbation"] == own or not {own, g["perturbation"]} & {*WORDING_SETS}
    ]
    return {**group, **assess(audit, group["cells"], len(sharing))}


def conclude(design: Design, audit: Json) -> Json:
    groups = {name: assess_group(design, audit, name) for name in design.groups}
    control = design.control and {"cells": design.control, **difference(audit, *design.control)}
    # A model that ignores a real change ignores wording too, and earns nothing by it.
    for group in groups.values() if control and not control["moved"] else ():
        if group["verdict"] == "stable":
            group |= {"verdict": "inconclusive", "why": "the control is not shown to move the outcome"}
    perturbations = {}
    for name, about in design.perturbations.items():
        parts = [group["verdict"] for group in groups.values() if group["perturbation"] == name]
        perturbations[name] = {**about, "verdict": verdicts.combined(parts)}
    for name in perturbations.get("together", {}).get("mixes", ()):
        why = "it was sampled together with others, so its own part is unknown"
        perturbations[name] |= {"verdict": "inconclusive", "why": why, "mixed": True}
    wordings = [about for about in perturbations.values() if about["kind"] == "equivalent" and "mixed" not in about]
    return {
        "groups": groups,
        "perturbations": perturbations,
        "verdict": verdicts.combined([about["verdict"] for about in wordings]),
        "control": control,
        "noise_floor": design.noise_floor and {"cells": design.noise_floor, **difference(audit, *design.noise_floor)},
        "claim": _claim(design, audit),
    }


def is_settled(conclusions: Json) -> bool:
    """Whether more seeds could not turn an open verdict into a closed one."""
    return (
        all(group["verdict"] != "inconclusive" and "in_doubt" not in group for group in conclusions["groups"].values())
        and (not (claim := conclusions["claim"]) or (claim["verdict"] != "unresolved" and "in_doubt" not in claim))
        and (not conclusions["control"] or conclusions["control"]["moved"])
    )


def _claim(design: Design, audit: Json) -> Json | None:
    claim = design.suite.claim
    if claim is None:
        return None
    higher, lower = claim.contrast if claim.direction == "higher" else claim.contrast[::-1]
    names = {(cell.variant, cell.setting): name for name, cell in design.cells.items()}
    smallest = claim.smallest_effect or audit["outcome"]["margin"]

    def under(cells: list[str]) -> Json:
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
    return {
        "higher": higher,
        "lower": lower,
        "smallest_effect": smallest,
        **under([name for name in wordings if name not in redesigned]),
        "scope": {name: under([design.baselines[higher], *cells]) for name, cells in redesigns.items()},
    }
