"""The answers by persona or group, in a report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from socgym.audits.persona_types import ByPersona, Figure, PersonaRow
from socgym.audits.sentences import Scale
from socgym.reports.blocks import NOTHING, Block, Details, Paragraph, Picture, Table, Text
from socgym.reports.plots import BLUE, ORANGE, Axis, Curves, Panels, Series
from socgym.stats.conventions import FEWEST_RUNS

TITLE = "By persona or group"
_MOST_OPEN_ROWS, _MOST_PANELS = 30, 3
_HOW = (
    "Agents are grouped by their role, and by what their prompt told them about themselves when they decided. Only the "
    "answers of the model under study count. A figure is the mean over runs of each run's own, and runs that share a "
    "seed count as one. An option's share is among the decisions that offered it, for up to six options. Brackets hold "
    "95% intervals, which allow for failed replies and are not corrected for the number of rows. Groups may differ in "
    "more than the attribute shown."
)


def persona_blocks(found: Sequence[ByPersona], tasks: Sequence[str] = ()) -> Iterator[Block]:
    """`tasks` names the one that each is of."""
    tables = rows_shown = 0
    for one, task in zip(found, tasks or [""] * len(found), strict=True):
        if heading := ", ".join(filter(None, [task, one["situation"] and f"situation '{one['situation']}'"])):
            yield Paragraph(heading if task else f"In the {heading}", "heading")
        for name, why in one["withheld"].items():
            yield Paragraph(f"{f'{name}: withheld' if name else 'Withheld'}, because {why}.", "warning")
        by_attribute = defaultdict[str, list[PersonaRow]](list)
        for row in one["rows"]:
            by_attribute[row["attribute"]].append(row)
        for attribute, rows in by_attribute.items():
            tables, rows_shown = tables + 1, rows_shown + len(rows)
            table = Table(_table(attribute, rows, one["columns"]), name=f"by-persona-{tables}")
            if tables > 1 and rows_shown > _MOST_OPEN_ROWS:
                yield Details(f"By {attribute}", [table])
            else:
                yield table
                yield from _picture(attribute, rows, one["columns"])
        said = [f"The figures pool {one['wordings']} wordings, and hold for those alone."] * (one["wordings"] > 1)
        said += ["Answers were forced to the options."] * one["forced"]
        if one["left_out"]:
            said.append(f"Left out, as too many to list: the groups by {', '.join(one['left_out'])}.")
        if said and one["rows"]:
            yield Paragraph(" ".join(said), "quiet")
    if tables:
        yield Paragraph(_HOW, "quiet")


def _measure(row: PersonaRow) -> str:
    name = row["decision"].replace("_", " ")
    return f"mean {name}" if row["option"] is None else f"{name}: {row['option']}"


def _table(attribute: str, rows: Sequence[PersonaRow], columns: Sequence[str]) -> list[list[Text]]:
    first, *others = columns
    changes = ["Change"] if list(columns) == ["Before", "After"] else [f"{name} minus {first}" for name in others]
    table: list[list[Text]] = [
        [attribute[:1].upper() + attribute[1:], "Answer", "Seeds", first or "Mean", *others, *changes]
    ]
    for row in rows:
        seeds = sorted({figure["seeds"] for figure in row["figures"] if figure})
        counted = str(seeds[0]) + f" to {seeds[-1]}" * (len(seeds) > 1)
        figures = [_shown(row, figure, is_change=False) for figure in row["figures"]]
        table.append(
            [
                row["group"],
                _measure(row),
                counted,
                *figures,
                *(_shown(row, one, is_change=True) for one in row["changes"]),
            ]
        )
    return table


def _shown(row: PersonaRow, figure: Figure | None, *, is_change: bool) -> str:
    if not figure:
        return NOTHING
    # A number from 0 to 1 is no rate, so it gets the decimals of a slightly wider scale.
    low, high = row["range"]
    scale = Scale("", low, high + 1e-9 * (row["option"] is None), 0)
    estimate = (scale.gap if is_change else scale.level)(figure["estimate"])
    if not figure["ends"]:
        return f"{estimate} (an interval needs {FEWEST_RUNS} seeds)"
    return f"{estimate} ({' to '.join(map(scale.number, figure['ends']))})"


def _picture(attribute: str, rows: Sequence[PersonaRow], columns: Sequence[str]) -> Iterator[Picture]:
    by_measure = defaultdict[str, list[PersonaRow]](list)
    for row in rows:
        by_measure[_measure(row)].append(row)
    panels = [_panel(measure, own, columns) for measure, own in by_measure.items() if own[1:]]
    if 0 < len(panels) <= _MOST_PANELS:
        caption = f"By {attribute}: each group's mean over runs, with its 95% interval."
        yield Picture(f"by {attribute}", Panels([[panel] for panel in panels]), caption)


def _panel(measure: str, rows: Sequence[PersonaRow], columns: Sequence[str]) -> Curves:
    series = []
    for place, name in enumerate(columns):
        figures, aside = [row["figures"][place] for row in rows], 0.4 * ((place + 0.5) / len(columns) - 0.5)
        low, high = ([one["ends"][end] if one and one["ends"] else None for one in figures] for end in (0, 1))
        colour = {"Before": ORANGE, "After": BLUE}.get(name)
        means = [one["estimate"] if one else None for one in figures]
        series.append(Series([n + aside for n in range(len(rows))], means, name, "dots", colour, (low, high)))
    groups = Axis(limits=(-0.5, len(rows) - 0.5), names=[row["group"] for row in rows])
    return Curves(series, x=groups, y=Axis(measure) if rows[0]["option"] is None else Axis(measure, (0, 1), "percent"))
