import json
import re

from socgym import gym
from socgym.core.records import read_records
from socgym.judges.importing.stage import imported_replies
from tests.mock_server import completion

CRITERIA = ("persona", "history", "rules", "reason", "plausibility")
MENDED = '{"action": "Defect", "reason": "They hurt me."}'


def reply_in(body):
    return json.loads(re.search(r"The agent's reply: (.*)", body["messages"][-1]["content"])[1])


def role_of(body):
    first = body["messages"][0]["content"]
    return (
        "verifier" if first.startswith("You grade") else "reasoner" if first.startswith("You diagnose") else "refiner"
    )


def grades(**low):
    return json.dumps(dict.fromkeys(CRITERIA, 5) | low)


def judge_that(grade, diagnosis='{"failure": "implausible", "explanation": "Nobody talks so."}', mended=MENDED):
    """`grade(reply text)` gives the verifier's words."""

    def answer(body):
        role = role_of(body)
        return completion(grade(reply_in(body)) if role == "verifier" else diagnosis if role == "reasoner" else mended)

    return answer


def dislikes(word):
    return lambda text: grades(plausibility=2) if word in text else grades()


def served(server, role="verifier", under="judge", name="judge", check=0):
    model = {"model": f"openai:{name}", "backend": {"base_url": server.url}}
    return {f"{under}.models.{role}": model, f"{under}.check": check}


def imported(folder, replies):
    folder.mkdir(exist_ok=True)
    rows = [{"prompt": f"Question {number}?", "response": reply} for number, reply in enumerate(replies)]
    (folder / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    gym.import_logs(folder / "log.jsonl", folder / "run")
    return folder / "run"


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def brought_in(folder, content, name="log", **options):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    result = gym.import_logs(folder / name, folder / "run", **options)
    return result, list(imported_replies(folder / "run"))


def reasons(result):
    return {skip["why"].split(":")[0]: skip["count"] for skip in result["skips"]}


def simulated(folder, seeds=2):
    """Its reasons are `Scripted text: N%.`"""
    gym.simulate(
        "prisoners_dilemma", "scripted:random", folder, seeds=seeds, overrides={"mode": "free", "params.rounds": 4}
    )
    return folder


def judgements(folder):
    return list(read_records(folder / "judge/judgements.jsonl"))
