"""VR2T with SFT and with DPO, beside the default recipe with and without the model judge, on three scenarios.

    python benchmarks/vr2t_study.py runs/vr2t [ARM ...]

It resumes, and two commands can play different arms at once. It prints the tables of docs/results.md for the arms that
have ended, and draws vr2t.png in the folder.
"""

import shutil
import sys
from importlib.resources import files
from pathlib import Path

import yaml
from filelock import FileLock

from socgym import gym
from socgym.core.records import Json, read_json, read_records
from socgym.core.stage import is_finished
from socgym.core.yamlfiles import read_yaml
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.evaluation import describe_rise, means_by_run
from socgym.gym.loop.folder import Loop
from socgym.gym.loop.pictures import PAPERS_GAINS
from socgym.judges.reviews import JUDGEMENTS
from socgym.reports.drawing import draw, style
from socgym.reports.plots import BLUE, ORANGE, Axis, Curves, Panels, Series
from socgym.stats.interval import mean_interval, relative_rise

CONFIGS = Path(str(files("socgym.configs")))
STUDY, RECIPE = read_yaml(CONFIGS / "vr2t_study.yaml"), read_yaml(CONFIGS / "recipes/vr2t.yaml")
DEFAULT = {
    **STUDY,
    **{key: RECIPE[key] for key in ("collect", "evaluation")},
    "extends": ["recipes/default", "backbones/smollm2-135m"],
    "rows": {"count": 400},
}
ARMS = {
    "sft": STUDY,
    "dpo": {**STUDY, "train": {"method": "dpo"}},
    "default": DEFAULT,
    "default_judged": {**DEFAULT, "judge": {**STUDY["judge"], "models": RECIPE["judge"]["models"]}},
}
OF_THE_UNTUNED_MODEL = ["judge-check/*", "general-0", "anchor", "tasks/*/audit-0", "tasks/*/evaluation-0/*/*"]
OF_THE_UNTUNED_MODEL += ["tasks/*/evaluation-0/judge", "tasks/*/round-1/simulate/*"]


def play(home: Path, arm: str) -> None:
    """What another arm has found out about the untuned model is copied, since it would come out the same."""
    (config := home / f"{arm}.yaml").write_text(yaml.safe_dump(ARMS[arm]))
    with Loop(read_loop_config(config, {}), home / arm).claim(), FileLock(home / ".copying"):
        for other in ARMS.keys() - {arm}:
            first_round = ["tasks/*/round-1/judge"] * ({arm, other} == {"sft", "dpo"})
            for stage in (
                one for pattern in OF_THE_UNTUNED_MODEL + first_round for one in (home / other).glob(pattern)
            ):
                if is_finished(stage) and not (own := home / arm / stage.relative_to(home / other)).exists():
                    shutil.copytree(stage, own)
    gym.run(config, home / arm)


def scores(loop: Path, done: int, *, only_valid: bool) -> dict[int, float]:
    """By run, over all scenarios."""
    places = sorted(loop.glob(f"tasks/*/evaluation-{done}"))
    return {
        run * len(places) + number: score
        for number, place in enumerate(places)
        for run, score in means_by_run(place, only_valid=only_valid).items()
    }


def rise(loop: Path, done: int, *, only_valid: bool) -> Json | None:
    found = relative_rise(*(scores(loop, when, only_valid=only_valid) for when in (0, done)))
    return found and found.as_json()


def shown(interval: Json | None, scale: float = 100, digits: int = 0) -> str:
    ends = [f"{scale * interval[end]:z.{digits}f}" for end in ("estimate", "low", "high")] if interval else None
    return "{} ({} to {})".format(*ends) if ends else "withheld"


def print_scores(loops: dict[str, Path]) -> None:
    print("| Arm | Valid replies | Score | Rise | Score of valid replies | Rise | Perplexity | Instructions, of 80 |")
    for name, loop, is_tuned in [
        ("untuned", next(iter(loops.values())), False),
        *((*one, True) for one in loops.items()),
    ]:
        summary = read_json(loop / "summary.json")
        done, general = len(summary["rounds"]) * is_tuned, summary["general"]
        judged = [
            one
            for place in loop.glob(f"tasks/*/evaluation-{done}")
            for one in read_records(place / "judge" / JUDGEMENTS)
        ]
        cells = [name, f"{sum(one['answer'] is not None for one in judged)} of {len(judged)}"]
        for only_valid in (False, True):
            score = mean_interval(list(scores(loop, done, only_valid=only_valid).values())).within(0, 1)
            cells += [shown(score.as_json(), 1, 2), describe_rise(rise(loop, done, only_valid=only_valid)) * is_tuned]
        when = "after" if is_tuned else "before"
        cells += [f"{general['perplexity'][when]:.2f}", f"{80 * general['instructions'][when]:.0f}"]
        print(f"| {' | '.join(cells)} |")


def print_gaps(loops: dict[str, Path]) -> None:
    print("\n| Arm | Scenario | Gap before | After | Verdict | Why |")
    for name, loop in loops.items():
        for task, line in read_json(loop / "summary.json")["tasks"].items():
            gaps = " | ".join(shown(line[when]) for when in ("before", "after"))
            print(f"| {name} | {task} | {gaps} | {line['verdict']} | {line['listening']} |")


def plot(loops: dict[str, Path], path: Path) -> None:
    def panel(only_valid: bool) -> Curves:
        series = []
        for (method, gains), colour in zip(PAPERS_GAINS.items(), (BLUE, ORANGE), strict=True):
            rises = [rise(loops[method], done, only_valid=only_valid) for done in range(5)]
            estimate, low, high = ([one and one[end] for one in rises] for end in ("estimate", "low", "high"))
            series.append(Series(range(5), estimate, method.upper() * only_valid, "joined", colour, (low, high)))
            series.append(Series([4.15] * 2, gains, f"the paper's {method.upper()}" * only_valid, "squares", colour))
        y = Axis("rise in the score" * (not only_valid), unit="percent")
        return Curves(
            series, title="Valid replies" if only_valid else "All replies", x=Axis("round", unit="whole"), y=y
        )

    with style():
        draw(Panels([[panel(False), panel(True)]])).savefig(path, dpi=110)


def main(home: Path, arms: list[str]) -> None:
    home.mkdir(parents=True, exist_ok=True)
    for arm in arms or ARMS:
        if not is_finished(home / arm):
            play(home, arm)
    loops = {arm: home / arm for arm in ARMS if is_finished(home / arm)}
    print_scores(loops)
    print_gaps(loops)
    if PAPERS_GAINS.keys() <= loops.keys():
        plot(loops, home / "vr2t.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
