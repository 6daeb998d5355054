"""The Muon optimizer (Jordan et al., 2024), batched over the many small matrices of a LoRA adapter.

torch's own Muon takes them one at a time, which on a processor costs a large part of a training step.
"""

import math
from collections import defaultdict
from typing import Any

import torch

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5
_ADAMW_UPDATE_SIZE = 0.2
_FEWEST_STEPS, _FEWEST_ROWS = 200, 800
"""A shorter training travels less, since larger steps on so few rows harm the model."""


def frozen_size(model: Any) -> float:
    """The root mean square of the weights under an adapter. It differs fivefold between families of models."""
    weights = [layer.base_layer.weight for layer in model.modules() if hasattr(layer, "lora_A")]
    return math.sqrt(sum(float(weight.float().square().mean()) for weight in weights) / len(weights))


def rate_for(travel: float, size: float, steps: int, rows_a_step: float) -> float:
    return travel * size / max(steps, _FEWEST_STEPS, _FEWEST_ROWS / rows_a_step)


class BatchedMuon(torch.optim.Optimizer):
    def __init__(self, params: Any, lr: float, momentum: float, weight_decay: float = 0, whiteners: Any = None) -> None:
        """A weight that is in `whiteners` moves as if its inputs had been multiplied by that matrix."""
        self._whiteners = whiteners or {}
        super().__init__(params, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    by_shape[weight.shape].append(weight)
            for shape, weights in by_shape.items():
                directions = torch.stack(
                    [self._whitened(one, self._with_momentum(one, group["momentum"])) for one in weights]
                )
                step_size = group["lr"] * _ADAMW_UPDATE_SIZE * math.sqrt(max(shape))
                for weight, update in zip(weights, _orthogonalise(directions), strict=True):
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(self._whitened(weight, update), alpha=step_size)

    def _whitened(self, weight: Any, matrix: Any) -> Any:
        return matrix.float() @ self._whiteners[weight] if weight in self._whiteners else matrix

    def _with_momentum(self, weight: Any, momentum: float) -> Any:
        state = self.state[weight]
        if not state:
            state["momentum_buffer"] = torch.zeros_like(weight)
        return weight.grad.lerp(state["momentum_buffer"].lerp_(weight.grad, 1 - momentum), momentum)


def _orthogonalise(matrices: torch.Tensor) -> torch.Tensor:
    """Brings every singular value near 1, so that weak directions of the gradient move as far as strong ones."""
    tall = matrices.shape[1] > matrices.shape[2]
    x: torch.Tensor = (matrices.mT if tall else matrices).float().contiguous()
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x.mT if tall else x
