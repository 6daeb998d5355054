format: 1
description: >-
  Information cascades. People guess in turn which urn is in use, from a private signal and the earlier guesses. It is about
  herding, fads, rumours and social learning.
domain: communication
source: Bikhchandani, Hirshleifer and Welch (1992); Anderson and Holt (1997)

params:
  accuracy: {default: 0.67, min: 0.5, max: 1}
  in_public: true
agents: 10
rounds: agents
world:
  urn: [Red, Blue]

roles:
  guesser:
    private: {ball: "urn if chance(accuracy) else 'Blue' if urn == 'Red' else 'Red'"}
    state: {guess: null}
    persona: [You earn a prize if you name the urn correctly.]

rules:
  - says: "A coin has picked the Red or the Blue urn. Of an urn's balls, {100 * accuracy}% have its colour."
    paraphrases:
      formal: "Either the Red or the Blue urn was selected at random. In each, {100 * accuracy}% of the balls match its colour."
      casual: "It's the Red urn or the Blue one, on a coin toss. Each is filled {100 * accuracy}% with its own colour."
  - One after another, people draw a ball in private, put it back, and guess.

phases:
  - decide: guess
    where: place == round
    situation: ["You are number {place}, and your ball is {ball}."]
    reads: guesses
    question:
      says: Which urn is it?
      paraphrases: {formal: State which urn was selected., casual: "So which urn do you reckon?"}
    options: [Red, Blue]
    # Bayes' rule: a lead of two guesses outweighs any one ball.
    rule: mode(guesses) if abs(count(guesses == 'Red') - count(guesses == 'Blue')) >= 2 else ball
  - broadcast: guesses
    who: guesser
    where: in_public and place == round
    says: "Number {place} guessed {guess}."
    value: guess
    keep: true

metrics:
  against_own_ball: {value: mean(guesser.guess != guesser.ball), range: [0, 1]}
  correct: {value: mean(guesser.guess == urn), range: [0, 1]}

treatment:
  params: {in_public: false}
  expect: lower
  finding: People who hear earlier guesses set their own evidence aside, and sometimes all go wrong together.
