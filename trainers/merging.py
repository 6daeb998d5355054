"""Merging an adapter into its model one layer at a time, so that a login node can hold it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from peft.tuners.lora import LoraLayer
from safetensors.torch import save_file

from socgym.core.records import write_json
from socgym.models.local.chat import Chat
from socgym.models.local.files import ModelFiles
from socgym.models.local.loading import attach_adapter, load_weights
from socgym.trainers.saving import check_saved, prepare_configs

SHARD_BYTES = 1 << 30


def save_merged(files: ModelFiles, dtype: str, adapter: Path, folder: Path) -> None:
    """Merged in float32 and saved so: 16-bit weights would round much of a small update away.

    `dtype` is the one that the adapter was tuned in. The weights are read as they are stored, which copies none.
    """
    tuned = attach_adapter(load_weights(files, "auto"), adapter)
    layers = {name: one for name, one in tuned.get_base_model().named_modules() if isinstance(one, LoraLayer)}
    model, places = tuned.unload(), dict[str, str]()
    folder.mkdir(parents=True, exist_ok=True)
    for number, shard in enumerate(_in_shards(_merged(model, layers, getattr(torch, dtype))), 1):
        save_file(shard, folder / (name := f"model-{number:05}.safetensors"), {"format": "pt"})
        places |= dict.fromkeys(shard, name)
    if len(set(places.values())) == 1:
        (folder / name).rename(folder / "model.safetensors")
    else:
        write_json(folder / "model.safetensors.index.json", {"metadata": {}, "weight_map": places})
    prepare_configs(model, Chat(files))
    model.config.dtype = torch.float32
    for part in (model.config, model.generation_config, transformers.AutoTokenizer.from_pretrained(files.folder)):
        part.save_pretrained(folder)
    check_saved(folder)


def _merged(model: Any, layers: dict[str, Any], dtype: torch.dtype) -> Iterator[tuple[str, torch.Tensor]]:
    written, stored = set[int](), model.state_dict(keep_vars=True)
    for name, weight in stored.items():
        if id(weight) in written:  # tied to an earlier one
            continue
        written.add(id(weight))
        owner, _, kind = name.rpartition(".")
        as_stored = weight.data
        weight.data = as_stored.to(dtype).to(torch.float32, copy=True) if weight.is_floating_point() else as_stored
        if kind == "weight" and owner in layers:
            layers[owner].merge()
        yield name, weight.data.contiguous()
        weight.data = as_stored


def _in_shards(weights: Iterator[tuple[str, torch.Tensor]]) -> Iterator[dict[str, torch.Tensor]]:
    shard: dict[str, torch.Tensor] = {}
    for name, weight in weights:
        if shard and sum(one.nbytes for one in (*shard.values(), weight)) > SHARD_BYTES:
            yield shard
            shard.clear()
        shard[name] = weight
    yield shard
