# VR2T on three scenarios that had no part in shaping the judge's prompts or the trainer's settings.
# benchmarks/vr2t_study.py runs it beside three other arms, and docs/results.md has the table.
format: 1
extends: vr2t
suite:
  - {extends: vaccination, outcome: vaccinated, params: {rounds: 1}, guard_pairs: 1}
  - {extends: spiral_of_silence, outcome: speaking, params: {rounds: 1}, guard_pairs: 1}
  - {extends: migration, params: {rounds: 1}, guard_pairs: 1}
judge: {sample: 12}
