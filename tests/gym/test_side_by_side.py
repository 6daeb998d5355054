import json
import re
from itertools import pairwise

import pandas as pd
import pytest

from socgym import gym
from socgym.audits.audit import finished_audit
from socgym.audits.sentences import RATE
from socgym.audits.side_by_side import describe_shifts, rows_of
from socgym.audits.side_by_side_report import checkpoints_picture
from socgym.core.errors import SocgymError
from socgym.gym.cli import lines as terminal
from socgym.gym.documents import document_of
from socgym.reports import drawing
from socgym.reports.blocks import Table, plain, spans

SUITE = {
    "scenario": "prisoners_dilemma",
    "seeds": 8,
    "params": {"rounds": 2},
    "settings": {"short": {}, "long": {"params.rounds": 3}},
    "perturbations": ["question_style", "option_order"],
}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """A model that takes the first option is moved by the last perturbation alone."""
    runs = tmp_path_factory.mktemp("compared")
    (runs / "suite.yaml").write_text(json.dumps(SUITE))
    for name in ("first", "last"):
        gym.audit(runs / "suite.yaml", f"scripted:{name}", runs / name)
    return runs, gym.compare(runs / "first", runs / "last", out=runs / "both")


def test_a_comparison_covers_every_perturbation_and_setting(compared):
    runs, result = compared
    groups = {f"{name}@{setting}" for name in SUITE["perturbations"] for setting in SUITE["settings"]}
    for row in result["checkpoints"]:
        assert (row["verdict"], set(row["groups"])) == ("sensitive", groups)
        assert row["typical_gap"]["estimate"] == pytest.approx(1, abs=0.05)
    assert result["group"].startswith("option_order")
    assert result["checkpoints"][1]["shift"][result["group"]]["confidence"] == pytest.approx(1 - 0.05 / 4)
    gym.export(runs / "both")
    for text in ("\n".join(terminal.report(result)), (runs / "both/report.html").read_text()):
        assert "is sensitive to variants of option order (short), variants of option order (long)." in text
        assert "question style (long)" in text
    for table in ("gaps.csv", "shift.csv"):
        assert all(group in (runs / "both/export/tables" / table).read_text() for group in groups)


def test_a_comparison_that_was_stored_with_one_group_shows_them_all(compared, tmp_path):
    calm = "question_style@short"
    rows = [
        {key: value for key, value in (row | row["groups"][calm]).items() if key != "groups"}
        for row in compared[1]["checkpoints"]
    ]
    stored = compared[1] | {"group": calm, "checkpoints": rows}
    assert [row["verdict"] for row in rows_of(stored)] == ["not stored", "sensitive"]
    assert [row["typical_gap"]["estimate"] for row in rows_of(stored)] == pytest.approx([1, 1], abs=0.05)
    (tmp_path / "bundle.json").write_text(json.dumps(stored))
    assert "is sensitive to variants of option order" in gym.report(tmp_path).read_text()


def test_a_fall_on_held_out_wordings_hides_no_rise_elsewhere(compared):
    same = gym.compare(compared[0] / "first", compared[0] / "first")
    shift = same["checkpoints"][1]["shift"]["option_order@short"] | {"verdict": "not shown"}
    shifts = {"held_out": shift | {"verdict": "reduced"}, "seen": shift, "tone": shift | {"verdict": "increased"}}
    said = describe_shifts(shifts, RATE)
    assert said.startswith("Sensitivity increased") and "On held-out wordings, sensitivity was reduced" in said
    del shifts["tone"]
    said = describe_shifts(shifts, RATE)
    assert said.startswith("Sensitivity was reduced") and "On seen wordings, no change was shown" in said


def test_tables_and_unrelated_models_have_a_difference_and_no_before_and_after(compared, tmp_path):
    for name, apart in (("wide", 6), ("narrow", 0)):
        rows = [{"w": w, "y": 20 + apart * place + n % 3} for place, w in enumerate("ab") for n in range(30)]
        gym.audit_table(pd.DataFrame(rows), outcome="y", variant="w", margin=1, independent=True, out=tmp_path / name)
    result = gym.compare(tmp_path / "wide", tmp_path / "narrow", out=tmp_path / "both")
    shift = result["checkpoints"][1]["shift"]["wording"]
    assert (shift["verdict"], shift["change"]["estimate"]) == ("smaller", pytest.approx(-6, abs=0.1))
    assert "is smaller for narrow than for wide" in result["headline"]
    for unrelated in (result, compared[1]):
        assert not re.search("reduced|went from|Afterwards|Shift|credit", "\n".join(terminal.report(unrelated)))
    assert "went from" in gym.compare(compared[0] / "first", compared[0] / "first")["headline"]
    gym.audit_table(pd.DataFrame(rows), outcome="y", variant="w", range=(0, 50), independent=True, out=tmp_path / "c")
    for other, cause in ((tmp_path / "c", "the range is not given in wide"), (compared[0] / "first", "of a table")):
        with pytest.raises(SocgymError, match=cause):
            gym.compare(tmp_path / "wide", other)


def test_summaries_name_the_mode_that_was_used(tmp_path):
    given = {"seeds": 3, "perturbations": ["formatting"], "params": {"agents": 3, "rounds": 2}, "probe": 0}
    (suite := tmp_path / "suite.yaml").write_text(json.dumps({"scenario": "opinion_dynamics", **given}))
    audit = gym.audit(suite, "scripted:random", tmp_path / "a")
    result = gym.compare(tmp_path / "a", tmp_path / "a", out=tmp_path / "both")
    assert (audit["suite"]["mode"], result["answered_in"]) == ("choice", "constrained mode")
    assert "choice mode" not in (tmp_path / "both/report.html").read_text()


def test_a_folder_is_called_an_audit_and_sentences_name_the_models(compared):
    headline, *lines = terminal.report(compared[1])
    assert "between scripted:last and scripted:first" in headline and headline == compared[1]["headline"]
    cells = [re.split("  +", line)[:3] for line in lines]
    assert ["Audit", "Model", "Verdict"] in cells and ["first", "scripted:first", "sensitive"] in cells


def test_every_verdict_in_a_table_has_its_sentence_and_situations_are_not_called_settings(compared):
    for result in (compared[1], finished_audit(compared[0] / "first")):
        tables = [one for one in document_of(result).blocks() if isinstance(one, Table)]
        pairs = [
            (word.text, plain(below[0]))
            for table in tables
            if "Why" not in table.rows[0]
            for row, below in pairwise([*table.rows, [""]])
            for cell in row
            for word in spans(cell)
            if word.style == "verdict"
        ]
        assert {word for word, _ in pairs} == {"sensitive", "inconclusive"}
        assert all(said.startswith(f"{word.capitalize()}: ") for word, said in pairs)
        assert not any(re.search("setting|contrast", plain(cell)) for one in tables for row in one.rows for cell in row)


def test_long_names_leave_the_figures_their_room(compared):
    rows = [
        row | {"name": f"{n} " + "a long name for a folder " * 3} for n, row in enumerate(compared[1]["checkpoints"])
    ]
    with drawing.style():
        figure = drawing.draw(checkpoints_picture(compared[1] | {"checkpoints": rows}).plot)
        figure.draw_without_rendering()
    boxes = [axes.get_position() for axes in figure.axes]
    assert len(boxes) == 4 and min(box.width for box in boxes) > 0.28 and min(box.height for box in boxes) > 0.2
