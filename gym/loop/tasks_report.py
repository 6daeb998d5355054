"""A loop's whole report: its tasks side by side and its general ability, around any lone task's own."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from socgym.audits import persona_report
from socgym.audits.explanations import explain_shift_word
from socgym.audits.general.report import general_blocks
from socgym.audits.guard.report import HOW_RESPONSES, RESPONSE_HEADINGS, response_row
from socgym.audits.guard.result_types import ResponseShift
from socgym.audits.people_report import people_shift_blocks
from socgym.audits.people_types import PeopleShift
from socgym.audits.persona_types import ByPersona
from socgym.audits.result_types import OutcomeScale
from socgym.audits.sentences import Scale
from socgym.core.records import Json
from socgym.gym.loop.report import tuning_document
from socgym.gym.loop.result_types import TaskSummary
from socgym.reports.blocks import (
    NOTHING,
    Block,
    Document,
    Paragraph,
    Picture,
    Remark,
    Section,
    Span,
    Table,
    Text,
    strong,
    verdict,
)
from socgym.reports.plots import Axis, Intervals
from socgym.stats.interval import StoredInterval


class TaskLine(TypedDict):
    trained: bool
    verdict: str
    """The word for the shift on the held-out wordings, or for worse news elsewhere."""
    explanation: NotRequired[str]
    sentence: str
    listening: str | None
    responses: NotRequired[dict[str, ResponseShift]]
    taught: str
    scenario: str
    weight: float
    rows: int
    wordings: int
    outcome: OutcomeScale
    before: StoredInterval | None
    """The typical gap."""
    after: StoredInterval | None
    change: StoredInterval | None
    against_people: NotRequired[PeopleShift | None]
    by_persona: NotRequired[list[ByPersona]]
    folder: str


def loop_document(summary: Json) -> Document:
    general = Section("General ability", list(general_blocks(summary["general"])) if "general" in summary else [])
    if summary["kind"] == "tuning":
        document, tasks = tuning_document(cast(TaskSummary, summary)), summary.get("tasks", {})
        others = {name: line for name, line in tasks.items() if not line["trained"]}
        transfer = Section(
            "Tasks that were never trained on", [*task_blocks(others), *_responses(others)] if others else []
        )
        document.sections[2:2] = [general, transfer]
        return document
    warnings = [Paragraph(warning, "warning", short=True) for warning in summary["warnings"]]
    about = f"{summary['models']['before']['name']} · {len(summary['tasks'])} tasks · {summary['method'].upper()}"
    tasks = Section("Each task, before and after", list(task_blocks(summary["tasks"])))
    sections = [
        tasks,
        Section("Responses to real changes", list(_responses(summary["tasks"]))),
        general,
        Section(persona_report.TITLE, list(_by_persona(summary["tasks"]))),
        Section("Training", [_training(summary), *warnings]),
    ]
    return Document(summary["verdict"], about, sections)


def task_blocks(tasks: Mapping[str, TaskLine]) -> Iterator[Block]:
    rows: list[list[Text]] = [["Task", "Training rows", "Wordings", "Typical gap before", "After", "Verdict"]]
    changes: dict[str, tuple[float, float, float]] = {}
    for name, task in tasks.items():
        scale = Scale(**task["outcome"])
        gaps = [scale.interval(gap) if gap else NOTHING for gap in (task["before"], task["after"])]
        trained = f"{task['rows']:,}" if task["trained"] else "none: transfer"
        rows.append(
            [Span(name, folder=task["folder"]), trained, str(task["wordings"]), *gaps, verdict(task["verdict"])]
        )
        rows.append(Remark(task.get("explanation") or explain_shift_word(task["verdict"])))
        if change := task["change"]:
            span = scale.high - scale.low
            changes[f"{name} ({task['verdict']})"] = (
                change["estimate"] / span,
                change["low"] / span,
                change["high"] / span,
            )
    yield Table(rows, name="tasks", short=True)
    if len(changes) > 1:
        plot = Intervals(changes, x=Axis("Change in the typical gap, in points of the outcome's range", unit="points"))
        yield Picture(
            "tasks", plot, "Left of the line, wording matters less after tuning. Each task has its own interval."
        )
    for name, task in tasks.items():
        yield Paragraph(
            [strong(f"{name}: "), " ".join(filter(None, [task["sentence"], task["listening"]]))], short=True
        )
        yield from people_shift_blocks(task.get("against_people"), name)
        own = Span(str(Path(task["folder"], "report.html")), style="code", folder=task["folder"])
        yield Paragraph([f"{task['taught']} Its own report: ", own], "quiet")


def _responses(tasks: Mapping[str, TaskLine]) -> Iterator[Block]:
    rows: list[list[Text]] = []
    for name, task in tasks.items():
        rows += ([name, *response_row(change, one)] for change, one in task.get("responses", {}).items())
        if task.get("responses") == {}:
            rows.append([name, "Nothing could check that the model responds to real changes."])
    if rows:
        yield Table([["Task", *RESPONSE_HEADINGS], *rows], name="responses")
        yield Paragraph(HOW_RESPONSES, "quiet")


def _by_persona(tasks: Mapping[str, TaskLine]) -> Iterator[Block]:
    found = [(name, one) for name, task in tasks.items() for one in task.get("by_persona", ())]
    return persona_report.persona_blocks([one for _, one in found], [name for name, _ in found])


def _training(summary: Json) -> Table:
    rows = [["Round", "Steps", "Loss, first → last"]]
    for number, one in enumerate(summary["rounds"], start=1):
        losses = one["train"]["losses"]
        rows.append([str(number), f"{one['train']['steps']:,}", f"{losses[0]['loss']:.2f} → {losses[-1]['loss']:.2f}"])
    return Table(rows)
