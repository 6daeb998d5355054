"""Loading a model's weights onto a device."""

from pathlib import Path
from typing import Any

import torch
import transformers

from socgym.core.errors import SocgymError, first_line
from socgym.models.local.files import ModelFiles
from socgym.models.settings import BackendSettings


def load_weights(files: ModelFiles, dtype: str, device_map: str | None = None) -> Any:
    files.fetch_weights()
    transformers.logging.disable_progress_bar()
    loader: Any = transformers.AutoModelForCausalLM
    try:
        model, report = loader.from_pretrained(
            files.folder,
            dtype=dtype if dtype == "auto" else getattr(torch, dtype),
            device_map=device_map,
            use_safetensors=True,
            output_loading_info=True,
        )
    except Exception as error:  # transformers and safetensors share no error type
        raise SocgymError(f"cannot load {files.name} as a causal language model: {first_line(error)}") from error
    if report["missing_keys"]:
        raise SocgymError(f"{files.name} lacks weights, such as {min(report['missing_keys'])}")
    return model


def attach_adapter(model: Any, adapter: Path, **options: Any) -> Any:
    from peft import PeftModel

    try:
        return PeftModel.from_pretrained(model, adapter, **options)
    except Exception as error:  # as for the base model
        raise SocgymError(f"the adapter {adapter} does not fit this model: {first_line(error)}") from error


def pick_device(settings: BackendSettings) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind, present in available.items() if present]
    if settings.device == "auto":
        return torch.device(usable[0])
    kind, _, index = settings.device.partition(":")
    if kind not in usable or (index and not index.isdigit()):
        raise SocgymError(f"the device '{settings.device}' is not available; this machine has {', '.join(usable)}")
    return torch.device(settings.device)
