"""The commands for looking into run folders, and taking them up again."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from socgym import gym
from socgym.gym.cli_parts import AsJson, BaseUrl, Folder, Sets, as_overrides, printable, report_line, show

commands = typer.Typer()


@commands.command(epilog="Example: socgym serve runs --port 8770")
def serve(
    folder: Annotated[Path, typer.Argument(help="The folder that holds your run folders.")],
    port: Annotated[int, typer.Option(help="On 127.0.0.1; 0 takes any free one.")] = 8770,
    as_json: AsJson = False,
) -> None:
    """Open the workbench in a browser: experiments, audits, playback, reviews and scenarios."""

    def announce(where: dict[str, Any]) -> None:
        tunnel = f"From another machine, first: ssh -L {where['port']}:127.0.0.1:{where['port']} THIS_HOST"
        show(where, as_json, f"Open {where['url']}", tunnel, "Ctrl-C ends the workbench, and no experiment.")
        if sys.__stdout__:
            sys.__stdout__.flush()

    gym.serve(folder, port=port, announce=announce)


@commands.command(epilog="Example: socgym resume runs/a --set backend.max_cost=10")
def resume(folder: Folder, sets: Sets = None, as_json: AsJson = False) -> None:
    """Go on with the loop, simulation, audit or study that last worked in a folder."""
    # A process that was started in the background would ignore the request to stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    show(gym.resume(folder, overrides=as_overrides(sets)), as_json, report_line(folder))


@commands.command(epilog='Example: socgym ask runs/a "Why did you defect?" --agent A --step 3')
def ask(
    folder: Annotated[Path, typer.Argument(help="A simulation, or one within an audit, a study or a loop.")],
    question: Annotated[str, typer.Argument(help="In plain words.")],
    agent: Annotated[str, typer.Option(help="The agent's id.")],
    seed: Annotated[int | None, typer.Option(help="The run [default: the first].")] = None,
    step: Annotated[int | None, typer.Option(help="Ask it as it was in this round [default: the last].")] = None,
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Put a question to an agent of a recorded run, which is not altered."""
    said = gym.ask(folder, question, agent=agent, seed=seed, step=step, overrides=as_overrides(sets, base_url))
    show(said, as_json, *map(printable, said["answer"].splitlines()), "(Cut short.)" * said["cut_short"])
