# The second experiment of TRAILS: the same payoffs as a game, as a moral choice and as a risk.
format: 1
extends: trails_persona

perturbations: [framing]
