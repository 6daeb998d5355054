"""What each process of a training does. Importing this module loads torch and TRL."""

import math
import shutil
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from typing import Any

import datasets
import transformers
from peft import get_peft_model

from socgym.core.errors import SocgymError, first_line
from socgym.core.records import Json, read_records
from socgym.models.local.chat import Chat
from socgym.models.local.files import ModelFiles, find_model
from socgym.models.local.loading import attach_adapter, load_weights, pick_device
from socgym.models.local.packed_linear import pack_frozen_layers
from socgym.trainers.anchor_loss import Anchor, WithPieces
from socgym.trainers.callbacks import Bookkeeping
from socgym.trainers.checkpoints import CHECKPOINTS, last_checkpoint
from socgym.trainers.configs import lora_config, trl_config
from socgym.trainers.lora_targets import fitted_targets, lower_layers
from socgym.trainers.muon import BatchedMuon, frozen_size, rate_for
from socgym.trainers.result_types import Loss, TrainResult
from socgym.trainers.rows import dpo_example, sft_examples, tokenised
from socgym.trainers.saving import save_result
from socgym.trainers.shared_prefixes import ReplyCollator, share_prefixes
from socgym.trainers.task import Tell, TrainingTask, rows_for
from socgym.trainers.trl_trainers import DistributionSFTTrainer, TargetCollator, TokenisedDPOTrainer
from socgym.trainers.watch import Watch
from socgym.trainers.whitening import SAMPLE_ROWS, whiteners


def fit(task: TrainingTask, processes: int, layout: str, tell: Tell, must_stop: Callable[[], bool]) -> TrainResult:
    files, settings = find_model(task.model, task.backend.revision), task.settings
    chat, arguments = Chat(files), trl_config(settings, task.backend, task.folder, processes)
    arguments._n_gpu = min(arguments.n_gpu, 1)  # or one process would use every GPU that it sees, each with a batch
    if arguments.world_size != processes:
        raise SocgymError(f"{processes} processes were started, and {arguments.world_size} joined the training")
    model = _load(files, task, arguments.seed)
    is_by_travel = settings.optimizer == "muon" and settings.travel and "learning_rate" not in settings.trl
    size = frozen_size(model) if is_by_travel else None
    if settings.lora is not None and processes == 1 and not settings.zero:
        _speed_up(model, task)
    rows = list(rows_for(settings.method, task.rows))
    trainer, examples = _build_trainer(model, chat, task, arguments, rows)
    if settings.zero and not trainer.is_deepspeed_enabled:
        raise SocgymError("train.zero is set, and accelerate did not turn DeepSpeed on")
    by_epochs = math.ceil(arguments.num_train_epochs * len(trainer.train_dataset) / settings.batch_size)
    if (steps := arguments.max_steps if arguments.max_steps > 0 else by_epochs) == 1:
        arguments.warmup_steps = 0  # warm-up begins at a rate of zero
    if size:
        rate = rate_for(settings.travel, size, steps, settings.batch_size * len(rows) / examples)
        arguments.learning_rate = trainer.optimizer_cls_and_kwargs[1]["lr"] = rate
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.add_callback(Bookkeeping(trainer.accelerator, layout, tell, must_stop))
    tuned, save = task.folder / settings.product, partial(save_result, trainer, files, chat)
    if watch := task.watched and Watch(trainer, task.watched, tuned, save):
        trainer.add_callback(watch)
    checkpoint = last_checkpoint(task.folder / CHECKPOINTS)
    trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
    losses: list[Loss] = [
        {"step": entry["step"], "loss": entry["loss"]} for entry in trainer.state.log_history if "loss" in entry
    ]
    result: TrainResult = {
        "examples": examples,
        "batch": settings.batch_size,
        "processes": processes,
        "zero": settings.zero,
        "steps": trainer.state.global_step,
        "losses": [entry for entry in losses if math.isfinite(entry["loss"])],
        "validation_loss": None,
    }
    if watch and watch.stop:
        if task.watched and task.watched.may_end_harmed:
            save(tuned)
        return {**result, "stopped": watch.stop}
    if result["losses"] != losses:
        shutil.rmtree(task.folder / CHECKPOINTS, ignore_errors=True)
        raise SocgymError("training diverged (the loss is not finite): lower train.trl.learning_rate")
    result["validation_loss"] = trainer.evaluate()["eval_loss"] if trainer.eval_dataset else None
    save(tuned)
    return result


def _load(files: ModelFiles, task: TrainingTask, seed: int) -> Any:
    settings, lora = task.settings, lora_config(task.settings)
    # Small updates to 16-bit weights are rounded away. DeepSpeed keeps a float32 copy of its own.
    base = load_weights(files, task.backend.dtype if lora or settings.zero else "float32")
    if not lora:
        if task.start_from:
            raise SocgymError(
                "all weights cannot be tuned on top of an adapter: export the merged model, and tune that"
            )
        return base
    transformers.set_seed(seed)
    # ZeRO-3 gathers weights of one type only.
    same_type: Json = {"autocast_adapter_dtype": settings.zero != 3}
    try:
        if task.start_from:
            model = attach_adapter(base, task.start_from, is_trainable=True, **same_type)
        else:
            lora.target_modules = fitted_targets(lora.target_modules, base)
            lora.exclude_modules = lora.exclude_modules or lower_layers(base, settings.top_layers)
            model = get_peft_model(base, lora, **same_type)
    except ValueError as error:
        raise SocgymError(f"train.lora: {first_line(error)}") from error
    return model


def _speed_up(model: Any, task: TrainingTask) -> None:
    # DoRA reads the frozen weights, and TRL's DPO the output layer's, which are also the largest to copy.
    settings, backbone = task.settings, model.get_base_model().base_model
    if pick_device(task.backend).type == "cpu" and not model.active_peft_config.use_dora:
        pack_frozen_layers(backbone, training=True, allow_bfloat16=settings.cpu_bfloat16, allow_int8=settings.cpu_int8)


def _whiten(model: Any, chat: Chat, task: TrainingTask) -> Any:
    rows = list(read_records(task.rows))
    sample = [tokenised(chat, row, [row["chosen"]]) for row in rows[:: math.ceil(len(rows) / SAMPLE_ROWS)]]
    found = whiteners(model, [(prompt, reply) for prompt, (reply,) in sample])
    # A new adapter does nothing until its other half moves, so its random start may be whitened too.
    if not task.start_from and model.active_peft_config.init_lora_weights in (True, "gaussian"):
        for weight, whitener in found.items():
            weight.data = (weight.data.float() @ whitener).to(weight.dtype)
    return found


def _takes_a_mask(model: Any) -> bool:
    """A tree's mask replaces the model's own, and with it any sliding window."""
    return model.config._attn_implementation == "sdpa" and not getattr(model.config, "sliding_window", None)


def _gather_the_head_in_every_pass(model: Any) -> None:
    """The anchor calls the output layer and TRL's DPO reads its weights, which ZeRO-3 cannot trace in turn."""
    import deepspeed

    for weight in model.get_output_embeddings().parameters():
        deepspeed.zero.register_external_parameter(model, weight)


def _build_trainer(model: Any, chat: Chat, task: TrainingTask, arguments: Any, rows: list[Json]) -> tuple[Any, int]:
    """Also the number of distinct examples."""
    settings = task.settings

    def examples_in(given: list[Json]) -> list[Json]:
        if settings.method == "dpo" or not given:
            return [dpo_example(chat, row) for row in given]
        return list(sft_examples(chat, given, settings.format_weight, share_prefixes=_takes_a_mask(model)))

    examples = examples_in(rows)
    validation = examples_in(list(rows_for(settings.method, task.validation))) if task.validation else []
    if not examples:
        raise SocgymError("nothing to train on: the file of training rows is empty")
    if chat.tokenizer.pad_token is None:
        chat.tokenizer.pad_token_id = chat.end_of_turn
    # accelerate would fill a short last batch too, but by an amount that depends on the number of GPUs.
    filled = list(islice(cycle(examples), len(examples) + -len(examples) % settings.batch_size))
    anchor = Anchor(list(read_records(task.anchor)), task.anchor_weight) if task.anchor else None
    shared = {
        "args": arguments,
        "processing_class": chat.tokenizer,
        "train_dataset": datasets.Dataset.from_list(anchor.deal(filled) if anchor else filled),
        "eval_dataset": datasets.Dataset.from_list(validation) if validation else None,
    }
    whitening = _whiten(model.to(arguments.device), chat, task) if settings.whiten else None
    if settings.method == "dpo":
        alone = arguments.use_cpu and arguments.world_size == 1 and not settings.zero
        # Without an adapter, the reference is a model of its own, which would see the replies and no prompt.
        if alone and settings.lora is not None and _takes_a_mask(model):
            share_prefixes(model.get_base_model().base_model)
            shared["data_collator"] = ReplyCollator(chat.tokenizer.pad_token_id)
        trainer: Any = TokenisedDPOTrainer(model, **shared)
        # TRL's copy of the adapter is always float32, and would round otherwise than the one that is tuned.
        for name, weight in model.named_parameters():
            if ".ref." in name:
                weight.data = weight.data.to(model.get_parameter(name.replace(".ref.", ".default.")).dtype)
        if anchor and settings.zero == 3:
            _gather_the_head_in_every_pass(model)
    else:
        trainer = DistributionSFTTrainer(model, data_collator=TargetCollator(chat.tokenizer.pad_token_id), **shared)
        trainer.contrast = settings.contrast
    if anchor:
        trainer.anchor, trainer.data_collator = anchor, WithPieces(trainer.data_collator)
    if settings.optimizer == "muon":
        if any(weight.requires_grad and weight.ndim != 2 for weight in model.parameters()):
            raise SocgymError("the muon optimizer tunes matrices only, and train.lora asks for other weights too")
        # DPOTrainer does not take this as an argument.
        muon = {"lr": arguments.learning_rate, "momentum": arguments.adam_beta1, "whiteners": whitening}
        trainer.optimizer_cls_and_kwargs = BatchedMuon, muon
    return trainer, len(examples)
