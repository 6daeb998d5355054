"""The commands for outside logs, judges and reviews."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from socgym import gym
from socgym.gym.cli_parts import MODEL_HELP, AsJson, BaseUrl, Out, SeenSuite, Sets, as_overrides, show, usage_lines

commands = typer.Typer()
JudgeModel = Annotated[str | None, typer.Option(help=f"A model to judge with. {MODEL_HELP}")]


def _with_judge(sets: list[str] | None, model: str | None, base_url: list[str] | None) -> dict[str, Any]:
    flags = {"judge.models.verifier.model": model, "judge.models.verifier.backend.base_url": base_url or None}
    return {key: value for key, value in flags.items() if value} | as_overrides(sets)


@commands.command("import", epilog="Example: socgym import batch_input.jsonl batch_output.jsonl --out runs/logs")
def import_logs(
    files: Annotated[list[Path], typer.Argument(help="Chat or batch logs, Inspect logs, OneSim exports or tables.")],
    out: Out,
    prompt: Annotated[str | None, typer.Option(help="The column with the prompt, if it has an unusual name.")] = None,
    response: Annotated[str | None, typer.Option(help="The column with the reply.")] = None,
    scale: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="The ratings' scale [default: guessed].")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Bring in logs that were made elsewhere, to judge and train on."""
    from socgym.gym.terminal_judging import imported

    result = gym.import_logs(files, out, prompt=prompt, response=response, scale=scale)
    show(result, as_json, *imported(result, out))


@commands.command(epilog="Example: socgym judge runs/a --model openai:gpt-4.1-mini --set judge.sample=200")
def judge(
    folder: Annotated[Path, typer.Argument(help="A simulation or an import.")],
    suite: SeenSuite = None,
    model: JudgeModel = None,
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Score, explain and refine replies."""
    from socgym.gym.terminal_judging import judged

    result = gym.judge(folder, suite=suite, overrides=_with_judge(sets, model, base_url))
    show(result, as_json, *judged(result), *usage_lines(result), f"Judgements: {folder / 'judge' / 'judgements.jsonl'}")


@commands.command(epilog="Example: socgym review runs/a --export review.xlsx")
def review(
    folder: Annotated[Path, typer.Argument(help="A judged simulation or import, or a loop.")],
    export: Annotated[Path | None, typer.Option(help="Write a .xlsx or .csv sheet to fill in.")] = None,
    load: Annotated[Path | None, typer.Option("--import", help="Read a filled-in sheet.")] = None,
    done: Annotated[bool, typer.Option("--done", help="Let a loop that stopped for review go on.")] = False,
    number: Annotated[int | None, typer.Option("--round", help="A loop's round [default: the latest].")] = None,
    limit: Annotated[int | None, typer.Option(help="Only so many of the most doubtful replies.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Include replies that have a review.")] = False,
    reviewer: Annotated[str | None, typer.Option(help="The name to record [default: your login].")] = None,
    as_json: AsJson = False,
) -> None:
    """Grade, explain and mend replies yourself, the most doubtful first."""
    from socgym.judges.judging import describe_judging

    result = gym.review(
        folder, export=export, load=load, done=done, round=number, limit=limit, again=again, reviewer=reviewer
    )
    back = f"socgym review {shlex.quote(str(folder))} --import {shlex.quote(str(export))}"
    lines = [
        f"New reviews: {result['added']:,}" if load or not (export or done) else None,
        f"Wrote {result['exported']:,} replies. Fill in the last four columns, then run: {back}" if export else None,
        describe_judging({"logged": 0, **result}),
        "The review is done. Give the command that stopped again, and it goes on." if done else None,
    ]
    show(result, as_json, *lines)


@commands.command("judge-check", epilog='Example: socgym judge-check --set "judge.verifiers=[rules, entailment]"')
def judge_check(
    folder: Annotated[Path | None, typer.Argument(help="A judged folder, whose judges and reviews to use.")] = None,
    model: JudgeModel = None,
    base_url: BaseUrl = None,
    cases: Annotated[int | None, typer.Option(help="Clean replies, each with eight faults [default: 20].")] = None,
    out: Annotated[Path | None, typer.Option(help="Keep the calls in this folder [default: FOLDER, if given].")] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Measure judges on planted faults, and against people's reviews."""
    from socgym.gym.terminal_judging import checked

    result = gym.judge_check(folder, cases=cases, out=out, overrides=_with_judge(sets, model, base_url))
    show(result, as_json, *checked(result), *usage_lines(result))
