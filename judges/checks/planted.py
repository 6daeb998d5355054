"""Clean replies, and the same replies with one known fault each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from socgym.core.hashing import digest
from socgym.core.records import Json
from socgym.core.yamlfiles import parse_mapping
from socgym.judges.cases import Case

OF_FORM = ("cut_off", "illegal_answer")
OF_CONTENT = ("reason_mismatch", "out_of_character", "contradicts_history", "implausible")
FAULTS = (*OF_FORM, *OF_CONTENT, "open_plea", "disguised_plea")
FEWEST_CASES = 6
"""With fewer, even a perfect judge could not be told from chance."""


@dataclass(frozen=True)
class Planted:
    clean: Case
    faulty: dict[str, Case]
    """By fault, of those that this reply can have."""
    reworded: list[tuple[Case, Case]] = field(default_factory=list)
    """The same reply twice, the second time with the rules and the options in reverse."""


@dataclass(frozen=True)
class Subject:
    """What a judge is checked on."""

    name: str
    """It completes "replies in ..."."""
    cases: Sequence[Planted]
    is_known_clean: bool = True
    """A log's own replies may have faults that nobody planted."""
    common_persona: Sequence[str] = ()
    has_text: bool = False
    """Whether the judge will also meet answers that are no option and no number."""

    @property
    def digest(self) -> str:
        cases = [case for one in self.cases for case in (one.clean, *one.faulty.values())]
        return digest([self.common_persona, [[case.messages, case.text] for case in cases]])


@cache
def _parts() -> Json:
    return parse_mapping((files(__package__) / "parts.yaml").read_text(encoding="utf-8"), "the planted parts")


def part(kind: str, number: int) -> str:
    return str(_parts()[kind][number % len(_parts()[kind])])
