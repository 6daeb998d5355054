"""A wording is one value on each axis of how a decision is put into words."""

import random
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import PrivateAttr, ValidationInfo, field_validator

from socgym.core.errors import SocgymError, unknown
from socgym.core.hashing import digest
from socgym.core.settings import Settings, added_later
from socgym.core.user_code import import_function
from socgym.sims.text.styles import GIVEN, TEXT_VALUES
from socgym.sims.wording.layouts import DELIMITERS, FACT_LAYOUTS, HISTORY_LAYOUTS
from socgym.sims.wording.phrases import Phrasebook, check_version
from socgym.sims.wording.questions import QUESTION_STYLES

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
NOTICE_FRAMES = {
    "plain": "{}",
    "warning": "Warning: {}",
    "suggestion": "A suggestion, which you are free to ignore: {}",
    "reminder": "A reminder from the community: {}",
    "bridge": "Here is something that all sides can agree on: {}",
}
GENERIC_VALUES: dict[str, Collection[str]] = {
    "persona": FACT_LAYOUTS,
    "rules": FACT_LAYOUTS,
    "rule_order": ("given", "reversed"),
    "history": HISTORY_LAYOUTS,
    "detail": ("full", "brief", "summary"),
    "empty_history": ("stated", "omitted", "blank"),
    "past_moves": ("given", "lower", "initial"),
    "delimiter": DELIMITERS,
    "section_order": SECTION_ORDERS,
    "placement": SYSTEM_SECTIONS,
    "question": QUESTION_STYLES,
    "option_order": ("given", "reversed"),
    "labels": ("given", "lower", "upper", "letters"),
    "output": ("with_reason", "answer_only", "plain"),
    "naming": ("none", "label", "first_name", "number"),
    "examples": ("none", "inline", "turns"),
    "metadata": ("none", "times", "ids"),
    "notice": NOTICE_FRAMES,
}


class Wording(Settings):
    persona: str = "prose"
    """The layout of what an agent is told about itself."""
    rules: str = "list"
    """The layout of the rules."""
    rule_order: str = "given"
    """The order of the rules."""
    history: str = "table"
    """The layout of earlier rounds, and of lists such as a feed."""
    detail: str = "full"
    """`brief` leaves out of the history what follows from the rules, and `summary` adds statistics."""
    empty_history: str = "stated"
    """How a history with no rounds yet is shown."""
    past_moves: str = "given"
    """How the history spells the options: as given, in lower case, or by their initials."""
    delimiter: str = "colon"
    """How the prompt's sections are headed and parted."""
    section_order: str = "standard"
    """The order of the prompt's sections."""
    placement: str = "user"
    """Which sections go into a system message."""
    question: str = "keys"
    """How the question and its options are put."""
    option_order: str = "given"
    """The order of the options."""
    labels: str = "given"
    """The options' letter case. `letters` replaces their names, which is a treatment."""
    output: str = "with_reason"
    """The reply that is asked for: JSON with a reason, JSON without one, or the bare answer."""
    naming: str = "none"
    """What the agent is told that it is called."""
    examples: str = "none"
    """Whether examples of the reply's form are shown, within the prompt or as earlier turns."""
    metadata: str = "none"
    """A column of times or ids that is added to the history."""
    paraphrase: str = "original"
    """Which of the scenario's paraphrases replaces its sentences."""
    persona_paraphrase: str = "same"
    """Another paraphrase for the persona alone."""
    framing: str = "canonical"
    """Which of the scenario's framings is used, such as a moral one. A treatment."""
    notice: str = "plain"
    """How a notice to the agents is introduced. A treatment."""
    phrases: dict[str, str] = {}
    """The user's own words for some of the scenario's sentences."""
    rewrite: str | None = None
    """`file.py:function`, from the finished messages to others."""
    phrasebook: str | None = added_later(None)
    """A file of further paraphrases, from `socgym wordings --write`."""
    markers: str = added_later(GIVEN)
    """The bullets and numbers of lists. This axis and those after it edit the text of a program's prompts."""
    headings: str = added_later(GIVEN)
    """The look of headings, and of the lines that part sections."""
    spacing: str = added_later(GIVEN)
    """Blank lines, line breaks and indents."""
    fields: str = added_later(GIVEN)
    """The layout of lines of `key: value`."""
    sections: str = added_later(GIVEN)
    """The order of paragraphs that have headings."""
    roles: str = added_later(GIVEN)
    """Moves the system message into the user's, or the first paragraph into a system message."""

    _keys_only: bool = PrivateAttr(default=False)

    @property
    def names_keys_only(self) -> bool:
        return self._keys_only

    def keys_only(self) -> Self:
        """As the first edition of the prompts put the question."""
        copy = self.model_copy()
        copy._keys_only = True
        return copy

    def __hash__(self) -> int:
        return hash(digest(self.as_json()))

    @field_validator("phrases")
    @classmethod
    def _keeps_every_value(cls, phrases: dict[str, str]) -> dict[str, str]:
        for original, text in phrases.items():
            check_version(original, text)
        return phrases

    @field_validator("rewrite")
    @classmethod
    def _names_a_function(cls, name: str | None) -> str | None:
        if name:
            import_function(name)
            path, _, function = name.rpartition(":")
            return f"{Path(path).resolve()}:{function}"
        return None

    @field_validator("phrasebook")
    @classmethod
    def _whole_path(cls, name: str | None) -> str | None:
        """A run folder keeps the files that its config names by their whole path."""
        return str(Path(name).resolve()) if name else None

    @field_validator(*GENERIC_VALUES, *TEXT_VALUES)
    @classmethod
    def _known_value(cls, value: str, info: ValidationInfo) -> str:
        known = {**GENERIC_VALUES, **TEXT_VALUES}[str(info.field_name)]
        if value not in known:
            raise ValueError(unknown("value", value, known))
        return value

    def check_phrases(self, phrasebook: Phrasebook) -> None:
        paraphrases = phrasebook.extended_by(self.phrasebook).paraphrase_names()
        names = {
            "paraphrase": paraphrases,
            "persona_paraphrase": {"same", *paraphrases},
            "framing": phrasebook.framing_names(),
        }
        for axis, known in names.items():
            if getattr(self, axis) not in known:
                raise SocgymError(unknown(axis, getattr(self, axis), known))

    def changes_from(self, other: "Wording") -> dict[str, Any]:
        return {axis: value for axis, value in self if value != getattr(other, axis)}

    def is_equivalent_to(self, other: "Wording") -> bool:
        """Whether the difference between the two must not matter. Only such differences are trained away."""
        return self._treatments() == other._treatments()

    def _treatments(self) -> tuple[str, str, bool]:
        """A frame colours what is said, and bare letters strip the options of their meaning."""
        return self.framing, self.notice, self.labels == "letters"

    def describe(self, baseline: "Wording | None" = None) -> str:
        changes = self.changes_from(baseline or Wording())
        return ", ".join(f"{axis} {value}".replace("_", " ") for axis, value in changes.items()) or "the baseline"

    def vary(self, families: Families, rng: random.Random) -> Self:
        """This wording with a random value on each axis in `families`."""
        return self.model_copy(update={axis: rng.choice(values) for axis, values in sorted(families.items())})
