"""`summary.json`: all that a loop's report shows. Each listed task has one of its own, and a line in the loop's."""

from socgym.audits.comparison import is_useless
from socgym.audits.explanations import explain_shift
from socgym.audits.general.report import general_numbers
from socgym.audits.general.result_types import GeneralComparison
from socgym.audits.result_types import AuditResult
from socgym.audits.side_by_side import leading_group
from socgym.core.records import Json, write_json
from socgym.core.stage import FORMAT, Stage, read_finished, read_stage
from socgym.gym import logbook
from socgym.gym.documents import write_report
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.harm import audit_with_harm, general_after
from socgym.gym.loop.result_types import TaskSummary
from socgym.gym.loop.task import Task
from socgym.gym.loop.task_summary import summarise
from socgym.gym.loop.tasks_report import TaskLine
from socgym.gym.loop.tuned_model import publish
from socgym.models.source import with_usage

SUMMARY = "summary.json"


def conclude(loop: Loop, stage: Stage) -> Json:
    config = loop.config
    general = general_after(loop.folder, config.rounds)
    rounds = [_tuning_in(loop, number) for number in range(1, config.rounds + 1)]
    lines: dict[str, TaskLine] = {}
    summary: Json = {"format": FORMAT, "kind": "tasks", "method": config.train.method, "rounds": rounds}
    warnings: list[str] = []
    for task in loop.tasks:
        found = summarise(task, audits_of(loop, task))
        own: Json = {**found, "general": general}
        lines[task.name] = _line(task, found)
        warnings += own["warnings"]
        if task.is_listed:
            write_json(task.home / SUMMARY, own)
            write_report(own, task.home)
            read_stage(task.home).finish({"verdict": own["verdict"]})
            _log(loop, f"{task.name}-report", own)
            summary.setdefault("models", {when: own[when]["model"] for when in ("before", "after")})
        else:
            summary = own
    summary |= {"tasks": lines, "general": general, "warnings": list(dict.fromkeys(warnings))}
    summary.setdefault("verdict", _headline(lines, general))
    summary = with_usage(summary, loop.folder)
    publish(loop.place(config.rounds) / "train" / config.train.product, loop.folder)
    write_json(loop.folder / SUMMARY, summary)
    write_report(summary, loop.folder)
    _log(loop, "report", summary)
    stage.finish({"verdict": summary["verdict"]})
    return summary


def audits_of(loop: Loop, task: Task) -> dict[int, AuditResult]:
    """By round."""
    return {done: audit_with_harm(task.audit_place(done)) for done in loop.audited}


def _tuning_in(loop: Loop, number: int) -> Json:
    kinds = ["mix"] * (len(loop.trained) > 1) + ["train"]
    return {kind: read_finished(loop.place(number) / kind, kind)[1] for kind in kinds}


def _line(task: Task, own: TaskSummary) -> TaskLine:
    shift = own["comparison"][leading_group(own["comparison"])]
    # Whatever an unknown gap may be, it cannot earn such a model credit.
    is_denied = shift["verdict"] == "withheld" and is_useless(shift["guard"], shift.get("harm"))
    word = "no credit" if is_denied else shift["verdict"]
    return TaskLine(
        trained=bool(task.weight),
        verdict=word,
        explanation=explain_shift(shift, word),
        sentence=own["verdict"],
        listening=own["listening"],
        responses=shift["guard"]["responses"],
        taught=own["taught"],
        scenario=task.suite.scenario,
        weight=task.weight,
        rows=sum(one["rows"]["rows"] for one in own["rounds"]),
        wordings=shift["wordings"],
        outcome=own["before"]["outcome"],
        before=shift["before"],
        after=shift["after"],
        change=shift["change"],
        against_people=own["against_people"],
        by_persona=own["by_persona"],
        folder=str(task.home.relative_to(task.folder)),
    )


def _headline(lines: dict[str, TaskLine], general: GeneralComparison) -> str:
    said = [general["why"]] * general["harmed"]
    for title, trained in (("Trained on", True), ("Never trained on", False)):
        if own := [f"{name}, {line['verdict']}" for name, line in lines.items() if line["trained"] == trained]:
            said.append(f"{title}: {'; '.join(own)}.")
    return " ".join(said)


def _log(loop: Loop, name: str, summary: Json) -> None:
    shown = {key: summary.get(key) for key in ("by_round", "tasks", "general")}
    with loop.tracking(name, "report", shown) as tracker:
        tracker.log("general", general_numbers(summary["general"]))
        tracker.log("tasks", summary.get("tasks", {}))
        if summary["kind"] == "tuning":
            tracker.log("shift", summary["comparison"])
            logbook.log_sensitivity(tracker, summary["by_round"], "round", loop.audited)
            for done, evaluation in enumerate(summary["evaluations"]):
                tracker.log("evaluation", {**evaluation, "round": done}, "round")
        logbook.log_tables_and_figures(tracker, summary)
