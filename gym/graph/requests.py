"""What is submitted to a cluster, as it is stored in `slurm/request.json` for the jobs to read."""

from pathlib import Path
from typing import Literal

from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.inputs import restored, with_originals
from socgym.core.records import Json
from socgym.core.settings import Versioned, added_later
from socgym.core.stage import read_versioned
from socgym.gym.graph.jobs import as_jobs
from socgym.gym.graph.steps import Graph
from socgym.gym.grid.request import AnyAudit
from socgym.gym.grid.steps import audit_graph
from socgym.gym.loop.config import LoopConfig
from socgym.gym.loop.sweep import loops_graph
from socgym.gym.node_check.checks import node_check_graph
from socgym.gym.recipe_study.graph import recipes_graph
from socgym.gym.recipe_study.request import RecipesRequest
from socgym.models.settings import BackendSettings
from socgym.slurm.jobs import HOME, Plan
from socgym.slurm.profile import Profile

REQUEST = "request.json"


class Request(Versioned):
    kind: Literal["loop", "sweep", "audit", "study", "recipes", "doctor"]
    cluster: Profile
    loops: dict[str, LoopConfig] = {}
    """By folder. A lone loop is in the run folder itself, and has an empty name."""
    audit: AnyAudit | None = None
    study: Json | None = None
    """Checked when it was submitted."""
    recipes: RecipesRequest | None = added_later(None)
    doctor: BackendSettings | None = added_later(None)

    @property
    def purpose(self) -> str:
        return digest(with_originals(self.model_dump(mode="json", exclude={"cluster"})))


def read_request(folder: Path) -> Request:
    """With the folder's copies of any files that have been edited or moved since."""
    if not (path := folder / HOME / REQUEST).is_file():
        raise SocgymError(f"nothing has been submitted from {folder}: it has no {HOME}/{REQUEST}")
    return Request.parse(restored(path.parent, read_versioned(path)), str(path))


def graph_of(request: Request, folder: Path) -> Graph:
    if request.audit:
        return audit_graph(request.audit, folder)
    if request.recipes:
        return recipes_graph(request.recipes, folder)
    if request.doctor:
        return node_check_graph(request.doctor, request.cluster.resources("train").gpus or 1, folder)
    if request.study:
        # Imported late, since statsmodels would slow every other job's start.
        from socgym.gym.study_steps import stored_study_graph

        return stored_study_graph(request.study, folder)
    return loops_graph(request.loops, folder)


def plan_for(request: Request, folder: Path) -> Plan:
    return as_jobs(graph_of(request, folder), request.cluster, request.purpose)
