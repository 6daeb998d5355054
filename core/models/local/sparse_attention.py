"""Attention of many single tokens at once, reading keys and values where they lie.

Copying out each sequence's keys would cost more than attending to them. For float32 on a processor.
"""

import warnings
from collections.abc import Sequence

import torch
from torch.nn.functional import embedding_bag, pad
from torch.nn.utils.rnn import pad_sequence

# A multiple of any vector width, so that padding does not change the order of a softmax's sum.
_ROUND_UP_TO = 16


class SparseAttention:
    def __init__(self, slots: Sequence[torch.Tensor], capacity: int, heads: int, group: int) -> None:
        """For each token, the slots that it sees. `group` query heads share each of the `heads` of keys."""
        padded = pad_sequence(list(slots), batch_first=True, padding_value=-1)
        padded = pad(padded, (0, -padded.shape[1] % _ROUND_UP_TO), value=-1)
        head = torch.arange(heads).repeat_interleave(group)[:, None]

        def key_rows(of_slots: torch.Tensor) -> torch.Tensor:
            return (of_slots[:, None] * 2 * heads + head).flatten(0, 1)

        self._value_rows = key_rows(padded.where(padded >= 0, padded[:, :1])) + heads
        ascending, order = padded.sort()
        real = (ascending >= 0).repeat_interleave(len(head), 0)
        queries, longest = real.shape
        self._places = (order.repeat_interleave(len(head), 0) + torch.arange(queries)[:, None] * longest)[real]
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self._pattern = torch.sparse_csr_tensor(
                pad(real.sum(1).cumsum(0), (1, 0)),
                key_rows(ascending)[real],
                torch.zeros(len(self._places)),
                (queries, capacity * 2 * heads),
                check_invariants=False,
            )
        self._scores = torch.full((queries, longest), -torch.inf)

    def attend(self, queries: torch.Tensor, store: torch.Tensor, scale: float | None) -> torch.Tensor:
        """`queries` and the result are [token, head, width]. `store` is [slot, key or value, head, width]."""
        table = store.flatten(0, 2)
        scaled = queries.flatten(0, 1) * (scale or queries.shape[-1] ** -0.5)
        products = torch.sparse.sampled_addmm(self._pattern, scaled.contiguous(), table.T).values()
        self._scores.view(-1).index_copy_(0, self._places, products)
        weights = self._scores.softmax(-1)
        return embedding_bag(self._value_rows, table, per_sample_weights=weights, mode="sum").view(queries.shape)
