"""`socgym doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from socgym import gym
from socgym.gym.cli.options import MODEL_HELP, AsJson, BaseUrl, Sets, app, as_overrides, show, terminal

_MUST_PASS = ("free mode", "scoring", "generation", "SFT", "DPO", "ranks", "vLLM")


@app.command(epilog="Example: socgym doctor --model openai:gpt-4.1-mini")
def doctor(
    model: Annotated[str | None, typer.Option(help="Also send this model a few short calls. " + MODEL_HELP)] = None,
    gpu: Annotated[bool, typer.Option("--gpu", help="Play and tune random weights, and measure the speeds.")] = False,
    cluster: Annotated[
        str | None, typer.Option(help="With --gpu: do that as a job, with this cluster profile.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder of that job.")] = Path("runs/doctor"),
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Show what works on this machine, and how to mend what does not."""
    checks = gym.doctor(model, gpu=gpu, cluster=cluster, out=out, overrides=as_overrides(sets, base_url))
    show(checks, as_json, *terminal().doctor(checks))
    if any(check["name"] in _MUST_PASS and not check["ok"] for check in checks):
        raise typer.Exit(1)
