# As for SFT, with DPO under ZeRO-3.
format: 1
extends: qwen2.5-7b-sft
train: {method: dpo, zero: 3}
