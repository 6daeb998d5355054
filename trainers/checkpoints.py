"""Checkpoints that are known to be whole."""

import shutil
from pathlib import Path

from socgym.core.errors import SocgymError
from socgym.core.progress import say
from socgym.core.records import write_text

CHECKPOINTS = "checkpoints"
_COMPLETE = "complete"


def _checkpoints(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint-[0-9]*"), key=_step)


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])


def last_checkpoint(folder: Path) -> Path | None:
    return next(reversed(_checkpoints(folder)), None)


def prepare_to_resume(folder: Path, layout: str) -> None:
    """Afterwards the last checkpoint, if there is one, is whole and was written under `layout`."""
    for checkpoint in reversed(_checkpoints(folder)):
        if not (checkpoint / _COMPLETE).exists():
            say(f"Passing over {checkpoint.name}, which was only partly written")
            shutil.rmtree(checkpoint)
        elif (written_under := (checkpoint / _COMPLETE).read_text()) != layout:
            raise SocgymError(
                f"this training began with {written_under}, and cannot go on with {layout}: go back to that, or delete "
                f"{folder} to begin the round again"
            )
        else:
            return say(f"Training goes on from step {_step(checkpoint)}")


def mark_complete(folder: Path, step: int, layout: str) -> None:
    write_text(folder / f"checkpoint-{step}" / _COMPLETE, layout)
    for older in _checkpoints(folder)[:-2]:
        shutil.rmtree(older)
