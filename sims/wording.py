"""A wording is one value on each axis of how a decision is put into words."""

import random
from collections.abc import Collection, Mapping, Sequence
from typing import Self

from pydantic import ValidationInfo, field_validator

from socgym.core.errors import SocgymError, unknown
from socgym.core.settings import Settings
from socgym.sims.layouts import DELIMITERS, FACT_LAYOUTS, HISTORY_LAYOUTS
from socgym.sims.phrases import Phrasebook
from socgym.sims.questions import QUESTION_STYLES

Families = Mapping[str, Sequence[str]]
"""For some axes, a list of values. One value of one axis is a family of wordings."""

SECTION_ORDERS = {
    "standard": ("persona", "rules", "history", "situation", "question"),
    "rules_first": ("rules", "persona", "history", "situation", "question"),
    "persona_late": ("rules", "history", "situation", "persona", "question"),
    "history_early": ("persona", "history", "situation", "rules", "question"),
    "history_last": ("persona", "rules", "question", "history", "situation"),
    "question_first": ("question", "persona", "rules", "history", "situation"),
}
SYSTEM_SECTIONS = {
    "user": (),
    "system_persona": ("persona",),
    "system_rules": ("rules",),
    "system_both": ("persona", "rules"),
}
GENERIC_VALUES: dict[str, Collection[str]] = {
    "persona": FACT_LAYOUTS,
    "rules": FACT_LAYOUTS,
    "rule_order": ("given", "reversed"),
    "history": HISTORY_LAYOUTS,
    "detail": ("full", "brief", "summary"),
    "past_moves": ("given", "lower", "initial"),
    "delimiter": DELIMITERS,
    "section_order": SECTION_ORDERS,
    "placement": SYSTEM_SECTIONS,
    "question": QUESTION_STYLES,
    "option_order": ("given", "reversed"),
    "labels": ("given", "lower", "upper"),
    "output": ("with_reason", "answer_only"),
}
TREATMENT_AXES = ("framing",)


class Wording(Settings):
    persona: str = "prose"
    rules: str = "list"
    rule_order: str = "given"
    history: str = "table"
    detail: str = "full"
    past_moves: str = "given"
    delimiter: str = "colon"
    section_order: str = "standard"
    placement: str = "user"
    question: str = "keys"
    option_order: str = "given"
    labels: str = "given"
    output: str = "with_reason"
    paraphrase: str = "original"
    framing: str = "canonical"

    @field_validator(*GENERIC_VALUES)
    @classmethod
    def _known_value(cls, value: str, info: ValidationInfo) -> str:
        known = GENERIC_VALUES[str(info.field_name)]
        if value not in known:
            raise ValueError(unknown("value", value, known))
        return value

    def check_phrases(self, phrasebook: Phrasebook) -> None:
        for axis, known in (("paraphrase", phrasebook.paraphrase_names()), ("framing", phrasebook.framing_names())):
            if getattr(self, axis) not in known:
                raise SocgymError(unknown(axis, getattr(self, axis), known))

    def changes_from(self, other: "Wording") -> dict[str, str]:
        return {axis: value for axis, value in self if value != getattr(other, axis)}

    def is_equivalent_to(self, other: "Wording") -> bool:
        """Whether the difference between the two must not matter. Only such differences are trained away."""
        return not any(axis in TREATMENT_AXES for axis in self.changes_from(other))

    def describe(self, baseline: "Wording | None" = None) -> str:
        changes = self.changes_from(baseline or Wording())
        return ", ".join(f"{axis} {value}".replace("_", " ") for axis, value in changes.items()) or "the baseline"

    def vary(self, families: Families, rng: random.Random) -> Self:
        """This wording with a random value on each axis in `families`."""
        return self.model_copy(update={axis: rng.choice(values) for axis, values in sorted(families.items())})
