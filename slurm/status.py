"""Each job's state, from its results, the queue, its notes and its log. Any of the last three may be missing."""

import re
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.slurm.commands import Queued, how_it_ended, in_queue
from socgym.slurm.jobs import Job, Plan

_MOST_TELLING_FIRST = ("failed", "stuck", "running", "queued", "unknown", "cancelled", "blocked", "not submitted")
_NEVER_STARTS = re.compile(r"NeverSatisfied|Partition(Time|Node)Limit|PartitionConfig|Invalid|Held|held|Per(Job|Node)")
_LOG_TAIL_BYTES = 4000
_ENDINGS = {
    "TIMEOUT": "it reached its time limit",
    "OUT_OF_MEMORY": "it ran out of memory: raise memory in the cluster profile",
    "NODE_FAIL": "its node failed",
    "PREEMPTED": "it was preempted, and not requeued",
}


def job_states(plan: Plan) -> Json:
    # Queue first: a job that ends between the two looks then counts as done, and not as lost.
    is_submitted = any(plan.submitted_id(job, index) for job in plan.jobs for index in range(job.tasks))
    try:
        queue, trouble = in_queue(plan) if is_submitted else {}, None
    except SocgymError as error:
        queue, trouble = None, str(error)
    rows: dict[str, Json] = {}
    for job, indices in plan.unfinished():
        broken = [name for name in job.after if rows[name]["state"] in ("failed", "blocked", "stuck", "cancelled")]
        tasks = [_task_state(plan, job, index, queue, broken) for index in indices]
        shown = min(tasks, key=lambda task: _MOST_TELLING_FIRST.index(task["state"]), default=None)
        shown = shown or {"state": "done", "id": None, "detail": "", "log": None}
        rows[job.name] = {"name": job.name, **shown, "tasks": job.tasks, "tasks_done": job.tasks - len(indices)}
    states = {row["state"] for row in rows.values()}
    overall = next((state for state in _MOST_TELLING_FIRST if state in states), "done")
    return {"state": overall, "jobs": list(rows.values()), "queue_error": trouble}


def _task_state(
    plan: Plan, job: Job, index: int, queue: dict[tuple[str, int], Queued] | None, broken: list[str]
) -> Json:
    note, log = plan.note(job, index), plan.log(job, index)
    slurm_id, noted = note.get("id") or plan.submitted_id(job, index), note.get("state")
    queued = (queue or {}).get((job.name, index))
    if noted == "failed":
        state, detail = "failed", note["detail"]
    elif queued and queued.state != "PENDING":
        state, detail = "running", note.get("detail", "")
    elif queued and broken:
        state, detail = "blocked", f"it needs {broken[0]}"
    elif queued:
        state = "stuck" if _NEVER_STARTS.search(queued.reason) else "queued"
        detail = "; ".join(filter(None, [queued.reason.removeprefix("None"), note.get("detail")]))
    elif noted in (None, "done") or not slurm_id:
        state, detail = "not submitted", ""
    elif noted == "cancelled":
        state, detail = "cancelled", ""
    elif noted == "submitted" and broken:
        state, detail = "blocked", f"it needs {broken[0]}"
    elif queue is None:
        state, detail = "unknown", note["detail"]
    else:
        state, detail = _after_an_unexplained_end(slurm_id, log, started=noted != "submitted")
    return {"state": state, "id": slurm_id, "detail": detail, "log": str(log) if log.exists() else None}


def _after_an_unexplained_end(slurm_id: str, log: Path, started: bool) -> tuple[str, str]:
    ending, tail = how_it_ended(slurm_id) or "", _tail(log)
    if not ending and tail:
        clues = {"TIME LIMIT": "TIMEOUT", "oom": "OUT_OF_MEMORY", "NODE FAILURE": "NODE_FAIL", "CANCELLED": "CANCELLED"}
        ending = next((state for clue, state in clues.items() if clue in tail), "")
    if ending.startswith("CANCELLED"):
        return "cancelled", ""
    cause = _ENDINGS.get(ending, "it was killed" if started else "it ended before its work began")
    return "failed", cause + (f"; its log ends: {tail}" if tail else "")


def _tail(log: Path) -> str:
    if not log.exists():
        return ""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _LOG_TAIL_BYTES, 0))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return "".join(filter(str.isprintable, lines[-1][:300])) if lines else ""
