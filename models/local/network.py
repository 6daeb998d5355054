"""One forward pass of a transformers model over the new tokens of many prompts."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from socgym.models.local.attention import SharedAttention
from socgym.models.local.packed_linear import is_gated, pack_frozen_layers
from socgym.models.local.spans import Span
from socgym.models.settings import BackendSettings

_ATTENTION = "socgym_shared_store"


class Network:
    def __init__(self, model: Any, settings: BackendSettings) -> None:
        config = model.config.get_text_config()
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        embedding = model.get_input_embeddings().weight
        self.device = embedding.device
        token_size = config.num_hidden_layers * 2 * heads * width * embedding.itemsize
        self.capacity: int = (settings.cache_mb << 20) // token_size
        self._store = embedding.new_empty((config.num_hidden_layers, self.capacity, 2, heads, width))
        self._model = model
        transformers.AttentionInterface.register(_ATTENTION, _attend)
        model.set_attn_implementation(_ATTENTION)
        pack_frozen_layers(model, training=False)  # in float32, whatever is not packed in fewer bits already
        if embedding.dtype != torch.float32:
            _compute_in_float32(model.get_output_embeddings())
        self._wanted = torch.empty(0)
        layers = getattr(model.base_model, "layers", None)
        if layers and is_gated(getattr(layers[-1], "mlp", None)):
            self._skip_unread_tokens(layers[-1].mlp)

    @torch.inference_mode()
    def forward(self, spans: Sequence[Span]) -> list[torch.Tensor]:
        """For each span, the log-probabilities of the next token after each of its outputs."""
        shared = SharedAttention(self._store, spans)
        self._wanted = shared.outputs
        logits = self._model(
            input_ids=torch.tensor([[token for span in spans for token in span.tokens]], device=self.device),
            position_ids=torch.tensor([[place for span in spans for place in span.positions]], device=self.device),
            logits_to_keep=shared.outputs,
            use_cache=False,
            shared_attention=shared,
        ).logits[0]
        # A GPU draws the next token itself. Apple's lacks the float64 for that.
        chances = logits.float().log_softmax(-1).to(self.device if logits.is_cuda else "cpu")
        return list(chances.split([span.outputs for span in spans]))

    def _skip_unread_tokens(self, last_block: Any) -> None:
        """Nothing attends to the last layer's output, so it is needed only where logits are."""
        whole = last_block.forward

        def forward(hidden: torch.Tensor) -> torch.Tensor:
            return torch.zeros_like(hidden).index_copy_(1, self._wanted, whole(hidden[:, self._wanted]))

        last_block.forward = forward


def _compute_in_float32(head: Any) -> None:
    """16-bit logits come in steps of up to an eighth, which an audit would read as an effect of the wording."""
    weight, bias = head.weight.float(), None if head.bias is None else head.bias.float()
    head.forward = lambda hidden: torch.nn.functional.linear(hidden.float(), weight, bias)


def _attend(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, attention_mask: None, **options: Any
) -> tuple[torch.Tensor, None]:
    shared: SharedAttention = options["shared_attention"]
    shared.store(module.layer_idx, torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], dim=1))
    scale, window = options.get("scaling"), options.get("sliding_window")
    return shared.attend(module.layer_idx, query[0].transpose(0, 1), scale, window)[None], None
