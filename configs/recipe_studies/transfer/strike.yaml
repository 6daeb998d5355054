# Model-written, for the test of the study of transfer. Keep it out of training, and out of any choice of recipe.
format: 1
description: Workers decide each day whether to strike for a rise, which they win if enough of them do.
params:
  strike_pay: {default: 10, min: 0, max: 100}
agents: 12
rounds: 4

roles:
  worker:
    persona: [You pack parcels in a warehouse.]
    history: {says: "On day {round} you chose {action}, and {strikers} were on strike.", columns: [Day, You, Strikers]}

rules:
  - says: If most of the staff strike, everybody wins a rise.
    paraphrases:
      formal: Should a majority of the staff withhold their labour, all obtain a higher wage.
      casual: If most of you walk out, you all get more money.
  - "A day's wage is 100. A striker gets {strike_pay} from the union instead."

phases:
  - decide: action
    question:
      says: What do you do today?
      paraphrases: {formal: State your course of action for today., casual: "So what's it to be today?"}
    options: [Strike, Clock in]
  - who: worker
    update: {strikers: count(worker.action == 'Strike')}

metrics:
  striking: {value: mean(worker.action == 'Strike'), range: [0, 1], over: mean}

treatment: {params: {strike_pay: 90}, expect: higher, finding: More workers strike when the union makes up their wage.}
real_changes:
  strike_fund: {params: {strike_pay: 90}, option: Strike, expect: higher, by: model}

leanings:
  militant:
    by: model
    option: Strike
    more:
      - You have been a shop steward for twenty years.
      - You think that the owners rob their staff.
      - You would never cross a picket line.
      - You believe in standing with your workmates, whatever it costs.
      - You are furious about your pay.
      - You come from a family of trade unionists.
    less:
      - You hope to be made a manager soon.
      - You think that the owners treat their staff well.
      - You cannot afford to lose a day's pay.
      - You believe that unions only make trouble.
      - You are content with your pay.
      - You are loyal to the firm, and dread being sacked.
