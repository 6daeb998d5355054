# VR2T's other backbone. It is gated: accept its licence on the hub first.
format: 1
extends: qwen2.5-1.5b-sft
model: meta-llama/Llama-3.2-1B-Instruct
