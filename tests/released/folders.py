"""Run folders as a release wrote them. `python -m tests.released.folders NAME` stores today's beside the others."""

import json
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

from socgym import gym
from socgym.core.activity import ACTIVITY

RESULTS = "results.json"
_FREE = {"mode": "free", "params.rounds": 3}
_AUDIT = {"seeds": 3, "params.rounds": 4, "held_out": {}}
_STUDY = {"seeds": 3, "params.agents": 12, "audit.perturbations": ["question_style"]}


def give_commands():
    """In the current folder. Given again, they read what is there."""
    return {
        "simulate": gym.simulate("prisoners_dilemma", "scripted:random", "game", seeds=3, overrides=_FREE),
        "import": gym.import_logs("chats.jsonl", "chats"),
        "judge": gym.judge("game"),
        "audit": gym.audit("demo", "scripted:first", "audit", overrides=_AUDIT),
        "study": gym.study("public_goods_study", "study", model="scripted:random", consent=True, overrides=_STUDY),
    }


def _store(archive):
    gym.new(None, "draft", start_from="jury")
    turns = [{"role": "user", "content": "Share or keep?"}, {"role": "assistant", "content": "Share."}]
    Path("chats.jsonl").write_text(json.dumps({"messages": turns}) + "\n")
    give_commands()
    first = json.loads(Path("game/judge/judgements.jsonl").read_text().splitlines()[0])
    Path("review.csv").write_text(f"id,grade\n{first['id']},drop\n")
    gym.review("game", load="review.csv", reviewer="test")
    Path(RESULTS).write_text(json.dumps(give_commands()))
    with tarfile.open(archive, "w:xz") as stored:
        for path in sorted(Path().rglob("*.*")):
            if path.is_file() and path.name != ACTIVITY and path.suffix not in (".html", ".pdf", ".tex", ".svg"):
                stored.add(path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        _store(Path(__file__).with_name(f"{sys.argv[1]}.tar.xz"))
