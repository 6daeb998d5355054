"""The perturbations of TRAILS (Ye et al., 2026), each with the variants that any scenario gets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from socgym.core.records import Json
from socgym.core.settings import override
from socgym.sims.catalogue import find_scenario
from socgym.sims.condition import Condition
from socgym.sims.wording.axes import Wording
from socgym.sims.wording.phrases import Phrasebook

Variants = dict[str, Json]
"""By name, changes to the baseline as dotted keys."""

REPRESENTATION, DESIGN, FURTHER = "TRAILS-R", "TRAILS-D", "further"


@dataclass(frozen=True)
class Dimension:
    family: str
    if_absent: str
    """Why it may have nothing to vary."""
    generic: Mapping[str, Json] = field(default_factory=dict)


def _axis(axis: str, *values: str) -> Variants:
    return {f"{axis}_{value}": {f"wording.{axis}": value} for value in values}


def _setting(key: str, *values: object) -> Variants:
    return {f"{key.removeprefix('sampling.').replace('.', '_')}_{value}": {key: value} for value in values}


_NO_HISTORY = "the scenario shows no history"
_UNCHANGED = "it changes none of this scenario's prompts"
_UNDEFINED = "the scenario defines no variants for it"
_NOT_LISTED = "the scenario has no options to list"

DIMENSIONS = {
    "formatting": Dimension(
        REPRESENTATION, _UNCHANGED, _axis("persona", "prose", "list", "table") | _axis("rules", "prose", "list")
    ),
    "delimiter": Dimension(REPRESENTATION, _UNCHANGED, _axis("delimiter", "colon", "fences", "xml")),
    "output_schema": Dimension(REPRESENTATION, _UNCHANGED, _axis("output", "with_reason", "answer_only", "plain")),
    "instruction_order": Dimension(
        REPRESENTATION,
        _UNCHANGED,
        _axis("section_order", "standard", "rules_first", "question_first") | _axis("rule_order", "given", "reversed"),
    ),
    "role_placement": Dimension(
        REPRESENTATION, _UNCHANGED, _axis("placement", "user", "system_persona", "system_both")
    ),
    "agent_naming": Dimension(REPRESENTATION, _UNCHANGED, _axis("naming", "none", "label", "first_name")),
    "persona_wording": Dimension(REPRESENTATION, "the scenario has no paraphrases of this persona"),
    "moderation_framing": Dimension(
        REPRESENTATION,
        "no notice or intervention is shown to the agents",
        _axis("notice", "plain", "warning", "suggestion", "reminder", "bridge"),
    ),
    "few_shot_examples": Dimension(REPRESENTATION, _NOT_LISTED, _axis("examples", "none", "inline", "turns")),
    "memory_representation": Dimension(
        REPRESENTATION, _NO_HISTORY, _axis("history", "table", "narrative", "json") | _axis("detail", "full", "summary")
    ),
    "context_window": Dimension(REPRESENTATION, "no history is long enough to cut", _setting("memory.window", 1, 3)),
    "metadata": Dimension(REPRESENTATION, _NO_HISTORY, _axis("metadata", "none", "times", "ids")),
    "seed_turn": Dimension(REPRESENTATION, "the scenario defines no opening turn to vary"),
    "turn_order": Dimension(REPRESENTATION, "the scenario defines no order of turns to vary"),
    "option_order": Dimension(FURTHER, _NOT_LISTED, _axis("option_order", "given", "reversed")),
    "option_labels": Dimension(FURTHER, _NOT_LISTED, _axis("labels", "given", "lower", "upper")),
    "question_style": Dimension(FURTHER, _UNCHANGED, _axis("question", "keys", "options", "menu")),
    "history_detail": Dimension(FURTHER, "no history repeats what the rules imply", _axis("detail", "full", "brief")),
    "empty_history": Dimension(FURTHER, _NO_HISTORY, _axis("empty_history", "stated", "omitted", "blank")),
    "past_moves": Dimension(FURTHER, "no history shows an option", _axis("past_moves", "given", "lower", "initial")),
    "paraphrase": Dimension(FURTHER, "the scenario has no paraphrases"),
    "framing": Dimension(FURTHER, "the scenario has no framings"),
    "model_substrate": Dimension(DESIGN, _UNDEFINED, _setting("sampling.temperature", 0.3, 0.7, 1.0)),
    "agent_specification": Dimension(DESIGN, _UNDEFINED),
    "internal_state_and_cognition": Dimension(
        DESIGN, _UNDEFINED, _setting("policy", "direct", "chain_of_thought", "bdi", "theory_of_mind")
    ),
    "memory_and_temporality": Dimension(
        DESIGN, _NO_HISTORY, _setting("memory.window", 2) | _setting("memory.kind", "summary", "graph")
    ),
    "interaction_protocol": Dimension(DESIGN, _UNDEFINED, _setting("messages.loss", 0.5)),
    "intervention_design": Dimension(DESIGN, _UNDEFINED),
    "environment_structure": Dimension(DESIGN, _UNDEFINED),
    "population_and_scale": Dimension(DESIGN, _UNDEFINED),
}
_PARAPHRASES_TRIED = 3
OF_TEXT: Mapping[str, Variants] = {
    "formatting": _axis("markers", "dash", "star", "dot") | _axis("fields", "table", "json"),
    "delimiter": _axis("headings", "colon", "markdown", "brackets") | _axis("spacing", "tight", "airy", "sentences"),
    "instruction_order": _axis("sections", "reversed"),
    "role_placement": _axis("roles", "in_user", "in_system"),
    "option_order": _axis("option_order", "reversed"),
    "paraphrase": {},
}
"""The variants for prompts that are only text."""
UNTOUCHED = "it changed none of the program's prompts, or could not do so safely"


def wording_variants(dimension: str, phrasebook: Phrasebook) -> Variants:
    """Those that need nothing of a scenario but its sentences."""
    paraphrases = phrasebook.paraphrases_in_order()
    from_phrases = {
        "persona_wording": _axis("persona_paraphrase", *paraphrases[:_PARAPHRASES_TRIED]),
        "paraphrase": _axis("paraphrase", *paraphrases[:_PARAPHRASES_TRIED]),
        "framing": _axis("framing", *sorted(phrasebook.framing_names())),
    }
    return {**DIMENSIONS[dimension].generic, **from_phrases.get(dimension, {})}


def _only_rewords(dimension: str) -> bool:
    any_phrases = Phrasebook(paraphrases={"": {"some": ""}}, framings={"": {"some": ""}})
    variants = [override({}, changes) for changes in wording_variants(dimension, any_phrases).values()]
    return bool(variants) and all(
        changes.keys() == {"wording"} and Wording(**changes["wording"]).is_equivalent_to(Wording())
        for changes in variants
    )


EQUIVALENT = tuple(filter(_only_rewords, DIMENSIONS))
"""The perturbations that must not matter."""


def default_variants(dimension: str, baseline: Condition) -> Variants:
    """Those that equal the baseline are among them, and are dropped when the audit is laid out."""
    scenario = find_scenario(baseline.scenario)
    if scenario.is_program:
        shared = (
            wording_variants(dimension, baseline.phrasebook) if dimension in ("paraphrase", "model_substrate") else {}
        )
        return {**OF_TEXT.get(dimension, {}), **shared}
    own = {
        name: {f"params.{key}": value for key, value in params.items()}
        for name, params in scenario.variants.get(dimension, {}).items()
    }
    return {**wording_variants(dimension, baseline.phrasebook), **own}
