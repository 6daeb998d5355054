"""The commands for a cluster's login node: `submit`, `status`, `cancel`, `prefetch` and `sync`."""

from typing import Annotated

import typer

from socgym import gym
from socgym.gym.cli.options import (
    AsJson,
    DryRun,
    Folder,
    Judge,
    JudgeUrl,
    Out,
    Sets,
    Sweep,
    app,
    as_overrides,
    as_sweep,
    show,
    terminal,
    with_judge,
)


@app.command(epilog="Example: socgym submit qwen2.5-1.5b-dpo --cluster my.yaml --out runs/a")
def submit(
    config: Annotated[
        str, typer.Argument(help="A loop config, a study, or a comparison of recipes: its path or name.")
    ],
    cluster: Annotated[
        str, typer.Option(help="A cluster profile: a YAML file with partition, account, gpu_type and so on.")
    ],
    out: Out,
    model: Annotated[
        str | None, typer.Option(help="A hub name, folder or vllm:NAME, in place of the config's.")
    ] = None,
    judge: Judge = None,
    judge_url: JudgeUrl = None,
    sweep: Sweep = None,
    dry_run: DryRun = False,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Submit a loop or a study as SLURM jobs. Given again, it submits only what is missing."""
    overrides = with_judge(as_overrides(sets, model=model), judge, judge_url)
    jobs = gym.submit(config, cluster, out, sweep=as_sweep(sweep), dry_run=dry_run, overrides=overrides)
    show(jobs, as_json, *terminal().submission(jobs, out))


@app.command(epilog="Example: socgym status runs/a")
def status(folder: Folder, as_json: AsJson = False) -> None:
    """Show each job's state and progress, and why one failed."""
    states = gym.status(folder)
    show(states, as_json, *terminal().status(states, folder))


@app.command(epilog="Example: socgym cancel runs/a")
def cancel(folder: Folder, as_json: AsJson = False) -> None:
    """Cancel this folder's jobs, or stop the command that works in it. Submit again, or resume, to go on."""
    ids = gym.cancel(folder)
    show({"cancelled": ids}, as_json, f"Cancelled {', '.join(ids)}" if ids else f"{folder} has nothing to cancel")


@app.command(epilog="Example: socgym prefetch qwen2.5-1.5b-dpo")
def prefetch(
    names: Annotated[list[str], typer.Argument(help="Loop configs, studies, or hub names of models.")],
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Download models for compute nodes that have no internet."""
    fetched = gym.prefetch(*names, overrides=as_overrides(sets))
    lines = [f"{one['model']} is in {one['folder']}" for one in fetched]
    show(fetched, as_json, *lines or ["None of these has weights to download"])


@app.command(epilog="Example: socgym sync runs/a")
def sync(folder: Folder, as_json: AsJson = False) -> None:
    """Upload a folder's offline runs to W&B."""
    count = gym.sync(folder)
    show({"synced": count}, as_json, f"Uploaded {count} runs" if count else "No offline run is waiting")
