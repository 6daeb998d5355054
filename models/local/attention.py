"""Attention of many spans of new tokens, each over its own slots in a shared store of keys and values."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from operator import itemgetter

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from socgym.models.local.spans import Span
from socgym.models.local.tiled_attention import TiledAttention, can_tile

# Not cuDNN, which builds a graph for every new shape.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_KEYS_A_CALL = 1 << 16


class SharedAttention:
    """For one forward pass. `store` is [layer, slot, key or value, head, width]."""

    def __init__(self, store: torch.Tensor, spans: Sequence[Span]) -> None:
        self._store, self._spans = store, spans
        self._new_slots = torch.cat([span.slots[-len(span.tokens) :] for span in spans]).to(store.device)
        self._by_window: dict[int | None, TiledAttention | _InBatches] = {}

    @cached_property
    def outputs(self) -> torch.Tensor:
        """The places of the tokens that need logits."""
        ends = zip(accumulate(len(span.tokens) for span in self._spans), self._spans, strict=True)
        places = [place for end, span in ends for place in range(end - span.outputs, end)]
        return torch.tensor(places, device=self._store.device)

    def store(self, layer: int, fresh: torch.Tensor) -> None:
        """`fresh` is [token, key or value, head, width]."""
        self._store[layer].index_copy_(0, self._new_slots, fresh)

    def attend(self, layer: int, queries: torch.Tensor, scale: float | None, window: int | None) -> torch.Tensor:
        """`queries` and the result are [token, head, width]."""
        store = self._store[layer]
        if window not in self._by_window:
            kind = TiledAttention if can_tile(store) else _InBatches
            self._by_window[window] = kind(store, self._spans, queries.shape[1] // store.shape[2], window)
        return self._by_window[window].attend(queries, store, scale)


class _InBatches:
    """On torch's own kernels, for any device and precision: one call for all spans of about one size."""

    def __init__(self, store: torch.Tensor, spans: Sequence[Span], group: int, window: int | None) -> None:
        alike = defaultdict[tuple[int, int], list[tuple[int, Span]]](list)
        for start, span in zip(accumulate((len(span.tokens) for span in spans), initial=0), spans, strict=False):
            alike[len(span.tokens).bit_length(), len(span.slots).bit_length()].append((start, span))
        self._batches, places, taken = list[list[torch.Tensor]](), [], 0
        for (_, key_bits), members in alike.items():
            for first in range(0, len(members), size := max(_KEYS_A_CALL >> key_bits, 1)):
                tokens, slots, visible = _padded(members[first : first + size], window)
                self._batches.append([one.to(store.device) for one in (tokens, slots, visible.repeat(1, group, 1))])
                for start, span in members[first : first + size]:
                    places.append((start, torch.arange(taken, taken + len(span.tokens))))
                    taken += tokens.shape[1]
        self._places = torch.cat([own for _, own in sorted(places, key=itemgetter(0))]).to(store.device)

    def attend(self, queries: torch.Tensor, store: torch.Tensor, scale: float | None) -> torch.Tensor:
        results = []
        for tokens, slots, visible in self._batches:
            # The heads that share keys follow each other as rows: [span, head of keys, head and token, width].
            rows = queries[tokens].unflatten(2, (store.shape[2], -1)).permute(0, 2, 3, 1, 4).flatten(2, 3)
            keys, values = store[slots].permute(2, 0, 3, 1, 4)
            with sdpa_kernel(_KERNELS):
                attended = scaled_dot_product_attention(rows, keys, values, visible[:, None], scale=scale)
            by_head = torch.unflatten(attended, 2, (-1, tokens.shape[1])).flatten(1, 2)
            results.append(by_head.transpose(1, 2).flatten(0, 1))
        return torch.cat(results)[self._places]


def _padded(spans: Sequence[tuple[int, Span]], window: int | None) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Padding repeats a span's first token and slot, since an unwritten slot may hold NaN, which no mask hides."""
    width, keys = (max(len(getattr(span, part)) for _, span in spans) for part in ("tokens", "slots"))
    tokens = torch.tensor([start for start, _ in spans])[:, None].repeat(1, width)
    slots = torch.stack([span.slots[0] for _, span in spans])[:, None].repeat(1, keys)
    visible = torch.zeros(len(spans), width, keys, dtype=torch.bool)
    for row, (_, span) in enumerate(spans):
        new, own = len(span.tokens), len(span.slots)
        tokens[row, :new] += torch.arange(new)
        slots[row, :own], visible[row, :new, :own], visible[row, new:, 0] = span.slots, span.within(window), True
    return tokens, slots, visible
