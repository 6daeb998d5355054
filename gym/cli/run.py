"""The commands that tune in a loop: `run`, its `demo`, and the comparison of `recipes`."""

from pathlib import Path
from typing import Annotated

import typer

from socgym import gym
from socgym.gym.cli.options import (
    OUT_HELP,
    AsJson,
    DryRun,
    Judge,
    JudgeUrl,
    Out,
    Sets,
    Sweep,
    app,
    as_overrides,
    as_sweep,
    report_line,
    show,
    terminal,
    usage_lines,
    with_judge,
)


@app.command(epilog="Example: socgym demo --out runs/demo")
def demo(out: Out = Path("runs/demo"), sets: Sets = None, as_json: AsJson = False) -> None:
    """Run the whole loop on a small real model, with no key and no GPU."""
    from socgym.gym.config import SHIPPED

    run(str(SHIPPED / "demo.yaml"), out, sets=sets, as_json=as_json)


@app.command(epilog="Example: socgym run ultimatum --model HuggingFaceTB/SmolLM2-135M-Instruct --out runs/a")
def run(
    config: Annotated[
        str, typer.Argument(help="A loop config, or a scenario or suite for the default recipe: its name or its file.")
    ] = "default",
    out: Annotated[Path | None, typer.Option(help=OUT_HELP)] = None,
    model: Annotated[
        str | None, typer.Option(help="A hub name, model folder or vllm:NAME, in place of the config's.")
    ] = None,
    judge: Judge = None,
    judge_url: JudgeUrl = None,
    sweep: Sweep = None,
    plan: Annotated[bool, typer.Option("--plan", help="Only check the config, and state the price.")] = False,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Audit, then simulate, judge and tune, then audit again."""
    overrides = with_judge(as_overrides(sets, model=model), judge, judge_url)
    result = gym.run(config, out, sweep=as_sweep(sweep), plan=plan, overrides=overrides)
    if plan:
        return show(result, as_json, *terminal().price(result))
    show(result, as_json, *terminal().report(result), *usage_lines(result), report_line(out))


@app.command(epilog="Example: socgym recipes --arm distribution --out runs/recipes")
def recipes(
    study: Annotated[str, typer.Argument(help="A study's path, or a shipped one's name.")] = "recipes",
    out: Annotated[Path | None, typer.Option(help=OUT_HELP)] = None,
    arm: Annotated[list[str] | None, typer.Option(help="Only train and validate this arm; may be repeated.")] = None,
    test: Annotated[bool, typer.Option(help="Choose a recipe, and use the test wordings. That is final.")] = True,
    plan: Annotated[bool, typer.Option("--plan", help="Only check the study, and state the price.")] = False,
    cluster: Annotated[str | None, typer.Option(help="Submit it as SLURM jobs, with this cluster profile.")] = None,
    dry_run: DryRun = False,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Compare training recipes: which one buys robustness?"""
    how = {"test": test, "plan": plan, "dry_run": dry_run}
    result = gym.recipes(study, out, arms=arm or (), cluster=cluster, **how, overrides=as_overrides(sets))
    if plan:
        return show(result, as_json, *terminal().price(result))
    lines = terminal().submission(result, out) if cluster else [*terminal().report(result), report_line(out)]
    show(result, as_json, *lines)
