# The whole loop on the prisoner's dilemma, for two processor cores.
format: 1
extends: [recipes/default, backbones/smollm2-135m]
suite: demo
collect:
  temperature: 10
  settings:
    persona: {opponent: random, rounds: 4}
    short: {opponent: random, rounds: 4, persona: {}}
    long: {opponent: random, rounds: 6, persona: {}}
rows: {persona_share: 0}  # learning a persona takes more rows than fit the demo's time
