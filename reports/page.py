"""A report as one self-contained HTML page, or as part of another page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources

from markupsafe import Markup, escape

from socgym.reports import blocks
from socgym.reports.blocks import Block, Details, Document, Picture, Remark, Section, Span, Table, Text, plain, spans

_PAGE = Markup("""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{name} · socgym</title>
<style>
{style}</style>
</head>
<body>
{body}
</body>
</html>
""")
_LONGEST_UNBROKEN, _MOST_ROOMY_COLUMNS = 24, 7


def as_page(document: Document, drawn: Mapping[Picture, str]) -> str:
    """`drawn` holds the SVG of each picture."""
    html = Html(drawn)
    head = [_tag("p", document.about, "quiet"), _tag("h1", html.text(document.title))]
    body = _lines([*head, html.sections(document.sections)])
    style = Markup(resources.files("socgym.reports").joinpath("page.css").read_text())
    return str(_PAGE.format(name=plain(document.title)[:80], style=style, body=body))


def _tag(name: str, inside: str, style: str = "", **attributes: object) -> Markup:
    given = (Markup(' {}="{}"').format(key, value) for key, value in ({"class": style} | attributes).items() if value)
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup().join(given), inside)


def _lines(parts: Iterable[str]) -> Markup:
    return Markup("\n").join(filter(None, parts))


@dataclass(frozen=True)
class Html:
    drawn: Mapping[Picture, str]
    """The markup of each picture."""
    address_of: Callable[[str], str] | None = None
    """Of a span's folder. A page that may be sent on alone has no links."""

    def sections(self, sections: Iterable[Section]) -> Markup:
        return _lines(self._section(section) for section in sections if section.blocks)

    def blocks(self, parts: Iterable[Block]) -> Markup:
        return _lines(map(self._block, parts))

    def text(self, text: Text) -> Markup:
        return Markup().join(
            _tag("a", _span(span), href=self.address_of(span.folder))
            if span.folder and self.address_of
            else _span(span)
            for span in spans(text)
        )

    def _section(self, section: Section) -> Markup:
        title = section.title and _tag("h2", section.title)
        author = _tag("p", f"Written by the model {section.author}.", "quiet") if section.author else ""
        inside = _lines([title, author, self.blocks(section.blocks)])
        return _tag("section", inside, "by-a-model" if section.author else "")

    def _block(self, block: Block) -> Markup:
        match block:
            case blocks.Paragraph(text, "heading"):
                return _tag("h3", self.text(text))
            case blocks.Paragraph(text, style):
                return _tag("p", self.text(text), "" if style == "plain" else style)
            case blocks.Bullets(entries):
                return _tag("ul", _lines(_tag("li", self.text(entry)) for entry in entries))
            case blocks.Terms(meanings):
                terms = (_tag("dt", term) + _tag("dd", self.text(said)) for term, said in meanings.items())
                return _tag("dl", _lines(terms))
            case blocks.Verbatim(text):
                return _tag("pre", self.text(text))
            case Picture(caption=caption):
                picture = _tag("div", Markup(self.drawn[block]), "scroll")
                return _tag("figure", picture + (caption and _tag("figcaption", caption)))
            case Details(summary, inside):
                return _tag("details", _tag("summary", self.text(summary)) + self.blocks(inside))
            case blocks.Box(inside):
                return _tag("div", self.blocks(inside), "box")
            case Table():
                return _lines([block.title and _tag("h2", block.title), _tag("div", self._table(block), "scroll")])

    def _table(self, table: Table) -> Markup:
        headings, *rows = table.rows

        def cell(row: Sequence[Text | Details], place: int) -> Markup:
            one, further = row[place], len(headings) - len(row) if place == len(row) - 1 else 0
            inside = self._block(one) if isinstance(one, Details) else self.text(one)
            is_short = place and sum(len(span.text) for span in spans(one)) <= _LONGEST_UNBROKEN
            tag = "td" if place or isinstance(row, Remark) else "th"
            return _tag(tag, inside, "short" if is_short else "", colspan=further and further + 1)

        def line(row: Sequence[Text | Details]) -> Markup:
            cells = Markup().join(cell(row, place) for place in range(len(row)))
            return _tag("tr", cells, "remark" * isinstance(row, Remark))

        head = _tag("thead", _tag("tr", Markup().join(_tag("th", plain(heading)) for heading in headings)))
        is_wide = len(headings) > _MOST_ROOMY_COLUMNS
        return _tag("table", head + _tag("tbody", _lines(map(line, rows))), "wide" * is_wide)


def _span(span: Span) -> Markup:
    if span.meaning:
        return _tag("abbr", span.text, title=span.meaning)
    if span.style in ("strong", "code"):
        return _tag(span.style, span.text)
    style = f"verdict {span.text.replace(' ', '-')}" if span.style == "verdict" else span.style
    return escape(span.printed) if style in ("plain", "identifier") else _tag("span", span.text, style)
