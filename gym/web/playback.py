"""One run, round by round, and one agent in it."""

from collections import defaultdict
from pathlib import Path

import pyarrow.compute as pc
from fastapi import APIRouter, Response

from socgym.core.records import Json, read_records
from socgym.core.stage import read_stage
from socgym.gym.api.ask import asked_about
from socgym.gym.web.charts import charts_of, kinds_of
from socgym.gym.web.pages import Form, Served, page
from socgym.gym.web.questions import answer_to
from socgym.gym.web.root import NotFound, Root, in_natural_order
from socgym.gym.web.world import traits_of, world_of
from socgym.sims.decision import MAIN
from socgym.sims.index import Index, index_of
from socgym.sims.played import played_phrases, prompt_seen, rendered
from socgym.sims.simulation import DECISIONS, RUNS
from socgym.sims.wording.prompt import as_lines

routes = APIRouter()
SECONDS_TO_INDEX = 1.5
ROWS_A_PAGE = 50
_CHARTED = ["step", "purpose", "name", "is_text", "question", "options", "role", "answer", "number", "fallback", "by"]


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
    every = index.find(_CHARTED, run=seed)
    if not (steps := sorted(pc.unique(every["step"]).to_pylist())):
        return page("run", root, steps=[], **shown)
    step = max((one for one in steps if step is not None and one <= step), default=steps[0])
    now = index.find(run=seed, step=step)
    now = now.append_column("length", pc.utf8_length(now["actor"])).sort_by(
        [(key, "ascending") for key in ("length", "actor", "purpose")]
    )
    exhibits = ended["exhibits"] if ended else []
    places, traits = (next((one for one in exhibits if one["kind"] == kind), None) for kind in ("places", "traits"))
    main = kinds_of(every)[0]
    world = places and world_of(places, index.find(run=seed, name=main), step)
    charts, not_charted = charts_of(every, exhibits, step)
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
        main=main,
        world=world,
        traits=world and traits and traits_of(traits, world, step),
        charts=charts,
        not_charted=not_charted,
        **shown,
    )


@routes.get("/agent")
def agent(root: Served, path: str, seed: int, actor: str, step: int | None = None) -> Response:
    return _agent_page(root, path, seed, actor, step, None)


@routes.post("/agent")
def ask(root: Served, form: Form, path: str, seed: int, actor: str, step: int) -> Response:
    return _agent_page(root, path, seed, actor, step, form.get("question", ""))


def _agent_page(root: Root, path: str, seed: int, actor: str, step: int | None, question: str | None) -> Response:
    folder, config, index = open_simulation(root, path)
    own = index.find(
        ["step", "purpose", "name", "answer", "fallback", "by"], run=_seeds(config, seed)[1], actor=actor
    ).to_pylist()
    if not own:
        raise NotFound(f"'{actor}' has made no decision in this run")
    by_step = defaultdict(list)
    for row in sorted(own, key=lambda row: (row["step"], row["purpose"] != MAIN, in_natural_order(row["purpose"]))):
        by_step[row["step"]].append(row)
    step = max((one for one in by_step if step is None or one <= step), default=min(by_step))
    record = asked_about(index.records(run=seed, actor=actor, step=step))
    said = None if question is None else answer_to(question, folder, record)
    near = sorted(sorted(by_step, key=lambda one: abs(one - step))[:ROWS_A_PAGE])
    sections = _sections(folder, record, config)
    shown: Json = {"sections": sections, "rows": [row for one in near for row in by_step[one]], "said": said}
    shown |= {"rounds": (len(near), len(by_step)), "is_rule": record["mode"] == "scripted"}
    shown["about"] = next(row for row in by_step[step] if row["purpose"] == record["purpose"])
    return page("agent", root, path=path, seed=seed, actor=actor, step=step, **shown)


def _sections(folder: Path, record: Json, config: Json) -> dict[str, str]:
    """The logged prompt in its parts or, if they no longer come out as they were sent, as a whole."""
    seen, phrases = prompt_seen(folder, record, SECONDS_TO_INDEX), played_phrases(folder)
    prompt = rendered(record, config, config["condition"]["wording"], phrases)
    return {"whole": "\n".join(as_lines(seen))} if seen and seen != prompt.messages else prompt.sections
