"""Products with frozen weights in 8-bit integers, which an x86 processor does twice as fast as in float32.

For where bfloat16 is lacking: each product is off by about 1%, which adds up over the layers.
"""

import math
from functools import cache

import torch
from scipy.linalg import hadamard

_BLOCK = 64
_TYPICAL_ROWS = 256
# AVX2 adds two products in 16 bits, which 8-bit rows and larger weights would overflow.
_LARGEST_WEIGHT, _LARGEST_INPUT, _ZERO = 63, 127, 128


@cache
def _rotation(size: int) -> torch.Tensor:
    return torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)


def _rotated(rows: torch.Tensor) -> torch.Tensor:
    """Spreads a few huge entries over their neighbours, and leaves products unchanged."""
    size = math.gcd(rows.shape[-1], _BLOCK)
    return (rows.reshape(-1, size) @ _rotation(size)).view(rows.shape)


def _steps(rows: torch.Tensor, largest: int) -> torch.Tensor:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_(min=1e-30) / largest


class Int8Product:
    def __init__(self, weight: torch.Tensor) -> None:
        rotated = _rotated(weight.detach())
        steps = _steps(rotated, _LARGEST_WEIGHT)
        whole = rotated.div_(steps).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(whole, [_TYPICAL_ROWS, weight.shape[1]])
        self._scales = steps.flatten(), torch.zeros(len(steps), dtype=torch.long)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        """rows @ weight.T"""
        rotated = _rotated(rows)
        steps = _steps(rotated, _LARGEST_INPUT)
        whole = rotated.div_(steps).add_(_ZERO + 0.5).to(torch.uint8)
        product: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, _ZERO, self._packed, *self._scales, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(steps)
