"""Whether tuning has cost a model its ordinary English."""

import math
from importlib.resources import files
from pathlib import Path

import torch

from socgym.core.models.local.chat import Chat
from socgym.core.models.local.files import find_model
from socgym.core.models.local.loading import attach_adapter, load_weights, pick_device
from socgym.core.models.settings import BackendSettings


@torch.inference_mode()
def perplexity(name: str, backend: BackendSettings, adapter: Path | None) -> float:
    """On a few paragraphs, written for socgym by a model, that have nothing to do with any scenario."""
    found, device = find_model(name, backend.revision), pick_device(backend)
    model = load_weights(found, backend.dtype)
    model = (attach_adapter(model, adapter) if adapter else model).to(device).eval()
    tokenizer, nats, count = Chat(found).tokenizer, 0.0, 0
    for paragraph in (files("socgym.trainers") / "ordinary.txt").read_text(encoding="utf-8").split("\n\n"):
        tokens = torch.tensor(tokenizer(" ".join(paragraph.split()))["input_ids"], device=device)
        logits = model(input_ids=tokens[None], use_cache=False).logits[0, :-1].float()
        nats += torch.nn.functional.cross_entropy(logits, tokens[1:], reduction="sum").item()
        count += len(tokens) - 1
    return math.exp(nats / count)
