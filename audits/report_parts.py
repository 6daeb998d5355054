"""What the reports of audits, tables and loops have in common."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from socgym.audits import pictures
from socgym.audits.explanations import explain_verdict
from socgym.audits.result_types import (
    AuditResult,
    CardRow,
    CellResult,
    ClaimResult,
    MetricPair,
    Sensitivity,
    TableResult,
)
from socgym.audits.sentences import Scale
from socgym.models.base import Message
from socgym.reports.blocks import (
    NOTHING,
    Block,
    Details,
    Paragraph,
    Picture,
    Section,
    Span,
    Table,
    Text,
    Verbatim,
    quiet,
    strong,
    verdict,
)
from socgym.reports.plots import MOST_DOTS
from socgym.sims.catalogue import file_of
from socgym.stats.interval import StoredInterval
from socgym.stats.pairwise import MOST_VARIANTS

KINDS = {"equivalent": "equivalent wording", "treatment": "treatment", "parameter": "scenario parameter"}
MOST_GROUPS_DRAWN = 60


def gap(interval: StoredInterval | None, scale: Scale) -> str:
    return scale.interval(interval) if interval else NOTHING


def gaps_or_why(group: Sensitivity | CardRow, scale: Scale) -> list[str | Span]:
    """The last cells of a row."""
    if not group["typical_gap"]:
        return [quiet(group["why"] or "")]
    return [gap(group["typical_gap"], scale), gap(group["worst_gap"], scale)]


def failures(cell: CellResult) -> str:
    said = [", ".join(f"{count} {kind}" for kind, count in cell["invalid"].items() if count) or "none"]
    others = {
        "held only thinking": cell.get("only_thinking"),
        "asked again": cell.get("retries"),
        f"of {cell['decisions']} decisions fell back": cell.get("fallbacks"),
    }
    return "; ".join([*said, *(f"{count} {words}" for words, count in others.items() if count)])


def option_share(cell: CellResult) -> str:
    return NOTHING if cell.get("option_share") is None else f"{cell['option_share']:.1%}"


def prompt(messages: Sequence[Message]) -> Verbatim:
    parts = [part for one in messages for part in ("\n\n", strong(one["role"]), f"\n{one['content']}")]
    return Verbatim(parts[1:])


def glossary(scale: Scale, alpha: float) -> dict[str, Text]:
    return {
        "Typical gap": "How far apart two wordings usually put the result, with chance variation between runs "
        f"removed. Brackets hold {100 - 100 * alpha:.3g}% intervals. The unit of analysis is one whole run.",
        "Worst gap": "The largest difference seen between two wordings. Chance inflates it, so read its interval, "
        "which allows for every pair having been compared.",
        "Sensitive, stable, inconclusive, withheld": "Sensitive: some pair clearly differs. Stable: every pair is "
        f"clearly within {scale.gap(scale.margin)}. Inconclusive: neither is shown, and more runs are needed. "
        "Withheld: too much is unknown, from failed replies, missing outcomes or answers that were no option. Where a "
        "verdict survives the worst that those could hide, the intervals allow for it.",
    }


def effects(claim: ClaimResult, scale: Scale) -> Iterator[Block]:
    if rows := [[variant, scale.interval(effect)] for variant, effect in claim["effects"].items()]:
        yield Details("The effect under each wording", [Table([["Wording", "Effect"], *rows])])


def every_run(audit: AuditResult | TableResult) -> Iterator[Section]:
    yield Section("Every run", list(_groups(audit, Scale(**audit["outcome"]))))
    if curve := pictures.specification_curve(audit):
        caption = (
            "Each column is one way of running the study: its result with an interval above, and its choices below."
        )
        yield Section("Specification curve", [Picture("specification curve", curve, caption)])


def _groups(audit: AuditResult | TableResult, scale: Scale) -> Iterator[Block]:
    """In a factorial design, those are drawn in which the other perturbations are at the baseline."""
    groups, pairs = audit["groups"], defaultdict[str, list[MetricPair]](list)
    drawn = [name for name, one in groups.items() if not one.get("within") and len(one["cells"]) <= MOST_VARIANTS]
    for pair in audit["pairs"]:
        pairs[pair["group"]].append(pair)
    yield Paragraph(
        f"A dot is one run (at most {MOST_DOTS} a row are drawn), and a bar is the mean. In the heat maps, coloured "
        "cells differ by a Mann–Whitney test with Holm's correction, and grey ones do not. Grey does not mean stable: "
        "that test misses most real gaps of 20 points in 30 runs.",
        "quiet",
    )
    for name in drawn[:MOST_GROUPS_DRAWN]:
        title = name.replace("_", " ").replace("@", ", in the situation ") or "All runs"
        yield Paragraph([f"{title}: ", verdict(groups[name]["verdict"])], "heading")
        yield Paragraph(_describe_gaps(audit, name, scale), "quiet")
        yield Picture(f"runs {name}", pictures.runs_and_pairs(audit, name, pairs[name]))
        if pairs[name]:
            headings = ["Metric", "Pair", "Difference", "95% interval", "d", "p", "p, Holm"]
            yield Details("Pairwise table", [Table([headings, *map(_pair_row, pairs[name])])])
    if left_out := len(groups) - len(drawn[:MOST_GROUPS_DRAWN]):
        yield Paragraph(f"{left_out} further comparisons are not drawn; the exported tables hold them all.", "quiet")


def _describe_gaps(audit: AuditResult | TableResult, name: str, scale: Scale) -> str:
    group, kind = audit["groups"][name], "equivalent"
    if audit["kind"] == "audit":
        kind = audit["perturbations"][audit["groups"][name]["perturbation"]]["kind"] or ""
    gaps = f" Typical gap {gap(group['typical_gap'], scale)}; worst gap {gap(group['worst_gap'], scale)}."
    return explain_verdict(group, scale, kind) + gaps * bool(group["typical_gap"])


def _pair_row(pair: MetricPair) -> list[str]:
    size = ["undefined: neither varies", NOTHING]
    if pair["low"] is not None:
        size = [f"{pair['low']:.3f} to {pair['high']:.3f}", f"{pair['cohens_d']:.2f}"]
    ps = ("<.001" if pair[key] < 0.001 else f"{pair[key]:.3f}".lstrip("0") for key in ("p", "p_holm"))
    return [pair["metric"], f"{pair['first']} − {pair['second']}", f"{pair['difference']:.3f}", *size, *ps]


def scenario_title(name: str) -> str:
    return Path(name).name if file_of(name) else name.replace("_", " ")
