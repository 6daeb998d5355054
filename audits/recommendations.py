"""Which dimensions a claim calls for, by the three heuristics of TRAILS."""

from socgym.audits.suite import Suite
from socgym.audits.taxonomy import DIMENSIONS

_BY_MECHANISM = {
    "disposition": ["formatting", "persona_wording", "framing", "agent_specification"],
    "memory": ["memory_representation", "context_window", "metadata", "memory_and_temporality"],
    "interaction": ["seed_turn", "turn_order", "agent_naming", "interaction_protocol"],
    "intervention": ["moderation_framing", "role_placement", "intervention_design"],
    "structure": ["environment_structure", "population_and_scale"],
}
_TYPES = ["exploratory", "mechanism", "policy"]
_BY_STRENGTH = [
    ["formatting", "option_order", "instruction_order", "model_substrate"],
    [
        "role_placement",
        "persona_wording",
        "memory_representation",
        "agent_specification",
        "memory_and_temporality",
        "interaction_protocol",
        "environment_structure",
    ],
    list(DIMENSIONS),
]


def recommended(suite: Suite) -> dict[str, str]:
    """Dimensions, each with the reason for it."""
    claim = suite.claim
    reasons: dict[str, str] = {}
    for mechanism in claim.mechanism if claim else ():
        reasons |= dict.fromkeys(_BY_MECHANISM[mechanism], f"it bears on the claim's mechanism ({mechanism})")
    strength = _TYPES.index(claim.type) if claim else 0
    levels = ["every claim needs it", "a mechanism claim needs it", "a policy claim needs it"][: strength + 1]
    levels += ["the stakes are high"] * (suite.stakes == "high")
    levels += ["the simulation is driven by emergence"] * (suite.complexity == "emergent")
    for dimensions, reason in zip(_BY_STRENGTH, levels, strict=False):
        reasons = dict.fromkeys(dimensions, reason) | reasons
    if suite.complexity != "goal_structured":
        reasons = (
            dict.fromkeys(["seed_turn", "turn_order"], "open-ended interaction depends on how it starts") | reasons
        )
    return {dimension: reasons[dimension] for dimension in DIMENSIONS if dimension in reasons}
