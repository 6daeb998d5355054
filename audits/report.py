"""Self-contained HTML pages, and the figures in them, from stored results alone."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from socgym.audits import audit_figures, figures, recipe_tables, sentences, side_by_side
from socgym.audits.exhibit_figures import draw_exhibits
from socgym.audits.sentences import Scale
from socgym.core.records import Json, write_text

REPORT = "report.html"


def draw(result: Json) -> Iterator[tuple[str, Figure]]:
    """Call within `figures.style()`."""
    if result["kind"] == "checkpoints":
        yield "checkpoints", audit_figures.checkpoints_figure(result)
    elif result["kind"] == "simulation":
        yield from draw_exhibits(result["exhibits"])
    elif result["kind"] == "tuning":
        audits = {"Before tuning": result["before"], "After tuning": result["after"]}
        yield "runs", figures.runs_by_wording(audits)
        if len(result["by_round"]["checkpoints"]) > 2:
            yield "checkpoints", audit_figures.checkpoints_figure(result["by_round"])
        if result["option"]:
            people = result["people"]["by_round"] if result["people"] else {}
            group = "held_out" if "held_out" in result["comparison"] else "seen"
            yield "rounds", figures.share_by_round(audits, group, result["option"], people)
    elif result["kind"] != "recipes":
        yield from (
            (f"runs {name}", audit_figures.group_figure(result, name)) for name in audit_figures.drawn_groups(result)
        )
        if curve := audit_figures.specification_curve(result):
            yield "specification curve", curve


def write_report(result: Json, folder: Path) -> Path:
    with figures.style():
        drawn = {name: Markup(figures.as_svg(figure)) for name, figure in draw(result)}
    pages = Environment(loader=PackageLoader("socgym.audits"), autoescape=True, undefined=StrictUndefined)
    pages.filters["lookup"] = lambda key, mapping: mapping[key]
    pages.tests["drawn"] = lambda group, among: f"runs {group}" in among
    helpers = {"result": result, "figures": drawn, "rate": sentences.RATE, "mean": fmean, "sentences": sentences}
    helpers |= {"recipe_tables": recipe_tables, "side_by_side": side_by_side}
    if outcome := result.get("before", result).get("outcome"):
        helpers["scale"] = Scale(**outcome)
    write_text(folder / REPORT, pages.get_template(f"{result['kind']}.html.j2").render(result | helpers))
    return folder / REPORT
