# The abductive study of the S-Researcher paper, at a small size. The paper has 100 followers in each condition.
format: 1
question: Why do followers give after a leader, for the amount or for the intent?
paradigm: abductive
reasons: ["A leader's gift shows both an amount and good will. Forcing the gift keeps the amount and removes the will."]
model: HuggingFaceTB/SmolLM2-135M-Instruct

scenario: public_goods
params: {agents: 20}
outcome: contribution
margin: 1
factors:
  leader:
    2: {params.amounts: [2]}
    5: {params.amounts: [5]}
    8: {params.amounts: [8]}
  mechanism:
    voluntary: {params.mechanisms: [voluntary]}
    forced: {params.mechanisms: [forced]}
power: {pilot: 5, most: 40}
# To compare with your own experiment, a row for each follower, with leader, mechanism and contribution:
# people: {table: followers.csv}

tests:
  - {asks: "Do the amount and the intent matter, alone or together?"}
  - {asks: "How far does each of the leader's tokens move a follower?", group: mechanism, control: voluntary, predictors: [leader]}
claim:
  statement: Followers give more after a leader who chose to give 8 than after one who chose to give 2.
  type: mechanism
  contrast: [8+voluntary, 2+voluntary]
audit: {perturbations: [instruction_order, question_style, paraphrase]}
