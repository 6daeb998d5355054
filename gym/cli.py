"""The `socgym` command. Everything heavy is imported inside the command that needs it."""

import json
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from socgym import gym
from socgym.core.errors import SocgymError

app = typer.Typer(
    help="Measure how much LLM social simulations depend on wording, and train that away.",
    epilog="Example: socgym demo --out runs/demo",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Out = Annotated[Path, typer.Option(help="The run folder. Give the same one again to resume.")]
Folder = Annotated[Path, typer.Argument(help="A run folder.")]
Model = Annotated[str, typer.Option(help="A hub name, a model folder, or scripted:random|first|last.")]
Adapter = Annotated[Path | None, typer.Option(help="A PEFT adapter's folder.")]
Mode = Annotated[str | None, typer.Option(help="How answers are got: choice, free or constrained.")]
SeenSuite = Annotated[str | None, typer.Option(help="A suite whose seen wordings to use.")]
Sets = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; may be repeated.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value on stdout.")]


def _overrides(sets: list[str] | None, **flags: object) -> dict[str, Any]:
    from socgym.core.settings import parse_overrides

    return parse_overrides(sets or []) | {key: value for key, value in flags.items() if value is not None}


def _show(value: object, as_json: bool, *lines: str | None) -> None:
    print(json.dumps(value, indent=2) if as_json else "\n".join(filter(None, lines)), file=sys.__stdout__)


@app.command(epilog="Example: socgym demo --out runs/demo")
def demo(out: Out = Path("runs/demo"), sets: Sets = None, as_json: AsJson = False) -> None:
    """Run the whole loop on a small real model, with no key and no GPU."""
    from socgym.gym.config import SHIPPED

    run(str(SHIPPED / "demo.yaml"), out, None, sets, as_json)


@app.command(epilog="Example: socgym run configs/paper.yaml --set train.method=dpo --out runs/paper")
def run(
    config: Annotated[str, typer.Argument(help="A loop config's path, or a shipped one's name.")],
    out: Out,
    model: Annotated[str | None, typer.Option(help="A hub name or model folder, in place of the config's.")] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Audit, then simulate, judge and tune, then audit again."""
    summary = gym.run(config, out, overrides=_overrides(sets, model=model))
    _show(
        summary, as_json, summary["verdict"], summary["listening"], summary["taught"], f"Report: {out / 'report.html'}"
    )


@app.command(epilog="Example: socgym scenarios --json")
def scenarios(as_json: AsJson = False) -> None:
    """List the scenarios."""
    from socgym.sims.scenario import find_scenario, scenario_names

    found = [{"name": name, "domain": find_scenario(name).domain} for name in scenario_names()]
    _show(found, as_json, *(f"{one['name']:24}{one['domain']}" for one in found))


@app.command(epilog="Example: socgym simulate prisoners_dilemma --model scripted:random --seeds 30 --out runs/a")
def simulate(
    scenario: Annotated[str, typer.Argument(help="A scenario's name, or a Python file that defines one.")],
    model: Model,
    out: Out,
    seeds: Annotated[int, typer.Option(help="How many runs.")] = 30,
    mode: Mode = None,
    adapter: Adapter = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Run one condition over many seeds."""
    result = gym.simulate(scenario, model, out, seeds=seeds, adapter=adapter, overrides=_overrides(sets, mode=mode))
    _show(result, as_json, *_describe_simulation(result))


def _describe_simulation(result: dict[str, Any]) -> Iterator[str]:
    yield f"{result['runs']} runs, {result['decisions']:,} decisions in {result['mode']} mode"
    yield from (f"{name}: {mean:.3f}" for name, mean in result["metrics"].items())
    yield "Invalid replies: " + ", ".join(f"{count} {kind}" for kind, count in result["invalid"].items())
    if result["fallbacks"]:
        share = result["fallbacks"] / result["decisions"]
        yield f"Warning: {result['fallbacks']:,} decisions ({share:.1%}) are fallbacks, and the metrics include them."
    if result["shortened_histories"]:
        yield f"{result['shortened_histories']:,} prompts left out history older than memory_window."


@app.command(epilog="Example: socgym audit demo --model scripted:first --out runs/audit")
def audit(
    suite: Annotated[str, typer.Argument(help="A suite's path, or a shipped one's name.")],
    model: Model,
    out: Out,
    adapter: Adapter = None,
    mode: Mode = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Measure how much a model's results depend on wording."""
    from socgym.audits.sentences import Scale, describe_group

    result = gym.audit(suite, model, out, adapter=adapter, overrides=_overrides(sets, mode=mode))
    _show(result, as_json, *(describe_group(result, name, Scale(**result["outcome"])) for name in result["groups"]))


@app.command(epilog="Example: socgym compare runs/demo/audit-0 runs/demo/audit-1")
def compare(before: Folder, after: Folder, as_json: AsJson = False) -> None:
    """Show how sensitivity moved between two finished audits."""
    comparison = gym.compare(before, after)
    _show(comparison, as_json, *(shift["sentence"] for shift in comparison.values()))


@app.command(epilog="Example: socgym judge runs/a --set judge.threshold=0.8")
def judge(folder: Folder, suite: SeenSuite = None, sets: Sets = None, as_json: AsJson = False) -> None:
    """Score, explain and refine the replies of a simulation."""
    from socgym.judges.judging import describe_judging

    result = gym.judge(folder, suite=suite, overrides=_overrides(sets))
    _show(result, as_json, describe_judging(result), f"Judgements: {folder / 'judge' / 'judgements.jsonl'}")


@app.command(epilog="Example: socgym train runs/a --method dpo --suite demo")
def train(
    folder: Folder,
    method: Annotated[str, typer.Option(help="sft or dpo.")] = "sft",
    suite: SeenSuite = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Tune a LoRA adapter on a judged simulation."""
    result = gym.train(folder, method=method, suite=suite, overrides=_overrides(sets))
    _show(result, as_json, f"Trained on {result['rows']} rows in {result['steps']} steps: {result['adapter']}")


@app.command(epilog="Example: socgym report runs/demo")
def report(folder: Folder, as_json: AsJson = False) -> None:
    """Write a folder's report again from its stored results."""
    page = gym.report(folder)
    _show({"report": str(page)}, as_json, f"Report: {page}")


def main() -> None:
    try:
        # Libraries print where they like, and stdout must hold the result alone.
        with redirect_stdout(sys.stdout if "--help" in sys.argv else sys.stderr):
            app(prog_name="socgym")
    except (SocgymError, OSError) as error:
        print(f"error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        sys.exit(1)
