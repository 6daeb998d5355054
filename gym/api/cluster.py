"""From a login node: submitting, following and cancelling jobs. Nothing here needs torch."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from socgym.audits.design import Design
from socgym.core.activity import interrupt, read_activity
from socgym.core.errors import SocgymError
from socgym.core.inputs import Inputs, keep, names_code, with_originals
from socgym.core.records import Json, write_json
from socgym.core.settings import Overrides, PathLike
from socgym.core.stage import read_versioned
from socgym.core.tracking import TrackingSettings, sync_offline_runs
from socgym.core.yamlfiles import read_yaml
from socgym.gym.config import SHIPPED, find_file, is_study
from socgym.gym.folder_status import state_of
from socgym.gym.graph.jobs import as_jobs, check_fits
from socgym.gym.graph.price import plan_of
from socgym.gym.graph.requests import REQUEST, Request, graph_of, plan_for, read_request
from socgym.gym.graph.steps import Graph
from socgym.gym.grid.reading import read_audit
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.config_files import read_loop_config
from socgym.gym.loop.sweep import read_loops
from socgym.gym.loop.task import tasks_of
from socgym.gym.recipe_study.request import RecipesRequest, read_recipes
from socgym.gym.recipe_study.settings import is_recipe_study
from socgym.models.local.files import find_model
from socgym.models.opening import weights_of
from socgym.models.settings import BackendSettings
from socgym.models.source import Source
from socgym.slurm.commands import call, settled_queue
from socgym.slurm.jobs import HOME, Plan
from socgym.slurm.profile import Profile
from socgym.slurm.scripts import were_written_for, write_scripts
from socgym.slurm.status import job_states
from socgym.slurm.submitting import cancel_all, only_submitter, submit_missing


def submit(
    config: PathLike,
    cluster: PathLike,
    out: PathLike,
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    dry_run: bool = False,
    overrides: Overrides = None,
) -> Json:
    """Submit what a loop, a study or a comparison of recipes still lacks. `sweep` makes a loop for each value."""
    if is_study(config):
        from socgym.gym.api.study import read_study

        if sweep:
            raise SocgymError("a study sweeps through its factors, so it takes no --sweep")
        study = read_study(config, dict(overrides or {}))[0].study.as_json()
        return _submit(Request(kind="study", cluster=_profile(cluster), study=study), out, dry_run)
    if is_recipe_study(config):
        if sweep:
            raise SocgymError("a comparison of recipes has arms, so it takes no --sweep")
        return submit_recipes(read_recipes(config, (), True, overrides), cluster, out, dry_run)
    loops = read_loops(config, overrides, sweep)
    return _submit(Request(kind="sweep" if sweep else "loop", cluster=_profile(cluster), loops=loops), out, dry_run)


def submit_recipes(asked: RecipesRequest, cluster: PathLike, out: PathLike, dry_run: bool) -> Json:
    asked.check_fits_jobs()
    return _submit(Request(kind="recipes", cluster=_profile(cluster), recipes=asked), out, dry_run)


def submit_node_check(backend: BackendSettings, cluster: PathLike, out: PathLike) -> Json:
    return _submit(Request(kind="doctor", cluster=_profile(cluster), doctor=backend), out, dry_run=False)


def submit_again(folder: Path) -> Json:
    """With the settings and the profile that it was last submitted with."""
    if (folder / HOME / REQUEST).stat().st_uid != os.getuid() or not were_written_for(folder):
        raise SocgymError(f"{folder} was submitted by another user or from another place: give socgym submit again")
    return _submit(read_request(folder), folder, dry_run=False)


def submit_audit(
    suite: PathLike | Sequence[PathLike],
    model: str | Sequence[str],
    cluster: PathLike,
    out: PathLike,
    *,
    adapters: Sequence[PathLike] | PathLike = (),
    dry_run: bool = False,
    overrides: Overrides = None,
) -> Json:
    """`audit`, as jobs."""
    asked = read_audit(suite, model, adapters, overrides, TrackingSettings())
    return _submit(Request(kind="audit", cluster=_profile(cluster), audit=asked), out, dry_run)


def status(folder: PathLike) -> Json:
    """The overall `state`, and each job's, with its progress or the cause of its failure, and its log."""
    if _is_local(Path(folder)):
        own = state_of(Path(folder))
        detail = own["doing"] or own["why"] or ""
        state = {"finished": "done", "stopped": "cancelled"}.get(own["state"], own["state"])
        job = {"name": own["kind"], "state": state, "id": None, "detail": detail, "log": None}
        return {"state": state, "jobs": [job | {"tasks": 1, "tasks_done": int(state == "done")}], "queue_error": None}
    return job_states(_stored_plan(folder))


def _is_local(folder: Path) -> bool:
    noted = read_activity(folder)
    if not (folder / HOME / REQUEST).exists():
        return bool(noted)
    return bool(noted and noted["state"] == "running") or _would_run_foreign_code(folder)


def _would_run_foreign_code(folder: Path) -> bool:
    """Working out the jobs loads the scenario, which is fine for those that this user submitted from here."""
    request = folder / HOME / REQUEST
    is_own = request.stat().st_uid == os.getuid() and were_written_for(folder.resolve())
    return not is_own and names_code(read_versioned(request))


def cancel(folder: PathLike) -> list[str]:
    """Cancel this folder's jobs, or stop the command that works in it, and return their ids."""
    if _is_local(Path(folder)):
        return interrupt(Path(folder))
    plan = _stored_plan(folder)
    with only_submitter(plan.folder):
        return cancel_all(plan)


def sync(folder: PathLike) -> int:
    """Upload a folder's offline W&B runs, and return how many there were."""
    if not Path(folder).is_dir():
        raise SocgymError(f"{folder} is not a folder")
    return sync_offline_runs(Path(folder))


def prefetch(*names: PathLike, overrides: Overrides = None) -> list[Json]:
    """Download models into the hub's cache. Each name is a model's, a loop config's or a study's."""
    wanted: dict[tuple[str, str | None], None] = {}
    for name in map(str, names):
        if is_study(name):
            from socgym.gym.api.study import read_study

            layout, source = read_study(name, dict(overrides or {}))
            wanted[source.model, source.backend.revision] = None
            conditions = [group.condition for group in layout.study.all_groups.values()]
            wanted |= {(model, None): None for condition in conditions for model in condition.further_models()}
        elif is_recipe_study(name):
            wanted |= dict.fromkeys(chain(*map(_models_of, read_recipes(name, (), True, overrides).loops)))
        elif name.endswith((".yaml", ".yml")) or (SHIPPED / f"{name}.yaml").is_file():
            wanted |= dict.fromkeys(_models_of(read_loop_config(name, overrides or {})))
        else:
            wanted[name, Source.named(name, None, overrides)[0].backend.revision] = None
    fetched = []
    for model, revision in wanted:
        if weights := weights_of(model):
            files = find_model(weights, revision)
            files.fetch_weights()
            fetched.append({"model": weights, "revision": files.revision, "folder": str(files.folder)})
    return fetched


def _models_of(config: LoopConfig) -> Iterator[tuple[str, str | None]]:
    """Each with its revision."""
    yield config.model, config.backend.revision
    for judge in (config.judge, config.evaluation_judge):
        yield from ((one.model, one.backend.revision) for one in judge.played_by_models.values())
        yield from [(judge.entailment_model, None)] * ("entailment" in judge.used_verifiers)
    yield from ((task.rows.teacher, None) for task in tasks_of(config, Path()) if task.rows.teacher)
    for cell in (cell for task in tasks_of(config, Path()) for cell in Design(task.suite).cells.values()):
        yield from ((model, None) for model in [cell.model, *cell.condition.further_models()] if model)


def _profile(cluster: PathLike) -> Profile:
    path = find_file(cluster, "cluster profile", SHIPPED / "clusters")
    profile = Profile.parse(read_yaml(path), f"cluster profile {cluster}")
    if profile.python and "/" in profile.python:
        # Not resolved: an environment's Python is a link to one outside it.
        return profile.model_copy(update={"python": str(path.parent.absolute() / Path(profile.python).expanduser())})
    return profile


def _stored_plan(folder: PathLike) -> Plan:
    return plan_for(read_request(Path(folder)), Path(folder).resolve())


def _submit(request: Request, out: PathLike, dry_run: bool) -> Json:
    folder = Path(out).resolve()
    plan = as_jobs(graph := graph_of(request, folder), request.cluster, request.purpose)
    check_fits(graph, request.cluster)
    if not dry_run and not shutil.which("sbatch"):
        call(["sbatch"])
    if folder.is_file():
        raise SocgymError(f"{folder} is a file; the output must be a folder")
    with only_submitter(folder):
        # Jobs read the request when they start, so it must not change under them.
        if plan.was_submitted and shutil.which("squeue") and settled_queue(plan):
            earlier = plan_for(read_request(folder), folder)
            is_same = (earlier.purpose, _shape(earlier)) == (plan.purpose, _shape(plan))
            if not (is_same and Inputs.of(folder / HOME).are_in_place()):
                raise SocgymError(f"{out} has jobs in the queue for other settings: wait, or run socgym cancel {out}")
        else:
            _claim(graph)
            keep(folder / HOME, request.model_dump(mode="json", exclude={"cluster"}))
        write_scripts(plan, "socgym.gym.job")
        write_json(folder / HOME / REQUEST, with_originals(request.as_json()))
        submitted = {} if dry_run else submit_missing(plan)
    unfinished = {job.name: indices for job, indices in plan.unfinished()}
    price = dry_run and plan_of(graph, has_gpus=lambda stage: request.cluster.resources(stage).gpus != 0)
    return {
        "dry_run": dry_run,
        **({key: price[key] for key in ("plan", "steps")} if price else {}),
        "batch_sizes": sorted({config.train.batch_size for config in request.loops.values()}),
        "jobs": [
            {
                "name": job.name,
                "id": submitted.get(job.name),
                "finished": not unfinished[job.name],
                **{key: getattr(job, key) for key in ("nodes", "tasks", "after")},
                "script": str(plan.script(job)),
            }
            for job in plan.jobs
        ],
    }


def _claim(graph: Graph) -> None:
    try:
        with graph.claim():
            pass
    except SocgymError as refusal:
        # A request holds what a shipped name stood for then, and not the name.
        if (graph.folder / HOME / REQUEST).is_file() and "another experiment" in str(refusal):
            again = f"socgym resume {shlex.quote(str(graph.folder))}"
            refusal.args = (f"{refusal}, or go on with the settings that were submitted: {again}",)
        raise


def _shape(plan: Plan) -> list[tuple[str, int]]:
    return [(job.name, job.tasks) for job in plan.jobs]
