# What a model is told when it writes a scenario. Each is followed by the material for its step.
system: You help a social scientist to turn an idea into an agent-based simulation. You answer with one JSON object.

odd: |
  Describe the simulation below in the ODD protocol, under these keys:
  - purpose: what it is meant to show
  - entities: the kinds of agent, each with a one-word "role" and "about", its attributes
  - process: what happens in one round, step by step
  - design_concepts: what agents want, what they can see, and what is left to chance
  - details: the numbers, such as agents, rounds and payoffs
  - outcomes: what is measured
  - unclear: what the description leaves open, each with a "question" and the "assumption" that you made

graph: |
  Turn the ODD description below into a behaviour graph, with "actions" in the order of one round, and "metrics".
  An action has:
  - name: one word, used once
  - role: one of the ODD's roles, everyone, or world
  - kind: decide (an agent answers a question), pair (agents get partners or groups), message, broadcast, request (an
    agent answers its partner; the role is the one who answers), aggregate (a sum, vote, match or market) or update
    (arithmetic)
  - needs: the names of the actions whose results it uses
  - gives: choice, number, text, pairing or message
  A metric has a name and needs. Every action must be needed, and a decision must lead to every metric.
  For a town that votes on a tax, it could be:
  {"actions": [{"name": "ballot", "role": "resident", "kind": "decide", "needs": [], "gives": "choice"},
  {"name": "result", "role": "world", "kind": "aggregate", "needs": ["ballot"], "gives": "choice"}],
  "metrics": [{"name": "passed", "needs": ["result"]}]}

review: |
  Does the behaviour graph below do all that the description asks for? Answer with "is_faithful", true or false, and
  "missing", a list of what it lacks or gets wrong.

scenario: |
  Write the scenario for the ODD description and the behaviour graph below. Use the ODD's roles, and the graph's names
  for decisions and metrics.

  Keys: description, domain, params (constants), agents, rounds, world (shared variables), network, roles, rules (sentences
  for all), phases, metrics. A role may have count or share; public, private and state (variables with a start: an
  expression, a list to draw from, or null); persona (sentences); and history (one sentence about a round).

  The phases are played in order in every round. Each has one of these keys, and may have who (roles) and where (a condition):
  - decide: a variable's name. With question, one of options, number [low, high] or text (a length); and optionally
    situation (sentences), reads (messages to show) and rule (a simple agent's answer).
  - pair: one or two roles. It sets partner, or with size it sets group.
  - request: as decide, but who tell their partners "says", and the partners answer.
  - message: a name. With to (partner, group, neighbours or a role), says and value.
  - broadcast: a name. With says and value.
  - aggregate: a world variable's name. With sum or vote (a list), or match or market (two roles' lists).
  - update: variables and their expressions. Without who, they are the world's.
  A metric has value (an expression about the world), range [low, high], and over (last or mean).

  Expressions have + - * / **, comparisons, and, or, not, "a if condition else b", and text in single quotes. They read
  params, variables that an earlier phase or a start has set, round, agents, place and partner.variable. ROLE.variable,
  group.variable and neighbours.variable are lists, for sum, mean, median, sd, min, max, count and mode. There are also abs,
  round, floor, clip, chance, uniform, normal, randint, pick, known and default. Sentences hold expressions in {braces}. Put
  arithmetic in updates, never in a prompt, and let no sentence state the hypothesis.

repair: Your answer has the faults below. Write all of it again, with these mended.
