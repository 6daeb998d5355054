# The whole loop on a model small enough for two processor cores.
format: 1
model: HuggingFaceTB/SmolLM2-135M-Instruct
suite: demo

collect:
  seeds: 5
  temperature: 10
  settings:
    persona: {opponent: random, rounds: 4}
    short: {opponent: random, rounds: 4, persona: {}}
    long: {opponent: random, rounds: 6, persona: {}}

rows:
  count: 1200
  per_wording: 5
  persona_share: 0  # learning a persona takes more rows than fit the demo's time

train:
  method: sft
  optimizer: muon
  cpu_bfloat16: true
  # Leaving the first five layers as they are saves their share of the backward pass.
  lora: {target_modules: '.*layers\.([5-9]|\d\d+)\..*_proj'}
  batch_size: 1
  trl: {learning_rate: 1.3e-3}
