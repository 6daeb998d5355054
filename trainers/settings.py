"""How to tune. Validating this needs no torch."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from socgym.core.records import Json
from socgym.core.settings import Settings, added_later

Method = Literal["sft", "dpo", "sft+dpo"]

_TAKEN_BY_SOCGYM = {
    "output_dir": "the run folder holds the output",
    "report_to": "socgym logs to W&B itself",
    "max_length": "rows are never truncated",
    "packing": "rows are not packed",
    "padding_free": "rows are not packed",
    "completion_only_loss": "the loss always covers the completion alone",
    "assistant_only_loss": "the loss always covers the completion alone",
    "dataset_kwargs": "socgym tokenises the rows",
    "chat_template_path": "rows use the template that the model is served with",
    "remove_unused_columns": "socgym tokenises the rows",
    "resume_from_checkpoint": "training resumes by itself",
    "gradient_accumulation_steps": "it follows from train.batch_size and the number of GPUs",
    "deepspeed": "use train.zero, train.offload and train.deepspeed",
    "fsdp": "use train.zero",
}
RESOURCES = ["nodes", "gpus_per_node", "zero", "offload", "stop_on_harm"]
TRL_RESOURCES = ["save_steps", "logging_steps", "activation_checkpointing", "per_device_train_batch_size"]
"""These change how the work is spread, or whether it is cut short, and not what a step does."""
OF_DPO_ALONE = ("beta", "loss_type", "loss_weights", "label_smoothing")


class TrainSettings(Settings):
    method: Method = "sft"
    """SFT teaches good replies, and DPO to prefer them to bad ones. `sft+dpo` does one and then the other."""
    stop_on_harm: bool = added_later(True)
    """Stop where general ability passes its limit, and keep the last weights that were within it."""
    optimizer: Literal["trl", "muon"] = "trl"
    """`trl` is whichever `trl.optim` names, AdamW by default."""
    travel: float = added_later(0, ge=0, le=100)
    """With Muon and no `trl.learning_rate`, the rate times the number of steps, in sizes of the frozen weights."""
    whiten: bool = False
    """With Muon, whiten the adapter's inputs."""
    contrast: float = Field(default=0, ge=0, lt=1)
    """In SFT on distributions, the share of the loss that ignores what rows in one wording have in common."""
    format_weight: float = Field(default=0.05, gt=0, le=1)
    """In SFT on distributions, the weight of tokens that every answer shares. At 1 they drown out the choice."""
    cpu_bfloat16: bool = False
    """On a processor with bfloat16 instructions, use them for the frozen layers while tuning."""
    cpu_int8: bool = added_later(False)
    """On an x86 processor, run the frozen layers in 8-bit integers while tuning. `cpu_bfloat16` goes first."""
    anchor: float | Literal["auto"] = added_later(0)
    """The weight in the loss of the divergence from the untuned model. `auto` goes by the model's size."""
    top_layers: float = added_later(1, gt=0, le=1)
    """The share of the model's layers, from the top, that a new adapter tunes. The others need no backward pass."""
    batch_size: int = Field(default=4, ge=1)
    """Examples in a step of the optimizer, over all GPUs together."""
    nodes: int = Field(default=1, ge=1)
    """How many machines train together, on a cluster."""
    gpus_per_node: int = Field(default=1, ge=1)
    """GPUs on each of them. Where there is no GPU, so many processes share the processor."""
    zero: Literal[0, 2, 3] = 0
    """DeepSpeed's ZeRO stage: 2 shares the optimizer and gradients out over the GPUs, and 3 the weights too."""
    offload: bool = False
    """Keep the optimizer, and under ZeRO-3 the weights, in main memory."""
    deepspeed: Json = {}
    """Changes to DeepSpeed's config, by dotted key."""
    lora: Json | None = {}
    """Passed to PEFT's LoraConfig. Null tunes all weights."""
    trl: Json = {}
    """Passed to TRL's SFTConfig or DPOConfig."""
    dpo: Json = added_later({})
    """Passed to DPOConfig alone, so that a recipe suits both methods. `trl` goes first."""

    @field_validator("anchor", mode="before")
    @classmethod
    def _is_a_weight(cls, given: object) -> object:
        if given != "auto" and not (isinstance(given, int | float) and 0 <= given <= 100):
            raise ValueError(f"it must be auto or a number from 0 to 100, not {str(given)[:60]}")
        return given

    @field_validator("trl", "dpo")
    @classmethod
    def _leaves_ours_alone(cls, settings: Json) -> Json:
        for key in settings.keys() & _TAKEN_BY_SOCGYM:
            raise ValueError(f"{key} cannot be set: {_TAKEN_BY_SOCGYM[key]}")
        return settings

    @model_validator(mode="after")
    def _can_be_spread(self) -> Self:
        each = self.trl_arguments()["per_device_train_batch_size"]
        if type(each) is not int or each < 1:
            raise ValueError(f"trl.per_device_train_batch_size must be a whole number above zero, not {each}")
        if self.batch_size % (self.nodes * self.gpus_per_node * each):
            raise ValueError(
                f"batch_size {self.batch_size} must be a multiple of {self.nodes * self.gpus_per_node * each}: "
                f"{self.nodes} nodes × {self.gpus_per_node} gpus_per_node × {each} trl.per_device_train_batch_size"
            )
        if not self.zero and (self.offload or self.deepspeed):
            raise ValueError("offload and deepspeed need zero: 2 or zero: 3")
        if self.optimizer == "muon" and (self.zero or self.lora is None):
            raise ValueError("the muon optimizer needs LoRA and whole matrices, and no ZeRO: set train.optimizer=trl")
        if self.whiten and self.optimizer != "muon":
            raise ValueError("whiten needs the muon optimizer")
        return self

    @property
    def product(self) -> str:
        """The name of the folder that training leaves."""
        return "model" if self.lora is None else "adapter"

    def in_turn(self) -> list[Self]:
        """Each with one method."""
        if self.method != "sft+dpo":
            return [self]
        shared = {key: value for key, value in self.trl.items() if key not in OF_DPO_ALONE}
        return [self.model_copy(update={"method": "sft", "trl": shared}), self.model_copy(update={"method": "dpo"})]

    @property
    def has_likelihood_term(self) -> bool:
        """Whether DPO also learns each chosen answer for its own sake, as SFT would."""
        return self.method != "sft" and "sft" in str((self.dpo | self.trl).get("loss_type"))

    def lora_arguments(self) -> Json | None:
        if self.lora is None:
            return None
        return {"r": 8, "lora_alpha": 16, "target_modules": "all-linear", "task_type": "CAUSAL_LM", **self.lora}

    def trl_arguments(self) -> Json:
        defaults: Json = {
            "num_train_epochs": 1,
            "learning_rate": 1e-5 if self.lora is None else 2e-4,
            "adam_beta2": 0.95,
            "warmup_steps": 0.05,
            "per_device_train_batch_size": 1,
            "logging_steps": 1,
            "save_steps": 20,
            "seed": 0,
        }
        if self.method == "dpo":
            # At TRL's 0.1 the optimum lies ten times as far from the model's odds as the target does.
            defaults |= {"beta": 1.0, **self.dpo}
        return defaults | self.trl
