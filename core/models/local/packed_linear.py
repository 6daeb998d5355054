"""Frozen float32 linear layers on oneDNN's pre-packed kernels.

On x86 processors they are faster than torch's default, and a row's result does not depend on the rest of its batch.
"""

import platform
from typing import Any

import torch

_TYPICAL_ROWS = 256


def _pack(weight: torch.Tensor) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), _TYPICAL_ROWS)


def _multiply(rows: torch.Tensor, packed: Any, bias: torch.Tensor | None = None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(rows.contiguous(), packed, bias, "none", [], "")


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, weight: Any, transposed: Any, bias: torch.Tensor | None) -> Any:
        context.transposed = transposed
        return _multiply(rows, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        return _multiply(gradients[0], context.transposed), None, None, None


def pack_frozen_layers(model: torch.nn.Module, *, training: bool) -> None:
    """For inference the unpacked weights are freed; training keeps them, and packs only their transposes."""
    supported = torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
    if not supported or platform.machine().lower() not in ("x86_64", "amd64"):
        return
    for layer in model.modules():
        if type(layer) is not torch.nn.Linear or layer.weight.requires_grad:
            continue
        if layer.weight.dtype == torch.float32 and layer.weight.is_cpu:
            _use_packed_weights(layer, training)


def _use_packed_weights(layer: Any, training: bool) -> None:
    bias = layer.bias
    if training:
        weight, transposed = layer.weight, _pack(layer.weight.T)
        layer.forward = lambda rows: _FrozenProduct.apply(rows, weight, transposed, bias)
    else:
        packed = _pack(layer.weight)
        layer.weight = torch.nn.Parameter(torch.empty(0), requires_grad=False)
        layer.forward = lambda rows: _multiply(rows, packed, bias)
