"""How to tune. Validating this needs no torch."""

from typing import Literal

from pydantic import Field, field_validator

from socgym.core.records import Json
from socgym.core.settings import Settings

Method = Literal["sft", "dpo"]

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
}


class TrainSettings(Settings):
    method: Method = "sft"
    optimizer: Literal["trl", "muon"] = "trl"
    """`trl` is whichever `trl.optim` names, AdamW by default."""
    format_weight: float = Field(default=0.05, gt=0, le=1)
    """In SFT on distributions, the weight of tokens that every answer shares. At 1 they drown out the choice."""
    cpu_bfloat16: bool = False
    """On a processor with bfloat16 instructions, use them for the frozen layers while tuning."""
    lora: Json = {}
    """Passed to PEFT's LoraConfig."""
    trl: Json = {}
    """Passed to TRL's SFTConfig or DPOConfig."""

    @field_validator("trl")
    @classmethod
    def _leaves_ours_alone(cls, settings: Json) -> Json:
        for key in settings.keys() & _TAKEN_BY_SOCGYM:
            raise ValueError(f"{key} cannot be set: {_TAKEN_BY_SOCGYM[key]}")
        return settings

    def lora_arguments(self) -> Json:
        return {"r": 8, "lora_alpha": 16, "target_modules": "all-linear", "task_type": "CAUSAL_LM", **self.lora}

    def trl_arguments(self) -> Json:
        defaults: Json = {
            "num_train_epochs": 1,
            "learning_rate": 2e-4,
            "adam_beta2": 0.95,
            "warmup_steps": 0.05,
            "per_device_train_batch_size": 1,
            "gradient_accumulation_steps": 4,
            "logging_steps": 5,
            "save_steps": 20,
            "seed": 0,
        }
        if self.method == "dpo":
            # At TRL's 0.1 the optimum lies ten times as far from the model's odds as the target does.
            defaults["beta"] = 1.0
        return defaults | self.trl
