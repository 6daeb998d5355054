"""Other ways to say a scenario's sentences.

A phrase is looked up by its original text, so editing a sentence detaches paraphrases that no longer mean the same.
"""

import string
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pydantic import model_validator

from socgym.core.settings import Versioned
from socgym.core.yamlfiles import read_yaml

Phrases = Mapping[str, str]


def placeholders(template: str) -> set[str]:
    return {name for _, name, _, _ in string.Formatter().parse(template) if name is not None}


class Phrasebook(Versioned):
    paraphrases: dict[str, dict[str, str]] = {}
    """Original text, then the name of a paraphrase, then its text. These must not change the meaning."""
    framings: dict[str, dict[str, str]] = {}
    """The same shape, for treatments: words that may change behaviour."""

    past_tense: dict[str, str] = {}
    """Of the options, for paraphrases that write `{name:past}`."""

    @model_validator(mode="after")
    def _keeps_every_value(self) -> "Phrasebook":
        for original, versions in [*self.paraphrases.items(), *self.framings.items()]:
            for name, text in versions.items():
                if placeholders(text) != placeholders(original):
                    raise ValueError(f"the '{name}' version of '{original}' must use the same placeholders")
        return self

    def paraphrase_names(self) -> set[str]:
        return {"original"}.union(*self.paraphrases.values())

    def framing_names(self) -> set[str]:
        return {"canonical"}.union(*self.framings.values())

    def say(self, text: str, paraphrase: str, framing: str) -> str:
        return self.framings.get(text, {}).get(framing) or self.paraphrases.get(text, {}).get(paraphrase, text)


@cache
def read_phrasebook(path: Path | None) -> Phrasebook:
    return Phrasebook.parse(read_yaml(path), str(path)) if path else Phrasebook()
