"""A loop's settings: its tasks, a recipe and a backbone."""

from typing import Self

from pydantic import Field, model_validator

from socgym.audits.general.settings import GeneralSettings
from socgym.audits.suite import Name, Suite
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import Settings, Versioned, added_later
from socgym.core.tracking import TrackingSettings
from socgym.judges.settings import JudgeSettings, RowSettings
from socgym.models.settings import BackendSettings
from socgym.sims.people import ReferenceSettings
from socgym.sims.setup import Mode
from socgym.trainers.settings import TrainSettings

MOST_TASKS = 200


class CollectSettings(Settings):
    """The runs whose replies are judged: `seeds` of them for each seen wording and situation."""

    seeds: int = Field(default=4, ge=1, le=10_000)
    """How many runs are judged, for each seen wording and situation."""
    settings: dict[Name, Json] = Field(default={"plain": {}}, min_length=1)
    """The situations: named changes to params. A model that meets only one kind of opponent visits few states."""
    wordings: list[Name] | None = Field(default=None, min_length=1)
    """Which of the seen wordings to play. By default, all."""
    mode: Mode | None = added_later(None)
    """By default, the suite's. `free` gives a model judge reasons to read."""
    temperature: float | None = Field(default=None, ge=0)
    """Above the audit's, it leads the model into states that it would otherwise avoid."""


class EvaluationSettings(Settings):
    """The fresh runs on which the model is scored before tuning and after each round."""

    seeds: int = Field(default=2, ge=0, le=10_000)
    """How many fresh runs are scored in each seen wording. At 0 there is no score."""
    mode: Mode | None = None
    """How the model answers in those runs. By default, as in the suite."""
    judge: JudgeSettings | None = None
    """Who scores them. By default, the training judge."""


class TaskSettings(Suite):
    """A suite, and what it takes to learn from it."""

    weight: float = Field(default=1, gt=0)
    """Its share of the training rows is its share of all weights."""
    collect: Json = {}
    """Changes to the loop's `collect`, for this task."""
    rows: Json = {}
    """Changes to the loop's `rows`, such as its own `personas`."""

    @property
    def suite(self) -> Suite:
        return Suite.model_construct(**{name: getattr(self, name) for name in Suite.model_fields})


class LoopConfig(Versioned):
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    """The model to tune: a hub name, a folder or `vllm:NAME`."""
    backend: BackendSettings = BackendSettings()
    """Where and how the model runs."""
    suite: Suite | None = added_later(None)
    """What to train on and audit. A list of several becomes `tasks`."""
    tasks: dict[Name, TaskSettings] = added_later({}, max_length=MOST_TASKS)
    """By name, the entries of a list in `suite`."""
    transfer: dict[Name, TaskSettings] = added_later({}, max_length=MOST_TASKS)
    """Written as a list, like `suite`. These are audited, and never trained on."""
    rounds: int = Field(default=1, ge=1, le=100)
    """How often to simulate, judge and tune."""
    audit_every_round: bool = False
    """Audit after each round, and not only after the last."""
    collect: CollectSettings = CollectSettings()
    """The runs whose replies are judged."""
    reference: ReferenceSettings = ReferenceSettings()
    """People's answers, which the judges compare with and teach."""
    judge: JudgeSettings = JudgeSettings()
    """Who scores the replies, and who mends those that fail."""
    evaluation: EvaluationSettings = EvaluationSettings()
    """The judge's score on fresh runs, before tuning and after each round."""
    rows: RowSettings = RowSettings()
    """How judged replies become training rows."""
    train: TrainSettings = TrainSettings()
    """How the model is tuned on those rows."""
    general: GeneralSettings = added_later(GeneralSettings())
    """Further measures of the model's general ability."""
    wandb: TrackingSettings = TrackingSettings()
    """Logging to Weights & Biases."""

    @property
    def lone_suite(self) -> Suite:
        if self.suite is None or self.transfer:
            raise SocgymError("this needs a loop with one suite, and no list of tasks")
        return self.suite

    @property
    def evaluation_judge(self) -> JudgeSettings:
        judge = self.evaluation.judge or self.judge.model_copy(update={"sample": None})
        verifiers = [name for name in judge.used_verifiers if name != "person"] or ["rules"]
        return judge.only_verifying().model_copy(update={"verifiers": verifiers})

    @model_validator(mode="after")
    def _has_tasks(self) -> Self:
        if bool(self.suite) == bool(self.tasks):
            raise ValueError("suite must name a scenario or a suite to train on, or a list of them")
        if self.evaluation.judge and (self.evaluation.judge.played_by_people or self.evaluation.judge.pause):
            raise ValueError("evaluation.judge cannot be a person, or pause")
        own = {"reference.table": self.reference.table, "rows.personas": self.rows.personas}
        for key in (key for key, given in own.items() if given and self.tasks):
            raise ValueError(f"{key} belongs to one scenario: give it in that task's entry of the list")
        for name in (name for name, task in self.tasks.items() if "count" in task.rows):
            raise ValueError(f"{name}: rows.count is that of the whole loop; give the task a weight")
        return self
