"""A loss on how an example's rows in one wording differ from each other, whatever they have in common.

Rows that share a wording share its pull toward one answer. That pull swings from step to step, and drowns out what the
state or the persona should do.
"""

import torch

_ROUNDS = 200


def contrast_correction(
    log_probabilities: torch.Tensor, places: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor | float:
    """The loss at the forks between answers if each wording had the best bias of its own, minus the loss as it is.

    `places` holds each target's example, position, token and wording. A model that matches its targets gains nothing by
    a bias, so adding a share of this leaves the optimum where it was.
    """
    total: torch.Tensor | float = 0
    kinds, kind_of = places[:, [0, 3]].unique(dim=0, return_inverse=True)
    for is_own in (kind_of == kind for kind in range(len(kinds))):
        _, positions, counts = places[:, 1].where(is_own, -1).unique(return_inverse=True, return_counts=True)
        at_a_fork = is_own & (counts[positions] > 1) & (weights > 0)
        if at_a_fork.any():
            forks, tokens = (column.unique(return_inverse=True)[1] for column in places[at_a_fork, 1:3].T)
            targets = weights.new_zeros(int(forks.max()) + 1, int(tokens.max()) + 1).index_put(
                (forks, tokens), weights[at_a_fork]
            )
            # Where no two rows have the same answers, a bias would fit each alone, and leave nothing to learn.
            if len((targets > 0).unique(dim=0)) == len(targets):
                continue
            scores = torch.full_like(targets, -1e4).index_put((forks, tokens), log_probabilities[at_a_fork])
            biased = scores + _best_bias(scores.detach(), targets)
            total = total + (targets * (scores.log_softmax(1) - biased.log_softmax(1))).sum()
    return total


def _best_bias(scores: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """By iterative scaling, until each answer is given as often as the targets give it."""
    bias, wanted, sizes = torch.zeros_like(scores[0]), targets.sum(0).log(), targets.sum(1, keepdim=True).log()
    for _ in range(_ROUNDS):
        step = wanted - ((scores + bias).log_softmax(1) + sizes).logsumexp(0)
        bias += step
        if step.abs().max() < 1e-4:
            break
    return bias
