"""Llama's and Qwen2's attention and norms in fewer passes over memory, for float32 on a processor."""

from typing import Any

import torch
from torch.nn.functional import rms_norm

from socgym.core.models.local.attention import SharedAttention


def fuse_blocks(model: Any) -> None:
    blocks = [block for block in model.modules() if type(block).__name__ in ("LlamaAttention", "Qwen2Attention")]
    for block in blocks:
        _fuse_attention(block, is_last=block is blocks[-1])
    for norm in model.modules():
        if type(norm).__name__ in ("LlamaRMSNorm", "Qwen2RMSNorm"):
            norm.forward = lambda rows, norm=norm: rms_norm(rows, norm.weight.shape, norm.weight, norm.variance_epsilon)


def _fuse_attention(block: Any, is_last: bool) -> None:
    window = getattr(block, "sliding_window", None)

    def forward(
        hidden_states: torch.Tensor, position_embeddings: Any, shared_attention: SharedAttention, **_: object
    ) -> tuple[torch.Tensor, None]:
        def heads(projection: Any, tokens: Any = slice(None)) -> Any:
            return projection(hidden_states[0, tokens]).unflatten(1, (-1, block.head_dim))

        cos, sin = (part[0, :, None] for part in position_embeddings)
        fresh = torch.stack([_rotated(heads(block.k_proj), cos, sin), heads(block.v_proj)], dim=1)
        shared_attention.store(block.layer_idx, fresh)
        # Nothing attends to the last layer's output, so it is needed only where logits are.
        wanted: Any = shared_attention.outputs if is_last else slice(None)
        shared = shared_attention.of_outputs() if is_last else shared_attention
        queries = _rotated(heads(block.q_proj, wanted), cos[wanted], sin[wanted])
        result = block.o_proj(shared.attend(block.layer_idx, queries, block.scaling, window).flatten(1))[None]
        return torch.zeros_like(hidden_states).index_copy_(1, wanted, result) if is_last else result, None

    block.forward = forward


def _rotated(heads: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    result, half = heads * cos, heads.shape[-1] // 2
    result[..., :half].addcmul_(heads[..., half:], sin[..., :half], value=-1)
    result[..., half:].addcmul_(heads[..., :half], sin[..., half:])
    return result
