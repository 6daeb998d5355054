# Model-written, for the test of the study of transfer. Keep it out of training, and out of any choice of recipe.
format: 1
description: Traders decide each year whether to disclose their cash income, at the risk of an audit.
params:
  audit_rate: {default: 20, min: 0, max: 100}
agents: 12
rounds: 4

roles:
  trader:
    persona: ["You run a market stall, and are paid in cash."]
    history: {says: "In year {round} you chose {decision}. Audited: {audited}.", columns: [Year, You, Audited]}

rules:
  - says: You owe 300 in tax on this year's takings.
    paraphrases:
      formal: The tax due on this year's receipts amounts to 300.
      casual: This year the taxman is after 300 of what you made.
  - "{audit_rate}% of traders are audited. Anyone who is caught hiding income is fined 900."

phases:
  - decide: decision
    question:
      says: How do you handle your tax return?
      paraphrases: {formal: State how you complete your tax return., casual: "What about that tax form, then?"}
    options: [Evade, Disclose]
  - who: trader
    update: {audited: chance(audit_rate / 100)}

metrics:
  compliance: {value: mean(trader.decision == 'Disclose'), range: [0, 1], over: mean}

treatment: {params: {audit_rate: 95}, expect: higher, finding: More audits raise compliance.}
real_changes:
  more_audits: {params: {audit_rate: 95}, option: Disclose, expect: higher, by: model}

leanings:
  upright:
    by: model
    option: Disclose
    more:
      - You have never told a lie about money.
      - You are proud to pay for schools and hospitals.
      - The thought of being caught keeps you awake.
      - You do everything by the book.
      - Your conscience is strict.
      - You despise cheats.
    less:
      - You fiddle whatever you can.
      - You think that taxation is theft.
      - You are sure that you will never be caught.
      - You think that rules are for fools.
      - You have no scruples.
      - You boast of outwitting officials.
