# As for SFT, with DPO.
format: 1
extends: vr2t-llama-3.2-1b-sft
train: {method: dpo}
