# The whole loop on a model small enough for two processor cores.
format: 1
model: HuggingFaceTB/SmolLM2-135M-Instruct
suite: demo

collect:
  seeds: 3
  temperature: 4
  settings:
    random: {opponent: random}
    random_no_persona: {opponent: random, persona: {}}
    each_other_no_persona: {persona: {}}

rows:
  count: 800

train:
  method: sft
  trl:
    learning_rate: 1e-3
