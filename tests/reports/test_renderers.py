import csv
import io
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfReader

from socgym.reports import drawing, plots
from socgym.reports.blocks import (
    Box,
    Bullets,
    Details,
    Document,
    Paragraph,
    Picture,
    Section,
    Span,
    Table,
    Terms,
    Verbatim,
    aside,
    code,
    identifier,
    verdict,
)
from socgym.reports.files import write_page, write_paper
from socgym.reports.markdown import as_markdown
from socgym.reports.page import as_page
from socgym.reports.plots import Axis
from socgym.reports.terminal import lines, short_lines

HOSTILE = '=1+1 <script>"x"</script> \\input{/etc/passwd} $5 & 50% #a_b | [c](d) \x1b[2J 日本 ★'


def everywhere(text, *further):
    table = Table([[text] * 3, [Details(text, [Verbatim(text)]), verdict(text), code(text)], [text, text]], text, "t")
    blocks = [Paragraph([Span(text, meaning=text), aside(text)]), Box([Bullets([text]), Terms({text: text})]), table]
    return Document(text, text, [Section(text, [*blocks, Verbatim(text), *further], author=text)])


def parsed(page):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, [name for name, _ in attributes]))
    parser.handle_data = texts.append
    parser.feed(page)
    return tags, "".join(texts)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text("<>/\"'&{}=a \n\x1b\u202e", max_size=12).map(lambda text: HOSTILE + text))
def test_no_text_adds_an_element_to_a_page_or_steers_a_terminal(text):
    tags, shown = parsed(as_page(everywhere(text), {}))
    assert tags == parsed(as_page(everywhere("harmless " * 9), {}))[0] and shown.count(text) >= 17
    assert all(line.isprintable() for line in lines(everywhere(text).sections[0].blocks))


def test_a_terminal_gets_the_short_blocks_of_the_same_document():
    rows = [
        ["Name", "Verdict", "A heading too long for a column"],
        [identifier("a_b"), [verdict("stable"), aside("x")], "1"],
    ]
    blocks = [
        Paragraph("only on the page"),
        Box([Paragraph("careful", "warning", short=True)]),
        Table([*rows, ["c", "a reason that takes the rest of the row"]], short=True),
    ]
    document = Document("Headline", "about", [Section("Results", blocks), Section("Empty", [])])
    assert short_lines(document) == [
        "Headline",
        "Warning: careful",
        "Name  Verdict  [1]",
        "a_b   stable   1",
        "c     a reason that takes the rest of the row",
        "[1] A heading too long for a column",
    ]
    page = as_page(document, {})
    assert "only on the page" in page and ">a b<" in page and 'colspan="2"' in page and "Empty" not in page


def test_markdown_keeps_a_cell_in_its_column():
    assert as_markdown([Table([["a", "b"], ["x|y", "<i>\n*z*"]])]).splitlines()[2] == r"| x\|y | \<i\> \*z\* |"


def test_a_heat_map_and_a_distribution_put_each_value_in_its_place():
    heat = plots.HeatMap(["r1", "r2"], ["a", "b", "c"], [[0.1, None, 0.3], [0.4, 0.5, 0.6]], Axis(), ["1-3", "456"])
    shares = plots.Distribution(["low", "high"], {"before": [0.9, 0.1], "_after": [0.3, 0.7]})
    left, right = drawing.draw(plots.Panels([[heat, shares]])).axes
    assert left.collections[0].get_array().tolist() == [[0.1, None, 0.3], [0.4, 0.5, 0.6]]
    assert {text.get_text(): text.get_position() for text in left.texts}["3"] == (2, 0) and left.yaxis_inverted()
    bars = sorted((bar.get_center()[0], bar.get_height()) for bar in right.patches)
    assert [(round(place), height) for place, height in bars] == [(0, 0.9), (0, 0.3), (1, 0.1), (1, 0.7)]
    assert [text.get_text().strip() for text in right.get_legend().texts] == ["before", "_after"]


def test_a_mean_is_of_every_run_though_only_some_are_drawn():
    (axes,) = drawing.draw(plots.Dots({"many": [0.0] * 999 + [1000.0], "none": []})).axes
    assert len(axes.collections[0].get_offsets()) == plots.MOST_DOTS and axes.lines[0].get_xdata()[0] == 1
    assert [text.get_text() for text in axes.texts] == ["×999", "no result"]


def test_pictures_of_one_name_each_keep_their_own_figure(tmp_path):
    pictures = [Picture("runs", plots.Dots({name: [1.0]})) for name in ("first_row", "second_row")]
    page = write_page(Document("", "", [Section("", pictures)]), tmp_path).read_text()
    assert page.index("first_row") < page.index("second_row")


def test_a_paper_compiles_and_text_stays_text_in_all_its_files(tmp_path):
    pictures = [Picture(name, plots.Dots({HOSTILE[:24]: [1.0]}), HOSTILE) for name in ("../A b", "a-B")]
    written = write_paper(everywhere(HOSTILE, *pictures), tmp_path)
    assert sorted(written) == sorted(path for path in tmp_path.rglob("[!.]*") if path.is_file()) and len(written) == 8
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert next(csv.reader(io.StringIO((tmp_path / "tables/t.csv").read_text()))) == [f"'{HOSTILE}"] * 3
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    subprocess.run(["pdflatex", "-halt-on-error", "report.tex"], cwd=tmp_path, check=True, capture_output=True)
    assert r"\input{/etc/passwd}" in "".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
