"""What is stored of the answers by persona or group."""

from typing import TypedDict


class Figure(TypedDict):
    estimate: float
    ends: list[float] | None
    """Of its 95% interval. None if there are too few runs."""
    seeds: int


class PersonaRow(TypedDict):
    attribute: str
    group: str
    decision: str
    option: str | None
    """The figures are the share of this option or, with None, the mean of a number."""
    range: list[float]
    figures: list[Figure | None]
    """One for each column."""
    changes: list[Figure | None]
    """Each further column, minus the first."""


class ByPersona(TypedDict):
    situation: str
    columns: list[str]
    """The audits or simulations that are set side by side."""
    wordings: int
    forced: bool
    rows: list[PersonaRow]
    withheld: dict[str, str]
    """By column, why."""
    left_out: list[str]
