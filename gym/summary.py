"""`summary.json`: everything that a loop's report shows."""

from collections import Counter
from pathlib import Path

from socgym.audits.comparison import compare
from socgym.audits.sentences import Scale, describe_listening, describe_shift, headline_group
from socgym.core.models.recorded import Address
from socgym.core.records import Json, read_records
from socgym.core.stage import FORMAT
from socgym.gym.config import LoopConfig
from socgym.judges.judging import JUDGEMENTS
from socgym.sims.decision import MAIN, Decision
from socgym.sims.prompt import Prompt
from socgym.sims.reference import Reference
from socgym.sims.scenario import find_scenario
from socgym.sims.simulation import model_decisions
from socgym.sims.wording import Wording

SUMMARY = "summary.json"
_FAILURES_SHOWN = 5
_EXAMPLE_STEP = 3


def summarise(
    config: LoopConfig, reference: Reference | None, before: Json, after: Json, rounds: list[Json], folder: Path
) -> Json:
    suite, scenario = config.suite, find_scenario(config.suite.scenario)
    comparison = compare(before, after)
    headline, contrast = headline_group(comparison), scenario.contrast
    shift = comparison[headline]
    logged = model_decisions(folder / "audit-0" / "cells" / before["groups"]["seen"]["cells"][0])
    example = Decision.from_json(min(logged, key=_unfitness_as_example)["decision"])
    option = contrast.option if contrast and contrast.option in example.options else next(iter(example.options), None)
    wordings = suite.wordings("seen") | suite.wordings("held_out")
    return {
        "format": FORMAT,
        "kind": "tuning",
        "verdict": describe_shift(comparison, headline, Scale(**before["outcome"])),
        "listening": contrast
        and shift["listening"]
        and describe_listening(shift, contrast.option, contrast.description),
        "taught": _how_it_was_taught(rounds, reference),
        "comparison": comparison,
        "before": before,
        "after": after,
        "method": config.train.method,
        "threshold": config.judge.threshold,
        "rounds": rounds,
        "failures": _worst_failures(folder / "round-1" / "judge" / JUDGEMENTS, reference),
        "option": None if option is None else str(option),
        "people": reference and {"credit": reference.credit, "by_round": reference.share_by_round(option or "")},
        "examples": {
            name: Prompt(example, wording, scenario.phrasebook).messages for name, wording in wordings.items()
        },
    }


def _unfitness_as_example(record: Json) -> tuple[bool, int, Address]:
    return record["purpose"] != MAIN, abs(record["step"] - _EXAMPLE_STEP), Address.of(record)


def _how_it_was_taught(rounds: list[Json], reference: Reference | None) -> str:
    teachers = sum((Counter(one["rows"]["taught_by"]) for one in rounds), Counter[str]())
    if not reference or not teachers["reference"]:
        return (
            "No human data supplied a target. The model was taught to agree with its own answers, which can make "
            "it steadier without making it more like people."
        )
    state = ", ".join(name.replace("_", " ") for name in reference.state) or "nothing"
    return (
        f"This behaviour was taught from human data: {teachers['reference']:,} of the {teachers.total():,} training "
        f"rows have people's rates as their target ({reference.credit}). So the tuned model's likeness to people is "
        f"not a finding. Those rates depend only on the state ({state}), which also teaches the model to ignore "
        "other things, such as its persona and the payoffs."
    )


def _worst_failures(judged: Path, reference: Reference | None) -> list[Json]:
    worst: dict[object, Json] = {}
    mended = (judgement for judgement in read_records(judged) if judgement["status"] == "refined")
    for judgement in sorted(mended, key=lambda one: one["score"]):
        state = judgement["decision"]["state"]
        worst.setdefault(tuple(state.get(key) for key in (reference.state if reference else state)), judgement)
    return [_for_the_report(judgement) for judgement in list(worst.values())[:_FAILURES_SHOWN]]


def _for_the_report(judgement: Json) -> Json:
    decision, refined = Decision.from_json(judgement["decision"]), judgement["refined"]
    prompt = Prompt(decision, Wording(**judgement["wording"]), find_scenario(judgement["scenario"]).phrasebook)
    return {
        **{key: judgement[key] for key in ("source", "text", "score", "explanation")},
        "state": decision.state,
        "messages": prompt.messages,
        "refined": {**refined, "chances": dict(zip(map(str, decision.options), refined["distribution"], strict=True))},
    }
