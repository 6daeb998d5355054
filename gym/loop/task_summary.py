"""All that the report of one task shows."""

from collections import Counter
from pathlib import Path

from socgym.audits.comparison import compare, over_training
from socgym.audits.guard.report import describe_guard
from socgym.audits.people import people_shift
from socgym.audits.personas import personas_in_audits
from socgym.audits.result_types import AuditResult
from socgym.audits.sentences import Scale
from socgym.audits.side_by_side import describe_shifts, leading_group
from socgym.core.records import Json, read_records
from socgym.core.stage import FORMAT
from socgym.gym.loop.answers import about_the_answer, describe_target
from socgym.gym.loop.evaluation import describe_scores, evaluations_in, independence_warnings
from socgym.gym.loop.result_types import Round, TaskSummary
from socgym.gym.loop.task import Task
from socgym.judges.checks.doubts import stored_warnings
from socgym.judges.judging import with_reviews
from socgym.judges.logged import as_played
from socgym.judges.reviews import read_judgements
from socgym.judges.rows.provenance import count_from_people
from socgym.judges.rows.stage import ROWS, finished_rows
from socgym.models.recorded import Address
from socgym.sims.catalogue import find_scenario
from socgym.sims.decision import MAIN, Decision
from socgym.sims.people import ProblemReference, Reference
from socgym.sims.simulation import model_decisions
from socgym.sims.text.prompt import prompt_for
from socgym.trainers.training import finished_training, stops_in

_FAILURES_SHOWN = 5
_EXAMPLE_STEP = 3


def summarise(task: Task, audits: dict[int, AuditResult]) -> TaskSummary:
    """`audits` are by round. A transfer task has no rounds of its own."""
    config, suite, folder, reference = task.loop, task.suite, task.home, task.reference()
    scenario, before, after = find_scenario(suite.scenario), audits[0], audits[config.rounds]
    rounds = [_read_round(task, number) for number in range(1, config.rounds + 1)] if task.weight else []
    comparison = compare(before, after)
    shift, contrast = comparison[leading_group(comparison)], scenario.contrast
    logged = model_decisions(folder / "audit-0" / "cells" / _first_cell_with_runs(before))
    example = Decision.from_json(min(logged, key=_unfitness_as_example)["decision"])
    wordings = suite.wordings("seen") | suite.wordings("held_out")
    evaluations = evaluations_in(folder, config.rounds) if config.evaluation.seeds and rounds else []
    return {
        "format": FORMAT,
        "kind": "tuning",
        "verdict": describe_shifts(comparison, Scale(**before["outcome"])),
        "listening": describe_guard(shift),
        "taught": _how_it_was_taught(rounds, reference, folder) if rounds else "Nothing of this task was trained on.",
        "evaluations": evaluations,
        "evaluation": describe_scores(evaluations) if evaluations else None,
        "warnings": [
            *dict.fromkeys(warning for one in rounds for warning in one["warnings"]),
            *(independence_warnings(config) if evaluations else ()),
        ],
        "comparison": comparison,
        "against_people": people_shift(before.get("against_people"), after.get("against_people")),
        "by_persona": personas_in_audits(
            {"Before": (task.audit_place(0), before), "After": (task.audit_place(config.rounds), after)}
        ),
        "before": before,
        "after": after,
        "method": config.train.method,
        "rounds": rounds,
        "failures": _worst_failures(folder / "round-1" / "judge", rounds[0]["rows"]["reviews"], reference)
        if rounds
        else [],
        "by_round": over_training({f"round {done}": audit for done, audit in audits.items()}),
        **about_the_answer(example, contrast.option if contrast else None, reference),
        "examples": {
            name: prompt_for(example, wording, scenario.phrasebook).messages for name, wording in wordings.items()
        },
    }


def _first_cell_with_runs(audit: AuditResult) -> str:
    return str(next(name for name, cell in audit["cells"].items() if cell["by_run"]))


def _read_round(task: Task, number: int) -> Round:
    """The judges' counts include the reviews that reached the rows."""
    place = task.place(number)
    rows, judged = finished_rows(place / "rows"), place / "judge"
    trained = finished_training(task.folder / place.name / "train")
    return {
        "judge": with_reviews(judged, rows["reviews"]),
        "rows": rows,
        "train": trained,
        "warnings": [*stored_warnings(judged), *(f"Round {number}: {stop}" for stop in stops_in(trained))],
    }


def _unfitness_as_example(record: Json) -> tuple[bool, int, Address]:
    return record["purpose"] != MAIN, abs(record["step"] - _EXAMPLE_STEP), Address.of(record)


def _how_it_was_taught(rounds: list[Round], reference: Reference | None, folder: Path) -> str:
    reviews = {folder / f"round-{number}": one["rows"]["reviews"] for number, one in enumerate(rounds, start=1)}
    from_people = sum(count_from_people(read_records(at / "rows" / ROWS), at / "judge", n) for at, n in reviews.items())
    teachers = sum((Counter(one["rows"]["taught_by"]) for one in rounds), Counter[str]())
    total, sentences = teachers.total(), []
    if isinstance(reference, ProblemReference) and from_people:
        sentences.append(
            f"This behaviour was taught from human data: {from_people:,} of the {total:,} training rows take their "
            f"target from people's answers to that very problem ({reference.credit}). None is a held-out problem."
        )
    elif reference and from_people:
        state = ", ".join(name.replace("_", " ") for name in [*reference.state, *reference.follows]) or "nothing"
        ignored = ["its persona"] * (not (teachers["synthetic"] or teachers["leaning"])) + ["the payoffs"] * (
            not reference.follows
        )
        sentences.append(
            f"This behaviour was taught from human data: {from_people:,} of the {total:,} training rows take "
            f"their target from people's rates ({reference.credit}). So the tuned model's likeness to people is "
            f"not a finding. Those rates depend only on the state ({state}), which also teaches the model to ignore "
            f"other things{', such as ' * bool(ignored)}{' and '.join(ignored)}."
        )
    elif not (teachers["model"] or teachers["person"]):
        sentences.append(
            "No human data supplied a target. The model was taught to agree with its own answers, which can make "
            "it steadier without making it more like people."
        )
    others = {
        "synthetic": "are synthetic: they have a made-up persona, and rates that a stated rule has shifted to suit it",
        "leaning": "have an added persona, and rates that a stated rule has shifted, so any response is taught",
        "declared": "have rates that a stated rule has shifted as a real change declares, so any response is taught",
        "teacher": "have rates that differ across a real change as the teacher model's do",
        "even": "are choices among arbitrary words, to be answered evenly, which also weakens the model's own leanings",
        "kept": "hold only the model's own answer, so that mending leaves its rates as they were",
        "model": "were written by the refiner model, and are no human data",
        "person": "were written by a reviewer",
    }
    sentences += [f"{teachers[who]:,} of the {total:,} rows {how}." for who, how in others.items() if teachers[who]]
    return " ".join(sentences)


def _worst_failures(judged: Path, reviews: int, reference: Reference | None) -> list[Json]:
    worst: dict[object, Json] = {}
    mended = (judgement for judgement in read_judgements(judged, reviews) if judgement["status"] == "refined")
    for judgement in sorted(mended, key=lambda one: one["score"] or 0):
        state = judgement["decision"]["state"]
        worst.setdefault(tuple(state.get(key) for key in (reference.state if reference else state)), judgement)
    return [_for_the_report(one) for one in as_played(list(worst.values())[:_FAILURES_SHOWN], judged)]


def _for_the_report(judgement: Json) -> Json:
    decision, refined = Decision.from_json(judgement["decision"]), judgement["refined"]
    return {
        **{key: judgement[key] for key in ("source", "text", "score", "failure", "explanation")},
        "state": decision.state,
        "messages": judgement["messages"],
        "refined": {
            **{key: value for key, value in refined.items() if key != "pool"},
            "target": describe_target(judgement),
            "chances": dict(zip(map(str, decision.options), refined["distribution"] or (), strict=False)),
        },
    }
