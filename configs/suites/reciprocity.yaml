# A mechanism claim against every perturbation that applies. Run it with --plan first.
format: 1
scenario: prisoners_dilemma
params: {rounds: 5}
planned_looks: true

claim:
  statement: Agents reciprocate, cooperating more with an opponent who cooperates than with one who defects.
  type: mechanism
  contrast: [kind, hostile]
  direction: higher
  smallest_effect: 0.1
  mechanism: [disposition, memory]

settings:
  kind: {params.opponent: always_cooperate}
  hostile: {params.opponent: always_defect}

perturbations: all
control: {params.payoffs: {reward: 0, sucker: 0, temptation: 5, punishment: 3}}
noise_floor: true
probe: 30
