"""The plain, complete report of an analysis or a study, from its stored result alone."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from socgym.audits.sentences import Scale, describe_modes
from socgym.core.records import Json
from socgym.models.served.snapshots import describe_model
from socgym.reports.blocks import Block, Bullets, Document, Paragraph, Section, Table
from socgym.research.reports import findings
from socgym.research.reports.findings import label
from socgym.research.reports.pictures import picture
from socgym.stats.numbers import number

SUMMARY, LIMITS, ROBUSTNESS = "Summary", "Limits", "Robustness"
_RESULTS = {"inductive": "Patterns", "deductive": "How the hypotheses fare", "abductive": "What moves the outcome"}
_CAUTIONS = {
    "inductive": "A pattern holds for the settings that were swept. It suggests a theory, and does not test one.",
    "deductive": "Only the listed hypotheses were tried, and the best of them may still fit badly.",
    "abductive": "A cause in the agents is a hypothesis about people, until an experiment with people confirms it.",
}
_ONE_ANSWER = 0.9


def outline(result: Json) -> Document:
    return _study(result) if result["kind"] == "study" else _analysis(result)


def summary(result: Json) -> Iterator[str]:
    if result["withheld"]:
        yield f"Every verdict is withheld: {result['withheld']}."
    if audit := result.get("audit"):
        yield f"The main claim: {result['study']['claim']['statement']} {audit['card']['claim']}"
        yield audit["card"]["headline"]
    if ranking := result.get("ranking"):
        best = ranking[0]
        yield (
            f"By their means the order is {', '.join(row['group'] for row in ranking)}; {best['group']} is best in "
            f"{best['wins']} of {best['seeds']} seeds. Only the tests say whether that is more than chance."
        )
    yield from findings.headlines(result["answers"])
    if result["people"]:
        yield findings.describe_agreement(result["people"])


def _people(result: Json) -> list[Section]:
    return [Section("Agents and people", list(findings.people_blocks(result["people"])))] if result["people"] else []


def _analysis(result: Json) -> Document:
    (one,) = result["answers"]
    types = ", ".join(f"{name} is {kind}" for name, kind in one["kinds"].items())
    unit = "Each group's rows are taken as one series" if one["question"]["time"] else "Each row is taken as one run"
    if result["seed"]:
        unit = f"Rows that share a {result['seed']} and a condition are one run"
    pairing = ", and the conditions share their seeds" * one["paired"]
    margin = f" The margin is {number(one['question']['margin'])}." if one["question"]["margin"] else ""
    limits = [
        *findings.doubts(result["answers"]),
        *["The tests were not declared in advance, so they are exploratory."] * (not result["planned"]),
        "This analysis does not show whether the result holds under other wordings: that needs an audit.",
    ]
    sections = [
        Section(SUMMARY, [Bullets(list(summary(result)) or ["Nothing was compared, so the runs are only described."])]),
        Section("Results", list(findings.answer_blocks(one, "results", with_groups=True))),
        *_people(result),
        Section(LIMITS, [Bullets(limits)]),
        Section(
            "Methods",
            [Paragraph(f"Of the variables, {types}. {unit}{pairing}.{margin} {findings.METHOD} {_software(result)}")],
        ),
    ]
    return Document(findings.asked(one["question"]), f"{Path(result['source']).name} · {one['runs']:,} runs", sections)


def _software(result: Json) -> str:
    return "Computed with " + ", ".join(f"{name} {version}" for name, version in result["versions"].items()) + "."


def _study(result: Json) -> Document:
    study = result["study"]
    sections = [
        Section(
            SUMMARY, [Bullets(list(summary(result))), *(Paragraph(remark, "note") for remark in result["remarks"])]
        ),
        Section("Design", list(_design(result))),
        Section(_RESULTS[study["paradigm"]], list(_results(result))),
        *_people(result),
        Section(ROBUSTNESS, list(_audit(result))),
        Section(LIMITS, [Bullets(list(_limits(result)))]),
        Section("Methods", list(_methods(result))),
    ]
    about = [
        describe_model(result["model"], result["groups"].values()),
        label(Path(study["scenario"]).stem),
        study["paradigm"],
        f"{result['seeds']} seeds",
    ]
    return Document(study["question"], " · ".join(about), sections)


def _design(result: Json) -> Iterator[Block]:
    study, scenario = result["study"], result["scenario"]
    source = f" Its source: {scenario['source'].rstrip('.')}." if scenario["source"] else ""
    yield Paragraph(f"The scenario: {scenario['description']}{source} The outcome is {label(study['outcome'])}.")
    yield Paragraph(" ".join([f"The study is {study['paradigm']}.", *study["reasons"]]))
    if study["planned_by"]:
        drafted = "those reasons, the groups, their interventions and the words of the claim"
        yield Paragraph(f"The model {study['planned_by']} had a part in drafting {drafted}.", "note")
    rows = [["Group", "Changes to the baseline"]]
    for name, group in result["groups"].items():
        changes = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in group["changes"].items())
        rows.append([name, "; ".join(changes) or "none"])
    yield Table(rows, name="design")


def _results(result: Json) -> Iterator[Block]:
    study = result["study"]
    yield Table(findings.group_rows(result["groups"], f"{label(study['outcome']).capitalize()} in"), name="groups")
    if ranking := result["ranking"]:
        best = f"nearest to {number(rank)}" if isinstance(rank := study["rank"], float) else f"the {rank}"
        yield Paragraph(f"The best fit is the {label(study['outcome'])} that is {best}.")
        rows = (
            [str(n), r["group"], number(r["mean"]), f"{r['wins']} of {r['seeds']}"] for n, r in enumerate(ranking, 1)
        )
        yield Table([["Rank", "Hypothesis", "Mean", "Seeds in which it is best"], *rows], name="ranking")
    for place, one in enumerate(result["answers"], start=1):
        yield Paragraph(findings.asked(one["question"]), "heading")
        question = one["question"]
        is_new = question["outcome"] != study["outcome"] and not question["time"]
        yield from findings.answer_blocks(one, f"test-{place}", with_groups=is_new)


def _audit(result: Json) -> Iterator[Block]:
    if not (audit := result["audit"]):
        yield Paragraph("The agents followed rules and met no prompt, so there was no wording to audit.")
        return
    card, scale = audit["card"], Scale(**audit["outcome"])
    yield Paragraph(f"{result['study']['claim']['statement']} {card['claim']} {card['headline']}")
    if effects := audit["claim"]["effects"]:
        contrast = f"The group {audit['claim']['higher']} minus the group {audit['claim']['lower']}. "
        yield picture("claim", {"kind": "effects", "outcome": scale.name, "series": effects}, contrast)
        points = " A point is 0.01." * scale.is_rate
        yield Paragraph(
            f"The audit allows for a rare extreme run, so with few seeds it is stricter than the tests.{points}",
            "quiet",
        )
    rows = [["Perturbation", "Kind", "Verdict", "Typical gap", "Worst gap"]]
    for row in (row for row in card["dimensions"] if row["verdict"] != "unaudited"):
        gaps = [scale.interval(row[key]) if row[key] else "–" for key in ("typical_gap", "worst_gap")]
        rows.append([label(row["name"]), row["kind"], row["verdict"], *gaps])
    yield Table(rows, name="audit-card")
    unaudited = ", ".join(label(row["name"]) for row in card["dimensions"] if row["verdict"] == "unaudited")
    yield Paragraph(f"Unaudited: {unaudited or 'nothing'}. The full audit is in audit/report.html.", "quiet")
    yield Bullets(card["may_claim"])


def _limits(result: Json) -> Iterator[str]:
    study = result["study"]
    yield _CAUTIONS[study["paradigm"]]
    if study["paradigm"] == "deductive" and not result["ranking"]:
        is_withheld = study["rank"] is not None
        why = ", since what is unknown about their runs could change the order" if is_withheld else ""
        yield f"The hypotheses were not ranked against observed data{why}."
    if not result["people"]:
        yield "The agents were not compared with people."
    if result["power"] is None:
        yield f"The {result['seeds']} seeds were chosen without a power analysis."
    elif result["power"] < study["power"]["target"]:
        yield f"The study is underpowered: capped at {result['seeds']} seeds, its power is {result['power']:.0%}."
    if result["audit"]:
        yield f"Only the main claim was audited, in the groups {' and '.join(study['claim']['contrast'])}."
    answers: Counter[str] = Counter()
    for counts in (counts for group in result["groups"].values() for counts in group["answers_by_step"].values()):
        answers.update(counts)
    for usual, count in answers.most_common(1):
        if count >= _ONE_ANSWER * answers.total():
            yield f"The model answered '{usual}' in {count / answers.total():.0%} of decisions, so a null says little."
    yield from findings.doubts(result["answers"])


def _methods(result: Json) -> Iterator[Block]:
    study, model, groups = result["study"], result["model"], result["groups"].values()
    version = f" (revision {model['revision'][:12]})" if "revision" in model else ""
    adapter = f" with adapter {model['adapter']}" if model.get("adapter") else ""
    plain = {key: value for key, value in study["params"].items() if isinstance(value, int | float | str)}
    params = ", ".join(f"{key} {json.dumps(value, ensure_ascii=False)}" for key, value in plain.items())
    sizing = ""
    if result["power"] is not None:
        sizing = (
            f" A pilot of {result['pilot_runs']} other seeds gave a standard deviation of "
            f"{number(result['pilot_spread'])} for the claim's paired difference. At its upper 80% limit, the power to "
            f"find a difference of {number(result['smallest_effect'])} is {result['power']:.0%}"
        ) + (", in the weaker of two tests: the planned one, and the audit's." if result["audit"] else ".")
    how = f"in {modes}" if (modes := describe_modes(groups)) else f"with the mode set to {study['mode']},"
    invalid = sum((Counter(group["invalid"]) for group in groups), Counter[str]())
    temperature = (
        f"{study['sampling']['temperature']:g}" if "temperature" in study["sampling"] else "as the program set it"
    )
    yield Paragraph(
        f"The agents were played by {describe_model(model, groups)}{version}{adapter}, {how} at temperature "
        f"{temperature}. The baseline has {params or 'no parameters'}. Each of the "
        f"{len(groups)} groups was run on the same {result['seeds']} seeds, and the unit of analysis is the run."
        f"{sizing} Of {sum(one['decisions'] for one in groups):,} decisions, "
        f"{sum(one['fallbacks'] for one in groups):,} took a "
        f"marked fallback (invalid replies: {', '.join(f'{n} {kind}' for kind, n in invalid.items()) or 'none'})."
    )
    margins = [one["question"]["margin"] for one in result["answers"]]
    shown = [number(margin) if margin else "none" for margin in margins]
    margin = (
        f"Their margin is {shown[0]}" if len(set(margins)) == 1 else f"In order, their margins are {', '.join(shown)}"
    )
    yield Paragraph(f"The tests were recorded before the first run. {margin}. {findings.METHOD} {_software(result)}")
    if result["audit"]:
        yield Paragraph(result["audit"]["card"]["methods"])
