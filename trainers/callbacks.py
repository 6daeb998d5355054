"""Progress, and checkpoints that are known to be whole."""

import shutil
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from socgym.core.models.local.memory import trim_heap
from socgym.core.progress import Advance, say
from socgym.core.records import write_text

_COMPLETE = "complete"
_STEPS_BETWEEN_TRIMS = 8


def _checkpoints(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint-[0-9]*"), key=checkpoint_step)


def checkpoint_step(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])


def last_whole_checkpoint(folder: Path) -> Path | None:
    for checkpoint in reversed(_checkpoints(folder)):
        if (checkpoint / _COMPLETE).exists():
            say(f"Training goes on from step {checkpoint_step(checkpoint)}")
            return checkpoint
        say(f"Passing over {checkpoint.name}, which was only partly written")
        shutil.rmtree(checkpoint)
    return None


class Bookkeeping(TrainerCallback):
    def __init__(self, folder: Path, advance: Advance) -> None:
        self._folder, self._advance = folder, advance

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance(1)
        if args.use_cpu and state.global_step % _STEPS_BETWEEN_TRIMS == 0:
            trim_heap()
        if state.global_step in (1, state.max_steps):
            control.should_log = True

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        write_text(self._folder / f"checkpoint-{state.global_step}" / _COMPLETE, "")
        for older in _checkpoints(self._folder)[:-2]:
            shutil.rmtree(older)
