"""`socgym check`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from socgym import gym
from socgym.gym.cli.options import AsJson, ScenarioName, Sets, app, as_overrides, show, terminal

_Result = dict[str, Any]


@app.command(epilog="Example: socgym check my.yaml --draw graph.svg")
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
    from socgym.research.authoring.behaviour_figure import actors_of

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
    if guard := result["guard"]:
        checked = ", ".join(name.replace("_", " ") for name in guard["checked"])
        yield (
            f"A tuned model is checked for its response to: {checked}."
            if checked
            else "Nothing can check that a tuned model still responds, so tuning can earn no credit: add leanings or "
            "real_changes."
        )
    if result["drawing"]:
        yield f"Drawing: {result['drawing']}"
    for one in result["problems"]:
        file = Path(one["file"])
        file = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
        yield f"{file}{':' + str(one['line']) if one['line'] else ''}: {one['severity']}: {one['message']}"
    errors = sum(one["severity"] == "error" for one in result["problems"])
    yield f"Errors: {errors}. Warnings: {len(result['problems']) - errors}."
