"""The `socgym` command. Everything heavy is imported inside the command that needs it."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from socgym import gym
from socgym.core.errors import Paused, SocgymError
from socgym.gym import cli_authoring, cli_cluster, cli_judging, cli_research, cli_workbench
from socgym.gym.cli_parts import (
    MODEL_HELP,
    OUT_HELP,
    Adapter,
    AsJson,
    BaseUrl,
    DryRun,
    Folder,
    Mode,
    Model,
    Out,
    ScenarioName,
    SeenSuite,
    Sets,
    SuiteName,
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


@app.command(epilog="Example: socgym run configs/paper.yaml --set train.method=dpo --out runs/paper")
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


class FailOn(StrEnum):
    sensitive = "sensitive"
    inconclusive = "inconclusive"


Fail = Annotated[
    FailOn | None,
    typer.Option(help="Exit with 3 on this verdict or a worse one. A withheld verdict fails either way."),
]


def _exit_for(verdict: str, fail_on: FailOn | None) -> None:
    if fail_on and verdict != "stable" and (verdict != "inconclusive" or fail_on == "inconclusive"):
        raise typer.Exit(3)


@app.command(epilog="Example: socgym audit trails_persona --model HuggingFaceTB/SmolLM2-135M-Instruct --out runs/audit")
def audit(
    suite: SuiteName,
    model: Annotated[str | None, typer.Option(help=MODEL_HELP)] = None,
    out: Annotated[Path | None, typer.Option(help=OUT_HELP)] = None,
    adapter: Annotated[
        list[Path] | None, typer.Option(help="A PEFT adapter, or a folder of them; may be repeated.")
    ] = None,
    base_url: BaseUrl = None,
    mode: Mode = None,
    seeds: Annotated[int | None, typer.Option(help="Runs a condition, in place of the suite's.")] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Only state the cost, the power and what is missing.")] = False,
    cluster: Annotated[
        str | None, typer.Option(help="Submit the audit as SLURM jobs, with this cluster profile.")
    ] = None,
    dry_run: DryRun = False,
    fail_on: Fail = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Test a claim, and measure how much results depend on wording."""
    overrides = as_overrides(sets, base_url, mode=mode, seeds=seeds)
    if plan:
        planned = gym.plan(suite, overrides=overrides)
        return show(planned, as_json, *terminal().plan(planned))
    if not model or not out:
        raise SocgymError("an audit needs --model and --out, unless it is only a --plan")
    if cluster and fail_on:
        raise SocgymError(
            "--fail-on needs the verdict: when the jobs have ended, give the same command without --cluster"
        )
    if cluster:
        jobs = gym.submit_audit(
            suite, model, cluster, out, adapters=adapter or (), dry_run=dry_run, overrides=overrides
        )
        return show(jobs, as_json, *terminal().submission(jobs, out))
    if dry_run:
        raise SocgymError("--dry-run needs --cluster; to see what an audit would cost, use --plan")
    result = gym.audit(suite, model, out, adapters=adapter or (), overrides=overrides)
    lines = getattr(terminal(), result["kind"])(result)
    show(result, as_json, *lines, *usage_lines(result), report_line(out))
    _exit_for(result["verdict"], fail_on)


@app.command(
    "audit-table", epilog="Example: socgym audit-table results.csv --outcome score --variant prompt --by model"
)
def audit_table(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, Excel, JSONL or Parquet table.")],
    outcome: Annotated[str, typer.Option(help="The column with the result.")],
    variant: Annotated[str, typer.Option(help="The column with the wording, which should not matter.")],
    seed: Annotated[
        str | None, typer.Option(help="Rows that share variant and seed are one run, and runs pair.")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="Audit each value of this column apart; may be repeated.")
    ] = None,
    treatment: Annotated[
        str | None, typer.Option(help="Test whether this column's effect holds in every variant.")
    ] = None,
    control: Annotated[str | None, typer.Option(help="The treatment column's value for the control arm.")] = None,
    direction: Annotated[str | None, typer.Option(help="The claim: the treated arm is higher, or lower.")] = None,
    scale: Annotated[
        tuple[float, float] | None,
        typer.Option("--range", metavar="LOW HIGH", help="The outcome's scale [default: 0 1, or else as observed]."),
    ] = None,
    margin: Annotated[float | None, typer.Option(help="The gap that matters [default: a tenth of the range].")] = None,
    out: Annotated[Path | None, typer.Option(help="Also write a report into this folder.")] = None,
    fail_on: Fail = None,
    as_json: AsJson = False,
) -> None:
    """Audit results made with any simulator."""
    result = gym.audit_table(
        file,
        outcome=outcome,
        variant=variant,
        seed=seed,
        by=by or (),
        treatment=treatment,
        control=control,
        direction=direction,
        range=scale,
        margin=margin,
        out=out,
    )
    show(result, as_json, *terminal().table(result), report_line(out))
    _exit_for(result["verdict"], fail_on)


@app.command(epilog="Example: socgym wordings prisoners_dilemma")
def wordings(
    suite: Annotated[
        str, typer.Argument(help="A suite, or a scenario to see every perturbation.")
    ] = "prisoners_dilemma",
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Show each variant's prompt as a difference from the baseline's."""
    shown = gym.wordings(suite, overrides=as_overrides(sets))
    show(shown, as_json, *terminal().wordings(shown))


@app.command(epilog="Example: socgym probe runs/a --search 40")
def probe(
    folder: Annotated[Path, typer.Argument(help="A finished simulation.")],
    suite: Annotated[str | None, typer.Option(help="Use this suite's wordings, and not the generic ones.")] = None,
    decisions: Annotated[int, typer.Option(help="How many logged decisions to ask again.")] = 30,
    search: Annotated[int, typer.Option(help="Try this many wordings to find the most damaging, and confirm it.")] = 0,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Ask logged decisions again in other wordings: a cheap screen."""
    result = gym.probe(folder, suite=suite, decisions=decisions, search=search, overrides=as_overrides(sets))
    show(result, as_json, *terminal().probe(result), *usage_lines(result))


@app.command(epilog="Example: socgym compare runs/demo/audit-0 runs/demo/audit-1")
def compare(
    folders: Annotated[list[Path], typer.Argument(help="Two or more finished audits, the earliest first.")],
    out: Annotated[Path | None, typer.Option(help="Also write a report into this folder.")] = None,
    fail_on: Fail = None,
    as_json: AsJson = False,
) -> None:
    """Show how sensitivity moved between finished audits."""
    result = gym.compare(*folders, out=out)
    show(result, as_json, *terminal().checkpoints(result), report_line(out))
    _exit_for(result["verdict"], fail_on)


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


app.add_typer(cli_authoring.commands)
app.add_typer(cli_research.commands)
app.add_typer(cli_judging.commands)
app.add_typer(cli_cluster.commands)
app.add_typer(cli_workbench.commands)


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
