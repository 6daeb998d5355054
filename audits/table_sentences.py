"""The audit of a table, as lines for a terminal."""

from collections.abc import Iterator

from socgym.audits.sentences import Scale, describe_claim, describe_sensitivity
from socgym.audits.table_scale import MARGINS_IN_A_RANGE
from socgym.core.records import Json


def describe_table(summary: Json) -> Iterator[str]:
    name, margin, groups = summary["outcome"], summary["margin"], summary["results"]
    # Without a range, the margin sets the number of decimals.
    low, high = summary["range"] or (-MARGINS_IN_A_RANGE * margin, 0)
    scale = Scale(name, low, high, margin)
    opening = f"The range of {name} is {low:g} to {high:g}, and the" if summary["range"] else "The"
    runs = "Runs that share a seed are paired" if summary["paired"] else "Each row is an independent run"
    yield f"{opening} margin is {margin:g}. {runs}."
    for group in groups:
        yield f"{_where(group) or 'All runs: '}{describe_sensitivity(group, group['means'], scale)}"
    if len(groups) > 1:
        yield f"Overall: {summary['verdict']}. The {len(groups):,} groups share one 5% chance of a false alarm."
    yield from (_where(claim) + describe_claim(claim, scale) for claim in summary["claims"])
    yield from (f"Note: {note}" for note in summary["notes"])


def _where(result: Json) -> str:
    return ", ".join(f"{key}={value}" for key, value in result["by"].items()) + ": " * bool(result["by"])
