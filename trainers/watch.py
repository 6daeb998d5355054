"""Reading some ordinary text between the steps of a training, and stopping it once that has become too surprising."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from socgym.core.records import read_json, write_json
from socgym.trainers.limit import SNAPSHOTS, Watched, snapshots_in
from socgym.trainers.result_types import Stop

_LOOKS = 8
_EARLY_STEPS = (2, 8, 32, 128)
"""Too high a rate does its harm at once. Step 1 is at a rate of zero."""
_LARGEST_EXPONENT = 700


class Watch(TrainerCallback):
    def __init__(self, trainer: Any, watched: Watched, tuned: Path, save: Callable[[Path], None]) -> None:
        """Weights that pass a look are saved beside `tuned`."""
        self._trainer, self._watched, self._tuned, self._save = trainer, watched, tuned, save
        self._passages = [trainer.processing_class(text)["input_ids"] for text in watched.passages]
        self._baseline = 0.0
        self.stop: Stop | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        now, path = self._nats(), self._watched.baseline
        if state.is_world_process_zero and not path.exists():
            write_json(path, {"nats": now})
        self._trainer.accelerator.wait_for_everyone()
        self._baseline = read_json(path)["nats"] if state.is_world_process_zero else 0
        self._baseline = self._over_ranks(self._baseline, "sum")

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        step, every = state.global_step, max(math.ceil(state.max_steps / _LOOKS), 2)
        if step == state.max_steps or (step % every if step >= every else step not in _EARLY_STEPS):
            return
        if (rise := self._nats() - self._baseline) <= math.log(self._watched.most):
            return self._keep(step, state.is_world_process_zero)
        ratio = f"{math.exp(rise):.3g} times" if rise < _LARGEST_EXPONENT else "not finite, unlike"
        self.stop = Stop(kept=0, why=f"perplexity on a sample of ordinary text is {ratio} the untuned model's")
        control.should_training_stop = control.should_log = True
        control.should_save = False

    def _keep(self, step: int, is_first_rank: bool) -> None:
        folder, product = self._tuned.parent, self._tuned.name
        draft = folder / SNAPSHOTS / "draft"
        self._save(draft / product)
        if is_first_rank:
            shutil.rmtree(place := draft.with_name(str(step)), ignore_errors=True)
            draft.rename(place)
            for older in list(snapshots_in(folder, product).values())[:-1] if product == "model" else ():
                shutil.rmtree(older.parent)

    @torch.no_grad()
    def _nats(self) -> float:
        """A token. Every rank gets the same figure, so that all stop together."""
        model, total = self._trainer.model_wrapped, 0.0
        model.eval()
        for passage in self._passages:
            tokens = torch.tensor(passage, device=self._trainer.args.device)
            logits = model(input_ids=tokens[None, :-1], use_cache=False).logits[0].float()
            total += torch.nn.functional.cross_entropy(logits, tokens[1:], reduction="sum").item()
        model.train()
        return self._over_ranks(total / sum(len(passage) - 1 for passage in self._passages), "mean")

    def _over_ranks(self, value: float, how: str) -> float:
        return float(
            self._trainer.accelerator.reduce(torch.tensor(float(value), device=self._trainer.args.device), how)
        )
