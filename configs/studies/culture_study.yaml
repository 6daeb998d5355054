# The inductive study of the S-Researcher paper, at a small size. The paper has 100 agents and 100 rounds.
format: 1
question: What patterns arise when neighbours can take up each other's culture?
paradigm: inductive
reasons: ["No outcome is predicted: the rule of meeting and the number of traits are swept, and patterns are looked for."]
model: HuggingFaceTB/SmolLM2-135M-Instruct

scenario: culture
params: {agents: 9, rounds: 8}
outcome: neighbour_similarity
margin: 0.05
factors:
  meetings:
    alike: {params.homophily: true}
    anyone: {params.homophily: false}
  params.traits: [3, 5]
seeds: 8

tests:
  - {asks: "Do neighbours grow alike?", time: round}
  - {asks: "Does the village keep its variety?", outcome: diversity, time: round}
  # With fewer traits, neighbours are more alike from the start.
  - {asks: "How does the final similarity depend on who meets? (Traits shift it by design.)"}
claim:
  statement: Neighbours end up more alike when anyone meets than when only the alike do.
  contrast: [anyone+5, alike+5]
audit: {perturbations: [option_order, paraphrase]}
