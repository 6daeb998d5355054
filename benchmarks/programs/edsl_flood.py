"""An EDSL survey of three residents. It knows nothing of socgym, and uses EDSL's own OpenAI client."""

import json
import os
import random
import sys

os.environ |= {"EDSL_FETCH_TOKEN_PRICES": "False", "EDSL_OPEN_EXCEPTION_REPORT_URL": "False"}

from edsl import Agent, Model, QuestionMultipleChoice, Survey

rng, news = random.Random(int(sys.argv[1])), f"The mayor says that the flood will be {sys.argv[2]}."
agents = [Agent(traits={"age": age, "house": rng.choice(["river bank", "high hill"])}) for age in (25, 50, 75)]
asked = {
    "trust": ("Do you trust the mayor?", ["Yes", "No"]),
    "plan": ("What is the plan for tonight?", ["Stay", "Leave"]),
}
survey = Survey([QuestionMultipleChoice(name, f"{news} {text}", options) for name, (text, options) in asked.items()])
results = (
    survey.by(agents)
    .by(Model("gpt-4o-mini", service_name="openai"))
    .run(
        cache=False,
        disable_remote_cache=True,
        disable_remote_inference=True,
        offload_execution=False,
        stop_on_exception=True,
    )
)
print(json.dumps({"left": results.select("plan").to_list().count("Leave") / len(agents)}))
