"""The ranking of a program's templates, as part of a report."""

from collections.abc import Iterator, Sequence

from socgym.audits import report_parts
from socgym.audits.sentences import RATE
from socgym.audits.template_types import RankedTemplate
from socgym.reports.blocks import NOTHING, Block, Details, Paragraph, Table, Text, Verbatim, identifier, quiet

TITLE = "Where to look"


def template_blocks(ranked: Sequence[RankedTemplate]) -> Iterator[Block]:
    if not ranked:
        return
    rows: list[list[Text]] = [["Template", "Calls", "Compared by", "Typical gap", "Beyond noise", "Moved most by"]]
    for number, one in enumerate(ranked, 1):
        row: list[Text] = [f"{number}. {one['template']}", f"{one['calls']:,}", one["compared"]]
        if (worst := one["worst"]) and one["gap"] is not None:
            moved: Text = [identifier(worst["name"]), f" ({RATE.gap(worst['shift'])})"] if one["moved"] else NOTHING
            rows.append([*row, RATE.gap(one["gap"]), "yes" if one["moved"] else "not shown", moved])
        else:
            rows.append([*row, quiet("unaudited: no wording changes it")])
    yield Table(rows, short=True)
    yield Paragraph(
        "Prompts are grouped by the template that made them, and a few of each are asked again in every wording, with "
        "no further play. Beyond noise is a permutation test at 5%, corrected for the number of templates. The largest "
        "move overstates, since it was picked from many. An open question is compared by the words of its replies, "
        "which shows a change of style as well as one of meaning.",
        "quiet",
    )
    for number, one in enumerate(ranked, 1):
        blocks: list[Block] = [report_parts.prompt(one["example"])]
        if one["moved"] and (worst := one["worst"]):
            answers = f" Its answers went from “{worst['before']}” to “{worst['after']}”."
            blocks += [Paragraph(["The wording ", identifier(worst["name"]), " changes it as below.", answers])]
            blocks += [Verbatim(worst["diff"])]
        yield Details(f"An example of template {number}", blocks)
