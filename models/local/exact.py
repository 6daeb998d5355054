"""A model's answers in float32 throughout, at the memory of its stored weights. It is slow, and only a reference."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from socgym.models.local.files import ModelFiles
from socgym.models.local.loading import attach_adapter, load_weights
from socgym.models.local.memory import release_memory
from socgym.models.sequences import shared_length


@torch.no_grad()
def exact_margins(files: ModelFiles, adapter: Path | None, pairs: Sequence[Sequence[list[int]]]) -> list[float]:
    """In nats, how much likelier each pair's first sequence is. On the processor, since the GPU is taken."""
    model = load_weights(files, "auto")
    model = (attach_adapter(model, adapter).get_base_model() if adapter else model).eval()
    for module in model.modules():
        _widen_while_it_runs(module)
    starts = list(map(shared_length, pairs))
    inputs = list(dict.fromkeys(tuple(sequence[:-1]) for pair in pairs for sequence in pair))
    width = max(map(len, inputs))
    # Padding on the right needs no mask.
    batch = torch.tensor([[*tokens, *[0] * (width - len(tokens))] for tokens in inputs])
    read = sorted({n - 1 for pair, start in zip(pairs, starts, strict=True) for n in range(start, max(map(len, pair)))})
    logits = model(input_ids=batch, logits_to_keep=torch.tensor(read), use_cache=False).logits
    del model
    release_memory()

    def likelihood(sequence: list[int], start: int) -> float:
        rows = logits[inputs.index(tuple(sequence[:-1])), read.index(start - 1) :][: len(sequence) - start]
        return float(rows.log_softmax(-1).gather(1, torch.tensor(sequence[start:])[:, None]).sum())

    return [
        likelihood(one, start) - likelihood(other, start) for (one, other), start in zip(pairs, starts, strict=True)
    ]


def _widen_while_it_runs(module: Any) -> None:
    stored = [(weight, weight.data) for weight in module.parameters(recurse=False)]

    def widen(*_: Any) -> None:
        for weight, data in stored:
            weight.data = data.float()

    def restore(*_: Any) -> None:
        for weight, data in stored:
            weight.data = data

    module.register_forward_pre_hook(widen)
    module.register_forward_hook(restore)
