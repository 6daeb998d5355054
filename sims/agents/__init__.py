"""Who the agents are, whom they know, what they remember, and what reaches them."""
