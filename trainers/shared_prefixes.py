"""A batch as one tree of tokens, so that the prompt which both sides of a DPO pair share is computed once."""

from typing import Any

import torch

# The tree's mask is square, so a larger one costs more than sharing saves.
_MOST_TOKENS = 2048


def ancestors(parents: list[int], width: int) -> torch.Tensor:
    visible = torch.eye(width, dtype=torch.bool)
    for index, parent in enumerate(parents):
        if parent >= 0:
            visible[index] |= visible[parent]
    return visible


def share_prefixes(backbone: Any) -> None:
    """For batches that are padded on the right. The caller still gets a hidden state for each place in the batch."""
    plain = backbone.forward

    def forward(input_ids: torch.Tensor, attention_mask: torch.Tensor, **others: Any) -> Any:
        nodes: dict[tuple[int, int], int] = {}
        places = []
        for tokens, length in zip(input_ids.tolist(), attention_mask.sum(-1).tolist(), strict=True):
            path = [-1]
            for token in tokens[:length]:
                path.append(nodes.setdefault((path[-1], token), len(nodes)))
            places.append(path[1:] + [0] * (len(tokens) - length))
        if len(nodes) > _MOST_TOKENS:
            return plain(input_ids=input_ids, attention_mask=attention_mask, **others)
        visible = ancestors([parent for parent, _ in nodes], len(nodes))[None]
        outputs = plain(
            input_ids=torch.tensor([[token for _, token in nodes]]),
            attention_mask=visible[:, None],
            **others | {"position_ids": visible.sum(-1) - 1},
        )
        outputs["last_hidden_state"] = outputs.last_hidden_state[0, torch.tensor(places)]
        return outputs

    backbone.forward = forward
