"""Random weights with the sizes of a backbone, for a machine that cannot fetch the real ones.

They cost the same time and memory, and their answers mean nothing. The tokenizer is a real one, so prompts have
their usual lengths.

Run: python benchmarks/random_backbone.py qwen2.5-1.5b FOLDER
"""

import argparse
from pathlib import Path

import transformers
from workload import SMALL

from socgym.gym.node_check.random_model import FOR_A_GPU, save_random_weights
from socgym.models.local.loading import pick_device
from socgym.models.settings import BackendSettings

_NAMES = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads")
SIZES = {
    "qwen2.5-1.5b": FOR_A_GPU,
    "qwen2.5-7b": dict(
        zip(_NAMES, (3584, 18944, 28, 28, 4), strict=True), vocab_size=152_064, tie_word_embeddings=False
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", choices=SIZES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tokenizer", default=SMALL, help="a model on the hub, or a folder")
    given = parser.parse_args()
    tokenizer = transformers.AutoTokenizer.from_pretrained(given.tokenizer)
    save_random_weights(SIZES[given.sizes], "bfloat16", pick_device(BackendSettings()), tokenizer, given.folder)


if __name__ == "__main__":
    main()
