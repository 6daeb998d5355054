"""Whitening the inputs of a LoRA adapter, so that it learns from faint features as fast as from loud ones.

A few directions hold most of a layer's input, and they say little about a persona or a last move.
"""

from collections.abc import Sequence
from typing import Any

import torch

from socgym.core.errors import SocgymError

SAMPLE_ROWS = 16
_DAMPING = 0.01
_REPLY_WEIGHT = 6
_MOST_BYTES = 4 << 30


def downs_to_whiten(model: Any) -> list[Any]:
    """The model needs no weights, so this can refuse before anything is spent."""
    downs = [layer.lora_A["default"] for layer in model.modules() if "default" in getattr(layer, "lora_A", ())]
    if sum(4 * down.weight.shape[1] ** 2 for down in downs) > _MOST_BYTES:
        raise SocgymError(
            f"train.whiten needs more than {_MOST_BYTES >> 30} GB for this model: turn it off, or tune fewer layers"
        )
    return downs


@torch.no_grad()
def whiteners(model: Any, sample: Sequence[tuple[list[int], list[int]]]) -> dict[torch.Tensor, torch.Tensor]:
    """For each down-projection, the inverse root of its inputs' second moments over some prompts and their replies."""
    downs = downs_to_whiten(model)
    moments: dict[torch.Tensor, Any] = {}
    weights = torch.empty(0)

    def add(down: Any, inputs: tuple[torch.Tensor]) -> None:
        rows = inputs[0].flatten(0, -2).float() * weights[:, None]
        moments[down.weight] = moments.get(down.weight, 0) + rows.T @ rows

    hooks = [down.register_forward_pre_hook(add) for down in downs]
    model.eval()
    for prompt, reply in sample:
        # The first token's activations are vast, and the same in every row.
        weights = torch.tensor([0] + [1] * (len(prompt) - 2) + [_REPLY_WEIGHT] * (len(reply) + 1), device=model.device)
        model.get_base_model().base_model(
            input_ids=torch.tensor([prompt + reply], device=model.device), use_cache=False
        )
    for hook in hooks:
        hook.remove()
    return {weight: _inverse_root(moments.pop(weight)) for weight in list(moments)}


def _inverse_root(moment: torch.Tensor) -> torch.Tensor:
    """Scaled so that whitened inputs are as large as they were."""
    values, vectors = torch.linalg.eigh(moment)
    values = values.clamp(min=0) / values.mean()
    scales = (values + _DAMPING).rsqrt()
    root: torch.Tensor = (vectors * (scales / (scales**2 * values).mean().sqrt())) @ vectors.T
    if torch.distributed.is_initialized():
        torch.distributed.broadcast(root, 0)  # or rounding would let the ranks' weights drift apart
    return root
