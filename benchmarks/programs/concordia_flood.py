"""Three Concordia agents hear a flood warning. It knows nothing of socgym, and uses Concordia's own OpenAI client."""

import json
import random
import sys

import numpy as np
from concordia.associative_memory.basic_associative_memory import AssociativeMemoryBank
from concordia.language_model.gpt_model import GptLanguageModel
from concordia.prefabs.entity import minimal
from concordia.typing.entity import choice_action_spec

rng, model, left = random.Random(int(sys.argv[1])), GptLanguageModel("gpt-5-mini"), []
for name in ("Ada", "Bo", "Cy"):
    params = {"name": name, "custom_instructions": f"Play {name}, of a river town.", "randomize_choices": False}
    agent = minimal.Entity(params=params).build(model, AssociativeMemoryBank(lambda text: np.ones(2)))
    agent.observe(f"{name}'s house stands {rng.choice(['on the river bank', 'on a high hill'])}.")
    agent.observe(f"The mayor says that the flood will be {sys.argv[2]}.")
    agent.act(choice_action_spec(call_to_action="Does {name} trust the mayor?", options=("Yes", "No")))
    plan = agent.act(choice_action_spec(call_to_action="What is the plan for tonight?", options=("Stay", "Leave")))
    left.append(plan == "Leave")
print(json.dumps({"left": sum(left) / len(left)}))
