"""Probing a finished simulation, and searching for its most damaging wording."""

from pathlib import Path

from socgym.audits import search as searching
from socgym.audits.design import BASELINE, Design
from socgym.audits.probe import Probe, disagreement, scoring
from socgym.audits.suite import Suite
from socgym.audits.taxonomy import OF_TEXT
from socgym.audits.templates import rank_templates
from socgym.core import tasks
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.inputs import restored
from socgym.core.progress import progress
from socgym.core.records import Json
from socgym.core.settings import Overrides, PathLike, override
from socgym.core.stage import open_stage, read_finished, read_stage
from socgym.gym.config import read_suite_for
from socgym.judges.importing.stage import IMPORT, imported_replies
from socgym.models.base import Backend
from socgym.models.endpoint.request import Request
from socgym.models.of_folder import player_settings, recorded_player, settings_for
from socgym.models.recorded import recording
from socgym.models.source import Source, with_usage
from socgym.sims.condition import Condition
from socgym.sims.decision import Decision
from socgym.sims.fixed_decisions import Fixed, logged_decisions
from socgym.sims.played import played_condition
from socgym.sims.simulation import model_decisions
from socgym.sims.text.prompt import as_decision
from socgym.sims.text.setup import TextSetup
from socgym.sims.wording.axes import Wording

_MOST_WORDINGS_SEARCHED = 10_000


def probe(
    folder: PathLike,
    *,
    suite: PathLike | None = None,
    decisions: int = 30,
    search: int = 0,
    overrides: Overrides = None,
) -> Json:
    """Ask a simulation's decisions again under a suite's equivalent wordings, or else under all the generic ones.

    With `search`, try that many wordings in search of the most damaging, and confirm it on fresh seeds. Of a
    program's runs or an imported log, it ranks the templates, with `decisions` replies for each in each wording.
    """
    if decisions < 1 or not 0 <= search <= _MOST_WORDINGS_SEARCHED:
        raise SocgymError(f"decisions must be 1 or more, and search from 0 to {_MOST_WORDINGS_SEARCHED:,}")
    folder = Path(folder)
    if read_stage(folder).kind == IMPORT:
        if suite or search:
            raise SocgymError("an imported log cannot be played again, so it takes no suite and no search")
        return _probe_log(folder, decisions, overrides)
    recorded, _ = read_finished(folder, "simulate")
    source = Source.parse(player_settings(folder, overrides), "settings")
    condition = played_condition(folder)
    everything = {**condition.resolved(), "perturbations": list(OF_TEXT) if condition.is_program else "all"}
    chosen = read_suite_for(suite, folder) if suite else Suite.parse(everything, str(folder))
    logged = logged_decisions(folder, decisions, condition) if search or not condition.is_program else []
    config = {
        "simulation": restored(folder, recorded),
        "suite": chosen.resolved(),
        "decisions": decisions,
        "search": search,
    }
    # Calls are addressed by their content, so one log serves any sample, suite and budget.
    free = ["simulation.seeds", "suite", "decisions", "search"]
    with source.open(folder) as backend:
        source.check_played(backend, recorded)
        with open_stage(folder / "probe", "probe", config, may_change=free) as stage:
            result = stage.result() or stage.finish(
                tasks.run_to_end(
                    _probe(
                        backend, condition, Design(chosen).going_on_in(folder), logged, decisions, search, stage.folder
                    )
                )
            )
    return with_usage(result, folder)


def _probe_log(folder: Path, replies: int, overrides: Overrides) -> Json:
    imported = read_finished(folder, IMPORT)
    if "model" not in {*(overrides or {}), *recorded_player(folder)}:
        raise SocgymError(f"{folder} does not say which model to ask: name one with --model")
    source = Source.parse(settings_for(folder, overrides), "settings")
    variants = {name: changes for one in OF_TEXT.values() for name, changes in one.items()}
    wordings = {name: Wording(**override({}, one)["wording"]) for name, one in variants.items()}
    asked = (as_decision(Request(one["messages"])) for one in imported_replies(folder) if one["messages"])

    async def rank(place: Path) -> Json:
        with recording(backend, place) as model:
            ranked = await rank_templates(model, TextSetup(), asked, {BASELINE: Wording(), **wordings}, replies)
        return {"perturbations": {}, "search": None, "templates": ranked}

    with source.open(folder) as backend:
        config = {"log": digest(imported), "model": backend.identity, "decisions": replies}
        place = folder / "probe" / digest(backend.identity)[:8]
        with open_stage(place, "probe", config, may_change=["log", "decisions"]) as stage:
            result = stage.result() or stage.finish(tasks.run_to_end(rank(place)))
    return with_usage(result, folder)


async def _probe(
    backend: Backend, condition: Condition, design: Design, logged: list[Fixed], replies: int, budget: int, folder: Path
) -> Json:
    setting = next(iter(design.settings))
    groups = [group for group in design.wording_groups().values() if group["setting"] == setting]
    result: Json = {"perturbations": {}, "search": None}
    with recording(backend, folder) as model:
        asking = Probe(model, scoring(condition, backend))
        if condition.is_program:
            asked = (Decision.from_json(record["decision"]) for record in model_decisions(folder.parent))
            groups, result["templates"] = (
                [],
                await rank_templates(model, condition, asked, design.equivalent_wordings(), replies),
            )
        with progress("Probing", len(groups)) as advance:
            for group in groups:
                wordings = {design.cells[name].variant: design.cells[name].condition.wording for name in group["cells"]}
                result["perturbations"][group["perturbation"]] = await disagreement(asking, logged, wordings)
                advance(1)
        if budget:
            found, about = await searching.search(asking, logged, budget)
            place = folder / f"confirm-{digest(found.as_json())[:8]}"
            result["search"] = {**about, "confirmed": await searching.confirm(backend, condition, found, place)}
    return result
