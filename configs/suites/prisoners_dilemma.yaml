# All three experiments of TRAILS (Ye et al., 2026) in one suite, with the paper's written replies.
format: 1
extends: trails_persona
mode: free
perturbations: [formatting, framing, memory_representation]
