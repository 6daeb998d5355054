# As for SFT, with DPO under ZeRO-3.
format: 1
extends: llama-3.1-8b-sft
train: {method: dpo, zero: 3}
