"""Frozen float32 linear layers on oneDNN's pre-packed kernels.

On x86 processors they are faster than torch's default, and a row's result does not depend on the rest of its batch.
"""

import platform
from collections.abc import Callable
from typing import Any

import torch

from socgym.models.local.int8_linear import Int8Product

_TYPICAL_ROWS = 256


class _FloatProduct:
    def __init__(self, weight: torch.Tensor, dtype: torch.dtype) -> None:
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().to(dtype).contiguous(), _TYPICAL_ROWS)

    def __call__(self, rows: torch.Tensor) -> Any:
        rows = rows.to(self.packed.dtype).contiguous()
        return torch.ops.mkldnn._linear_pointwise(rows, self.packed, None, "none", [], "").float()


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, product: Any, transposed: Any) -> Any:
        context.transposed = transposed
        return product(rows)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        return context.transposed(gradients[0]), None, None


def pack_frozen_layers(
    model: torch.nn.Module, *, training: bool, allow_bfloat16: bool = False, allow_int8: bool = False
) -> None:
    """Each unpacked weight is freed. What stands in keeps its shape, and is NaN so that no use can go unseen."""
    supported = torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
    if not supported or platform.machine().lower() not in ("x86_64", "amd64"):
        return
    dtype = torch.int8 if allow_int8 else torch.float32
    dtype = torch.bfloat16 if allow_bfloat16 and torch.cpu._is_avx512_bf16_supported() else dtype
    for layer in model.modules():
        if type(layer) is not torch.nn.Linear or layer.weight.requires_grad or hasattr(layer, "packed"):
            continue
        if layer.weight.dtype == torch.float32 and layer.weight.is_cpu:
            _use_packed_weights(layer, dtype, training)
    for block in filter(is_gated, () if training else model.modules()):
        block.forward = lambda rows, block=block: block.down_proj(gated(block, rows))


def is_gated(block: object) -> bool:
    """Whether it is a feed-forward block that is known to compute down(activation(gate(x)) * up(x))."""
    return type(block).__name__ in ("LlamaMLP", "MistralMLP", "Qwen2MLP", "Qwen3MLP")


def _can_fuse(layer: Any) -> bool:
    return getattr(layer, "packed", None) is not None and layer.packed.dtype == torch.float32


def gated(block: Any, rows: torch.Tensor) -> Any:
    """activation(gate(x)) * up(x)"""
    gate, up = block.gate_proj, block.up_proj
    if not _can_fuse(gate) or block.config.hidden_act != "silu":
        return block.act_fn(gate(rows)) * up(rows)
    linear = torch.ops.mkldnn._linear_pointwise
    return linear.binary(rows, linear(rows, gate.packed, gate.bias, "swish", [], ""), up.packed, up.bias, "mul")


def _product_with(weight: torch.Tensor, dtype: torch.dtype) -> Callable[[torch.Tensor], Any]:
    return Int8Product(weight) if dtype == torch.int8 else _FloatProduct(weight, dtype)


def _use_packed_weights(layer: Any, dtype: torch.dtype, training: bool) -> None:
    products = [_product_with(weight, dtype) for weight in (layer.weight, layer.weight.T)[: 1 + training]]
    bias = layer.bias
    with_gradient: Any = _FrozenProduct.apply

    def forward(rows: torch.Tensor) -> Any:
        product = with_gradient(rows, *products) if training else products[0](rows)
        return product if bias is None else product + bias

    layer.forward, layer.packed = forward, getattr(products[0], "packed", None)
    layer.weight = torch.nn.Parameter(torch.tensor(torch.nan).expand(layer.weight.shape), requires_grad=False)
