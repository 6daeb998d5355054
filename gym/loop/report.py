"""The tuning report, from a loop's summary alone."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Literal

from socgym.audits import people_report, persona_report, side_by_side
from socgym.audits import report_parts as parts
from socgym.audits.comparison_types import Shift
from socgym.audits.explanations import explain_shift, explain_verdict
from socgym.audits.guard.report import shift_blocks
from socgym.audits.result_types import CellResult, GroupResult
from socgym.audits.sentences import GROUP_NAMES, RATE, Scale, describe_modes, describe_sampling
from socgym.audits.side_by_side_report import checkpoints_picture
from socgym.core.records import AnyResult, Json
from socgym.gym.loop import pictures
from socgym.gym.loop.answers import answer_blocks
from socgym.gym.loop.result_types import BEFORE_AND_AFTER, TaskSummary
from socgym.judges.moves import move_rows
from socgym.reports.blocks import (
    NOTHING,
    Block,
    Box,
    Details,
    Document,
    Paragraph,
    Picture,
    Section,
    Span,
    Table,
    Terms,
    Text,
    aside,
    code,
    quiet,
    strong,
    verdict,
)


def tuning_document(summary: TaskSummary) -> Document:
    before = summary["before"]
    about = [
        before["model"]["name"],
        parts.scenario_title(before["suite"]["scenario"]),
        f"{before['suite']['seeds']} runs a wording",
    ]
    several_rounds = len(summary["by_round"]["checkpoints"]) > 2
    against_people = list(people_report.people_shift_blocks(summary.get("against_people")))
    answers = () if against_people else _answers(summary, _groups(summary)[0])
    has_rounds = not summary.get("number") and len(pictures.rounds_answered(summary, _groups(summary)[0])) > 1
    beside_people = ", beside people" * bool(summary["people"] and summary["people"]["by_round"])
    sections = [
        Section("", list(_opening(summary))),
        Section("Every run, before and after", list(_before_and_after(summary))),
        Section(people_report.TITLE, against_people),
        Section("Real changes, and variety", list(shift_blocks(summary["comparison"], _groups(summary)[0]))),
        Section(persona_report.TITLE, list(persona_report.persona_blocks(summary.get("by_persona", [])))),
        Section("After each round of tuning", [checkpoints_picture(summary["by_round"])] if several_rounds else []),
        Section(f"{'Round by round' if has_rounds else 'Answers'}{beside_people}", list(answers)),
        Section("What the judges found and mended", list(_judging(summary))),
        Section("The wordings", [_wordings(summary)]),
        Section("How to read this", [_glossary(summary)]),
    ]
    return Document(summary["verdict"], " · ".join(about), sections)


def _groups(summary: TaskSummary) -> list[str]:
    return [group for group in ("held_out", "seen") if group in summary["comparison"]]


def _answers(summary: TaskSummary, group: str) -> Iterator[Block]:
    """One round makes no line. A number has its distribution already, and a choice gets one."""
    steps, people = pictures.rounds_answered(summary, group), summary["people"] or {}
    for block in answer_blocks(summary, group):
        if len(steps) > 1 or not (isinstance(block, Picture) and block.name == "rounds"):
            yield block
        elif steps and summary["option"]:
            yield Picture(
                "answers", pictures.options_chosen(summary, group), f"Every answer under the {GROUP_NAMES[group]}."
            )
    if len(steps) == 1 and (theirs := (people.get("by_round") or {}).get(min(steps))) is not None:
        found = f"{RATE.level(theirs)} chose {summary['option']}" if summary["option"] else f"the mean is {theirs:.3g}"
        yield Paragraph(f"Among people, {found} ({people['credit']}). Their games may differ from these.")


def _opening(summary: TaskSummary) -> Iterator[Block]:
    yield Paragraph(
        [
            "The same simulation was put to the model in different words that state the same facts. A result that "
            "moves with the wording says more about the prompt than about behaviour. ",
            strong("Held-out"),
            " wordings were kept from every judge and every training row; ",
            strong("seen"),
            " wordings were not.",
        ]
    )
    if summary["listening"]:
        yield Paragraph(summary["listening"], short=True)
    if summary["taught"]:
        yield Paragraph(summary["taught"], "note", short=True)
    yield from (Paragraph(warning, "warning", short=True) for warning in summary["warnings"])
    yield from (Paragraph(one, "note") for one in summary["before"]["remarks"] if one in summary["after"]["remarks"])


def _before_and_after(summary: TaskSummary) -> Iterator[Block]:
    groups, scale = _groups(summary), Scale(**summary["before"]["outcome"])
    caption = (
        "A dot is one whole run, and a bar is the mean of its row. If wording did not matter, the bars would line up."
    )
    yield Picture("runs", pictures.runs_by_wording(summary), caption)

    def row(title: str, cell: Callable[[GroupResult, list[CellResult]], Text]) -> list[Text]:
        both = [(summary[when], summary[when]["groups"][group]) for group in groups for when in BEFORE_AND_AFTER]
        return [title, *(cell(group, [audit["cells"][name] for name in group["cells"]]) for audit, group in both)]

    def counted(cells: Sequence[AnyResult], some: str, all: str) -> str:
        return f"{sum(cell[some] for cell in cells)} of {sum(cell[all] for cell in cells)}"

    def change(shift: Shift) -> Text:
        size = f": {scale.interval(shift['change'])}" if shift["change"] else ""
        return [verdict(shift["verdict"]), size, _meaning(explain_shift(shift))]

    rows: list[list[Text]] = [
        ["", *(title for group in groups for title in (f"{GROUP_NAMES[group].capitalize()}, before", "After"))],
        row("Typical gap", lambda group, _: parts.gap(group["typical_gap"], scale)),
        row("Worst gap", lambda group, _: parts.gap(group["worst_gap"], scale)),
        row("Verdict", lambda group, _: [verdict(group["verdict"]), _meaning(explain_verdict(group, scale))]),
        ["Change in typical gap", *(cell for group in groups for cell in ("", change(summary["comparison"][group])))],
        row("Decisions with no usable reply", lambda _, cells: counted(cells, "fallbacks", "decisions")),
    ]
    if summary["before"]["suite"].get("free_replies"):
        title = "Valid replies when writing freely"
        rows.append(row(title, lambda _, cells: counted([cell["free"] for cell in cells], "valid", "asked")))
    yield Table(rows)
    if len(summary["before"]["groups"]) > len(groups):
        yield from (replace(table, short=False) for table in side_by_side.tables(summary["by_round"]))


def _meaning(explanation: str) -> Span:
    """Without the verdict's word, which stands above it."""
    meaning = explanation.partition(": ")[2]
    return aside(meaning[:1].upper() + meaning[1:])


def _judging(summary: TaskSummary) -> Iterator[Block]:
    yield Paragraph(
        "The model played under seen wordings, on seeds that the audit does not use. Each reply was scored from 0 to "
        "1, and one that failed a check was replaced by a refined reply that had to pass the same checks, unless a "
        "person wrote it."
    )
    if summary["evaluation"]:
        yield Paragraph(f"{summary['evaluation']}.", short=True)
    if len(summary["evaluations"]) > 2 and any(one.get("rise") for one in summary["evaluations"]):
        caption = (
            "The evaluation judge's score against that before tuning, with 95% intervals. The squares are the gains "
            "that YuLan-OneSim reports after four rounds, for two larger backbones and by a judge of its own."
        )
        yield Picture("score_by_round", pictures.score_by_round(summary), caption)
    counts: dict[Literal["passed", "refined", "unmended", "unscored", "reviewed"], str] = {
        "passed": "Passed",
        "refined": "Refined",
        "unmended": "Not mended",
        "unscored": "Unscored",
        "reviewed": "Reviewed",
    }
    rows = [["Tuning round", "Replies", "Mean score", *counts.values(), "Training rows", "Loss, first → last"]]
    for number, one in enumerate(summary["rounds"], start=1):
        judge, losses, validation = one["judge"], one["train"]["losses"], one["train"]["validation_loss"]
        rows.append(
            [
                f"{number} ({summary['method'].upper()})",
                str(judge["replies"]),
                NOTHING if judge["score"] is None else f"{judge['score']:.2f}",
                *(str(judge[key]) for key in counts),
                f"{one['rows']['rows']} in {one['rows']['wordings']} wordings",
                (f"{losses[0]['loss']:.2f} → {losses[-1]['loss']:.2f}" if losses else NOTHING)
                + ("" if validation is None else f" (validation {validation:.2f})"),
            ]
        )
    yield Table(rows)
    for number, one in enumerate(summary["rounds"], start=1):
        if moves := one["judge"].get("moves"):
            yield Paragraph(f"How refinement moved the answers in round {number}:")
            yield Table(move_rows(moves))
    if summary["failures"]:
        yield Paragraph("The lowest-scoring reply in each of several states of play:")
        yield from (Box(list(_failure(case))) for case in summary["failures"])
        yield Paragraph(
            "Where a reply ends in …, only the action was chosen, and no reason was invented for it.", "quiet"
        )


def _failure(case: Json) -> Iterator[Block]:
    refined = case["refined"]
    about = [f"{key.replace('_', ' ')}: {value}" for key, value in case["state"].items()]
    about += [
        "unscored" if case["score"] is None else f"score {case['score']:.2f}",
        (case["failure"] or "").replace("_", " "),
    ]
    yield Paragraph(" · ".join(filter(None, about)), "quiet")
    yield Paragraph([strong("Reply: "), _reply(case["text"])])
    yield Paragraph([strong("What is wrong: "), case["explanation"] or ""])
    listed = ", ".join(f"{option} {RATE.level(chance)}" for option, chance in refined["chances"].items())
    if chances := refined.get("target", listed):
        source = "as people choose" if refined["refiner"] == "reference" else "the model's average over wordings"
        target = f"{chances}, {source}; verified again with a score of {refined['score']:.2f}. "
        yield Paragraph([strong("Refined: "), target, quiet("One draw from it: "), _reply(refined["text"])])
    else:
        yield Paragraph([strong(f"Refined by a {refined['refiner']}: "), _reply(refined["text"])])
    yield Details("The prompt", [parts.prompt(case["messages"])])


def _reply(text: str) -> Span:
    return code(text + "…" * text.endswith(': "'))


def _wordings(summary: TaskSummary) -> Table:
    before, after, scale = summary["before"], summary["after"], Scale(**summary["before"]["outcome"])
    columns: dict[str, Callable[[CellResult], str]] = {
        scale.label.capitalize(): lambda cell: scale.level(fmean(cell["values"])) if cell["values"] else NOTHING
    }
    if all(cell["responses"] for audit in (before, after) for cell in audit["cells"].values()):
        columns["Response in points"] = lambda cell: RATE.number(fmean(cell["responses"]))
    columns |= {"Options' share": parts.option_share, "Invalid replies": parts.failures}
    rows: list[list[Text | Details]] = [["Wording", *(f"{title}, before → after" for title in columns)]]
    for group in _groups(summary):
        for name in before["groups"][group]["cells"]:
            old, new = before["cells"][name], after["cells"][name]
            title: Text = [name, quiet(f" ({group.replace('_', ' ')})")]
            example = Details(title, [parts.prompt(summary["examples"][old["variant"]])])
            rows.append([example, *(f"{shown(old)} → {shown(new)}" for shown in columns.values())])
    return Table(rows)


def _glossary(summary: TaskSummary) -> Terms:
    before = summary["before"]
    model, sampling, modes = (
        before["model"],
        describe_sampling(before["suite"]),
        describe_modes(before["cells"].values()),
    )
    choice = (
        " In choice mode each agent draws its answer by the model's probability of writing each option. The options' "
        "share is the sum of those."
    )
    method = (
        f"{model['name']} (revision {model['revision'][:12]}), in {modes} {sampling}, "
        f"the same before and after.{choice * ('choice' in modes)} Runs with the same seed "
        "are paired. Parameters: "
    )
    own: dict[str, Text] = {
        "Response, and still listening": "A model that always gives one answer, or tosses a coin, has no gap and no "
        "use. So the model is also asked about fixed decisions that differ in something real. A smaller gap gets "
        "credit only if it keeps half of its response to that difference or, where it had none, clearly has one "
        "afterwards.",
        "On these wordings": "The verdict does not reach beyond the wordings tried. Only a reduction that holds over "
        "12 or more held-out ones is said to hold on new wordings.",
        "Method": [method, code(json.dumps(before["suite"]["params"], sort_keys=True, ensure_ascii=False))],
    }
    return Terms(parts.glossary(Scale(**before["outcome"]), min(before["alpha"], summary["after"]["alpha"])) | own)
