"""The report of one simulation, with the exhibits that its scenario hands in."""

import json
from collections.abc import Iterator

from socgym.audits import persona_report
from socgym.audits.overview import MOST_DECISIONS_BY_PERSONA, WholeOverview
from socgym.audits.report_parts import failures
from socgym.audits.result_types import Overview, as_cell
from socgym.audits.sentences import WHOLE_SHARE, describe_modes
from socgym.core.records import Json
from socgym.models.served.snapshots import describe_model
from socgym.reports.blocks import (
    Block,
    Details,
    Document,
    Paragraph,
    Picture,
    Section,
    Table,
    Text,
    Verbatim,
    identifier,
)
from socgym.reports.plots import MOST_DOTS, Axis, Bars, Borders, Curves, Intervals, Panels, Series

_MOST_NAMED_LINES = 8
_ONE_STEP = "A dot is the mean of the runs, and its line reaches from the lowest run to the highest."


def simulation_document(overview: WholeOverview) -> Document:
    condition = overview["condition"]
    temperature = condition["sampling"].get("temperature", "as the program sets it")
    about = f"{describe_model(overview['model'], [overview])} · temperature {temperature}"
    reading = (
        "Intervals are for the mean over runs, by Student's t, and widened by whatever failed replies or probability "
        "outside the options leave unknown. All runs used one wording, so they do not show whether another would give "
        "the same result: that takes an audit."
    ) + " Figures from elsewhere come from other prompts and other subjects." * bool(overview["beside"])
    settings = Details("All settings", [Verbatim(json.dumps(condition, indent=2, sort_keys=True, ensure_ascii=False))])
    sections = [
        Section("", [*_findings(overview), Paragraph(reading, "quiet")]),
        *(Section(picture.name, [picture]) for picture in exhibit_pictures(overview["exhibits"])),
        Section(persona_report.TITLE, list(_by_persona(overview))),
        Section("", [settings]),
    ]
    runs = f"{overview['runs']} run{'s' * (overview['runs'] > 1)}, {overview['decisions']:,} decisions"
    title = f"{condition['scenario'].replace('_', ' ')}: {runs} in {describe_modes([as_cell(overview)])}"
    return Document(title, about, sections)


def _by_persona(simulation: WholeOverview) -> Iterator[Block]:
    if (found := simulation.get("by_persona", [])) is None:
        yield Paragraph(f"A simulation of over {MOST_DECISIONS_BY_PERSONA:,} decisions is not broken down.", "quiet")
    yield from persona_report.persona_blocks(found or [])


def _findings(simulation: Overview) -> Iterator[Block]:
    yield from (Paragraph(caution, "note", short=True) for caution in _cautions(simulation))
    yield Table(_metric_rows(simulation), short=True)
    yield Paragraph(f"Invalid replies: {failures(as_cell(simulation))}.", short=True)


def _metric_rows(simulation: Overview) -> list[list[Text]]:
    """With a heading, and a column for each source of figures to set beside."""

    def number(value: float | None) -> str:
        return "–" if value is None else f"{value:z.3f}".replace("-", "−")

    rows: list[list[Text]] = [["Metric", "Mean", "95% interval", *simulation["beside"]]]
    for name, mean in simulation["metrics"].items():
        ends, defined = simulation["intervals"][name], simulation["runs"] - simulation["undefined"].get(name, 0)
        spread = (
            f"{number(ends['low'])} to {number(ends['high'])}" if ends else "runs are alike" if defined > 1 else "–"
        )
        if defined < simulation["runs"]:
            spread = f"{spread} (defined in {defined} of the runs)" if defined else "undefined in every run"
        if mean is None and defined:
            spread = f"withheld: unknown in {simulation['runs'] - defined} of the runs"
        beside = (number(one.get(name)) for one in simulation["beside"].values())
        rows.append([identifier(name), number(mean), spread, *beside])
    return rows


def _cautions(simulation: Overview) -> list[str]:
    said = list(simulation["remarks"])
    if fallbacks := simulation["fallbacks"]:
        rate = fallbacks / simulation["decisions"]
        said.append(
            f"Warning: {fallbacks:,} decisions ({rate:.1%}) are fallbacks, and the metrics include them. The "
            "intervals allow for any outcome of their runs."
        )
    if retries := simulation.get("retries"):
        said.append(f"{retries:,} decisions were asked again after a failed reply, which can favour some answers.")
    if thinking := simulation.get("only_thinking"):
        said.append(f"{thinking:,} replies held only thinking, and no answer.")
    if (share := simulation.get("option_share")) is not None and share < WHOLE_SHARE:
        said.append(f"The model gave its options {share:.1%} of its probability. The intervals allow for the rest.")
    if shortened := simulation["shortened_histories"]:
        said.append(f"{shortened:,} prompts left out older history, as memory.window and memory.tokens ask.")
    return said


def exhibit_pictures(exhibits: list[Json]) -> Iterator[Picture]:
    for one in exhibits:
        if one["kind"] == "bars":
            caption = f"A dot is one run (at most {MOST_DOTS} are drawn), and a bar is the mean."
            yield Picture(one["title"], Bars(one["bars"], y=Axis(one["unit"])), caption)
        elif one["kind"] == "lines" and len(steps := _steps_with_values(one)) == 1:
            caption = f"Only {one['step']} {one['first_step'] + steps[0]} has values. "
            caption += "They are the first run's." if one["example"] else _ONE_STEP
            yield Picture(one["title"], _at_one_step(one, steps[0]), caption)
        elif one["kind"] == "lines" and steps:
            caption = "A line is the mean of the runs, and its band reaches from the lowest run to the highest."
            curves = Curves([_line(one, name) for name in one["lines"]], x=Axis(one["step"], unit="whole"))
            yield Picture(one["title"], curves, "The first run." if one["example"] else caption)
    if maps := [Borders(one["width"], one["cells"], title=one["title"]) for one in exhibits if one["kind"] == "map"]:
        caption = "A stripe is a feature, coloured by its value. The darker a border, the more two neighbours differ."
        yield Picture("Maps of the first run", Panels([maps]), caption)


def _steps_with_values(exhibit: Json) -> list[int]:
    return sorted({place for line in exhibit["lines"].values() for place, step in enumerate(line) if step})


def _at_one_step(exhibit: Json, place: int) -> Intervals:
    steps = {name.replace("_", " "): line[place] if line[place:] else None for name, line in exhibit["lines"].items()}
    return Intervals({name: step and (step[1], step[0], step[2]) for name, step in steps.items()})


def _line(exhibit: Json, name: str) -> Series:
    line, is_named = exhibit["lines"][name], len(exhibit["lines"]) <= _MOST_NAMED_LINES
    low, mean, high = ([step[end] if step else None for step in line] for end in range(3))
    steps = range(exhibit["first_step"], exhibit["first_step"] + len(line))
    return Series(steps, mean, name.replace("_", " ") * is_named, "line" if is_named else "thin", ends=(low, high))
