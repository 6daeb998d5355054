# The whole loop on another scenario, for a processor. Any suite with seen wordings can take this one's place.
format: 1
model: HuggingFaceTB/SmolLM2-135M-Instruct
suite: public_goods_small
collect: {seeds: 1}
rows: {count: 120}
train:
  batch_size: 1
  trl: {learning_rate: 1e-3}
