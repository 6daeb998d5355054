"""The report of the audit of a table."""

from collections.abc import Iterator

from socgym.audits import report_parts as parts
from socgym.audits.explanations import explain_verdict
from socgym.audits.result_types import TableResult
from socgym.audits.sentences import MARGINS_IN_A_RANGE, Scale, describe_claim, describe_sensitivity
from socgym.core.records import Json
from socgym.reports.blocks import Block, Bullets, Document, Paragraph, Remark, Section, Table, Terms, Text, verdict
from socgym.reports.terminal import lines


def summary(audit: TableResult) -> Json:
    """Without the single runs."""
    outcome = audit["outcome"]
    return {
        "outcome": outcome["name"],
        "range": [outcome["low"], outcome["high"]] if audit.get("has_range", True) else None,
        "margin": outcome["margin"],
        **{key: audit[key] for key in ("verdict", "paired", "claims", "notes")},
        "results": [
            {key: value for key, value in group.items() if key != "cells"} for group in audit["groups"].values()
        ],
    }


def table_document(audit: TableResult) -> Document:
    scale = Scale(**audit["outcome"])
    rows: list[list[Text]] = [["", "Verdict", "Typical gap", "Worst gap"]]
    for name, group in audit["groups"].items():
        gaps = (parts.gap(group[key], scale) for key in ("typical_gap", "worst_gap"))
        rows += [[name or "All runs", verdict(group["verdict"]), *gaps], Remark(explain_verdict(group, scale))]
    sections = [
        Section("", [Table(rows), *_findings(summary(audit), "comparisons" in audit)]),
        *parts.every_run(audit),
        Section("Methods", [Paragraph(_methods(audit)), Terms(parts.glossary(scale, audit["alpha"]))]),
    ]
    return Document([f"{scale.label} across the variants: ", verdict(audit["verdict"])], audit["source"], sections)


def describe_table(found: Json) -> Iterator[str]:
    """The report's short form needs only the summary, and so no test of every pair."""
    return lines(_findings(found, share_one_alpha=True))


def _findings(found: Json, share_one_alpha: bool) -> Iterator[Block]:
    name, margin, groups = found["outcome"], found["margin"], found["results"]
    # Without a range, the margin sets the number of decimals.
    low, high = found["range"] or (-MARGINS_IN_A_RANGE * margin, 0)
    scale = Scale(name, low, high, margin)
    opening = f"The range of {name} is {low:g} to {high:g}, and the" if found["range"] else "The"
    runs = "Runs that share a seed are paired" if found["paired"] else "Each row is an independent run"
    yield Paragraph(f"{opening} margin is {margin:g}. {runs}.", short=True)
    said = [(_where(group) or "All runs: ") + describe_sensitivity(group, group["means"], scale) for group in groups]
    yield Bullets(said, short=True)
    if len(groups) > 1 and share_one_alpha:
        overall = f"Overall: {found['verdict']}. The {len(groups):,} groups share one 5% chance of a false alarm."
        yield Paragraph(overall, short=True)
    for claim in found["claims"]:
        yield Paragraph(_where(claim) + describe_claim(claim, scale), "note", short=True)
        yield from parts.effects(claim, scale)
    yield from (Paragraph(f"Note: {note}", "note", short=True) for note in found["notes"])


def _where(result: Json) -> str:
    return ", ".join(f"{key}={value}" for key, value in result["by"].items()) + ": " * bool(result["by"])


def _methods(audit: TableResult) -> str:
    alarms = " Each group has its own 5% chance of a false alarm."
    if "comparisons" in audit:
        claims = ", and so do the claims" * (len(audit["claims"]) > 1)
        alarms = f" The {audit['comparisons']} groups share one 5% chance of a false alarm{claims}."
    return (
        "The unit of analysis is the run, and the table is one look. Variants differ if a test says so after "
        "Bonferroni's correction over the pairs of a group, and are stable if an equivalence test puts every pair "
        "within the margin."
    ) + alarms * bool(audit.get("comparisons", 2) > 1)
