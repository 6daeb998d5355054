"""Judgements out to a spreadsheet, and reviews back in. Text stays text."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.records import Json, read_records, replacing, write_text
from socgym.core.tables import fold, read_table
from socgym.judges.cases import Case, asked_in
from socgym.judges.quoting import shortened, transcript
from socgym.judges.reviews import (
    DROP,
    FIELDS,
    JUDGEMENTS,
    Reviews,
    checked_review,
    describe_standing,
    refuse_unused,
    reviewer_name,
    rubric_of,
    standing,
)
from socgym.reports.escaping import as_csv

MOST_ROWS = 100_000
_MOST_IN_A_CELL = 16_000  # Excel's limit is 32,767, and it counts some characters twice
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EARLIER, _REVIEWER = "earlier_review", "reviewer"
_WIDE = ("prompt", "reply", "judge_explanation", "judge_reply", _EARLIER, "explanation", "better_reply")


def shown(judgement: Json) -> Json:
    case = Case(asked_in(judgement), judgement["text"])
    refined = judgement["refined"] if judgement["status"] == "refined" else None
    return {
        "id": judgement["id"],
        "prompt": transcript(case),
        "reply": case.whole_text,
        "judge_status": judgement["status"],
        "judge_score": "" if judgement["score"] is None else round(judgement["score"], 3),
        "judge_failure": judgement["failure"] or "",
        "judge_explanation": judgement["explanation"],
        "judge_reply": Case(case.asked, refined["text"]).whole_text if refined else "",
    }


def log_columns(judgements: Sequence[Json]) -> dict[str, str]:
    """The heading of each column that came with an imported log. None can pass for one of the sheet's own."""
    names = dict.fromkeys(name for one in judgements for name in one.get("columns", ()))
    ours = {"id", "prompt", "reply", _EARLIER, _REVIEWER, *FIELDS}
    return {name: name + " (log)" * (fold(name) in ours or fold(name).startswith("judge_")) for name in names}


def write_sheet(path: Path, judgements: Sequence[Json], earlier: Mapping[str, str], reviewer: str) -> None:
    """`earlier` describes reviews, by reply. It has a column to itself, so that an old sheet cannot put them back."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise SocgymError(f"{path} must end in .xlsx or .csv")
    if path.exists():
        raise SocgymError(f"{path} exists, and may hold reviews: choose another name")
    rows, headings = list[Json](), log_columns(judgements)
    for one in judgements:
        ours, kept = shown(one), {heading: one.get("columns", {}).get(name, "") for name, heading in headings.items()}
        ours |= {_EARLIER: earlier.get(one["id"], "")} if earlier else {}
        named = {_REVIEWER: reviewer} if reviewer else {}
        cells = {"id": ours["id"], **named, **kept, **ours, **dict.fromkeys(FIELDS, "")}
        rows.append({str(_fitted(name)): _fitted(cell) for name, cell in cells.items()})
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".csv":
        # Without the mark, Excel takes the file for another encoding.
        write_text(path, "\ufeff" + as_csv(rows))
    else:
        _write_workbook(path, rows)


def _fitted(cell: object) -> object:
    return shortened(_NOT_IN_XML.sub("\ufffd", cell), _MOST_IN_A_CELL) if isinstance(cell, str) else cell


def _write_workbook(path: Path, rows: list[Json]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    book, wrapped = Workbook(write_only=True), Alignment(wrap_text=True, vertical="top")
    sheet = book.create_sheet("review")
    sheet.freeze_panes = "A2"
    for number, name in enumerate(rows[0], 1):
        sheet.column_dimensions[get_column_letter(number)].width = (
            80 if name == "prompt" else 40 if name in _WIDE else 16
        )

    def cell(value: str | float) -> object:
        made = WriteOnlyCell(sheet, value)
        made.alignment = wrapped
        if isinstance(value, str):
            # The format also keeps as text what a person types into an empty cell.
            made.data_type, made.number_format = "s", "@"
        return made

    for values in (list(rows[0]), *(list(row.values()) for row in rows)):
        sheet.append([cell(value) for value in values])
    with replacing(path) as file:
        book.save(file)


def read_sheet(path: Path, judged: Path, reviewer: str) -> list[Json]:
    """The reviews that are new, by `reviewer` or else by whom a row names, if anybody. One bad row refuses them all."""
    table = read_table(path, ["id", "grade"], optional=[*FIELDS[1:], _EARLIER, _REVIEWER])
    filled: dict[str, tuple[object, dict[str, str]]] = {}
    for row, cells in zip(table.cells.index, table.cells.to_dict("records"), strict=True):
        given = {str(name): re.sub(r"^'(?=\s*[=+\-@])", "", cell) for name, cell in cells.items() if name != "id"}
        if any(map(given.get, FIELDS)) and filled.setdefault(cells["id"].casefold(), (row, given))[1] != given:
            raise table.error(
                row, f"the reply {cells['id']} has another review in row {filled[cells['id'].casefold()][0]}"
            )
    histories, rubric, reviews = Reviews(judged).histories(), rubric_of(judged), []
    spelt = {one["reviewer"].casefold(): one["reviewer"] for history in histories.values() for one in history}
    for judgement in read_records(judged / JUDGEMENTS):
        if judgement["id"] in filled:
            (row, given), history = filled.pop(judgement["id"]), histories.get(judgement["id"], [])
            name = reviewer or reviewer_name(given.get(_REVIEWER, ""))
            name = spelt.setdefault(name.casefold(), name)
            try:
                is_current = bool(history) and given.get(_EARLIER, "").split() == describe_standing(history).split()
                review = _new_in(
                    checked_review(judgement, given, rubric), history, name, "" if is_current else path.name
                )
                refuse_unused(review, history)
            except ValueError as why:
                raise table.error(row, f"{why}. No review was taken from this file") from None
            if review:
                signed = {"reviewer": name, "blind": not given.get(_EARLIER)} if name else {}
                reviews.append({"id": judgement["id"], **review, **signed, "sheet": path.name})
    for key, (row, _) in filled.items():
        raise table.error(
            row, f"{judged} has no reply with the id '{key[:40]}'; is the sheet from another folder or round?"
        )
    return reviews


def _new_in(review: Json, history: list[Json], reviewer: str, sheet: str) -> Json:
    """A sheet that is read again must not put back what has been changed since. One with no name may be anybody's."""
    own, stands = [one for one in history if reviewer in ("", one["reviewer"])], standing(history)
    read_before = {name: said for one in own if one.get("sheet") == sheet for name, said in one.items()}
    repeated = {name: stands.get(name, "") for name in FIELDS if name not in stands or any(name in one for one in own)}
    new = {name: said for name, said in review.items() if said not in (read_before.get(name), repeated.get(name))}
    # Its grade takes the reply up again, if that has been dropped since.
    is_needed = new.get("better_reply") and stands.get("grade") == DROP and "grade" in review
    return new | {"grade": review["grade"]} if is_needed else new
