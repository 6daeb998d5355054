"""Running a study: train and validate every arm, choose, and only then touch the test."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from socgym.audits.report import write_report
from socgym.core.errors import SocgymError, unknown
from socgym.core.records import Json, write_json
from socgym.core.stage import CONFIG, is_finished, open_stage, read_finished, read_stage
from socgym.gym.loop import Loop
from socgym.gym.sources import Overrides, PathLike
from socgym.gym.summary import SUMMARY
from socgym.gym.trial.results import CHOICE, choose, gather
from socgym.gym.trial.settings import UNTUNED, read_study
from socgym.gym.trial.steps import Steps


def recipes(
    study: PathLike, out: PathLike, *, arms: Sequence[str] = (), test: bool = True, overrides: Overrides = None
) -> Json:
    """Compare recipes. With `arms`, or without `test`, it only trains and validates, and the test stays untouched."""
    config, folder = read_study(study, overrides or {}), Path(out)
    for name in set(arms) - config.arms.keys():
        raise SocgymError(unknown("arm", name, config.arms))
    names, steps = list(dict.fromkeys([*arms, UNTUNED] if arms else config.arms)), Steps(config, folder)
    for name in names:
        Loop(config.loop_of(name), folder).check()
    _claim(folder)
    if is_finished(folder / CHOICE) and (late := set(names) - read_finished(folder / CHOICE, CHOICE)[0].keys()):
        raise SocgymError(f"{folder} has used its test, so the arm {min(late)} cannot be added: use another folder")

    def validate(name: str) -> None:
        steps.tune(name)
        steps.examine(name, "validation")

    _share(folder, {f"arm-{name}": partial(validate, name) for name in names})
    if test and not arms:
        with FileLock(folder / ".locks" / CHOICE):
            best = choose(steps)
        _share(folder, _final_steps(steps, best))
    with FileLock(folder / ".locks" / SUMMARY):
        write_json(folder / SUMMARY, result := gather(steps))
        write_report(result, folder)
    return result


def _claim(folder: Path) -> None:
    """Only for a moment, since several commands may work on one study."""
    if not ((folder / CONFIG).is_file() and read_stage(folder).kind == "recipes"):
        with open_stage(folder, "recipes", {}):
            pass
    (folder / ".locks").mkdir(exist_ok=True)


def _final_steps(steps: Steps, best: str | None) -> dict[str, Callable[[], None]]:
    study = steps.study

    def confirm(name: str, seed: int) -> None:
        steps.tune(name, seed)
        if seed:
            steps.examine(name, "test", seed)
        steps.audit(name, seed)

    work: dict[str, Callable[[], None]] = {f"test-{name}": partial(steps.examine, name, "test") for name in study.arms}
    if best:
        work |= {f"seed-{seed}": partial(confirm, best, seed) for seed in range(study.training_seeds)}
        work["audit-untuned"] = partial(steps.audit, UNTUNED)
    if best and study.transfer:
        work["transfer"] = partial(steps.tune_on_both, best)
        work |= {f"transfer-{name}": partial(steps.audit_transfer, name) for name in (UNTUNED, best)}
    return work


def _share(folder: Path, work: Mapping[str, Callable[[], None]]) -> None:
    """What another command is working on is put off, and then waited for."""
    put_off = []
    for name, step in work.items():
        try:
            held = FileLock(folder / ".locks" / name).acquire(blocking=False)
        except Timeout:
            put_off.append(name)
            continue
        with held:
            step()
    for name in put_off:
        with FileLock(folder / ".locks" / name):
            work[name]()
