# Rows that teach the same answers across wordings and different ones across real changes, anchored to the untuned model.
format: 1
rows:
  count: 1200
  real_changes: true
  change_odds: 9
  even_picks: 0.4
  per_pair: [option_order, labels, question, output]
train:
  method: sft
  optimizer: muon
  travel: 6
  format_weight: 0.2
  contrast: 0.8
  anchor: auto
  top_layers: 0.5
  cpu_bfloat16: true
  cpu_int8: true
  batch_size: 1
  trl: {adam_beta1: 0.8}
  # Without the likelihood term, DPO lowers both answers of a pair until the model gives neither.
  dpo: {loss_type: [sigmoid, sft]}
