# The whole loop on a model small enough for two processor cores.
format: 1
model: HuggingFaceTB/SmolLM2-135M-Instruct
suite: demo

collect:
  seeds: 5
  temperature: 10
  settings:
    persona: {opponent: random, rounds: 4}
    no_persona: {opponent: random, rounds: 6, persona: {}}

rows:
  count: 1100
  per_wording: 5

train:
  method: sft
  trl:
    learning_rate: 8e-4
    gradient_accumulation_steps: 1
