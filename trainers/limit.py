"""The limit on harm to general ability, and going back to the last weights that kept it. This needs no torch."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.settings import Settings
from socgym.trainers.result_types import Stop, TrainResult

SNAPSHOTS = "snapshots"


class Watched(Settings):
    """What a training can check as it goes."""

    passages: list[str]
    most: float
    """The highest perplexity on them, as a multiple of the untuned model's."""
    baseline: Path
    """The first training leaves the untuned model's here, read as coarsely as it trains."""
    may_end_harmed: bool = False
    """If no weights are within the limit, the last are left. One bad setting must not end a whole sweep."""


@dataclass(frozen=True)
class Limit:
    watched: Watched
    harm_in: Callable[[Path], str | None]
    """The whole measure of an adapter or a model, which is too slow to take as it trains."""


def snapshots_in(folder: Path, product: str) -> dict[int, Path]:
    """By step, in order."""
    return dict(sorted((int(path.parent.name), path) for path in (folder / SNAPSHOTS).glob(f"[0-9]*/{product}")))


def keep_within(limit: Limit, result: TrainResult, tuned: Path, began_with: Path | None) -> TrainResult:
    """Leaves at `tuned` the latest weights that are found unharmed, or else those that the training `began_with`."""
    why = result["stopped"]["why"] if "stopped" in result else limit.harm_in(tuned)
    if not why:
        return result
    earlier = _ever_earlier(snapshots_in(tuned.parent, tuned.name), result["steps"] if "stopped" in result else None)
    step, good = next(((step, path) for step, path in earlier if not limit.harm_in(path)), (0, began_with))
    if not good and limit.watched.may_end_harmed:
        return {**result, "stopped": Stop(kept=result["steps"], why=why)}
    if not good:
        shutil.rmtree(tuned.parent)
        raise SocgymError(
            f"training passed the limit on general ability from its first steps, so nothing was kept: {why}. "
            "Lower train.trl.learning_rate, or set train.stop_on_harm=false to see the harmed model"
        )
    shutil.rmtree(tuned, ignore_errors=True)
    shutil.copytree(good, tuned)
    return {**result, "stopped": Stop(kept=step, why=why)}


def _ever_earlier(snapshots: dict[int, Path], stopped_at: int | None) -> Iterator[tuple[int, Path]]:
    """Each at most half as far as the last, so that few are measured."""
    latest = stopped_at or max(snapshots, default=0)
    for step in reversed(snapshots):
        if step <= latest:
            yield step, snapshots[step]
            latest = step // 2


def describe_stop(result: TrainResult) -> str | None:
    if not (stop := result.get("stopped")):
        return None
    kept = f"The weights of step {stop['kept']} were" if stop["kept"] else "The weights that it began with were"
    if stop["kept"] == result["steps"]:
        kept = "No earlier weights were within it, so the harmed ones were"
    return f"Training passed the limit on general ability by step {result['steps']}: {stop['why']}. {kept} kept."
