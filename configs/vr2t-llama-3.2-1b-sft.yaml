# As for Qwen2.5-1.5B, on Llama-3.2-1B.
format: 1
extends: [vr2t-qwen2.5-1.5b-sft, backbones/llama-3.2-1b]
