"""Saving what was tuned. It is reopened and checked, since a failed save can leave files that load and do nothing."""

import shutil
from pathlib import Path
from typing import Any

import transformers
from safetensors import safe_open

from socgym.core.errors import SocgymError
from socgym.core.records import read_json, write_json
from socgym.models.local.chat import Chat
from socgym.models.local.files import ADAPTER_CONFIG, ADAPTER_WEIGHTS, ModelFiles


def save_result(trainer: Any, files: ModelFiles, chat: Chat, folder: Path) -> None:
    """Every rank calls this, since ZeRO-3 gathers the weights from all of them."""
    model, is_adapter, weights = trainer.model, hasattr(trainer.model, "peft_config"), None
    if trainer.is_deepspeed_enabled and trainer.model_wrapped.zero_optimization_stage() == 3:
        weights = trainer.model_wrapped._zero3_consolidated_16bit_state_dict(exclude_frozen_parameters=is_adapter)
    if not trainer.is_world_process_zero():
        return
    if is_adapter:
        model.save_pretrained(folder, state_dict=weights, selected_adapters=["default"], save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)
        config = read_json(folder / ADAPTER_CONFIG)
        config["base_model_name_or_path"] = files.name
        if isinstance(config["target_modules"], list):
            config["target_modules"].sort()  # PEFT writes a set, whose order would change the adapter's digest
        write_json(folder / ADAPTER_CONFIG, config)
    else:
        prepare_configs(model, chat)
        model.save_pretrained(folder, state_dict=weights)
        transformers.AutoTokenizer.from_pretrained(files.folder).save_pretrained(folder)
    check_saved(folder)


def prepare_configs(model: Any, chat: Chat) -> None:
    ends = model.generation_config.eos_token_id
    # Other tools stop at these alone, and a tuned model ends its reply as the chat template does.
    known = ends if isinstance(ends, list) else [] if ends is None else [ends]
    model.generation_config.eos_token_id = list(dict.fromkeys([*known, chat.end_of_turn]))
    model.config.use_cache = True


def check_saved(folder: Path) -> None:
    sound, learned = True, not (folder / ADAPTER_WEIGHTS).exists()
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as stored:
            for name in stored.keys():  # noqa: SIM118
                tensor = stored.get_tensor(name)
                sound &= bool(tensor.numel() and tensor.isfinite().all())
                learned |= "lora_B" in name and bool(tensor.any())
    if not (sound and learned):
        shutil.rmtree(folder)
        what = "an adapter" if folder.name == "adapter" else "a model"
        raise SocgymError(f"training left {what} that is empty or not finite: check train.trl.learning_rate")
