"""Auditing models and their checkpoints, and comparing audits."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from socgym.audits import plan as planning
from socgym.core.activity import as_request, attending
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.settings import Overrides, PathLike
from socgym.gym.as_begun import audit_as_begun
from socgym.gym.graph.here import run_here
from socgym.gym.graph.price import plan_of
from socgym.gym.grid.comparing import report_comparison, side_by_side
from socgym.gym.grid.lists import name_of
from socgym.gym.grid.reading import UNTRACKED, OneOrMore, as_list, read_audit
from socgym.gym.grid.request import GridRequest
from socgym.gym.grid.results import grid_rows
from socgym.gym.grid.steps import audit_graph
from socgym.gym.hosted_mode import in_a_mode_that_works
from socgym.models.source import with_usage

_ANY_SERVED_MODEL = "openai:model"
"""It goes with any back-end settings."""


def audit(
    suite: OneOrMore,
    model: str | Sequence[str],
    out: PathLike,
    *,
    adapters: OneOrMore = (),
    overrides: Overrides = None,
) -> Json:
    """Audit every suite on every model, and on the adapters that were tuned from those. `grid` has a row for each.

    With one suite and one model, a single adapter is audited in the bare model's place.
    """
    work = partial(_audit, _as_recorded(suite), _as_recorded(model), Path(out), adapters)
    return in_a_mode_that_works(work, overrides, Path(out), as_list(suite))


def _audit(suite: OneOrMore, model: str | list[str], folder: Path, adapters: OneOrMore, overrides: Overrides) -> Json:
    request = as_request("audit", suite=suite, model=model, adapters=adapters, overrides=overrides)
    asked = audit_as_begun(read_audit(suite, model, adapters, overrides), folder, request)
    with attending(folder, request):
        result = cast(Json, run_here(audit_graph(asked, folder)))
    if "grid" not in result:
        result["grid"] = [{**row, "suite": name_of(as_list(suite)[0])} for row in grid_rows(asked, folder)]
    return with_usage(result, folder)


def _as_recorded(given: OneOrMore) -> str | list[str]:
    """One name is the same command, whether or not it came in a list."""
    return names[0] if len(names := as_list(given)) == 1 else names


def plan(
    suite: OneOrMore, *, model: str | Sequence[str] = (), adapters: OneOrMore = (), overrides: Overrides = None
) -> Json:
    """What an audit would cost. Of one suite, also what it could detect and leaves out. No model is called."""
    asked = read_audit(suite, model or _ANY_SERVED_MODEL, adapters, overrides)
    price = plan_of(audit_graph(asked, Path()))
    if isinstance(asked, GridRequest):
        return price
    return {**planning.plan(asked.suite, asked.source.backend.prices), "plan": price["plan"], "steps": price["steps"]}


def compare(*folders: PathLike, out: PathLike | None = None) -> Json:
    """Finished audits side by side, each set against the first. With `out`, also as a report."""
    if len(folders) < 2:
        raise SocgymError("give two or more audit folders to compare")
    paths = [Path(folder).resolve() for folder in folders]
    distinct = len({path.name for path in paths}) == len(paths)
    names = [path.name if distinct else f"{n}: {path.parent.name}/{path.name}" for n, path in enumerate(paths, 1)]
    audits = dict(zip(names, paths, strict=True))
    return report_comparison(audits, Path(out), "comparison", UNTRACKED) if out else dict(side_by_side(audits))
