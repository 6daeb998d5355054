"""The commands for listing, checking and writing scenarios."""

import json
import shlex
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from socgym import gym
from socgym.gym.cli_parts import (
    AsJson,
    BaseUrl,
    ScenarioName,
    Sets,
    as_overrides,
    printable,
    show,
    terminal,
    usage_lines,
)

commands = typer.Typer()
_Result = dict[str, Any]


@commands.command(epilog="Example: socgym scenarios ultimatum")
def scenarios(
    name: Annotated[str | None, typer.Argument(help="Describe only this one, in full.")] = None,
    schema: Annotated[bool, typer.Option("--schema", help="Print the JSON Schema of scenario files.")] = False,
    as_json: AsJson = False,
) -> None:
    """List and describe the scenarios."""
    if schema:
        from socgym.sims.declared.format import json_schema

        return show(json_schema(), True)
    found = gym.scenarios(name)
    rows = sorted((one["domain"], one["name"], one["description"].partition(". ")[0].rstrip(".")) for one in found)
    listed = terminal().columns([(name, domain, about) for domain, name, about in rows])
    show(found, as_json, *(_described(found[0]) if name else listed))


def _described(one: _Result) -> Iterator[str]:
    def settings(params: _Result) -> str:
        return ", ".join(
            f"{key}={json.dumps(value)}" for key, value in params.items() if not isinstance(value, dict | None)
        )

    parts = {
        f"{one['name']} ({one['domain']})": one["description"],
        "Source": one["source"],
        "Params": settings(one["params"]),
        "Metrics": ", ".join(f"{name} ({low:g} to {high:g})" for name, (low, high) in one["metrics"].items()),
        "Treatment": one["treatment"] and f"{settings(one['treatment']['params'])}. {one['treatment']['finding']}",
    }
    yield from (textwrap.fill(f"{key}: {text}", 110, subsequent_indent="  ") for key, text in parts.items() if text)


@commands.command(epilog="Example: socgym check my.yaml --draw graph.svg")
def check(
    scenario: ScenarioName,
    draw: Annotated[Path | None, typer.Option(help="Draw the behaviour graph into this .svg, .png or .pdf.")] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Find a scenario's faults, and try it with scripted agents. Exits with 1 on an error."""
    result = gym.check(scenario, draw=draw, overrides=as_overrides(sets))
    show(result, as_json, *_checked(result))
    raise typer.Exit(0 if result["ok"] else 1)


def _checked(result: _Result) -> Iterator[str]:
    from socgym.research.drawing import actors_of

    if graph := result["graph"]:
        rows = [["", "Who", "Action", "Takes"]]
        for action in graph["actions"]:
            events = [event for event in graph["events"] if event["to"] == action["id"]]
            takes = ", ".join(f"{e['name']} ({e['type']}) from {e['from']}{' last round' * e['late']}" for e in events)
            rows.append([str(action["id"]), actors_of(action, graph), f"{action['kind']} {action['name']}", takes])
        yield from terminal().columns(rows)
    if played := result["played"]:
        agents = f" of {played['agents']:,} agents" if played["agents"] else ""
        yield f"Tried {played['runs']} scripted runs{agents}, resuming, and {played['wordings']} wordings."
    if one := result["treatment"]:
        control, treated = ("missing" if one[key] is None else f"{one[key]:.3g}" for key in ("control", "treated"))
        yield f"By rule, over {one['runs']} runs, {one['outcome']} is {control}, and {treated} under the treatment."
    if result["drawing"]:
        yield f"Drawing: {result['drawing']}"
    for one in result["problems"]:
        file = Path(one["file"])
        file = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
        yield f"{file}{':' + str(one['line']) if one['line'] else ''}: {one['severity']}: {one['message']}"
    errors = sum(one["severity"] == "error" for one in result["problems"])
    yield f"Errors: {errors}. Warnings: {len(result['problems']) - errors}."


@commands.command(
    epilog='Example: socgym new "Tenants vote on a shared heating bill" --model openai:gpt-4.1 --out heating'
)
def new(
    description: Annotated[str | None, typer.Argument(help="In plain words. Leave it out to go on.")] = None,
    out: Annotated[Path, typer.Option(help="The scenario's folder.")] = Path("new_scenario"),
    model: Annotated[str | None, typer.Option(help="Writes it. Without one, a library scenario is copied.")] = None,
    start_from: Annotated[str | None, typer.Option("--from", help="The library scenario to copy.")] = None,
    ask: Annotated[bool, typer.Option(help="In a terminal, ask about what is unclear.")] = True,
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Write a scenario from a description, or start from one in the library. Exits with 1 if errors remain."""
    asking = _ask if ask and sys.stdin.isatty() else None
    result = gym.new(
        description, out, model=model, start_from=start_from, ask=asking, overrides=as_overrides(sets, base_url)
    )
    lines = [*result["notes"], *usage_lines(result), f"In {out}: {', '.join(result['files'])}"]
    if result["copied_from"]:
        lines.append(f"scenario.yaml began as a copy of {result['copied_from']}: edit it to fit your idea.")
    if result["ok"]:
        lines.append(
            f"It passes socgym check. Read it, and then: socgym audit {shlex.quote(str(out / 'suite.yaml'))} --plan"
        )
    else:
        lines += [
            *result["errors"],
            f"These errors remain. Edit the draft, and go on with: socgym new --out {shlex.quote(str(out))}",
        ]
    show(result, as_json, *map(printable, lines))
    raise typer.Exit(0 if result["ok"] else 1)


def _ask(question: str, assumption: str) -> str:
    print(printable(question), printable(f"[Enter for: {assumption}] "), sep="\n", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline()
