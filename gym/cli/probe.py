"""`socgym probe`."""

from pathlib import Path
from typing import Annotated

import typer

from socgym import gym
from socgym.gym.cli.options import AsJson, BaseUrl, Sets, app, as_overrides, show, terminal, usage_lines


@app.command(epilog="Example: socgym probe runs/a --search 40")
def probe(
    folder: Annotated[Path, typer.Argument(help="A finished simulation, or an imported log.")],
    suite: Annotated[str | None, typer.Option(help="Use this suite's wordings, and not the generic ones.")] = None,
    decisions: Annotated[int, typer.Option(help="How many logged decisions to ask again.")] = 30,
    search: Annotated[int, typer.Option(help="Try this many wordings to find the most damaging, and confirm it.")] = 0,
    model: Annotated[str | None, typer.Option(help="For an imported log, the model to ask.")] = None,
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Ask logged decisions again in other wordings: a cheap screen."""
    result = gym.probe(
        folder, suite=suite, decisions=decisions, search=search, overrides=as_overrides(sets, base_url, model=model)
    )
    show(result, as_json, *terminal().probe(result), *usage_lines(result))
