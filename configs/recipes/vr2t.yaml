# The verifier, reasoner, refiner and tuner of YuLan-OneSim: a model judges free replies, and its refinements are learnt.
format: 1
rounds: 4
collect: {mode: free, seeds: 1}
judge:
  verifiers: [rules, model]
  refiner: model
  models:
    verifier: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct, backend: {cpu_bfloat16: true, cpu_int8: true, cache_mb: 2048}}
evaluation:
  mode: free
  judge: {verifiers: [rules, entailment]}
rows: {use: failures, wordings: logged, persona_share: 0, balance: false, per_wording: 1}
# So few rows need a strong anchor: at 3, the small model passed the limit on following instructions.
train:
  method: sft
  anchor: 10
  top_layers: 0.5
  cpu_bfloat16: true
  cpu_int8: true
  batch_size: 2
  trl: {learning_rate: 5e-4}
  # Without the likelihood term, pushing down bad reasons pushed down giving any.
  dpo: {beta: 0.1, loss_type: [sigmoid, sft]}
