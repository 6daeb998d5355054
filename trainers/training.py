"""The train stage: rows in, a PEFT adapter out. Importing this module loads torch and TRL."""

import dataclasses
import math
import shutil
from pathlib import Path
from typing import Any

import datasets
import transformers
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from trl import DPOConfig, SFTConfig

from socgym.core.errors import SocgymError, first_line, unknown
from socgym.core.hashing import digest_files
from socgym.core.models.local.chat import Chat
from socgym.core.models.local.files import (
    ADAPTER_CONFIG,
    ADAPTER_WEIGHTS,
    ModelFiles,
    adapter_digest,
    attach_adapter,
    find_model,
    pick_device,
)
from socgym.core.models.local.memory import release_memory
from socgym.core.models.local.packed_linear import pack_frozen_layers
from socgym.core.models.settings import BackendSettings
from socgym.core.progress import progress
from socgym.core.records import Json, read_json, read_records, write_json
from socgym.core.stage import open_stage
from socgym.trainers.callbacks import Bookkeeping, checkpoint_step, last_whole_checkpoint
from socgym.trainers.muon import BatchedMuon
from socgym.trainers.rows import dpo_example, sft_examples
from socgym.trainers.settings import TrainSettings
from socgym.trainers.trl_trainers import DistributionSFTTrainer, TargetCollator, TokenisedDPOTrainer

_RESOURCES = ["save_steps", "logging_steps", "activation_checkpointing"]


def check_settings(settings: TrainSettings, backend: BackendSettings, folder: Path) -> tuple[Any, Any]:
    """TRL's and PEFT's configs. Called early too, so that a typo does not wait for the audit to end."""
    device = pick_device(backend).type
    fixed: Json = {
        "output_dir": str(folder / "checkpoints"),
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
    }
    if settings.method == "sft":
        fixed["dataset_kwargs"] = {"skip_prepare_dataset": True}
        if "loss_type" in settings.trl:
            raise SocgymError("train.trl: loss_type cannot be set for SFT, whose loss is cross-entropy to the targets")
    trl_config = SFTConfig if settings.method == "sft" else DPOConfig
    return (
        _build(trl_config, fixed, settings.trl_arguments(), "train.trl"),
        _build(LoraConfig, {}, settings.lora_arguments(), "train.lora"),
    )


def train(
    rows: Path, name: str, backend: BackendSettings, start_from: Path | None, settings: TrainSettings, folder: Path
) -> Json:
    """Leaves `folder/adapter`. With `start_from`, that adapter is tuned further, and is DPO's reference."""
    files = find_model(name, backend.revision)
    arguments, lora = check_settings(settings, backend, folder)
    config = {
        "rows": digest_files([rows]),
        "model": {"revision": files.revision, "dtype": backend.dtype},
        "start_from": adapter_digest(start_from) if start_from else None,
        "method": settings.method,
        "cpu_bfloat16": settings.cpu_bfloat16,
        "optimizer": settings.optimizer,
        "format_weight": settings.format_weight,
        "lora": settings.lora_arguments(),
        "trl": {key: value for key, value in settings.trl_arguments().items() if key not in _RESOURCES},
    }
    with open_stage(folder, "train", config) as stage:
        if result := stage.result():
            return result
        transformers.set_seed(arguments.seed)
        model = _load(files, backend, start_from, lora, settings)
        trainer = _build_trainer(model, Chat(files), list(read_records(rows)), arguments, settings)
        result = _fit(trainer, Path(arguments.output_dir))
        _save_adapter(model, files, folder / "adapter")
        del model, trainer
        release_memory()
        stage.finish(result)
        shutil.rmtree(arguments.output_dir, ignore_errors=True)
        return result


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


def _load(
    files: ModelFiles, backend: BackendSettings, start_from: Path | None, lora: Any, settings: TrainSettings
) -> Any:
    base = files.load(backend.dtype).to(pick_device(backend))
    try:
        model = attach_adapter(base, start_from, trainable=True) if start_from else get_peft_model(base, lora)
    except ValueError as error:
        raise SocgymError(f"train.lora: {first_line(error)}") from error
    # DoRA reads the frozen weights, and TRL's DPO reads the output layer's.
    if not model.active_peft_config.use_dora:
        pack_frozen_layers(
            base if settings.method == "sft" else base.base_model, training=True, allow_bfloat16=settings.cpu_bfloat16
        )
    return model


def _build_trainer(model: Any, chat: Chat, rows: list[Json], arguments: Any, settings: TrainSettings) -> Any:
    if not rows:
        raise SocgymError("nothing to train on: the file of training rows is empty")
    if chat.tokenizer.pad_token is None:
        chat.tokenizer.pad_token_id = chat.end_of_turn
    shared = {"args": arguments, "processing_class": chat.tokenizer}
    if settings.optimizer == "muon":
        if any(weight.requires_grad and weight.ndim != 2 for weight in model.parameters()):
            raise SocgymError("the muon optimizer tunes matrices only, and train.lora asks for other weights too")
        muon = {"lr": arguments.learning_rate, "momentum": arguments.adam_beta1}
        shared["optimizer_cls_and_kwargs"] = BatchedMuon, muon
    if isinstance(arguments, DPOConfig):
        pairs = datasets.Dataset.from_list([dpo_example(chat, row) for row in rows])
        return TokenisedDPOTrainer(model, train_dataset=pairs, **shared)
    # A tree's mask replaces the model's own, and with it any sliding window.
    takes_a_mask = model.config._attn_implementation == "sdpa" and not getattr(model.config, "sliding_window", None)
    examples = datasets.Dataset.from_list(
        list(sft_examples(chat, rows, settings.format_weight, share_prefixes=takes_a_mask))
    )
    collator = TargetCollator(chat.tokenizer.pad_token_id)
    return DistributionSFTTrainer(model, train_dataset=examples, data_collator=collator, **shared)


def _fit(trainer: Any, checkpoints: Path) -> Json:
    arguments = trainer.args
    batch = arguments.train_batch_size * arguments.gradient_accumulation_steps * arguments.world_size
    by_epochs = math.ceil(arguments.num_train_epochs * math.ceil(len(trainer.train_dataset) / batch))
    steps = arguments.max_steps if arguments.max_steps > 0 else by_epochs
    if steps == 1:
        arguments.warmup_steps = 0  # warm-up begins at a rate of zero
    checkpoint = last_whole_checkpoint(checkpoints)
    trainer.remove_callback(transformers.PrinterCallback)
    with progress("Tuning", steps, checkpoint_step(checkpoint) if checkpoint else 0) as advance:
        trainer.add_callback(Bookkeeping(checkpoints, advance))
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
    losses = [{"step": entry["step"], "loss": entry["loss"]} for entry in trainer.state.log_history if "loss" in entry]
    if not all(math.isfinite(entry["loss"]) for entry in losses):
        shutil.rmtree(checkpoints, ignore_errors=True)
        raise SocgymError("training diverged (the loss is not finite): lower train.trl.learning_rate")
    return {
        "examples": len(trainer.train_dataset),
        "batch": batch,
        "steps": trainer.state.global_step,
        "losses": losses,
    }


def _save_adapter(model: Any, files: ModelFiles, folder: Path) -> None:
    """Reopened and checked, since a failed save can leave an adapter that loads and does nothing."""
    model.save_pretrained(folder, selected_adapters=["default"], save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)
    config = read_json(folder / ADAPTER_CONFIG)
    config["base_model_name_or_path"] = files.name
    if isinstance(config["target_modules"], list):
        config["target_modules"].sort()  # PEFT writes a set, whose order would change the adapter's digest
    write_json(folder / ADAPTER_CONFIG, config)
    weights = load_file(folder / ADAPTER_WEIGHTS)
    learned = any(tensor.any() for name, tensor in weights.items() if "lora_B" in name)
    if not learned or not all(tensor.isfinite().all() for tensor in weights.values()):
        shutil.rmtree(folder)
        raise SocgymError("training left an adapter that is empty or not finite: check train.trl.learning_rate")
