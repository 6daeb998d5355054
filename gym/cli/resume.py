"""`socgym resume`."""

import signal
from typing import Annotated

import typer

from socgym import gym
from socgym.gym.cli.options import AsJson, Folder, Sets, app, as_overrides, report_line, show, terminal


@app.command(epilog="Example: socgym resume runs/a --set backend.max_cost=10")
def resume(
    folder: Folder,
    sets: Sets = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Take back a setting that was given.")] = None,
    as_json: AsJson = False,
) -> None:
    """Go on with the loop, simulation, audit or study that last worked in a folder."""
    from socgym.gym.documents import DOCUMENTS

    # A process that was started in the background would ignore the request to stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    result = gym.resume(folder, overrides=as_overrides(sets), unset=unset or ())
    if "jobs" in result:
        return show(result, as_json, *terminal().submission(result, folder))
    lines = terminal().report(result) if result.get("kind") in DOCUMENTS else []
    show(result, as_json, *lines, report_line(folder))
