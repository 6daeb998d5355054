"""The report of an audit, from its stored result alone."""

from collections.abc import Iterator
from typing import Literal

from socgym.audits import people_report, persona_report, template_report
from socgym.audits import report_parts as parts
from socgym.audits.explanations import explain_card_row
from socgym.audits.guard.report import audit_blocks
from socgym.audits.result_types import AuditResult, CardRow
from socgym.audits.sentences import RATE, Scale, describe_replies, extremes
from socgym.models.served.snapshots import describe_model
from socgym.reports.blocks import (
    NOTHING,
    Block,
    Box,
    Bullets,
    Document,
    Paragraph,
    Remark,
    Section,
    Table,
    Terms,
    Text,
    aside,
    hint,
    identifier,
    strong,
    verdict,
)

_CHECKS: dict[Literal["control", "noise_floor"], str] = {
    "control": "A real change, which should move the outcome",
    "noise_floor": "The baseline again with fresh draws, so that any gap is chance",
}


def audit_document(audit: AuditResult) -> Document:
    card, scale = audit["card"], Scale(**audit["outcome"])
    about = [
        describe_model(audit["model"], audit["cells"].values()),
        parts.scenario_title(audit["suite"]["scenario"]),
        f"{audit['seeds']} runs a condition",
        f"suite {audit['suite_hash']}",
    ]
    remarks = [Paragraph(remark, "note", short=True) for remark in audit["remarks"]]
    sections = [
        Section("", [*remarks, *_claim(audit, scale)]),
        Section("What may be claimed", [Bullets(card["may_claim"], short=True)]),
        Section(template_report.TITLE, list(template_report.template_blocks(audit.get("templates", [])))),
        Section("Audit card", list(_card(audit, scale))),
        Section("Real changes, and variety", list(audit_blocks(audit))),
        Section(people_report.TITLE, list(people_report.people_blocks(audit.get("against_people")))),
        Section(persona_report.TITLE, list(persona_report.persona_blocks(audit.get("by_persona", [])))),
        Section("One step, and whole runs", list(_probes(audit, scale))),
        *parts.every_run(audit),
        Section("The replies", list(_replies(audit))),
        Section("Methods", [Paragraph(card["methods"]), Terms(parts.glossary(scale, audit["alpha"]))]),
    ]
    return Document(card["headline"], " · ".join(about), sections)


def _claim(audit: AuditResult, scale: Scale) -> Iterator[Block]:
    if claim := audit["claim"]:
        suite = audit["suite"]
        about = f" ({suite['claim']['type']}; {suite['complexity'].replace('_', '-')}, {suite['stakes']} stakes): "
        stated = Paragraph([strong("Claim"), about, suite["claim"]["statement"] or "", " ", verdict(claim["verdict"])])
        yield Box([stated, Paragraph(audit["card"]["claim"] or "", short=True), *parts.effects(claim, scale)])


def _card(audit: AuditResult, scale: Scale) -> Iterator[Block]:
    def name(row: CardRow) -> Text:
        family = f" {row['family']}" * (row["family"] != "further")
        return [identifier(row["name"]), hint(" ★" * row["recommended"] + family)]

    tried: list[list[Text]] = [["Perturbation", "Kind", "Verdict", "Typical gap", "Worst gap"]]
    untried: list[list[Text]] = [["Further dimension", "Verdict", "Why"]]
    for row in sorted(audit["card"]["dimensions"], key=lambda row: (row["verdict"] == "unaudited", row["verdict"])):
        if row["name"] in audit["perturbations"]:
            first, *worst = parts.gaps_or_why(row, scale)
            where = aside(
                f"widest in the situation '{row['setting']}'" if row["typical_gap"] and row["setting"] else ""
            )
            kind = parts.KINDS.get(row["kind"] or "", "")
            tried.append([name(row), kind, verdict(row["verdict"]), [first, where], *worst])
            tried.append(Remark(explain_card_row(audit, row, scale)))
        else:
            untried.append([name(row), verdict(row["verdict"]), *parts.gaps_or_why(row, scale)[:1]])
    yield Table(tried, short=True)
    yield from [Table(untried)] * (len(untried) > 1)
    yield Paragraph(
        "★ Recommended for this kind of claim. An equivalent wording must not matter. A treatment or a scenario "
        "parameter may, and then limits the result's scope.",
        "quiet",
    )
    for key, meaning in _CHECKS.items():
        if check := audit.get(key):
            moved = check["difference"]
            found = f"a difference of {scale.interval(moved)}" if moved else f"withheld, because {check['why']}"
            yield Paragraph([strong(f"{key.replace('_', ' ').capitalize()}."), f" {meaning}: {found}."])


def _probes(audit: AuditResult, scale: Scale) -> Iterator[Block]:
    if not (probed := {name: group for name, group in audit["groups"].items() if "probe" in group}):
        return
    yield Paragraph(
        "The probe asks the baseline's own decisions again in each wording, with no further play. Where the whole-run "
        "gap is the larger, interaction amplifies the wording; where it is the smaller, play damps it. The two share a "
        "scale when the outcome is the share of that answer."
    )
    measure = next(iter(probed.values()))["probe"]["measure"]
    gaps = [f"One-step gap in the {measure}", f"Whole-run gap in {scale.label}"]
    rows: list[list[Text]] = [["Perturbation", *gaps, "Wordings disagree most in"]]
    for name, group in probed.items():
        state, one_step = group["probe"]["states"][0], RATE.gap(group["probe"]["one_step_gap"])
        spread = aside(f"{extremes(state['by_wording'], RATE)}; {state['decisions']} decisions")
        whole_run = parts.gap(group["typical_gap"], scale)
        rows.append([identifier(name), one_step, whole_run, [identifier(state["state"]), spread]])
    yield Table(rows)


def _replies(audit: AuditResult) -> Iterator[Block]:
    cells = audit["cells"]
    yield from (Paragraph(line, short=True) for line in describe_replies(cells))
    if audit["suite"].get("free_replies"):
        valid, asked = (sum(one["free"][key] for one in cells.values() if "free" in one) for key in ("valid", "asked"))
        yield Paragraph(f"Asked to write freely, the model gave {valid} valid replies of {asked}.")
    rows = [
        [
            name,
            parts.option_share(cell),
            parts.failures(cell),
            str(cell.get("touched_runs", NOTHING)),
            str(cell["shortened_histories"]),
        ]
        for name, cell in cells.items()
        if any(cell["invalid"].values()) or cell["shortened_histories"] or cell.get("option_share") is not None
    ]
    if rows:
        counts = ["Invalid replies", "Runs with a retry or a fallback", "Prompts with older history left out"]
        yield Table([["Condition", "Options' share", *counts], *rows])
