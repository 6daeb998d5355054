import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from socgym.trainers.contrast import contrast_correction
from socgym.trainers.whitening import _inverse_root


def losses(logits, targets, examples, wordings=None):
    """Plain, and with the whole correction. A last target stands for a token that all answers share."""
    forks, options = targets.shape
    wordings = wordings or [0] * forks
    at_forks = [[examples[f], f, 10 + o, wordings[f]] for f in range(forks) for o in range(options)]
    places = torch.tensor([*at_forks, [0, 99, 10, 0]])
    of_targets = torch.cat([logits.log_softmax(1).flatten(), torch.tensor([-1.0])])
    weights = torch.cat([targets.flatten(), torch.tensor([0.05])])
    plain = -(of_targets * weights).sum()
    return plain, plain + contrast_correction(of_targets, places, weights)


@given(st.integers(0, 10_000), st.integers(2, 6), st.integers(2, 4))
def test_a_bias_that_an_examples_rows_share_costs_nothing_and_the_optimum_stays(seed, forks, options):
    draw = torch.Generator().manual_seed(seed)
    exact, bias = torch.randn(2 * forks, options, generator=draw), 2 * torch.randn(2, options, generator=draw)
    targets, examples = exact.softmax(1), [0] * forks + [1] * forks
    floor, corrected = losses(exact, targets, examples)
    assert corrected.item() == pytest.approx(floor.item(), abs=1e-3)
    assert losses(exact + bias[examples], targets, examples)[1].item() == pytest.approx(floor.item(), abs=1e-2)
    assert losses(-exact, targets, examples)[1] >= floor - 1e-3


def test_each_wording_of_an_example_has_a_bias_of_its_own():
    exact, pulls = torch.tensor([[1.0, 0], [-1, 0]] * 2), torch.tensor([[3.0, 0]] * 2 + [[-3, 0]] * 2)
    floor, _ = losses(exact, targets := exact.softmax(1), [0] * 4)
    assert losses(exact + pulls, targets, [0] * 4, [0, 0, 1, 1])[1].item() == pytest.approx(floor.item(), abs=1e-2)
    assert losses(exact + pulls, targets, [0] * 4)[1] > floor + 1


def test_a_model_that_ignores_the_difference_between_rows_still_pays():
    targets = torch.tensor([[0.9, 0.1], [0.1, 0.9]])
    assert losses(torch.zeros(2, 2), targets, [0, 0])[1] > losses(targets.log(), targets, [0, 0])[1] + 0.5


def test_rows_with_answers_of_their_own_keep_their_whole_loss():
    places = torch.tensor([[0, 0, 10, 0], [0, 0, 11, 0], [0, 1, 12, 0], [0, 1, 13, 0]])
    assert contrast_correction(torch.tensor([0.9, 0.1, 0.2, 0.8]).log(), places, torch.full((4,), 0.5)) == 0


def test_whitened_inputs_are_even_and_as_large_as_before():
    inputs = torch.randn(4000, 6, generator=torch.Generator().manual_seed(0)) * torch.tensor([6, 3, 3, 2, 2, 2])
    whitened = inputs @ _inverse_root(inputs.T @ inputs)
    assert whitened.var(0).tolist() == pytest.approx([inputs.var(0).mean().item()] * 6, rel=0.05)
