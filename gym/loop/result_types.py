"""What a task's `summary.json` holds."""

from typing import Literal, NotRequired, TypedDict

from socgym.audits.comparison_types import Comparison, Shifts
from socgym.audits.people_types import PeopleShift
from socgym.audits.persona_types import ByPersona
from socgym.audits.result_types import AuditResult
from socgym.core.records import Json
from socgym.judges.result_types import JudgeResult, RowsResult
from socgym.models.base import Message
from socgym.sims.decision import Value
from socgym.trainers.result_types import TrainResult


class Round(TypedDict):
    judge: JudgeResult
    rows: RowsResult
    train: TrainResult
    warnings: list[str]


class AboutTheAnswer(TypedDict):
    option: Value | None
    number: Json | None
    people: Json | None


class TaskSummary(AboutTheAnswer):
    format: int
    kind: Literal["tuning"]
    verdict: str
    listening: str | None
    taught: str
    evaluations: list[Json]
    evaluation: str | None
    warnings: list[str]
    comparison: Shifts
    before: AuditResult
    after: AuditResult
    method: str
    rounds: list[Round]
    failures: list[Json]
    by_round: Comparison
    examples: dict[str, list[Message]]
    against_people: NotRequired[PeopleShift | None]
    by_persona: NotRequired[list[ByPersona]]


When = Literal["before", "after"]
BEFORE_AND_AFTER: tuple[When, When] = "before", "after"
