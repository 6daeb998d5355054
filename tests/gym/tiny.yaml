format: 1
model: given-by-the-test
suite:
  extends: demo
  params: {rounds: 4}
  seeds: 3
  free_replies: 1
  sampling: {max_tokens: 8}
collect:
  seeds: 1
  settings: {random: {opponent: random}}
rows: {count: 12}
train:
  batch_size: 1
  stop_on_harm: false
  trl: {learning_rate: 1e-2, save_steps: 1}
