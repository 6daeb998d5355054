"""Fitting `lora.target_modules` to a backbone, since a recipe does not know how deep that is."""

import math
import re
from typing import Any

import torch
import transformers
from peft import LoraConfig, get_peft_model

from socgym.core.errors import SocgymError, first_line
from socgym.core.progress import say
from socgym.models.local.files import ModelFiles

_IN_A_LAYER = re.compile(r"(.*?\.)(\d+)(\..*)")
_DEEPEST = 200
_TARGETING = ("exclude_modules", "target_parameters", "layers_to_transform", "layers_pattern")


def fitted_targets(targets: Any, model: Any) -> Any:
    """A pattern whose layers are all beyond the model's last one names the same modules in every layer."""
    if not isinstance(targets, str):
        return targets
    names = [name for name, _ in model.named_modules()]
    in_layers = [found for name in names if (found := _IN_A_LAYER.fullmatch(name))]
    if any(re.fullmatch(targets, found[0]) for found in in_layers):
        return targets
    meant = [
        rf"{re.escape(before)}\d+{re.escape(after)}"
        for before, after in sorted({(found[1], found[3]) for found in in_layers})
        if any(re.fullmatch(targets, f"{before}{layer}{after}") for layer in range(_DEEPEST))
    ]
    others = [re.escape(name) for name in names if re.fullmatch(targets, name)]
    return "|".join(meant + others) if meant else targets


def lower_layers(model: Any, top_share: float) -> str | None:
    """A pattern for the modules of the layers below that share."""
    depth = model.config.get_text_config().num_hidden_layers
    frozen = range(depth - math.ceil(round(depth * top_share, 9)))
    return rf"[^\d]*\.({'|'.join(map(str, frozen))})\..*" if frozen else None


def check_targets(lora: Any, files: ModelFiles, top_share: float = 1) -> Any:
    """Returns the model with its adapter. It has no weights, so nothing is downloaded or held."""
    with torch.device("meta"):
        try:
            model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.from_pretrained(files.folder))
        except Exception as error:  # transformers has no one error type
            raise SocgymError(f"cannot load {files.name} as a causal language model: {first_line(error)}") from error
        linear = {name.rpartition(".")[2] for name, one in model.named_modules() if isinstance(one, torch.nn.Linear)}
        try:
            targets = fitted_targets(lora.target_modules, model)
            aimed = {key: getattr(lora, key) for key in _TARGETING}
            aimed["exclude_modules"] = lora.exclude_modules or lower_layers(model, top_share)
            adapted = get_peft_model(model, LoraConfig(target_modules=targets, **aimed))
        except re.error as error:
            raise SocgymError(f"train.lora.target_modules is not a regular expression: {error}") from None
        except ValueError as error:
            raise SocgymError(
                f"train.lora.target_modules does not fit {files.name}, whose linear modules are "
                f"{', '.join(sorted(linear))}: {first_line(error)[:200]}"
            ) from error
    if targets != lora.target_modules:
        say(f"{files.name} lacks the layers in train.lora.target_modules, so those modules are tuned in all its layers")
    return adapted
