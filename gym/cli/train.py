"""`socgym train`."""

from typing import Annotated

import typer

from socgym import gym
from socgym.gym.cli.options import AsJson, Folder, SeenSuite, Sets, app, as_overrides, show


@app.command(epilog="Example: socgym train runs/a --method dpo --suite demo")
def train(
    folder: Folder,
    method: Annotated[str, typer.Option(help="sft, dpo, or sft+dpo for one after the other.")] = "sft",
    model: Annotated[str | None, typer.Option(help="The model to tune [default: the one that played].")] = None,
    suite: SeenSuite = None,
    reword: Annotated[
        bool, typer.Option("--reword", help="For a log or a program: train across edits of its text.")
    ] = False,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Tune a model on a judged simulation or import."""
    result = gym.train(folder, method=method, suite=suite, reword=reword, overrides=as_overrides(sets, model=model))
    show(
        result,
        as_json,
        f"Trained on {result['rows']} rows in {result['steps']} steps: {result.get('adapter') or result['model']}",
        *([result["general"]["why"]] if result["general"] else []),
    )
