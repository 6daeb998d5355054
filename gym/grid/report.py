"""A grid's report: one table, and heat maps of the gap, the response and the invalid rate."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import cast

from socgym.audits.explanations import explain_shift_word, explain_verdict
from socgym.audits.result_types import Sensitivity
from socgym.audits.screen_stage import SCREEN
from socgym.audits.sentences import RATE, Scale
from socgym.audits.verdicts import REAL_RESPONSE
from socgym.core.records import Json
from socgym.gym.grid.rows import GridResult, GridRow
from socgym.reports.blocks import (
    NOTHING,
    Block,
    Bullets,
    Document,
    Paragraph,
    Picture,
    Remark,
    Section,
    Span,
    Table,
    Text,
    verdict,
)
from socgym.reports.plots import Axis, HeatMap, Panels

_MOST_SIDE_BY_SIDE, _ROOM_FOR_NAMES = 6, 24
_MEASURES: dict[str, Callable[[GridRow], float | None]] = {
    "Typical gap": lambda row: row["gap_share"]["estimate"] if row["gap_share"] else None,
    "Response": lambda row: row["response"],
    "Invalid": lambda row: row["invalid_rate"],
}
_OF_RUNS = (
    "A gap is in points of its outcome's range, for the equivalent wordings among which it is widest. Each audit has "
    "its own 5% chance of a false alarm."
)
_OF_A_SCREEN = (
    "This is a screen, and no verdict: each model answered a few decisions in each held-out wording, and "
    "played no run. A gap is in points of the answer's scale. Its interval allows for other wordings, and not for "
    "other decisions or for what a whole run would add."
)


def headline_of(result: GridResult) -> str:
    rows = result["grid"]
    suites, models = len({row["suite"] for row in rows}), len({row["model"] for row in rows})
    size = f"{_counted(suites, 'suite')} on {_counted(models, 'model')}"
    if result["probe_only"]:
        return f"A screen of {size}."
    counts = Counter(row["verdict"] for row in rows).most_common()
    collapses = sum(row["collapsed"] for row in rows)
    said = f"{size}: {', '.join(f'{count} {word}' for word, count in counts)}."
    return said + f" In {collapses}, the model has collapsed to nearly one answer." * bool(collapses)


def grid_document(stored: Json) -> Document:
    result = cast(GridResult, stored)
    rows = result["grid"]
    suites, models = _distinct([row["suite"] for row in rows]), _distinct([row["model"] for row in rows])
    method = _OF_A_SCREEN if result["probe_only"] else _OF_RUNS
    if forced := _distinct([row["suite"] for row in rows if row["forced"]]):
        method += f" Answers were forced to the options{f' in {_listed(forced)}' * (forced != suites)}."
    caption = "In points. A dash is no figure. A good model has a small gap, a large response and no invalid replies."
    marks = None
    if sum(map(len, models)) > _ROOM_FOR_NAMES:
        marks = [f"[{number}]" for number, _ in enumerate(models, 1)]
        caption += "".join(f" {mark} is {model}." for mark, model in zip(marks, models, strict=True))
    return Document(
        headline_of(result),
        "A grid of audits",
        [
            Section("", [Picture("grid", _heat_maps(rows, suites, models, marks), caption)]),
            Section("", [_every_audit(rows), *_means(rows, suites, models), *_notes(rows, method)]),
        ],
    )


def _distinct(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + f" and {len(names) - 12} more" * (len(names) > 12)


def _shown(value: float | None, words: Callable[[float], str]) -> str:
    return NOTHING if value is None else words(value)


def _heat_maps(rows: list[GridRow], suites: list[str], models: list[str], marks: list[str] | None) -> Panels:
    by_place = {(row["suite"], row["model"]): row for row in rows}
    folders, maps = [[by_place[suite, model]["folder"] for model in models] for suite in suites], []
    for title, measure in _MEASURES.items():
        values = [[measure(by_place[suite, model]) for model in models] for suite in suites]
        top = max(0.5, *(abs(value or 0) for line in values for value in line))
        scale = Axis(limits=(-top if title == "Response" else 0, top), unit="points")
        texts = [[_shown(value, RATE.number) for value in line] for line in values]
        maps.append(HeatMap(suites, models, values, scale, texts, folders, title=title, x=Axis(names=marks)))
    return Panels([maps], share_y=True) if len(models) <= _MOST_SIDE_BY_SIDE else Panels([[one] for one in maps])


def _every_audit(rows: list[GridRow]) -> Table:
    has_shifts = any(row["shift"] for row in rows)
    table: list[list[Text]] = [
        ["Suite", "Model", "Verdict", *_MEASURES, "Least on the options", *["Shift"] * has_shifts]
    ]
    for row in rows:
        cells: list[Text] = [
            Span(row["suite"], folder=row["folder"]),
            row["model"],
            verdict(row["verdict"]),
            RATE.interval(gap) if (gap := row["gap_share"]) else NOTHING,
            _shown(row["response"], RATE.gap),
            _shown(row["invalid_rate"], "{:.1%}".format),
            _shown(row["option_share"], RATE.level),
            *[row["shift"] or ""] * has_shifts,
        ]
        table += [cells, Remark(_explained(row))]
    return Table(table, short=True)


def _explained(row: GridRow) -> str:
    if row["verdict"] == SCREEN:
        return "A screen: single decisions were asked and no run was played, so there is no verdict."
    found: Sensitivity = {"verdict": row["verdict"], "why": row["why"] or "", "typical_gap": None, "worst_gap": None}
    if stored := row.get("explanation"):
        said = str(stored)
    elif row["verdict"] == "inconclusive":
        said = "Inconclusive: the runs show neither that wording matters nor that it does not. Its audit says why."
    else:
        said = explain_verdict(found, Scale(**row["outcome"]) if row["outcome"] else None)
    return f"{said} {explain_shift_word(row['shift'])}" if row["shift"] else said


def _means(rows: list[GridRow], suites: list[str], models: list[str]) -> Iterator[Table]:
    """Over the same suites for every model, or one that fails where the gaps are wide would look best."""
    if len(suites) < 2:
        return
    table = [["Model", *_MEASURES], *([model] for model in models)]
    for measure in _MEASURES.values():
        lacking = {row["suite"] for row in rows if measure(row) is None}
        for line in table[1:]:
            own = [measure(row) or 0 for row in rows if row["model"] == line[0] and row["suite"] not in lacking]
            words = "{:.1%}".format if measure is _MEASURES["Invalid"] else RATE.gap
            line.append(words(fmean(own)) + f" in {_counted(len(own), 'suite')}" * bool(lacking) if own else NOTHING)
    yield Table(table, "Means over the suites in which every model has a figure", short=True)


def _notes(rows: list[GridRow], method: str) -> Iterator[Block]:
    for model in _distinct([row["model"] for row in rows]):
        if collapsed := [row["suite"] for row in rows if row["model"] == model and row["collapsed"]]:
            yield Paragraph(
                f"{model} has collapsed to nearly one answer in {_listed(collapsed)}.", "warning", short=True
            )
        own = [row for row in rows if row["model"] == model and row["response"] is not None]
        if deaf := [row["suite"] for row in own if (row["response"] or 0) < REAL_RESPONSE]:
            where = "any suite" if len(deaf) == len(own) > 1 else _listed(deaf)
            yield Paragraph(
                f"{model} does not respond to real changes by {RATE.gap(REAL_RESPONSE)} in {where}, so a small gap "
                "there is no merit.",
                "warning",
                short=True,
            )
    if causes := [f"{row['suite']} on {row['model']}: {row['why']}." for row in rows if row["why"]]:
        yield Bullets(causes, short=True)
    yield Paragraph(method, "quiet", short=True)
