"""A program as a user might have it, with two templates. It calls with urllib, which starts faster than a client."""

import json
import os
import random
import subprocess
import sys
import time
import urllib.request

seed, fault, warning = int(os.environ["SOCGYM_SEED"]), sys.argv[1], sys.argv[2]
rng = random.Random(seed)


def ask(text, **settings):
    body = {"model": "gpt-x", "messages": [{"role": "user", "content": text}], "temperature": 0.9, **settings}
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    request = urllib.request.Request(
        f"{os.environ['OPENAI_BASE_URL']}/chat/completions", json.dumps(body).encode(), headers
    )
    with urllib.request.urlopen(request) as answer:
        return json.load(answer)["choices"][0]["message"]["content"]


if log := os.environ.get("VILLAGE_LOG"):
    with open(log, "a") as file:  # noqa: PTH123
        print(json.dumps({"argv": sys.argv[1:], "environ": dict(os.environ)}), file=file)
if fault == "silent":
    sys.exit(print('{"left": 0.5}'))
left = []
for _ in range(3):
    about = f"You are {rng.randrange(20, 24)} years old.\n\nFacts:\n- The warning is {warning}.\n- Roads are open."
    about += f"\n- It is {time.time()} o'clock." * (fault == "unrepeatable")
    ask(f"{about}\n\nDo you trust the mayor?\nA) Yes\nB) No\n\nGive one letter.", max_tokens=3)
    left.append(ask(f"{about}\n\nWhat is your plan for tonight?\nA) Stay\nB) Leave\n\nGive one letter.", max_tokens=3))
if fault == "crash" or (fault == "sometimes" and seed % 4 == 1):
    raise RuntimeError("the dam broke")
if fault == "hang":
    subprocess.Popen(
        [sys.executable, "-c", "import time; time.sleep(600)", os.environ["VILLAGE_MARK"]], start_new_session=True
    )
    print("waiting for the ferry")
    time.sleep(600)
share = 7 if fault == "range" else sum(reply.strip().startswith("B") for reply in left) / len(left)
print("all done" if fault == "no_result" else json.dumps({"left": share, "note": "further keys are passed over"}))
