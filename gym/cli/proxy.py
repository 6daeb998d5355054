"""`socgym proxy`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from socgym import gym
from socgym.gym.cli.options import Adapter, AsJson, BaseUrl, Model, Sets, app, as_overrides, show, usage_lines


@app.command(epilog="Example: socgym proxy --model HuggingFaceTB/SmolLM2-135M-Instruct --adapter runs/b/adapter")
def proxy(
    model: Model,
    adapter: Adapter = None,
    port: Annotated[int, typer.Option(help="On 127.0.0.1; 0 takes any free one.")] = 8000,
    out: Annotated[Path | None, typer.Option(help="Record the calls here, to probe, judge or train on.")] = None,
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Serve a model to any OpenAI client, and record its calls."""

    def announce(where: dict[str, Any]) -> None:
        variables = f"export OPENAI_BASE_URL={where['base_url']} OPENAI_API_KEY={where['api_key']}"
        show(where, as_json, f"Serving {where['model']}. Where your program runs:", variables, "Ctrl-C ends it.")
        if sys.__stdout__:
            sys.__stdout__.flush()

    overrides = as_overrides(sets, base_url)
    result = gym.proxy(model, adapter=adapter, port=port, out=out, overrides=overrides, announce=announce)
    next_step = f" Next: socgym probe {out}" * bool(out and result["calls"])
    print(f"Answered {result['calls']:,} calls.{next_step}", *usage_lines(result), sep="\n", file=sys.stderr)
