"""Self-contained HTML pages."""

from pathlib import Path
from statistics import fmean

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from socgym.audits import figures
from socgym.audits.sentences import GROUP_NAMES, RATE, Scale, headline_group
from socgym.core.records import Json, write_text

REPORT = "report.html"


def write_page(template: str, folder: Path, **values: object) -> None:
    pages = Environment(loader=PackageLoader("socgym.audits"), autoescape=True, undefined=StrictUndefined)
    write_text(folder / REPORT, pages.get_template(f"{template}.html.j2").render(rate=RATE, mean=fmean, **values))


def write_tuning_report(summary: Json, folder: Path) -> None:
    before = summary["before"]
    audits = {"Before tuning": before, "After tuning": summary["after"]}
    headline = headline_group(summary["comparison"])
    people = summary["people"]["by_round"] if summary["people"] else {}
    with figures.style():
        runs = Markup(figures.as_svg(figures.runs_by_wording(audits)))
        option = summary["option"]
        rounds = option and Markup(figures.as_svg(figures.share_by_round(audits, headline, option, people)))
    write_page(
        "tuning",
        folder,
        **summary,
        suite=before["suite"],
        scale=Scale(**before["outcome"]),
        groups=sorted(summary["comparison"], key=lambda group: group != headline),
        group_names=GROUP_NAMES,
        cells_of=lambda audit, group: [audit["cells"][name] for name in audit["groups"][group]["cells"]],
        runs_figure=runs,
        rounds_figure=rounds,
    )
