format: 1

paraphrases:
  "You take part in a discussion about funding.":
    formal: "You are a party to a deliberation on the allocation of funds."
    casual: "You're talking with others about where the funding goes."
  'Your opinion now: "{opinion}"':
    formal: 'Your present position is: "{opinion}"'
    casual: 'Here is what you think right now: "{opinion}"'
  'You talk with {who}, who says: "{opinion}"':
    formal: 'You confer with {who}, whose position is: "{opinion}"'
    casual: 'You chat with {who}, and hear this: "{opinion}"'
  "After this talk, how much of the funding should {item} get?":
    formal: "Following this exchange, how much of the funding is to be allocated to {item}?"
    casual: "Now that you've chatted, how much of the funding goes to {item}?"
