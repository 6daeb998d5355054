"""`socgym judge`, and `judge-check`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from socgym import gym
from socgym.gym.cli.options import MODEL_HELP, AsJson, BaseUrl, SeenSuite, Sets, app, as_overrides, show, usage_lines

JudgeModel = Annotated[str | None, typer.Option(help=f"A model to judge with. {MODEL_HELP}")]


def _with_judge(sets: list[str] | None, model: str | None, base_url: list[str] | None) -> dict[str, Any]:
    flags = {"judge.models.verifier.model": model, "judge.models.verifier.backend.base_url": base_url or None}
    return {key: value for key, value in flags.items() if value} | as_overrides(sets)


@app.command(epilog="Example: socgym judge runs/a --model openai:gpt-4.1-mini --set judge.sample=200")
def judge(
    folder: Annotated[Path, typer.Argument(help="A simulation or an import.")],
    suite: SeenSuite = None,
    by: Annotated[
        list[str] | None, typer.Option(help="Also give the results by this column of an import; may be repeated.")
    ] = None,
    model: JudgeModel = None,
    base_url: BaseUrl = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Score, explain and refine replies."""
    from socgym.gym.cli.judge_lines import judged

    result = gym.judge(folder, suite=suite, by=by or (), overrides=_with_judge(sets, model, base_url))
    show(result, as_json, *judged(result), *usage_lines(result), f"Judgements: {folder / 'judge' / 'judgements.jsonl'}")


@app.command("judge-check", epilog='Example: socgym judge-check --set "judge.verifiers=[rules, entailment]"')
def judge_check(
    folder: Annotated[Path | None, typer.Argument(help="A judged folder, whose judges and reviews to use.")] = None,
    model: JudgeModel = None,
    base_url: BaseUrl = None,
    scenario: Annotated[
        str | None, typer.Option(help="Where to plant the faults [default: FOLDER's, or the prisoner's dilemma].")
    ] = None,
    cases: Annotated[
        int | None, typer.Option(help="Clean replies, each with up to eight faults [default: 20].")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Keep the calls in this folder [default: FOLDER, if given].")] = None,
    sets: Sets = None,
    as_json: AsJson = False,
) -> None:
    """Measure judges on planted faults, and against people's reviews."""
    from socgym.gym.cli.judge_lines import checked

    overrides = _with_judge(sets, model, base_url)
    result = gym.judge_check(folder, scenario=scenario, cases=cases, out=out, overrides=overrides)
    show(result, as_json, *checked(result), *usage_lines(result))
