"""What an audit will cost, what it can detect and what it lacks, before anything is spent."""

import math
from typing import TypedDict

from socgym.audits.design import Design
from socgym.audits.guard.asking import Guarding
from socgym.audits.people import prompts_for_people
from socgym.audits.price import Computed, Price
from socgym.audits.recommendations import recommended
from socgym.audits.result_types import OutcomeScale, PerturbationResult
from socgym.audits.results import WORDING_SETS
from socgym.audits.sharing import USUAL_REPLY_TOKENS, new_share
from socgym.audits.suite import Suite
from socgym.audits.templates import calls_to_rank
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.models.settings import Prices
from socgym.stats.conventions import ALPHA
from socgym.stats.interval import t_quantile

_POWER = 0.8
# The spread of one run's outcome, as a share of the range: runs that end at either extreme, and runs that cluster.
SPREADS = {"two_peaked": 0.5, "clustered": 0.15}


class Cost(TypedDict):
    runs: int
    calls: int
    prompt_tokens: int
    reply_tokens: int
    cost: float


class Look(Cost):
    seeds: int
    smallest_detectable_gap: dict[str, float]


class Recommendation(TypedDict):
    heuristic: str
    perturbation: str
    advice: str


class AuditPlan(Look):
    """Its own figures are those of the last look."""

    suite_hash: str
    outcome: OutcomeScale
    cells: int
    perturbations: dict[str, PerturbationResult]
    recommendations: list[Recommendation]
    looks: list[Look]


def plan(suite: Suite, prices: Prices) -> AuditPlan:
    design = Design(suite)
    low, high = design.ranges()[suite.outcome_name]
    most_cells = max(len(group["cells"]) for group in design.groups.values())
    shared = sum(group["perturbation"] not in WORDING_SETS for group in design.groups.values())
    alpha = ALPHA / len(suite.looks) / max(shared, len(design.settings))
    looks: list[Look] = [
        {
            "seeds": seeds,
            **cost(design, seeds, prices),
            "smallest_detectable_gap": {
                name: detectable_gap(seeds, most_cells, spread, alpha) * (high - low)
                for name, spread in SPREADS.items()
            },
        }
        for seeds in suite.looks
    ]
    return {
        "suite_hash": digest(suite.resolved()),
        "outcome": design.outcome(),
        "cells": len(design.cells),
        "perturbations": design.perturbations,
        "recommendations": _recommendations(design),
        **looks[-1],
        "looks": looks,
    }


def detectable_gap(seeds: int, variants: int, spread: float, alpha: float) -> float:
    """The gap that is called sensitive four times in five, if sharing seeds removes no noise."""
    reach = float(t_quantile(alpha / (variants * (variants - 1)), seeds - 1) + t_quantile(1 - _POWER, seeds - 1))
    # Each variant's extra run lies about two spreads out.
    return min(reach * spread * math.sqrt(2 * (seeds + 4)) / seeds, 1)


def cost(design: Design, seeds: int, prices: Prices) -> Cost:
    """From a rehearsal of each cell. Replies count at their limit; retries and the cache's savings do not count."""
    suite, guarding = design.suite, Guarding(design)
    probed = {name for group in design.wording_groups().values() for name in group["cells"]}
    calls = prompt = reply = 0.0
    for name, cell in design.cells.items():
        run = design.rehearsal(cell.condition)
        (scored, drawn), is_own = guarding.calls(name), not cell.model
        asked = seeds * run.calls + scored + drawn + is_own * (suite.probe * (name in probed) + suite.free_replies)
        written = seeds * run.written + drawn + is_own * suite.free_replies
        calls += asked
        prompt += asked * run.tokens / max(run.calls, 1)
        reply += written * run.tokens_a_reply
    if suite.is_program:
        run = design.rehearsal(suite.baseline)
        asked = calls_to_rank(run.texts, len(design.equivalent_wordings()), suite.template_replies)
        calls, prompt = calls + asked, prompt + asked * run.tokens / max(run.calls, 1)
        reply += asked * run.tokens_a_reply
    if asked := prompts_for_people(suite.baseline):
        run = design.rehearsal(suite.baseline)
        calls, prompt = calls + asked, prompt + asked * run.tokens / max(run.calls, 1)
    return {
        "runs": seeds * len(design.cells),
        "calls": round(calls),
        "prompt_tokens": round(prompt),
        "reply_tokens": round(reply),
        "cost": prices.of(prompt, reply),
    }


def price_of(design: Design, prices: Prices) -> Price:
    """Of the last look. The guard asks in pairs that differ in one thing, so half of its tokens count as new."""
    seeds, conditions = design.suite.looks[-1], [cell.condition for cell in design.cells.values()]
    whole, run = cost(design, seeds, prices), design.rehearsal(design.suite.baseline)
    played = seeds * sum(design.rehearsal(one).tokens for one in conditions)
    read = played * new_share(conditions, seeds) + (whole["prompt_tokens"] - played) / 2
    written = whole["reply_tokens"] * min(USUAL_REPLY_TOKENS / run.tokens_a_reply, 1)
    return Price(**whole, expected=Computed(read, written))


def _recommendations(design: Design) -> list[Recommendation]:
    suite = design.suite
    listed = {about["dimension"] for about in design.perturbations.values()}
    advice: list[Recommendation] = [
        {"heuristic": "match the claim", "perturbation": dimension, "advice": _advise(suite, dimension, reason)}
        for dimension, reason in recommended(suite).items()
        if dimension not in listed
    ]
    for name, about in design.perturbations.items():
        sizes = [len(group["cells"]) for group in design.groups.values() if group["perturbation"] == name]
        if sizes and max(sizes) < 3 and about["dimension"] != "option_order":
            text = "two variants are weak evidence; add a third"
            advice.append({"heuristic": "span a range", "perturbation": name, "advice": text})
    if not any(cell.model for cell in design.cells.values()):
        general = suite.claim and suite.claim.general
        text = "the claim is general, so add" if general else "to speak of more than this model, add"
        advice.append(
            {
                "heuristic": "cross model families",
                "perturbation": "model_substrate",
                "advice": f"{text} a variant {{model: NAME}}",
            }
        )
    return advice


def _advise(suite: Suite, dimension: str, reason: str) -> str:
    alone = {"perturbations": [dimension], "seen": {}, "held_out": {}, "design": "one_at_a_time"}
    try:
        Design(Suite.parse(suite.as_json() | alone, "the suite"))
    except SocgymError:
        return f"{reason}, but it has no ready variants here: write some, or report it as unaudited"
    return f"add it, because {reason}"
