"""What a finished simulation stores. Folders of earlier releases lack the keys that are not required."""

from typing import TypedDict

from socgym.models.base import Failure


class Counts(TypedDict):
    decisions: int
    invalid: dict[Failure, int]
    fallbacks: int
    shortened_histories: int
    answers_by_step: dict[str, dict[str, int]]


class HowAnswered(TypedDict, total=False):
    retries: int
    only_thinking: int
    modes: dict[str, int]
    option_share: float | None
    """The mean share of the model's probability that lay on the options. None if nothing was asked in choice mode."""
    snapshots: list[str]
    further_snapshots: dict[str, str]
    # Only a program's runs have these.
    reworded: int
    """Calls whose prompt the wording changed."""
    off_the_list: int
    """Replies that gave none of the answers that their prompt lists."""
    failed_runs: int
    program_failure: str


class SimulationResult(Counts, HowAnswered):
    runs: int
    metrics: dict[str, float | None]
    undefined: dict[str, int]
    """For each metric, the runs that have no value of it."""
    ranges: dict[str, list[float]]
    beside: dict[str, dict[str, float | None]]
    """Others' figures for the metrics, by source."""
    remarks: list[str]
    mode: str
