"""The choice of a recipe, and all that a study has measured so far."""

from pathlib import Path
from statistics import fmean
from typing import cast

from socgym.audits.audit import read_audit_result
from socgym.audits.comparison import compare
from socgym.audits.general.comparison import compare_general
from socgym.audits.general.stage import read_general
from socgym.audits.side_by_side import leading_group
from socgym.core.records import Json
from socgym.core.stage import FORMAT, is_finished, open_stage, read_finished, read_stage
from socgym.gym.recipe_study.across import figures
from socgym.gym.recipe_study.across.exam import AcrossExam
from socgym.gym.recipe_study.examining import guarded
from socgym.gym.recipe_study.settings import UNTUNED, Goal, Split
from socgym.gym.recipe_study.stages import BOTH, TRANSFER, Stages

CHOICE = "choice"


def _result(folder: Path) -> Json | None:
    return read_stage(folder).result() if is_finished(folder) else None


def against_goal(measured: Json, untuned: Json, goal: Goal) -> Json:
    """A response counts only if it is also clearly above zero."""
    before, distance = untuned["typical_gap"]["estimate"], measured["distance_from_people"]
    cut = 1 - measured["typical_gap"]["estimate"] / before if before >= figures.SMALLEST_GAP_TO_CUT else None
    # Probability outside the options could move a typical gap by about its own size.
    was, now = (1 - fmean(one.get("option_share", {"": 1}).values()) for one in (untuned, measured))
    met = {"cut": cut is not None and measured["typical_gap"]["estimate"] + now <= (1 - goal.cut) * (before - was)}
    if distance is not None:
        met["distance"] = distance <= goal.distance
    for name, least in goal.responses.items():
        met[name] = measured["responses"][name]["estimate"] >= least and measured["responses"][name]["low"] > 0
    if guard := guarded(untuned, measured):
        met["guard"] = guard["passed"]
    shown = {key: value for key, value in measured.items() if key != "heard"}
    return {**shown, "cut": cut, "met": met, "guard": guard}


def _measured(stages: Stages, split: Split, arm: str, seed: int = 0) -> Json | None:
    own, untuned = _result(stages.place(arm, seed) / split), _result(stages.place(UNTUNED) / split)
    if own and untuned and stages.study.is_across:
        places = stages.general_place(UNTUNED), stages.general_place(arm, seed)
        general = compare_general(*map(read_general, places)) if all(map(is_finished, places)) else None
        return dict(figures.figures_of(cast(AcrossExam, own), cast(AcrossExam, untuned), general, stages.study.goal))
    if own and untuned and own.get("perplexity_on") != untuned.get("perplexity_on"):
        own = own | {"perplexity": None}  # on another text, it would read as harm or as gain
    return against_goal(own, untuned, stages.study.goal) if own and untuned else None


def best_of(validated: dict[str, Json], goal: Goal) -> str | None:
    """Responses come first, so that a deaf model cannot win; then the most goals met; then the smallest gap."""

    def merit(name: str) -> tuple[float, ...]:
        if "unseen" in validated[name]:
            return figures.merit(validated[name])
        met, guard = validated[name]["met"], validated[name]["guard"]
        findings = [one["finding"] for one in guard["responses"].values()] if guard else []
        return (
            sum(met[change] for change in goal.responses),
            met.get("guard", False),
            not (guard and (guard["responds_to_nothing"] or guard["collapse"]["after"])),
            findings.count("kept") + findings.count("gained"),
            sum(met.values()),
            -validated[name]["typical_gap"]["estimate"],
        )

    return max(validated, key=merit, default=None)


def choose(stages: Stages) -> str | None:
    """Once made, the choice stands: the folder refuses other arms and other validation results."""
    study = stages.study
    validated = {name: one for name in study.arms if (one := _measured(stages, "validation", name))}
    grounds = {
        name: {"met": one["met"], "typical_gap": one.get("unseen", one)["typical_gap"]["estimate"]}
        for name, one in validated.items()
    }
    with open_stage(stages.folder / CHOICE, CHOICE, grounds) as stage:
        trained = {name: one for name, one in validated.items() if not stages.is_control(name)}
        chosen: str | None = (stage.result() or stage.finish({"arm": best_of(trained, study.goal)}))["arm"]
        return chosen


def chosen_in(folder: Path) -> str:
    return str(read_finished(folder / CHOICE, CHOICE)[1]["arm"])


def _shift(before: Path, after: Path) -> Json | None:
    if not (is_finished(before) and is_finished(after)):
        return None
    was, now = read_audit_result(before), read_audit_result(after)
    shifts = compare(was, now)
    group = "held_out" if "held_out" in shifts else leading_group(shifts)
    before_claim, after_claim = was.get("claim"), now.get("claim")
    claim = (
        before_claim
        and after_claim
        and [f"{before_claim['higher']} above {before_claim['lower']}", before_claim["verdict"], after_claim["verdict"]]
    )
    return {
        **shifts[group],
        "worst_before": was["groups"][group]["worst_gap"],
        "worst_after": now["groups"][group]["worst_gap"],
        "outcome": was["outcome"],
        "claim": claim,
    }


def gather(stages: Stages) -> Json:
    study, transfer = stages.study, stages.folder / TRANSFER
    best: str = (_result(stages.folder / CHOICE) or {}).get("arm") or ""
    arms = {}
    for name, arm in study.arms.items():
        trained, loop = _result(stages.place(name) / "train"), study.loop_of(name)
        arms[name] = {
            "about": arm.about,
            "is_control": stages.is_control(name),
            "rows": loop.rows.count if study.is_trained(name) else 0,
            "steps": trained["steps"] if trained else 0,
            "validation": _measured(stages, "validation", name),
            "test": _measured(stages, "test", name),
        }
    seeds = [
        {
            "seed": seed,
            "test": _measured(stages, "test", best, seed),
            "whole_runs": _shift(stages.place(UNTUNED) / "audit", stages.place(best, seed) / "audit"),
        }
        for seed in range(study.training_seeds if best else 0)
    ]
    audits = {"one_scenario": transfer / f"audit-{best}", "two_scenarios": transfer / BOTH / "audit"}
    moved = {name: _shift(transfer / f"audit-{UNTUNED}", after) for name, after in audits.items()}
    runs = {
        name: _shift(*(stages.place(arm) / f"audit-{name}" for arm in (UNTUNED, best))) for name in study.whole_runs
    }
    across = {
        "goal": dict(study.goal),
        "trained_on": list(study.loop_of(UNTUNED).tasks),
        "whole_runs": {name: shift for name, shift in runs.items() if shift},
    }
    return {
        "format": FORMAT,
        "kind": "recipes",
        "model": study.loop_of(UNTUNED).model,
        "goal": study.goal.as_json(),
        "arms": arms,
        "chosen": best or None,
        "seeds": seeds,
        "transfer": {"scenario": study.transfer.suite.scenario, **moved} if study.transfer and best else None,
        **(across if study.is_across else {}),
    }
