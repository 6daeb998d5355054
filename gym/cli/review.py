"""`socgym review`."""

import shlex
from pathlib import Path
from typing import Annotated, cast

import typer

from socgym import gym
from socgym.core.records import Json
from socgym.gym.cli.options import AsJson, app, show
from socgym.judges.result_types import JudgeResult

_MOST_TOLD, _LONGEST_CELL = 20, 60


@app.command(epilog="Example: socgym review runs/a --export review.xlsx")
def review(
    folder: Annotated[Path, typer.Argument(help="A judged simulation or import, or a loop.")],
    export: Annotated[Path | None, typer.Option(help="Write a .xlsx or .csv sheet to fill in.")] = None,
    load: Annotated[Path | None, typer.Option("--import", help="Read a filled-in sheet.")] = None,
    done: Annotated[bool, typer.Option("--done", help="Let a loop that stopped for review go on.")] = False,
    number: Annotated[int | None, typer.Option("--round", help="A loop's round [default: the latest].")] = None,
    limit: Annotated[int | None, typer.Option(help="Only so many of the most doubtful replies.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Include replies that have a review.")] = False,
    reviewer: Annotated[
        str | None, typer.Option(help="Who reviews, or whose sheet it is [default: your login].")
    ] = None,
    reply: Annotated[str | None, typer.Option(help="Open the reply with this id, reviewed or not.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back your latest review, or imported sheet.")] = False,
    listed: Annotated[bool, typer.Option("--list", help="List the reviewed replies.")] = False,
    twice: Annotated[float | None, typer.Option(help="The share of replies that two people grade, 0 to 1.")] = None,
    as_json: AsJson = False,
) -> None:
    """Grade, explain and mend replies yourself, the most doubtful first."""
    from socgym.gym.api.review_terminal import printable
    from socgym.judges.checks.against_people import describe_between_people
    from socgym.judges.judging import describe_judging

    result = gym.review(
        folder,
        export=export,
        load=load,
        done=done,
        round=number,
        limit=limit,
        again=again,
        reviewer=reviewer,
        reply=reply,
        undo=undo,
        listed=listed,
        twice=twice,
    )
    back = f"socgym review {shlex.quote(str(folder))} --import {shlex.quote(str(export))}"
    told = [f"On {one['id']}: {one['what']}" for one in (*result["clashes"], *result["news"])]
    has_asked = not (export or done or undo or listed or twice is not None)
    lines = [
        *map(_listed, result.get("list", ())),
        f"Undone: {result['undone']:,} by {result['reviewer']}" if undo else None,
        f"New reviews: {result['added']:,}" if load or has_asked else None,
        *told[:_MOST_TOLD],
        f"And {len(told) - _MOST_TOLD:,} more: --list shows how they stand." if told[_MOST_TOLD:] else None,
        f"Wrote {result['exported']:,} replies. Fill in the last four columns, then run: {back}" if export else None,
        describe_judging(cast(JudgeResult, {"logged": 0, **result})),
        *(f"Replies that are with {who}: {count:,}" for who, count in result["with_others"].items()),
        f"Two people grade {result['twice'] * 100:g}% of the replies." if result["twice"] or twice == 0 else None,
        *map(describe_between_people, result["agreement"]),
        "The review is done. Give the command that stopped again, and it goes on." if done else None,
    ]
    show(result, as_json, *(printable(line) for line in lines if line))


def _listed(row: Json) -> str:
    def short(text: str) -> str:
        line = " ".join(text.split())
        return line[: _LONGEST_CELL - 1] + "…" if line[_LONGEST_CELL:] else line

    grade = "awaits a second grade" if row["awaits_a_second"] else f"grade {row.get('grade', 'none')}"
    better = f"\n    better: {short(row['better_reply'])}" if "better_reply" in row else ""
    return f"{row['id']}  {grade}  ({', '.join(row['reviewers'])})\n    reply:  {short(row['reply'])}{better}"
