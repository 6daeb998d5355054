"""From settings to the configs of TRL, PEFT and DeepSpeed."""

import dataclasses
from pathlib import Path
from typing import Any

from peft import LoraConfig
from trl import DPOConfig, SFTConfig

from socgym.core.errors import SocgymError, first_line, unknown
from socgym.core.records import Json
from socgym.core.settings import override
from socgym.models.local.files import find_model
from socgym.models.local.loading import pick_device
from socgym.models.settings import BackendSettings
from socgym.trainers.checkpoints import CHECKPOINTS
from socgym.trainers.launch import require_compiler
from socgym.trainers.lora_targets import check_targets
from socgym.trainers.settings import TrainSettings
from socgym.trainers.whitening import downs_to_whiten


def check_settings(settings: TrainSettings, backend: BackendSettings, folder: Path, weights: str) -> None:
    """Called early, so that a typo does not wait for the audit to end."""
    for one in settings.in_turn():
        trl_config(one.model_copy(update={"zero": 0}), backend, folder, 1)
    if pick_device(backend).type == "cuda":
        require_compiler(settings)
    if lora := lora_config(settings):
        adapted = check_targets(lora, find_model(weights, backend.revision), settings.top_layers)
        if settings.whiten:
            downs_to_whiten(adapted)


def lora_config(settings: TrainSettings) -> Any:
    arguments = settings.lora_arguments()
    return arguments and _build(LoraConfig, {}, arguments, "train.lora")


def trl_config(settings: TrainSettings, backend: BackendSettings, folder: Path, processes: int) -> Any:
    """Under ZeRO-3, a model that is loaded while the result lives is sharded as it loads."""
    device, given = pick_device(backend).type, settings.trl_arguments()
    fixed: Json = {
        "output_dir": str(folder / CHECKPOINTS),
        "report_to": "none",
        "max_length": None,
        "remove_unused_columns": False,
        "disable_tqdm": True,
        "use_cpu": device == "cpu",
        "dataloader_pin_memory": device == "cuda",
        "bf16": backend.dtype == "bfloat16",
        "fp16": backend.dtype == "float16",
        "activation_checkpointing": device == "cuda",
        "logging_nan_inf_filter": False,
        "gradient_accumulation_steps": settings.batch_size // (processes * given["per_device_train_batch_size"]),
        "per_device_eval_batch_size": 1,
        "prediction_loss_only": True,
        "ddp_find_unused_parameters": False,
        "deepspeed": deepspeed_config(settings) if settings.zero else None,
    }
    if settings.method == "sft":
        fixed["dataset_kwargs"] = {"skip_prepare_dataset": True}
        if "loss_type" in settings.trl:
            raise SocgymError("train.trl: loss_type cannot be set for SFT, whose loss is cross-entropy to the targets")
    return _build(SFTConfig if settings.method == "sft" else DPOConfig, fixed, given, "train.trl")


def deepspeed_config(settings: TrainSettings) -> Json:
    """transformers fills in each `auto` from TRL's config, so that the two cannot disagree."""
    zero: Json = {"stage": settings.zero, "reduce_bucket_size": "auto"}
    if settings.zero == 3:
        zero |= {"stage3_prefetch_bucket_size": "auto", "stage3_gather_16bit_weights_on_model_save": True}
    if settings.offload:
        zero |= {name: {"device": "cpu"} for name in ["offload_optimizer", *["offload_param"] * (settings.zero == 3)]}
    automatic = (
        "train_batch_size",
        "train_micro_batch_size_per_gpu",
        "gradient_accumulation_steps",
        "gradient_clipping",
    )
    config = {
        **dict.fromkeys(automatic, "auto"),
        "bf16": {"enabled": "auto"},
        "fp16": {"enabled": "auto"},
        "zero_optimization": zero,
        # TRL's own optimizer serves with offload too, and needs no compiler on the node.
        "zero_force_ds_cpu_optimizer": False,
    }
    return override(config, settings.deepspeed)


def _build(config_class: Any, base: Json, values: Json, place: str) -> Any:
    known = {field.name for field in dataclasses.fields(config_class) if field.init}
    for key in values.keys() - known:
        raise SocgymError(f"{place}: {unknown('key', key, known)}")
    for field in dataclasses.fields(config_class):
        if type(field.default) in (int, float) and not isinstance(values.get(field.name, 0), int | float):
            raise SocgymError(f"{place}.{field.name} must be a number, not '{values[field.name]}'")
    try:
        return config_class(**base | values)
    except (TypeError, ValueError) as error:
        raise SocgymError(f"{place}: {first_line(error)}") from error
