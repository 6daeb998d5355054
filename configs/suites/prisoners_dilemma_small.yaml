format: 1
scenario: prisoners_dilemma
params: {rounds: 5}
seeds: 10
perturbations: [option_order]
