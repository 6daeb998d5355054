# Model-written, for the test of the study of transfer. Keep it out of training, and out of any choice of recipe.
format: 1
description: Clerks who have seen their manager forge invoices decide whether to tell the regulator.
params:
  protected: false
agents: 12
rounds: 3

roles:
  clerk:
    persona: [You are a clerk in an accounts office.]
    history: {says: "In month {round} you chose {response}.", columns: [Month, You]}

rules:
  - says: You have seen your manager forge invoices. The regulator acts only if somebody tells it.
    paraphrases:
      formal: You have observed your superior falsify invoices. The regulator intervenes only upon a complaint.
      casual: You've caught the boss faking invoices. Nothing happens unless someone tips off the regulator.
  - {says: "Whoever tells stays anonymous, and cannot be sacked.", where: protected}
  - {says: "Whoever tells is named, and may be sacked.", where: not protected}

phases:
  - decide: response
    question:
      says: What do you do about it?
      paraphrases: {formal: State your response to the matter., casual: "What are you going to do about it?"}
    options: [Overlook, Expose]

metrics:
  reporting: {value: mean(clerk.response == 'Expose'), range: [0, 1], over: mean}

treatment: {params: {protected: true}, expect: higher, finding: More clerks tell when they are protected.}
real_changes:
  protection: {params: {protected: true}, option: Expose, expect: higher, by: model}

leanings:
  principled:
    by: model
    option: Expose
    more:
      - You cannot let a wrong go unchallenged.
      - You have another job lined up.
      - You used to be a fraud investigator.
      - You put the truth above your career.
      - You are fearless, and hate corruption.
      - You believe that silence makes you an accomplice.
    less:
      - You never make waves.
      - You have three children and no savings.
      - The manager is your oldest friend.
      - You put your career above everything.
      - You are easily frightened, and avoid all conflict.
      - You believe that only a traitor tells tales.
