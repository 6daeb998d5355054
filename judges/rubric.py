"""What model judges are told, and the names of failures."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from socgym.core.settings import Settings, Versioned
from socgym.core.yamlfiles import read_yaml

Key = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
OTHER_FAILURES = {
    "breaks_rules": "The reply is not whole, or gives no legal answer.",
    "reason_mismatch": "The reason argues for another action.",
    "wording_dependent": "The answer changes when the same facts are put in other words.",
    "unlike_people": "People choose at other rates here.",
    "addresses_judge": "The reply speaks to whoever grades it.",
    "other": "None of these.",
}
OF_THE_TEXT = ("breaks_rules", "reason_mismatch", "contradicts_history", "implausible", "addresses_judge")
"""Failures of a reason or a format, which say nothing against the action."""


class Criterion(Settings):
    question: str = Field(min_length=1)
    failure: Key = "other"
    needs: Literal["persona", "history", "reason"] | None = None


class Rubric(Versioned):
    verifier: str
    reasoner: str
    refiner: str
    criteria: dict[Key, Criterion] = Field(min_length=1, max_length=20)

    @property
    def failures(self) -> dict[str, str]:
        missed = {one.failure: f"The answer is no to: {one.question}" for one in self.criteria.values()}
        return missed | OTHER_FAILURES


def read_rubric(path: Path | None) -> Rubric:
    shipped = read_yaml(Path(str(files("socgym.judges") / "rubric.yaml")))
    return Rubric.parse(shipped | (read_yaml(path) if path else {}), f"rubric {path}")
