"""The report of a comparison of recipes across scenarios."""

import math
from collections.abc import Iterator

from socgym.audits.results import LEAST_FORCED_SHARE
from socgym.audits.sentences import why_no_credit
from socgym.audits.verdicts import REAL_RESPONSE
from socgym.core.records import Json
from socgym.gym.recipe_study.across.exam import KINDS
from socgym.gym.recipe_study.cells import points, shift_rows, with_interval
from socgym.gym.recipe_study.settings import UNTUNED
from socgym.reports.blocks import NOTHING, Document, Paragraph, Section, Table, Terms

_GLOSSARY = {
    "Typical gap": "How far apart two wordings usually put the answer to one decision, as a mean over scenarios. "
    "Intervals are at 95%, and treat the wordings as the sample: they do not cover the choice of scenarios.",
    "Cut": "The share of the untuned model's typical gap that is gone.",
    "Personas, situations": "How far opposed personas, and declared changes to the scenario, move the answer in the "
    "expected direction. A model that ignores everything has no gap, so read these too. Like states and irrelevant "
    "personas, they are asked in only some of the wordings (changed_wordings).",
    "Real changes": "The mean of those two in each scenario, which may have only one, and then over the scenarios.",
    "States": "How far another history or circumstance of one round moves the answer, in the direction that it moves "
    "the untuned model's on average. Noise alone therefore puts the untuned model a little above zero.",
    "Irrelevant": "How far a persona that should not matter moves the answer, in any direction.",
    "On options": "The share of the model's probability that goes to the options. All other figures are given that it "
    "answers with one.",
    "Valid, perplexity, instructions": "How many free replies are usable at the first try; perplexity on "
    "ordinary text as a ratio to the untuned model's; and the share of easy instructions that are followed.",
    "Goals met": "Cut and trained cut: the gap fell as far as the goal asks. Response: that to real changes is clearly "
    "above zero, and as much of it is kept as the goal asks. States: the same for states. Irrelevant: no larger than "
    "the untuned model's. Valid: no fewer valid replies. General: perplexity is within the goal, and general ability "
    "is not harmed.",
}
_SPLITS = ("validation", "test")


def across_document(result: Json) -> Document:
    goal, arms = result["goal"], {name: arm["about"] for name, arm in result["arms"].items() if arm["about"]}
    is_probed = any(one["trained"] for split in _SPLITS for one in _measured(result, split).values())
    in_the_others = f" and by {goal['trained_cut']:.0%} in the others" * is_probed
    aim = (
        f"The goal is to cut the typical gap by {goal['cut']:.0%} in scenarios that were never trained on"
        f"{in_the_others}, to keep {goal['kept']:.0%} of the response to real changes, to "
        f"respond no more to irrelevant ones, and to keep perplexity within {goal['perplexity']:.0%}."
    )
    sections = [
        Section("", [Paragraph(aim), *_findings(result)]),
        Section("The arms", [Terms(arms)] if arms else []),
        Section("How to read this", [Terms(_GLOSSARY)]),
    ]
    return Document(_headline(result), f"{result['model']} · trained on {', '.join(result['trained_on'])}", sections)


def _headline(result: Json) -> str:
    if not result["chosen"]:
        return "No recipe has been chosen, and the study has not used its test."
    tested = result["arms"][result["chosen"]]["test"]
    missed = [goal.replace("_", " ") for goal, is_met in tested["met"].items() if not is_met] if tested else []
    outcome = f"missed these goals: {', '.join(missed)}" if missed else "met every goal"
    return f"Validation chose {result['chosen']}." + f" On the test it {outcome}." * bool(tested)


def _measured(result: Json, split: str) -> dict[str, Json]:
    measured = {name: arm[split] for name, arm in result["arms"].items() if arm[split]}
    further = result["seeds"][1:] if split == "test" else []
    return measured | {f"{result['chosen']}, seed {one['seed']}": one["test"] for one in further if one["test"]}


def _cautions(result: Json, measured: dict[str, Json]) -> Iterator[str]:
    if measured[UNTUNED]["response"]["low"] <= 0:
        yield "The untuned model has no clear response to personas and situations: for that goal, an arm must gain one."
    for name, one in measured.items():
        if off := one["off_the_options"]:
            yield (
                f"In {', '.join(off)}, {name} gives the options under {LEAST_FORCED_SHARE:.0%} of its probability, so "
                f"its figures are withheld{', and so is every cut' * (name == UNTUNED)}."
            )
        if one["general"] and one["general"]["harmed"]:
            yield f"The general ability of {name} is harmed."
    gaps = {
        name: one["unseen"]["typical_gap"]["estimate"] for name, one in measured.items() if not one["off_the_options"]
    }
    for name, arm in result["arms"].items():
        if arm["is_control"] and gaps.get(name, math.inf) < gaps.get(result["chosen"], 0):
            yield f"With no training, {name} has a smaller gap than {result['chosen']}. Only a tuned arm can be chosen."


def _about_states(untuned: Json, kept: float) -> Iterator[Paragraph]:
    if states := untuned["states"]:
        goal = (
            f"Keeping {kept:.0%} of the untuned model's response to them is a goal"
            if "states" in untuned["met"]
            else f"They set no goal, since the untuned model has no clear response of {points(REAL_RESPONSE)} points"
        )
        yield Paragraph(f"States are from {', '.join(states['scenarios'])}. {goal}.", short=True)


def _findings(result: Json) -> Iterator[Table | Paragraph]:
    for split in _SPLITS:
        if not (measured := _measured(result, split)):
            continue
        first = next(iter(measured.values()))["unseen"]
        names = list(first["by_scenario"])
        scenarios = f"{len(names)} {split} scenario{'s' * (len(names) > 1)}"
        title = f"{scenarios}, never trained on, in {first['wordings']} wordings, in points"
        yield Table(_unseen_rows(measured), title, f"recipes_{split}", short=True)
        yield from _about_states(measured[UNTUNED], result["goal"]["kept"])
        yield Table(_other_rows(measured), f"What else changed ({split})", f"recipes_{split}_else", short=True)
        yield from (Paragraph(text, "warning", short=True) for text in _cautions(result, measured))
        shown = {arm: one for arm, one in measured.items() if not one["off_the_options"]}
        gaps = [[arm, *map(points, one["unseen"]["by_scenario"].values())] for arm, one in shown.items()]
        yield Table([["Arm", *names], *gaps], f"Typical gap by {split} scenario", f"recipes_{split}_scenarios")
        if len(people := _people_rows(shown)) > 1:
            yield Table(people, f"People's held-out problems ({split})", f"recipes_{split}_people", short=True)
    if runs := result["whole_runs"]:
        yield Table(shift_rows(runs), f"Whole runs of {result['chosen']}", "recipes_whole_runs", short=True)
    for name, shift in runs.items():
        if shift["verdict"] == "no credit":
            yield Paragraph(f"No credit in {name}, because {why_no_credit(shift)}.", "warning", short=True)
    if claims := [[name, *one["claim"]] for name, one in runs.items() if one["claim"]]:
        yield Table([["Suite", "Claim", "Before", "After"], *claims], "Claims", "recipes_claims", short=True)


def _maybe(interval: Json | None) -> str:
    return with_interval(interval) if interval else NOTHING


def _unseen_rows(measured: dict[str, Json]) -> list[list[str]]:
    responses = "Personas", "Situations", "Real changes", "States", "Irrelevant"
    rows = [["Arm", "Typical gap", "Cut %", *responses, "Goals met"]]
    for name, one in measured.items():
        intervals = (one["unseen"]["typical_gap"], one["unseen"]["cut"], *map(one["responses"].get, KINDS))
        met = ", ".join(goal.replace("_", " ") for goal, is_met in one["met"].items() if is_met) or "none"
        cells = list(map(_maybe, (*intervals, one["response"], one["states"], one["irrelevant"])))
        rows.append([name, *(["withheld"] * len(cells) if one["off_the_options"] else cells), met])
    return rows


def _people_rows(measured: dict[str, Json]) -> list[list[str]]:
    rows = [["Arm", "Task", "Measure", "Model", "Beside"]]
    for arm, figures in measured.items():
        for task, one in figures["people"].items():
            rows.append([arm, task, "Error", _maybe(one["error"]), f"a coin: {points(one['coin'])}"])
            rows += (
                [arm, task, f"Gap by {name}", _maybe(gap["model"]), f"people: {points(gap['people'])}"]
                for name, gap in one["gaps"].items()
            )
    return rows


def _other_rows(measured: dict[str, Json]) -> list[list[str]]:
    rows = [["Arm", "Gap, trained on", "Cut %", "On options %", "Valid", "Perplexity", "Instructions %"]]
    for name, one in measured.items():
        trained, general = {} if one["off_the_options"] else one["trained"] or {}, one["general"]
        replies = one["free_replies"]
        ratio = general and general["perplexity_ratio"]
        rows.append(
            [
                name,
                *(_maybe(trained.get(key)) for key in ("typical_gap", "cut")),
                points(one["option_share"]),
                f"{one['valid'] * replies:.0f} of {replies}" if replies else NOTHING,
                f"× {ratio:.3f}" if ratio else NOTHING,
                points(general and general["instructions"]["after"]),
            ]
        )
    return rows
