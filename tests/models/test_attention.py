import os
import random
import signal
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from socgym.models.local.attention import SharedAttention
from socgym.models.local.spans import Span
from socgym.models.local.torch_threads import share_out

pytestmark = pytest.mark.usefixtures("two_threads")
SLOTS = 400


@st.composite
def passes(draw):
    """Sequences that begin alike, in slots that lie anywhere, with NaN in every slot that none of them holds."""
    heads, group, width = draw(st.integers(1, 3)), draw(st.integers(1, 7)), draw(st.sampled_from([6, 8, 64, 80]))
    seed = draw(st.integers(0, 1000))
    torch.manual_seed(seed)
    free = random.Random(seed).sample(range(SLOTS), SLOTS)
    spans, slots = [], []
    for shared, own, new in draw(st.lists(st.tuples(*(st.integers(n, 40) for n in (0, 0, 1))), min_size=1, max_size=4)):
        slots = slots[:shared] + [free.pop() for _ in range(own + new)]
        visible = torch.ones(new, len(slots), dtype=torch.bool).tril(len(slots) - new)
        spans.append(Span([0] * new, list(range(len(slots) - new, len(slots))), torch.tensor(slots), 1, visible))
    store = torch.randn(SLOTS, 2, heads, width)
    store[free] = torch.nan
    sharpness = draw(st.sampled_from([0, 1, 30]))
    queries = [torch.randn(len(span.tokens), heads * group, width) * sharpness for span in spans]
    return store, spans, queries, draw(st.none() | st.integers(1, 50))


def attend(store, spans, queries, window):
    return SharedAttention(store[None], spans).attend(0, torch.cat(queries), None, window)


def by_the_formula(store, span, queries, window):
    keys, values = store[span.slots].double().repeat_interleave(queries.shape[1] // store.shape[2], 2).unbind(1)
    scores = torch.einsum("thw,khw->htk", queries.double(), keys) / keys.shape[2] ** 0.5
    age = torch.tensor(span.positions)[:, None] - torch.arange(len(keys))
    weights = scores.masked_fill((age < 0) | (age >= (window or SLOTS)), -torch.inf).softmax(2)
    return torch.einsum("htk,khw->thw", weights, values)


@given(passes())
def test_attention_follows_its_formula(one_pass):
    store, spans, queries, window = one_pass
    expected = torch.cat([by_the_formula(store, *pair, window) for pair in zip(spans, queries, strict=True)])
    torch.testing.assert_close(attend(*one_pass).double(), expected, atol=1e-4, rtol=0)


@given(passes().filter(lambda one_pass: one_pass[0].shape[-1] % 8 == 0))
def test_a_token_gets_the_same_bits_alone_as_in_any_batch(one_pass):
    store, spans, queries, window = one_pass
    together = attend(*one_pass).split([len(span.tokens) for span in spans])
    for span, own, result in zip(spans, queries, together, strict=True):
        last = Span([0], span.positions[-1:], span.slots, 1, span.visible[-1:])
        assert torch.equal(attend(store, [last], [own[-1:]], window), result[-1:])


@pytest.mark.parametrize("part", [0, 1])
def test_a_broken_key_or_value_is_not_passed_over(part):
    store = torch.randn(3, 2, 1, 8)
    store[1, part] = torch.nan
    span = Span([0], [2], torch.arange(3), 1, torch.ones(1, 3, dtype=torch.bool))
    assert attend(store, [span], [torch.randn(1, 1, 8)], None).isnan().all()


@pytest.mark.parametrize("has_openmp", [True, False])
def test_each_share_is_worked_on_once_and_ctrl_c_gets_through(monkeypatch, has_openmp):
    if not has_openmp:
        monkeypatch.setattr("socgym.models.local.torch_threads._parallel", None)
    share_out((taken := []).append, 5)
    assert sorted(taken) == [0, 1, 2, 3, 4]
    with pytest.raises(KeyboardInterrupt):
        share_out(lambda share: signal.default_int_handler(signal.SIGINT, None), 2)


def test_the_narrower_vectors_of_other_processors_pass_too():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "not narrower"]
    plainest = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    result = subprocess.run(command, env=plainest, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
