"""TRL's trainers, on rows that are tokenised already."""

from dataclasses import dataclass
from typing import Any

import torch
from trl import DPOTrainer, SFTTrainer
from trl.trainer.sft_trainer import DataCollatorForLanguageModeling

from socgym.core.records import Json
from socgym.trainers.anchor_loss import PIECE, Anchor
from socgym.trainers.contrast import contrast_correction
from socgym.trainers.rows import IGNORED
from socgym.trainers.shared_prefixes import ancestors


@dataclass
class TargetCollator:
    pad_token_id: int

    def __call__(self, examples: list[Json]) -> Json:
        batch: Json = DataCollatorForLanguageModeling(self.pad_token_id, pad_to_multiple_of=8)(examples)
        entries = [(row, *target) for row, example in enumerate(examples) for target in example["targets"]]
        batch["target_places"] = torch.tensor([[int(number) for number in entry[:4]] for entry in entries])
        # As their bits, since under DeepSpeed the Trainer casts every float in a batch to the model's 16 bits.
        batch["target_weights"] = torch.tensor([entry[4] for entry in entries], dtype=torch.float32).view(torch.int32)
        if any(parent != index - 1 for example in examples for index, parent in enumerate(example["parents"])):
            width = batch["input_ids"].shape[1]
            visible = torch.stack([ancestors(example["parents"], width) for example in examples])
            batch["attention_mask"], batch["position_ids"] = visible[:, None], visible.sum(-1) - 1
        return batch


class _Trainer:
    anchor: Anchor | None = None
    args: Any

    def anchor_loss(self, model: Any, inputs: Json) -> torch.Tensor | float:
        """It takes the pieces out of `inputs`. Validation rows have none."""
        pieces = inputs.pop(PIECE, None)
        return self.anchor.loss(model, pieces, self.args.device) if self.anchor and pieces else 0

    def create_model_card(self, **_: Any) -> None:
        """TRL would write one at every checkpoint, and ask W&B for an address that an offline run lacks."""


class DistributionSFTTrainer(_Trainer, SFTTrainer):  # type: ignore[misc]
    """Cross-entropy to weighted targets, with logits for the completion's positions only."""

    contrast = 0.0

    def compute_loss(
        self, model: Any, inputs: Json, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        rows, positions, tokens, _ = inputs["target_places"].T
        needed, columns = positions.unique(return_inverse=True)
        outputs = model(
            input_ids=inputs["input_ids"],
            attention_mask=inputs["attention_mask"],
            position_ids=inputs.get("position_ids"),
            logits_to_keep=needed,
            use_cache=False,
        )
        of_targets = outputs.logits.float().log_softmax(-1)[rows, columns, tokens]
        weights = inputs["target_weights"].view(torch.float32)
        loss = -(of_targets * weights).sum()
        if self.contrast and model.training:
            # It fades in the second half, when what is left to learn is the wording's pull.
            share = self.contrast * min(1, 2 - 2 * self.state.global_step / self.state.max_steps)
            loss = loss + share * contrast_correction(of_targets, inputs["target_places"], weights)
        if num_items_in_batch is None or not model.training:
            loss = loss / (inputs["labels"] != IGNORED).sum() + self.anchor_loss(model, inputs)
        else:
            processes = self.accelerator.num_processes if self.args.average_tokens_across_devices else 1
            loss = loss * processes / num_items_in_batch
            loss = loss + self.anchor_loss(model, inputs) / self.args.gradient_accumulation_steps
        return (loss, outputs) if return_outputs else loss


class TokenisedDPOTrainer(_Trainer, DPOTrainer):  # type: ignore[misc]
    def compute_loss(
        self, model: Any, inputs: Json, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        held = self.anchor_loss(model, inputs)
        result = super().compute_loss(model, inputs, return_outputs, num_items_in_batch)  # type: ignore[no-untyped-call]
        return result if return_outputs else result + held

    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        """TRL would end every reply with EOS, also one that stops after its action."""
        return dataset
