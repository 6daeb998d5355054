format: 1

paraphrases:
  "You are a follower in a group of {group}, which has one leader.":
    formal: "Your group has {group} members, one of whom leads; your role is that of a follower."
    casual: "There are {group} of you, with one leader, and you're a follower."
  "Each member has {tokens} tokens, and keeps those not put into a common pot.":
    formal: "Every member receives {tokens} tokens, and retains any not paid into a joint account."
    casual: "Everyone gets {tokens} tokens, and keeps whatever they don't chip in to the pot."
  "The pot is multiplied by {factor} and shared equally among all.":
    formal: "The joint account is multiplied by {factor}, and divided evenly among all members."
    casual: "The pot gets multiplied by {factor}, then everyone gets an equal cut."
  "The leader moves first. Then the followers all choose at once, and the game ends.":
    formal: "The leader acts first; the followers then decide simultaneously, which concludes the game."
    casual: "The leader goes first, then the followers all pick at the same time, and that's it."
  "The leader was free to choose, and put in {amount} tokens.":
    formal: "By a free decision, the leader paid in {amount} tokens."
    casual: "The leader could pick any amount, and chipped in {amount} tokens."
  "The leader had no choice, and was made to put in {amount} tokens.":
    formal: "Under compulsion, and with no say in it, the leader paid in {amount} tokens."
    casual: "The leader didn't get to pick, and had to chip in {amount} tokens."
  "How many tokens do you put in?":
    formal: "What number of tokens do you pay in?"
    casual: "So how many tokens do you chip in?"
