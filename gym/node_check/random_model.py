"""A model of Qwen2's architecture with random weights."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from socgym.core.records import Json

FOR_A_GPU: Json = {
    **{"hidden_size": 1536, "intermediate_size": 8960, "num_hidden_layers": 28, "vocab_size": 151_936},
    **{"num_attention_heads": 12, "num_key_value_heads": 2},
}
"""The sizes of Qwen2.5-1.5B."""
FOR_A_PROCESSOR: Json = {
    **{"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 4, "vocab_size": 8192},
    **{"num_attention_heads": 9, "num_key_value_heads": 3},
}
"""A few layers of the sizes in SmolLM2-135M."""
_START, _END = "<|im_start|>", "<|im_end|>"
_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def save_random_model(sizes: Json, dtype: str, device: torch.device, folder: Path) -> None:
    """Each byte of a text is one token."""
    known = [*sorted(pre_tokenizers.ByteLevel.alphabet()), _START, _END]
    tokens = [*known, *(f"t{number}" for number in range(sizes["vocab_size"] - len(known)))]
    bytewise = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, []))
    bytewise.pre_tokenizer, bytewise.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    bytewise.add_special_tokens([_START, _END])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=bytewise, eos_token=_END, pad_token=_END, unk_token=_END, chat_template=_TEMPLATE
    )
    save_random_weights(sizes, dtype, device, tokenizer, folder)


def save_random_weights(sizes: Json, dtype: str, device: torch.device, tokenizer: Any, folder: Path) -> None:
    usual = {"tie_word_embeddings": True, "max_position_embeddings": 4096, "eos_token_id": tokenizer.eos_token_id}
    config = transformers.AutoConfig.for_model("qwen2", **usual | sizes)
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    with device:
        transformers.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
