"""How far the work in a run folder has come, and its result in a line."""

from pathlib import Path
from typing import cast

from socgym.core.activity import ACTIVITY, read_activity
from socgym.core.errors import SocgymError, first_line
from socgym.core.progress import describe_doing
from socgym.core.records import Json
from socgym.core.stage import CONFIG, has_results, read_stage, read_versioned
from socgym.gym.graph.requests import REQUEST
from socgym.gym.grid.report import headline_of
from socgym.gym.grid.rows import GridResult
from socgym.gym.loop.summary import SUMMARY
from socgym.gym.stage_names import step_in_words
from socgym.judges.judging import describe_judging
from socgym.judges.result_types import JudgeResult
from socgym.judges.reviews import Reviews
from socgym.slurm.jobs import HOME
from socgym.stats.numbers import number

_METRICS_IN_A_LINE, _STEPS_OF_A_PLAIN_AUDIT = 3, 2


def state_of(folder: Path) -> Json:
    """`state` is empty, running, paused, stopped, failed, for SLURM, unfinished, finished or damaged."""
    try:
        return _state_of(folder)
    except (SocgymError, OSError, KeyError, TypeError, AttributeError) as error:
        why = str(error) if isinstance(error, SocgymError) else f"its records cannot be read ({first_line(error)})"
        return damaged(why)


def damaged(why: str) -> Json:
    nothing = {"refused": None, "headline": "", "can_resume": False, "model": "", **_under_way({})}
    return {"kind": None, "state": "damaged", "why": why, **nothing}


def is_slurms(folder: Path) -> bool:
    """Whether `socgym submit` was the last command to take up the folder."""
    if not (request := folder / HOME / REQUEST).is_file():
        return False
    noted = read_activity(folder)
    return not noted or (noted["state"] != "running" and request.stat().st_mtime > (folder / ACTIVITY).stat().st_mtime)


def _state_of(folder: Path) -> Json:
    has_jobs = is_slurms(folder)
    noted = {} if has_jobs else read_activity(folder) or {}
    stage = read_stage(folder) if (folder / CONFIG).exists() else None
    result = stage.result() if stage else None
    if stage and stage.kind == "recipes" and (folder / SUMMARY).exists():
        result = read_versioned(folder / SUMMARY)
    state = noted.get("state", "finished")
    if state == "finished" or (state == "stopped" and result is not None):
        state = "finished" if result is not None else "for SLURM" if has_jobs else "unfinished"
    if state == "unfinished" and not has_results(folder):
        state = "empty"
    return {
        "kind": stage.kind if stage else noted.get("request", {}).get("command"),
        "state": state,
        "why": noted.get("why"),
        "refused": noted.get("refused"),
        "model": _model(noted, stage.config if stage else {}),
        **_under_way(noted if state == "running" else {}),
        "headline": _headline(folder, stage.kind, result) if stage and result is not None else "",
        "can_resume": bool(noted) and state != "finished" and not (state == "running" and noted["is_here"]),
    }


def _model(noted: Json, config: Json) -> str:
    given = noted.get("request", {}).get("arguments", {})
    model = given.get("model") or (given.get("overrides") or {}).get("model") or config.get("model")
    model = noted.get("models") or (model.get("name") if isinstance(model, dict) else model) or ""
    return ", ".join(model) if isinstance(model, list) else str(model)


def _under_way(noted: Json) -> Json:
    """`doing` says all in a line. Each of `steps` is done, now or to come."""
    plan, stage = noted.get("steps") or {"all": []}, ""
    done = set(plan.get("done", ()))
    names = plan["all"] if len(plan["all"]) > _STEPS_OF_A_PLAIN_AUDIT else []
    steps = [
        {"title": step_in_words(name), "state": "now" if name == plan["now"] else "done" if name in done else "to come"}
        for name in names
    ]
    if steps:
        stage = f"Stage {len(done) + 1} of {len(steps)}. {step_in_words(plan['now'])}."
    elif noted.get("is_starting"):
        stage = "Starting: checking the settings and opening the model."
    doing = " ".join(filter(None, [stage, describe_doing(noted)]))
    return {"steps": steps, "doing": doing, **{key: noted.get(key) for key in ("progress", "waiting", "spent")}}


def _headline(folder: Path, kind: str, result: Json) -> str:
    if kind == "simulate":
        means = [f"{name.replace('_', ' ')} {number(v)}" for name, v in result["metrics"].items() if v is not None]
        fallbacks = [f"{result['fallbacks']:,} fallbacks"] * bool(result["fallbacks"])
        return ", ".join(
            [f"{result['runs']:,} run{'s' * (result['runs'] > 1)}", *means[:_METRICS_IN_A_LINE], *fallbacks]
        )
    if kind == "audit":
        return str(result["card"]["headline"])
    if kind == "grid":
        return headline_of(cast(GridResult, result))
    if kind == "judge":
        return describe_judging(cast(JudgeResult, result)) + ", before people's reviews" * any(Reviews(folder))
    if kind == "rows":
        return f"{result['rows']:,} rows, and {result['validation_rows']:,} for validation"
    if kind == "train":
        return f"{result['steps']:,} steps"
    if kind == "study":
        return str(result["study"]["question"])
    return str(read_versioned(folder / SUMMARY)["verdict"] if kind == "loop" else result.get("verdict", ""))
