"""A sentence beside each verdict, and figures that show something."""

import re

import numpy as np
import pytest

from socgym.audits import verdicts
from socgym.audits.explanations import explain_shift, explain_verdict, explain_worst
from socgym.audits.sentences import RATE
from socgym.audits.simulation_report import exhibit_pictures
from socgym.gym.loop.pictures import options_chosen
from socgym.reports import drawing, plots
from socgym.reports.blocks import Document, Remark, Section, Table
from socgym.reports.files import write_paper
from socgym.reports.terminal import lines
from socgym.stats.gaps import Sample


def judged(apart, runs, noise):
    values = np.random.default_rng(0).normal([[0.3], [0.3 + apart]], noise, (2, runs))
    return verdicts.sensitivity(Sample.paired(values.clip(0, 1)), 0.1, 1)


@pytest.mark.parametrize(
    ("found", "said"),
    [
        (judged(0.4, 30, 0.001), "Sensitive: wording alone moves the rate.* differ by 40 points"),
        (judged(0, 60, 0.01), "Stable: .* within the margin of 10 points of each other.$"),
        (judged(0.05, 60, 0.01), "Stable: .* A real gap exists"),
        (judged(0, 6, 0.2), r"Inconclusive: no two wordings are shown to differ, .* \d\d points apart"),
        (judged(0.05, 6, 0.001), "Inconclusive: no gap beyond the margin .* because 6 runs are too few"),
        (verdicts.withheld("replies failed"), "Withheld: .* because replies failed"),
    ],
)
def test_a_sentence_gives_the_reason_that_holds(found, said):
    assert re.match(said, explain_verdict(found, RATE))


def test_a_real_change_is_not_blamed_on_wording_and_a_whole_is_explained_by_its_worst_part():
    calm, moved = judged(0, 60, 0.01), judged(0.4, 30, 0.001)
    assert "wording" not in (said := explain_verdict(moved, RATE, "treatment")) and "is no fault" in said
    said = explain_worst("sensitive", [("short", calm), ("long", moved)], RATE, "equivalent")
    assert "40 points" in said and "about long" in said


def test_no_credit_names_its_cause():
    shift = {"verdict": "no credit", "guard": {"why": None}}
    assert "the model was harmed" in explain_shift(shift | {"harm": "Worse."})
    assert "fell no more than the response" in explain_shift(shift)


def test_a_remark_is_on_the_page_and_in_print_and_in_no_table_of_data(tmp_path):
    table = Table([["Name", "Verdict"], ["a", "stable"], Remark("Because so.")], name="t")
    write_paper(Document("", "", [Section("", [table])]), tmp_path)
    assert all("Because so." in (tmp_path / name).read_text() for name in ("report.html", "report.tex"))
    assert len((tmp_path / "tables/t.csv").read_text().splitlines()) == len(list(lines([table]))) == 2


def test_a_lone_point_and_equal_runs_can_be_seen():
    curves = plots.Curves([plots.Series([1, 2, 3, 4], [0.1, None, 0.2, 0.3], mark="thin")])
    left, right = drawing.draw(plots.Panels([[curves, plots.Dots({"same": [1.0] * 30, "apart": [1, 2, 3]})]])).axes
    assert left.lines[0].get_markevery() == [True, False, False, False]
    assert [text.get_text() for text in right.texts] == ["×30"]


def test_a_loop_of_one_round_shows_every_option_even_if_nobody_took_the_first():
    def audit(*counts):
        cells = {str(n): {"answers_by_step": {"1": one}} for n, one in enumerate(counts)}
        return {"groups": {"held_out": {"cells": list(cells)}}, "cells": cells}

    summary = {"before": audit({"Help": 4}, {"Help": 4}), "after": audit({"Help": 4}, {"Help": 2, "Call": 2})}
    plot = options_chosen(summary, "held_out")
    assert (plot.values, plot.rows) == (["Call", "Help"], {"before tuning": [0, 1], "after tuning": [0.25, 0.75]})


def test_a_series_of_one_step_shows_its_range_and_one_of_none_is_not_drawn():
    def exhibit(title, line):
        return {
            "kind": "lines",
            "title": title,
            "step": "round",
            "first_step": 1,
            "example": False,
            "lines": {"a": line},
        }

    (picture,) = exhibit_pictures([exhibit("One", [None, [1, 2, 4]]), exhibit("None", [None, None])])
    assert picture.plot.rows == {"a": (2, 1, 4)} and picture.caption.startswith("Only round 2 has values")
