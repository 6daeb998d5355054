# As for SFT, with DPO.
format: 1
extends: vr2t-qwen2.5-1.5b-sft
train: {method: dpo}
