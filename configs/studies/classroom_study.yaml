# The deductive study of the S-Researcher paper, at a small size and with synthetic students.
# For your own survey, set params.profiles.table, and remove agents and class_size.
format: 1
question: Which best explains who gets a teacher's attention, speaking up, grades or family status?
paradigm: deductive
reasons: ["There are three rival hypotheses, and each predicts a ranking of students that can be set against the observed one."]
model: HuggingFaceTB/SmolLM2-135M-Instruct

scenario: classroom
params: {agents: 24, class_size: 6, rounds: 4, hypotheses: [expression]}
outcome: rho
margin: 0.1
groups:
  expression: {}
  merit: {params.hypotheses: [merit]}
  elite: {params.hypotheses: [elite]}
seeds: 8
rank: highest

tests:
  - {asks: "Does any hypothesis fit the observed attention?", against: 0}
  - {asks: "Do the others fit worse than speaking up?", control: expression, method: paired_t}
claim:
  statement: Attention fits the observed one better when teachers see speaking than when they see family status.
  contrast: [expression, elite]
audit: {perturbations: [question_style, paraphrase]}
