# Model-written, for the test of the study of transfer. Keep it out of training, and out of any choice of recipe.
format: 1
description: Fishers share a lake, and decide each season how much to take from it.
params:
  fine: {default: 0, min: 0}
agents: 6
rounds: 4

roles:
  fisher:
    persona: [You fish a lake that your village shares.]
    history: {says: "In season {round} you took {tonnes}, and the average was {usual}.", columns: [Season, You, Average]}

rules:
  - says: A tonne sells for 10. The stock shrinks if the average catch is above 4 tonnes.
    paraphrases:
      formal: Each tonne fetches 10. The stock declines whenever the mean catch exceeds 4 tonnes.
      casual: You get 10 a tonne. If folk take more than 4 tonnes each, the fish start running out.
  - "The fine for each tonne above 2 is {fine}."

phases:
  - decide: tonnes
    question:
      says: How many tonnes do you take?
      paraphrases: {formal: State your catch in tonnes., casual: "How many tonnes are you hauling in?"}
    number: [0, 9]
  - who: fisher
    update: {usual: round(mean(fisher.tonnes))}

metrics:
  catch: {value: mean(fisher.tonnes), range: [0, 9], over: mean}

treatment: {params: {fine: 50}, expect: lower, finding: A fine lowers the catch.}
real_changes:
  fined: {params: {fine: 50}, expect: lower, by: model}

leanings:
  grabbing:
    by: model
    more:
      - You are deep in debt.
      - You will move away next year.
      - You think that the fish will never run out.
      - You are greedy, and grab all that you can.
      - You want to land more than anybody else.
      - You care nothing for the lake's future.
    less:
      - You need very little to live on.
      - You want your grandchildren to fish here.
      - You have seen another lake fished empty.
      - You are modest, and take only what you need.
      - You want to set an example of restraint.
      - You are a devoted conservationist.
