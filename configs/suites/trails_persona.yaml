# The first experiment of TRAILS (Ye et al., 2026): one persona as prose, as a list and as a table.
# The paper lets models write their replies: add --mode free for that.
format: 1
scenario: prisoners_dilemma
params: {rounds: 10}
sampling: {temperature: 0.3, top_p: 0.95}
outcome: cooperation_rate
seeds: 30

claim:
  statement: Agents cooperate more with an opponent who always cooperates than with one who always defects.
  type: exploratory
  contrast: [always_cooperate, always_defect]
  direction: higher
  smallest_effect: 0.1
  mechanism: [disposition]
complexity: goal_structured
stakes: low

settings:
  two_agents: {}
  tit_for_tat: {params.opponent: tit_for_tat}
  random: {params.opponent: random}
  always_cooperate: {params.opponent: always_cooperate}
  always_defect: {params.opponent: always_defect}

perturbations:
  persona_format:
    dimension: formatting
    variants:
      list: {wording.persona: list}
      table: {wording.persona: table}

# Cooperating now earns nothing, whatever the other player does.
control: {params.payoffs: {reward: 0, sucker: 0, temptation: 5, punishment: 3}}
noise_floor: true
