"""The `socgym` command. Everything heavy is imported inside the command that needs it."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from socgym import gym
from socgym.core.errors import Paused, SocgymError
from socgym.gym import cli_auditing, cli_authoring, cli_cluster, cli_judging, cli_research, cli_workbench
from socgym.gym.cli_parts import (
    MODEL_HELP,
    Adapter,
    AsJson,
    BaseUrl,
    Folder,
    Mode,
    Model,
    Out,
    ScenarioName,
    SeenSuite,
    Sets,
    app,
    as_overrides,
    report_line,
    show,
    terminal,
    usage_lines,
)


@app.command(epilog="Example: socgym demo --out runs/demo")
def demo(out: Out = Path("runs/demo"), sets: Sets = None, as_json: AsJson = False) -> None:
    """Run the whole loop on a small real model, with no key and no GPU."""
    from socgym.gym.config import SHIPPED

    run(out, str(SHIPPED / "demo.yaml"), None, sets, as_json)


@app.command(epilog="Example: socgym run paper --set train.method=dpo --out runs/paper")
def run(
    out: Out,
    config: Annotated[str, typer.Argument(help="A loop config's path, or a shipped one's name.")] = "default",
    model: Annotated[
        str | None, typer.Option(help="A hub name, model folder or vllm:NAME, in place of the config's.")
    ] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Audit, then simulate, judge and tune, then audit again."""
    summary = gym.run(config, out, overrides=as_overrides(sets, model=model))
    show(summary, as_json, *terminal().loop(summary), *usage_lines(summary), report_line(out))


@app.command(epilog="Example: socgym recipes --arm distribution --out runs/recipes")
def recipes(
    out: Out,
    study: Annotated[str, typer.Argument(help="A study's path, or a shipped one's name.")] = "recipes",
    arm: Annotated[list[str] | None, typer.Option(help="Only train and validate this arm; may be repeated.")] = None,
    test: Annotated[bool, typer.Option(help="Choose a recipe, and use the test wordings. That is final.")] = True,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Compare training recipes: which one buys robustness?"""
    result = gym.recipes(study, out, arms=arm or (), test=test, overrides=as_overrides(sets))
    show(result, as_json, *terminal().recipes(result), report_line(out))


@app.command(epilog="Example: socgym simulate prisoners_dilemma --model scripted:random --seeds 30 --out runs/a")
def simulate(
    scenario: ScenarioName,
    model: Model,
    out: Out,
    seeds: Annotated[int | None, typer.Option(help="How many runs [default: 30, or the preset's].")] = None,
    preset: Annotated[
        str | None, typer.Option(help="small, for a small model on a processor; or paper, for the paper's sampling.")
    ] = None,
    mode: Mode = None,
    adapter: Adapter = None,
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Run one condition over many seeds."""
    result = gym.simulate(
        scenario,
        model,
        out,
        seeds=seeds,
        preset=preset,
        adapter=adapter,
        overrides=as_overrides(sets, base_url, mode=mode),
    )
    show(result, as_json, *terminal().simulation(result), *usage_lines(result), report_line(out))


@app.command(epilog="Example: socgym profiles classroom --set params.agents=500 --out students.csv")
def profiles(
    scenario: ScenarioName,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    seed: Annotated[int, typer.Option(help="The run whose agents to write.")] = 0,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Write a scenario's synthetic agents as a table."""
    result = gym.profiles(scenario, out, seed=seed, overrides=as_overrides(sets))
    show(result, as_json, f"{result['agents']:,} synthetic agents, who are not real people: {out}")


@app.command(epilog="Example: socgym train runs/a --method dpo --suite demo")
def train(
    folder: Folder,
    method: Annotated[str, typer.Option(help="sft or dpo.")] = "sft",
    model: Annotated[str | None, typer.Option(help="The model to tune [default: the one that played].")] = None,
    suite: SeenSuite = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Tune a model on a judged simulation or import."""
    result = gym.train(folder, method=method, suite=suite, overrides=as_overrides(sets, model=model))
    show(
        result,
        as_json,
        f"Trained on {result['rows']} rows in {result['steps']} steps: {result.get('adapter') or result['model']}",
    )


@app.command(epilog="Example: socgym export runs/audit --out paper/audit")
def export(
    folder: Annotated[Path, typer.Argument(help="A finished run folder, or an exported bundle.")],
    out: Annotated[Path | None, typer.Option(help="Where to write [default: FOLDER/export].")] = None,
    model: Annotated[bool, typer.Option("--model", help="Add the tuned model, merged and with a model card.")] = False,
    dataset: Annotated[
        bool, typer.Option("--dataset", help="Write the training rows for TRL instead [default: FOLDER/dataset].")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write tables and figures for a paper, and a bundle that rebuilds them."""
    files = gym.export(folder, out=out, model=model, dataset=dataset)
    show({"files": list(map(str, files))}, as_json, f"{len(files)} files in {files[0].parent}")


@app.command(epilog="Example: socgym doctor --model openai:gpt-4.1-mini")
def doctor(
    model: Annotated[str | None, typer.Option(help="Also send this model a few short calls. " + MODEL_HELP)] = None,
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Show what works on this machine, and how to mend what does not."""
    checks = gym.doctor(model, overrides=as_overrides(sets, base_url))
    show(checks, as_json, *terminal().doctor(checks))
    if any(check["name"] == "free mode" and not check["ok"] for check in checks):
        raise typer.Exit(1)


@app.command(epilog="Example: socgym settings > settings.md")
def settings(as_json: AsJson = False) -> None:
    """List every setting, with its type and default."""
    from socgym.gym import reference

    show(found := reference.sections(), as_json, reference.as_markdown(found))


for part in (cli_auditing, cli_authoring, cli_research, cli_judging, cli_cluster, cli_workbench):
    app.add_typer(part.commands)


def main() -> None:
    try:
        # Libraries print where they like, and stdout must hold the result alone.
        with redirect_stdout(sys.stdout if "--help" in sys.argv else sys.stderr):
            app(prog_name="socgym")
    except Paused as pause:
        print(f"Paused: {pause}", file=sys.stderr)
        sys.exit(4)
    except (SocgymError, OSError) as error:
        print(f"error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        sys.exit(1)
