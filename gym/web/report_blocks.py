"""A report's blocks within a page of the workbench, where they lead to the folders that they are about."""

import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from markupsafe import Markup

from socgym.core.hashing import digest
from socgym.gym.web.pages import link
from socgym.reports import drawing
from socgym.reports.blocks import Block, Document, Picture, Section
from socgym.reports.files import as_svg
from socgym.reports.page import Html
from socgym.reports.plots import HeatMap, Panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_DRAWN, _MOST_KEPT = 8, 64
_NOT_DRAWN = Markup('<p class="quiet">This figure is in the report.</p>')
_drawing = threading.Lock()  # matplotlib's settings are shared by all threads
_kept: dict[str, Markup] = {}


def sections_html(document: Document, path: str) -> Markup:
    """All but the headline. `path` is that of the result's folder, within the one that is served."""

    def address_of(folder: str) -> str:
        return link("experiment", path=f"{path}/{folder}".removeprefix("./"))

    pictures = [block for block in document.blocks() if isinstance(block, Picture)]
    drawn = {one: _picture(one, address_of) if n < _MOST_DRAWN else _NOT_DRAWN for n, one in enumerate(pictures)}
    return Markup('<div class="report">{}</div>').format(Html(drawn, address_of).sections(document.sections))


def blocks_html(blocks: Iterable[Block]) -> Markup:
    return sections_html(Document("", "", [Section("", list(blocks))]), ".")


def svg_of(subject: object, draw: Callable[[], "Figure"]) -> Markup:
    """The latest are kept, by what they show."""
    key = digest(repr(subject))
    with _drawing, drawing.style():
        _kept[key] = _kept.pop(key) if key in _kept else Markup(as_svg(draw()))
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
        return _kept[key]


def _picture(picture: Picture, address_of: Callable[[str], str]) -> Markup:
    plot = picture.plot
    panels = [panel for row in plot.rows for panel in row] if isinstance(plot, Panels) else [plot]
    if maps := [panel for panel in panels if isinstance(panel, HeatMap) and panel.folders]:
        return Markup('<div class="heat-maps">{}</div>').format(Markup().join(_linked(one, address_of) for one in maps))
    return svg_of(plot, lambda: drawing.draw(plot))


def _linked(heat: HeatMap, address_of: Callable[[str], str]) -> Markup:
    """As a table, whose cells are links that the keyboard reaches."""
    cell = Markup('<td style="background: {}"><a href="{}" style="color: {}" aria-label="{}">{}</a></td>')
    marks = heat.x.names or [""] * len(heat.columns)
    headings = (Markup("<th>{} {}</th>").format(*both) for both in zip(marks, heat.columns, strict=True))
    rows = [Markup("<td></td>") + Markup().join(headings)]
    for name, colours, texts, folders in zip(
        heat.rows, drawing.heat_colours(heat), heat.texts or (), heat.folders or (), strict=True
    ):
        cells = (
            cell.format(ground, address_of(folder), ink, f"{heat.title} of {name} on {column}: {text}", text)
            for column, (ground, ink), text, folder in zip(heat.columns, colours, texts, folders, strict=True)
        )
        rows.append(Markup("<th>{}</th>").format(name) + Markup().join(cells))
    body = Markup().join(Markup("<tr>{}</tr>").format(row) for row in rows)
    return Markup('<table class="heat"><caption>{}</caption>{}</table>').format(heat.title, body)
