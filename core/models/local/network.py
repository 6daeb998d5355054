"""One forward pass over the new tokens of many prompts, each attending to its own slots in a shared store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch.nn.functional import scaled_dot_product_attention

_ATTENTION = "socgym_shared_store"


@dataclass
class Span:
    """New tokens of one sequence. `slots` lists the earlier tokens' slots, then theirs."""

    tokens: list[int]
    positions: list[int]
    slots: torch.Tensor
    outputs: int
    """How many of the last tokens need logits."""
    visible: torch.Tensor | None = None
    """[new token, slot]: what each may attend to. None for a single token that sees all."""


class Network:
    def __init__(self, model: Any, cache_mb: int) -> None:
        config = model.config.get_text_config()
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        embedding = model.get_input_embeddings().weight
        self.device = embedding.device
        self.capacity: int = (cache_mb << 20) // (config.num_hidden_layers * 2 * heads * width * embedding.itemsize)
        self._store = embedding.new_empty((config.num_hidden_layers, self.capacity, 2, heads, width))
        # Double precision makes the result independent of how much of a prompt was cached, to the last float32 bit.
        self._span_dtype = torch.float64 if embedding.is_cpu and embedding.dtype == torch.float32 else embedding.dtype
        self._model = model
        transformers.AttentionInterface.register(_ATTENTION, _attend)
        model.set_attn_implementation(_ATTENTION)

    @torch.inference_mode()
    def forward(self, spans: Sequence[Span]) -> Sequence[torch.Tensor]:
        """For each span, the log-probabilities of the next token after each of its outputs."""
        tokens: list[int] = []
        positions: list[int] = []
        wanted: list[int] = []
        for span in spans:
            tokens += span.tokens
            positions += span.positions
            wanted += range(len(tokens) - span.outputs, len(tokens))
        logits = self._model(
            input_ids=torch.tensor([tokens], device=self.device),
            position_ids=torch.tensor([positions], device=self.device),
            logits_to_keep=torch.tensor(wanted, device=self.device),
            use_cache=False,
            shared_pass=_Pass(self._store, spans, self._span_dtype),
        ).logits[0]
        return list(logits.float().log_softmax(-1).cpu().split([span.outputs for span in spans]))


class _Pass:
    def __init__(self, store: torch.Tensor, spans: Sequence[Span], span_dtype: torch.dtype) -> None:
        self._store, self._spans, self._span_dtype = store, spans, span_dtype
        self._slots = [span.slots.to(store.device) for span in spans]
        self._new_slots = torch.cat([span.slots[-len(span.tokens) :] for span in spans]).to(store.device)
        self._masks: dict[int | None, list[torch.Tensor | None]] = {}

    def attend(
        self, layer: int, queries: torch.Tensor, fresh: torch.Tensor, scale: float | None, window: int | None
    ) -> torch.Tensor:
        """`queries` is [head, token, width] and `fresh` is [token, key or value, head, width]."""
        store = self._store[layer]
        store.index_copy_(0, self._new_slots, fresh)
        if window not in self._masks:
            self._masks[window] = [self._mask(span, window) for span in self._spans]
        by_span = queries.split([len(span.tokens) for span in self._spans], dim=1)
        results = []
        for span, slots, mask, query in zip(self._spans, self._slots, self._masks[window], by_span, strict=True):
            dtype = self._dtype(span)
            keys, values = store.index_select(0, slots).to(dtype).permute(1, 2, 0, 3)[:, None]
            result = scaled_dot_product_attention(
                query[None].to(dtype), keys, values, mask, scale=scale, enable_gqa=True
            )
            results.append(result.transpose(1, 2).to(store.dtype))
        return torch.cat(results, dim=1)

    def _dtype(self, span: Span) -> torch.dtype:
        return self._store.dtype if span.visible is None else self._span_dtype

    def _mask(self, span: Span, window: int | None) -> torch.Tensor | None:
        visible = span.visible
        if window is not None:
            key_positions = torch.tensor([*range(len(span.slots) - len(span.tokens)), *span.positions])
            near = torch.tensor(span.positions)[:, None] - key_positions < window
            visible = near if visible is None else visible & near
        if visible is None:
            return None
        return torch.where(visible, 0.0, -torch.inf).to(self._store.device, self._dtype(span))


def _attend(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, attention_mask: None, **options: Any
) -> tuple[torch.Tensor, None]:
    fresh = torch.stack([key[0], value[0]]).permute(2, 0, 1, 3)
    shared_pass: _Pass = options["shared_pass"]
    window = options.get("sliding_window")
    return shared_pass.attend(module.layer_idx, query[0], fresh, options.get("scaling"), window), None
