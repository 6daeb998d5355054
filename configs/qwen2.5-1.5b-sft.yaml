# One of the two backbones that VR2T tunes, for four rounds on one GPU.
format: 1
extends: paper
backend: {dtype: bfloat16}
audit_every_round: true
rows: {validation: 0.1}
train: {method: sft, batch_size: 16}
