"""Attention of many spans of new tokens, each over its own slots in a shared store of keys and values.

Kernels add up in an order that depends on their shapes. On a processor, a prompt's token therefore always meets the
same shapes, whatever was cached and whatever else is in the batch, and its result is the same to the last bit.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, takewhile
from typing import NamedTuple

import torch
from torch.nn.functional import pad, scaled_dot_product_attention

from socgym.core.models.local.sparse_attention import SparseAttention

_KEYS_A_BLOCK, _ROWS_A_TILE = 64, 16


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

    def last(self, count: int) -> "Span":
        """As if the tokens before these were cached."""
        visible = None if self.visible is None else self.visible[-count:]
        return Span(self.tokens[-count:], self.positions[-count:], self.slots, self.outputs, visible)

    def within(self, window: int | None) -> torch.Tensor | None:
        if window is None:
            return self.visible
        key_positions = torch.tensor([*range(len(self.slots) - len(self.tokens)), *self.positions])
        near = torch.tensor(self.positions)[:, None] - key_positions < window
        return near if self.visible is None else self.visible & near


class _Piece(NamedTuple):
    """Queries that are computed together. A row is one token's query in one of the heads that share their keys."""

    rows: slice
    keys: int
    mask: torch.Tensor | None
    """[1, tile, row, key]"""


class SharedAttention:
    """For one forward pass."""

    def __init__(self, store: torch.Tensor, spans: Sequence[Span], once_stored: Callable[[], object]) -> None:
        self._store, self._spans, self._once_stored = store, spans, once_stored
        self._new_slots = torch.cat([span.slots[-len(span.tokens) :] for span in spans]).to(store.device)
        sparse = store.is_cpu and store.dtype == torch.float32
        self._singles = list(takewhile(lambda span: sparse and span.visible is None, spans))
        self._others = spans[len(self._singles) :]
        self._sparse: dict[int | None, SparseAttention] = {}
        self._plans: dict[int | None, list[tuple[torch.Tensor, list[_Piece]]]] = {}

    @cached_property
    def outputs(self) -> torch.Tensor:
        """The places of the tokens that need logits."""
        ends = zip(accumulate(len(span.tokens) for span in self._spans), self._spans, strict=True)
        places = [place for end, span in ends for place in range(end - span.outputs, end)]
        return torch.tensor(places, device=self._store.device)

    def of_outputs(self) -> "SharedAttention":
        """For the queries of those tokens alone."""
        return SharedAttention(self._store, [span.last(span.outputs) for span in self._spans], self._once_stored)

    def store(self, layer: int, fresh: torch.Tensor) -> None:
        """`fresh` is [token, key or value, head, width]."""
        self._store[layer].index_copy_(0, self._new_slots, fresh)
        self._once_stored()

    def attend(self, layer: int, queries: torch.Tensor, scale: float | None, window: int | None) -> torch.Tensor:
        """`queries` and the result are [token, head, width]."""
        store = self._store[layer]
        heads, singles = store.shape[2], len(self._singles)
        group, results = queries.shape[1] // heads, []
        if singles:
            if window not in self._sparse:
                seen = [span.slots[-(window or 0) :] for span in self._singles]
                self._sparse[window] = SparseAttention(seen, len(store), heads, group)
            results.append(self._sparse[window].attend(queries[:singles], store, scale).unflatten(1, (heads, group)))
        if self._others:
            if window not in self._plans:
                self._plans[window] = list(self._plan(group, window))
            rows = queries[singles:].unflatten(1, (heads, group)).transpose(0, 1)
            filling = rows[:, :1].expand(-1, _ROWS_A_TILE, -1, -1)
            rows = torch.cat([rows, filling], dim=1).flatten(1, 2)
            for places, pieces in self._plans[window]:
                keys, values = store.flatten(0, 2).index_select(0, places).view(2, heads, 1, -1, store.shape[-1])
                results += [_attend(rows, keys, values, piece, group, scale) for piece in pieces]
        return torch.cat(results).flatten(1, 2)

    def _plan(self, group: int, window: int | None) -> Iterator[tuple[torch.Tensor, list[_Piece]]]:
        first_row = 0
        for span in self._others:
            visible, length, rows = span.within(window), len(span.slots), len(span.tokens) * group
            if visible is not None and self._store.is_cpu:
                spare = -length % _KEYS_A_BLOCK
                slots = torch.cat([span.slots, span.slots[:1].expand(spare)])
                pieces = list(self._in_blocks(pad(visible, (0, spare)), length, first_row, group))
            else:
                mask = None if visible is None else self._mask(visible.repeat_interleave(group, 0))[None, None]
                slots, pieces = span.slots, [_Piece(slice(first_row, first_row + rows), length, mask)]
            # Head by head, since attention is quicker over keys that lie together.
            parts = 2 * self._store.shape[3]
            yield (slots * parts + torch.arange(parts)[:, None]).flatten().to(self._store.device), pieces
            first_row += rows

    def _in_blocks(self, visible: torch.Tensor, length: int, first_row: int, group: int) -> Iterator[_Piece]:
        """Each token attends up to the end of the block of keys that it lies in."""
        cached = length - len(visible)
        for block in range(cached - cached % _KEYS_A_BLOCK, length, _KEYS_A_BLOCK):
            keys = block + _KEYS_A_BLOCK
            start, stop = max(block, cached) - cached, min(keys, length) - cached
            seen = visible[start:stop, :keys].repeat_interleave(group, 0)
            seen = pad(seen, (0, 0, 0, -len(seen) % _ROWS_A_TILE), value=True)
            mask = self._mask(seen).view(1, -1, _ROWS_A_TILE, keys)
            yield _Piece(slice(first_row + start * group, first_row + stop * group), keys, mask)

    def _mask(self, visible: torch.Tensor) -> torch.Tensor:
        return torch.where(visible, 0.0, -torch.inf).to(self._store.device, self._store.dtype)


def _attend(
    rows: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, piece: _Piece, group: int, scale: float | None
) -> torch.Tensor:
    """[token, head of the keys, head in its group, width]"""
    count = piece.rows.stop - piece.rows.start
    tiles, height = (1, count) if piece.mask is None else piece.mask.shape[1:3]
    # The last tile is filled up with whichever rows come next, and their results are dropped.
    queries = rows[:, piece.rows.start : piece.rows.start + tiles * height].unflatten(1, (tiles, height))
    shape, strides = (len(keys), tiles, piece.keys, keys.shape[3]), (keys.stride(0), 0, *keys.stride()[2:])
    keys, values = keys.as_strided(shape, strides), values.as_strided(shape, strides)
    result = scaled_dot_product_attention(queries, keys, values, piece.mask, scale=scale)
    return result.flatten(1, 2)[:, :count].view(len(keys), -1, group, keys.shape[3]).transpose(0, 1)
