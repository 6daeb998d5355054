"""Auditing results made elsewhere: a table, or a function that runs another simulator."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from socgym.audits import outside
from socgym.core import tasks
from socgym.core.errors import SocgymError, unknown
from socgym.core.hashing import digest
from socgym.core.progress import progress
from socgym.core.records import Json
from socgym.core.stage import open_stage
from socgym.core.tables import read_table
from socgym.gym.sources import PathLike


def audit_table(
    table: PathLike | pd.DataFrame,
    *,
    outcome: str,
    variant: str,
    seed: str | None = None,
    by: str | Sequence[str] = (),
    treatment: str | None = None,
    control: object = None,
    direction: str | None = None,
    range: tuple[float, float] | None = None,
    margin: float | None = None,
    out: PathLike | None = None,
) -> Json:
    """Audit a file or DataFrame of results. With `out`, also leave a report there."""
    if not treatment and (control is not None or direction):
        raise SocgymError("a control or a direction needs a treatment column")
    columns = {"outcome": outcome, "variant": variant, "seed": seed, "by": [by] if isinstance(by, str) else by}
    claim = {"treatment": treatment, "control": None if control is None else str(control), "direction": direction}
    ask = outside.TableAudit.parse({**columns, **claim, "range": range, "margin": margin}, "audit-table")
    audit = outside.audit_table(read_table(table if isinstance(table, pd.DataFrame) else Path(table), ask.columns), ask)
    if out:
        from socgym.audits.pairwise import pairs_of_table
        from socgym.audits.report import write_report

        with open_stage(Path(out), "table", {"asked": ask.as_json(), "runs": digest(audit["cells"])}) as stage:
            write_report(stage.finish({**audit, "pairs": pairs_of_table(audit)}), Path(out))
    return outside.summary(audit)


def audit_function(
    simulate: Callable[[Any, int], Any],
    wordings: Iterable[Any] | Mapping[str, Any],
    *,
    seeds: int | Iterable[int] = 30,
    outcome: str | None = None,
    range: tuple[float, float] | None = None,
    margin: float | None = None,
    out: PathLike | None = None,
) -> Json:
    """Audit `simulate(wording, seed)`, which returns a number or a mapping of metrics, and may be async.

    `wordings` is a list, or a mapping from names to whatever the function takes.
    """
    pairs = list(wordings.items() if isinstance(wordings, Mapping) else ((str(one), one) for one in wordings))
    numbers = _seed_list(seeds)
    if len(dict(pairs)) < max(len(pairs), 2) or len(set(numbers)) < max(len(numbers), 3):
        raise SocgymError("an audit needs two or more different wordings and three or more different seeds")
    rows = []
    with progress("Simulating", len(pairs) * len(numbers)) as advance:
        for name, wording in pairs:
            for seed in numbers:
                metrics = simulate(wording, seed)
                metrics = tasks.run_to_end(metrics) if inspect.iscoroutine(metrics) else metrics
                metrics = metrics if isinstance(metrics, Mapping) else {outcome or "outcome": metrics}
                if outcome is None and len(metrics) != 1:
                    raise SocgymError(f"the function returns {', '.join(map(str, metrics))}: name one as outcome")
                outcome = outcome or str(next(iter(metrics)))
                if outcome not in metrics:
                    raise SocgymError(unknown("outcome", outcome, map(str, metrics)))
                rows.append({"wording": name, "seed": seed, outcome: metrics[outcome]})
                advance(1)
    frame = pd.DataFrame(rows)
    return audit_table(frame, outcome=str(outcome), variant="wording", seed="seed", range=range, margin=margin, out=out)


def _seed_list(seeds: int | Iterable[int]) -> list[int]:
    return list(range(seeds) if isinstance(seeds, int) else seeds)
