"""A training step with the frozen layers in 8-bit integers, beside float32, and how far the gradient turns.

Run: python benchmarks/int8.py [MODEL]
"""

import sys
import time

import torch
from peft import LoraConfig, get_peft_model

from socgym.models.local.chat import Chat
from socgym.models.local.files import find_model
from socgym.models.local.loading import load_weights
from socgym.models.local.memory import release_memory
from socgym.models.local.packed_linear import pack_frozen_layers
from socgym.trainers.anchor import material
from socgym.trainers.lora_targets import lower_layers

TOKENS, ANSWER, STEPS = 400, 16, 2


def step(name: str, *, in_8_bits: bool) -> tuple[float, torch.Tensor]:
    files = find_model(name, None)
    tokens = torch.tensor([Chat(files).tokenizer(" ".join(material()["texts"]))["input_ids"][:TOKENS]])
    base = load_weights(files, "float32")
    torch.manual_seed(0)
    model = get_peft_model(base, LoraConfig(target_modules="all-linear", exclude_modules=lower_layers(base, 0.5)))
    pack_frozen_layers(base.base_model, training=True, allow_int8=in_8_bits)
    seconds = []
    for _ in range(STEPS):
        began = time.process_time()
        logits = model(input_ids=tokens[:, :-1], logits_to_keep=ANSWER, use_cache=False).logits[0]
        torch.nn.functional.cross_entropy(logits, tokens[0, -ANSWER:]).backward()
        seconds.append(time.process_time() - began)
    return min(seconds), torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.requires_grad])


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct"
    slow, exact = step(name, in_8_bits=False)
    release_memory()
    quick, rounded = step(name, in_8_bits=True)
    cosine = torch.cosine_similarity(exact, rounded, 0)
    print("| Model | Core-seconds in 8 bits | In float32 | Ratio | Cosine of the gradients |\n|---|---|---|---|---|")
    print(f"| {name} | {quick:.2f} | {slow:.2f} | {slow / quick:.1f}× | {cosine:.3f} |")


if __name__ == "__main__":
    main()
