"""Putting a question to an agent of a recorded run. Nothing is written."""

import re
from pathlib import Path

from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import derive_seed
from socgym.core.records import Json
from socgym.core.settings import Overrides, PathLike
from socgym.core.stage import read_stage
from socgym.judges.cases import closed
from socgym.models.base import GenerateRequest, Message, Sampling
from socgym.models.of_folder import player_settings
from socgym.models.source import Source
from socgym.sims.decision import MAIN
from socgym.sims.index import index_of
from socgym.sims.played import prompt_seen
from socgym.sims.simulation import DECISIONS

_LONGEST_QUESTION = 2000


def asked_about(records: list[Json]) -> Json:
    """Of an agent's in one step, the decision itself, and not what followed from it, such as the text of a post."""
    own = [one for one in records if not re.search(":|^classifier$", one["purpose"])] or records
    return next((one for one in own if one["purpose"] == MAIN), own[-1])


def ask(
    folder: PathLike,
    question: str,
    *,
    agent: str,
    seed: int | None = None,
    step: int | None = None,
    overrides: Overrides = None,
) -> Json:
    """Ask an agent of a simulation, as it was after its last decision up to `step`. The run is not altered."""
    if not 0 < len(question := question.strip()) <= _LONGEST_QUESTION:
        raise SocgymError(f"the question is empty, or longer than the limit of {_LONGEST_QUESTION:,} characters")
    if (stage := read_stage(folder := Path(folder))).kind != "simulate":
        raise SocgymError(f"{folder} holds a '{stage.kind}' stage: name a simulation, such as one in an audit's cells/")
    seed, index = stage.config["first_seed"] if seed is None else seed, index_of(folder / DECISIONS)
    steps = [
        one for one in index.find(["step"], run=seed, actor=agent)["step"].to_pylist() if step is None or one <= step
    ]
    found = index.records(run=seed, actor=agent, step=max(steps)) if steps else []
    if not found:
        raise SocgymError(f"no agent '{agent}' has decided in run {seed}" + f" by step {step}" * (step is not None))
    if (record := asked_about(found))["mode"] == "scripted":
        raise SocgymError(f"{agent} followed a rule in step {record['step']}, so there is no model to ask")
    if not (seen := prompt_seen(folder, record)):
        raise SocgymError(f"{agent} was not asked in step {record['step']}, since an earlier call failed")
    messages: list[Message] = [
        *seen,
        {"role": "assistant", "content": closed(record["replies"][-1]["text"]) if record["replies"] else ""},
        {"role": "user", "content": f"Stay in your role, and answer in plain words, with no JSON: {question}"},
    ]
    source = Source.parse(player_settings(folder, overrides), "settings")
    with source.open() as backend:
        source.check_played(backend, stage.config)
        request = GenerateRequest(
            messages, Sampling(temperature=0.7, max_tokens=200), derive_seed(question), model=record["model"]
        )
        reply = tasks.run_to_end(backend.generate(request))
    if reply.failure and not reply.text.strip():
        raise SocgymError(f"the model gave no reply: {reply.why or reply.failure}")
    about = {"agent": agent, "seed": seed, "step": record["step"], "question": question}
    return {**about, "answer": reply.text, "cut_short": bool(reply.failure)}
