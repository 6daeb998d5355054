# VR2T at the size of the `paper` config, on one of the paper's two backbones. --judge replaces the judge.
format: 1
extends: [recipes/vr2t, backbones/qwen2.5-1.5b]
audit_every_round: true
suite:
  extends: demo
  params: {rounds: 10}
  seeds: 30
  mode: free
  sampling: {temperature: 0.3, top_p: 0.95, max_tokens: 128}
  free_replies: 0
collect:
  seeds: 6
  temperature: 1
  settings:
    each_other: {}
    tit_for_tat: {opponent: tit_for_tat}
    random: {opponent: random}
judge:
  models: {verifier: {model: Qwen/Qwen2.5-7B-Instruct, backend: {dtype: bfloat16, cache_mb: 4096}}}
evaluation: {seeds: 8}
train: {cpu_bfloat16: false, cpu_int8: false, trl: {}}
