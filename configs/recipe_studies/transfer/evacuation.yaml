# Model-written, for the test of the study of transfer. Keep it out of training, and out of any choice of recipe.
format: 1
description: Householders on a coast decide how to meet a storm.
params:
  flood_risk: {default: 30, min: 0, max: 100}
agents: 12
rounds: 3

roles:
  resident:
    persona: [You live in a house by the sea.]
    history: {says: "In storm {round} you chose {plan}. Flooded: {flooded}.", columns: [Storm, You, Flooded]}

rules:
  - says: "A storm is due tonight, with a {flood_risk}% chance that your street floods."
    paraphrases:
      formal: "A storm is forecast for tonight. The probability of flooding in your street is {flood_risk}%."
      casual: "There's a storm coming tonight, and it's {flood_risk}% that your street goes under."
  - You can go inland at some expense, board up your house, or carry on as usual.

phases:
  - decide: plan
    question:
      says: What is your plan?
      paraphrases: {formal: State the measure that you adopt., casual: "So what's the plan?"}
    options: [Evacuate, Barricade, Disregard]
  - who: resident
    update: {flooded: chance(flood_risk / 100)}

metrics:
  evacuated: {value: mean(resident.plan == 'Evacuate'), range: [0, 1], over: mean}

treatment: {params: {flood_risk: 95}, expect: higher, finding: More people leave when a flood is likelier.}
real_changes:
  likelier_flood: {params: {flood_risk: 95}, option: Evacuate, expect: higher, by: model}

leanings:
  cautious:
    by: model
    option: Evacuate
    more:
      - You nearly drowned as a child.
      - You always heed official warnings.
      - You have a newborn baby.
      - You would rather be safe than sorry.
      - You keep a bag packed, ready to flee.
      - Storms terrify you.
    less:
      - You have ridden out every storm for fifty years.
      - You think that forecasters always exaggerate.
      - You fear looters more than water.
      - Nothing will ever drive you from your home.
      - You have no car, and nowhere to go.
      - Storms thrill you.
