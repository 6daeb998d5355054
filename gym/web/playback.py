"""One run, round by round, and one agent in it."""

import json
import math
import threading
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import networkx as nx
import pyarrow as pa
import pyarrow.compute as pc
from fastapi import APIRouter, Response

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import Json, read_records
from socgym.core.stage import read_stage
from socgym.gym.web.charts import Palette, charts_of
from socgym.gym.web.pages import Form, Served, page
from socgym.gym.web.root import NotFound, Root, in_natural_order
from socgym.sims.decision import MAIN
from socgym.sims.index import Index, index_of
from socgym.sims.played import played_phrases, prompt_seen, rendered
from socgym.sims.simulation import DECISIONS, RUNS
from socgym.sims.wording.prompt import as_lines

routes = APIRouter()
SECONDS_TO_INDEX = 1.5
ROWS_A_PAGE = 50
_asking = threading.Lock()  # each question loads a model


def open_simulation(root: Root, path: str) -> tuple[Path, Json, Index]:
    if (stage := read_stage(folder := root.folder(path))).kind != "simulate":
        raise NotFound(f"'{path}' is not a simulation")
    return folder, stage.config, index_of(folder / DECISIONS, SECONDS_TO_INDEX)


def _seeds(config: Json, seed: int | None) -> tuple[range, int]:
    seeds = range(config["first_seed"], config["first_seed"] + config["seeds"])
    if seed is not None and seed not in seeds:
        raise NotFound(f"the seeds run from {seeds[0]} to {seeds[-1]}")
    return seeds, seeds[0] if seed is None else seed


@routes.get("/run")
def run(root: Served, path: str, seed: int | None = None, step: int | None = None, skip: int = 0) -> Response:
    folder, config, index = open_simulation(root, path)
    seeds, seed = _seeds(config, seed)
    ended = next((one for one in read_records(folder / RUNS) if one["run"] == seed), None)
    shown = {
        "path": root.name(folder),
        "config": config,
        "seeds": seeds,
        "seed": seed,
        "metrics": ended and ended["metrics"],
    }
    every = index.find(["step", "purpose", "answer", "number", "fallback", "by"], run=seed)
    if not (steps := sorted(pc.unique(every["step"]).to_pylist())):
        return page("run", root, steps=[], **shown)
    step = max((one for one in steps if step is not None and one <= step), default=steps[0])
    purposes = {one["values"]: one["counts"] for one in pc.value_counts(every["purpose"]).to_pylist()}
    purpose = MAIN if MAIN in purposes else max(purposes, key=purposes.__getitem__)
    main, now = every.filter(pc.field("purpose") == purpose), index.find(run=seed, step=step)
    palette = Palette(main)
    now = now.append_column("length", pc.utf8_length(now["actor"])).sort_by(
        [(key, "ascending") for key in ("length", "actor", "purpose")]
    )
    exhibits = ended["exhibits"] if ended else []
    places = next((one for one in exhibits if one["kind"] == "places"), None)
    return page(
        "run",
        root,
        steps=steps,
        step=step,
        decisions=now.slice(max(skip, 0), ROWS_A_PAGE).to_pylist(),
        count=len(now),
        fallbacks=pc.sum(every["fallback"]).as_py(),
        skip=max(skip, 0),
        page_size=ROWS_A_PAGE,
        palette=palette,
        world=places and _world(places, index.find(run=seed, purpose=purpose), step, palette),
        charts=charts_of(main, palette, exhibits, step),
        **shown,
    )


def _world(places: Json, decisions: pa.Table, step: int, palette: Palette) -> Json:
    latest = {row["actor"]: row for row in decisions.filter(pc.field("step") <= step).sort_by("step").to_pylist()}
    count, width = len(places["agents"]), places["width"]
    spots = (
        [((n % width + 0.5) * 100 / width, (n // width + 0.5) * 100 / width) for n in range(count)]
        if width
        else _spread_out(count, json.dumps(places["ties"]))
    )
    agents = []
    for name, (x, y) in zip(places["agents"], spots, strict=True):
        row = latest.get(name)
        colour, is_now = palette.of(row) if row else "#eef1f4", bool(row and row["step"] == step)
        agents.append({"name": name, "x": x, "y": y, "colour": colour, "is_now": is_now, "row": row})
    size = 47 / width if width else min(3.5, 22 / math.sqrt(count))
    return {
        "agents": agents,
        "is_grid": bool(width),
        "size": size,
        "ties": [(*spots[a], *spots[b]) for a, b in places["ties"]],
    }


@lru_cache(32)
def _spread_out(count: int, ties: str) -> list[tuple[float, float]]:
    graph: nx.Graph[int] = nx.empty_graph(count)
    graph.add_edges_from(json.loads(ties))
    return [(round(50 + 45 * x, 2), round(50 + 45 * y, 2)) for x, y in nx.spring_layout(graph, seed=0).values()]


@routes.get("/agent")
def agent(root: Served, path: str, seed: int, actor: str, step: int | None = None) -> Response:
    return _agent_page(root, path, seed, actor, step, None)


@routes.post("/agent")
def ask(root: Served, form: Form, path: str, seed: int, actor: str, step: int) -> Response:
    question = form.get("question", "")
    try:
        with _asking:
            said = gym.ask(root.folder(path), question, agent=actor, seed=seed, step=step)
    except SocgymError as error:
        said = {"question": question, "why": str(error)}
    return _agent_page(root, path, seed, actor, step, said)


def _agent_page(root: Root, path: str, seed: int, actor: str, step: int | None, said: Json | None) -> Response:
    folder, config, index = open_simulation(root, path)
    own = index.find(
        ["step", "purpose", "answer", "fallback", "by"], run=_seeds(config, seed)[1], actor=actor
    ).to_pylist()
    if not own:
        raise NotFound(f"'{actor}' has made no decision in this run")
    by_step = defaultdict(list)
    for row in sorted(own, key=lambda row: (row["step"], row["purpose"] != MAIN, in_natural_order(row["purpose"]))):
        by_step[row["step"]].append(row)
    step = max((one for one in by_step if step is None or one <= step), default=min(by_step))
    record = index.records(run=seed, actor=actor, step=step, purpose=by_step[step][0]["purpose"])[0]
    near = sorted(sorted(by_step, key=lambda one: abs(one - step))[:ROWS_A_PAGE])
    sections = _sections(folder, record, config)
    shown: Json = {"sections": sections, "rows": [row for one in near for row in by_step[one]], "said": said}
    shown |= {"rounds": (len(near), len(by_step)), "is_rule": record["mode"] == "scripted"}
    return page("agent", root, path=path, seed=seed, actor=actor, step=step, **shown)


def _sections(folder: Path, record: Json, config: Json) -> dict[str, str]:
    """The logged prompt in its parts or, if they no longer come out as they were sent, as a whole."""
    seen, phrases = prompt_seen(folder, record, SECONDS_TO_INDEX), played_phrases(folder)
    prompt = rendered(record, config, config["condition"]["wording"], phrases)
    return {"whole": "\n".join(as_lines(seen))} if seen and seen != prompt.messages else prompt.sections
