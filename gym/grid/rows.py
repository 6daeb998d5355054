"""What a grid keeps of each audit: a few figures, on a scale that different outcomes share."""

from typing import NotRequired, TypedDict

from socgym.audits import verdicts
from socgym.audits.comparison import row_of
from socgym.audits.result_types import AuditResult, OutcomeScale
from socgym.audits.screen_stage import SCREEN
from socgym.audits.screening import Screen
from socgym.audits.sentences import Scale
from socgym.audits.side_by_side import explain_overall
from socgym.stats.interval import Interval, StoredInterval


class Figures(TypedDict):
    verdict: str
    why: str | None
    explanation: NotRequired[str]
    outcome: OutcomeScale | None
    typical_gap: StoredInterval | None
    """In the outcome's units, for the equivalent wordings among which it is widest."""
    gap_share: StoredInterval | None
    """The same, as a share of the outcome's range."""
    response: float | None
    invalid_rate: float | None
    option_share: float | None
    """In the wording that gave the options least."""
    forced: bool
    collapsed: bool
    """Whether, within a wording, nearly all the answers of whole runs were the same."""


class GridRow(Figures):
    suite: str
    model: str
    folder: str
    shift: str | None
    """Of an adapter, from its model."""


class GridResult(TypedDict):
    format: int
    kind: str
    verdict: str
    probe_only: bool
    grid: list[GridRow]


def figures_of(audit: AuditResult) -> Figures:
    row, outcome = row_of(audit), audit["outcome"]
    gap = row["typical_gap"]
    withheld = (
        one["why"] for one in row["groups"].values() if (one["kind"], one["verdict"]) == ("equivalent", "withheld")
    )
    return {
        "verdict": row["verdict"],
        "why": next(withheld, None),
        "explanation": explain_overall(row, Scale(**outcome)),
        "outcome": outcome,
        "typical_gap": gap,
        "gap_share": gap and Interval(**gap).scaled(1 / (outcome["high"] - outcome["low"])).as_json(),
        "response": row["response"],
        "invalid_rate": row["invalid_rate"],
        "option_share": row["option_share"],
        "forced": any(cell.get("forced") for cell in audit["cells"].values()),
        "collapsed": bool(audit.get("collapses")),
    }


def figures_of_screen(found: Screen) -> Figures:
    """Only whole runs can give a verdict."""
    gap = None if found["why"] else found["over_wordings"]
    return {
        "verdict": "withheld" if found["why"] else SCREEN,
        "why": found["why"],
        "outcome": None,
        "typical_gap": gap,
        "gap_share": gap,
        "response": found["response"],
        "invalid_rate": found["invalid_rate"],
        "option_share": found["option_share"],
        "forced": found["option_share"] is not None,
        "collapsed": False,
    }


def no_figures(why: str, invalid_rate: float | None = None) -> Figures:
    return {
        "verdict": "withheld",
        "why": why,
        "outcome": None,
        "typical_gap": None,
        "gap_share": None,
        "response": None,
        "invalid_rate": invalid_rate,
        "option_share": None,
        "forced": False,
        "collapsed": False,
    }


def verdict_over(rows: list[GridRow]) -> str:
    """The worst. An audit with no verdict keeps the others from passing for the whole."""
    words = {row["verdict"] for row in rows}
    worst = verdicts.combined(words)
    return worst if worst in ("sensitive", "withheld") else min(words & {SCREEN, "unaudited"}, default=worst)
