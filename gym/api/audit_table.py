"""Auditing a table of results that were made elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

import pandas as pd

from socgym.audits import outside
from socgym.audits.table_report import summary
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.records import Json
from socgym.core.settings import PathLike
from socgym.core.stage import open_stage
from socgym.core.tables import read_table

_RUNS: Final = ("variant", "setting", "values", "seeds")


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
    ignore: str | Sequence[str] = (),
    independent: bool = False,
    spellings: str | None = None,
    out: PathLike | None = None,
) -> Json:
    """Audit a file or DataFrame of results. With `out`, also leave a report there."""
    if not treatment and (control is not None or direction):
        raise SocgymError("a control or a direction needs a treatment column")
    columns = {"outcome": outcome, "variant": variant, "seed": seed, "by": [by] if isinstance(by, str) else by}
    claim = {"treatment": treatment, "control": None if control is None else str(control), "direction": direction}
    ignore = [ignore] if isinstance(ignore, str) else ignore
    settled = {"ignore": ignore, "independent": independent, "spellings": spellings}
    ask = outside.TableAudit.parse({**columns, **claim, **settled, "range": range, "margin": margin}, "audit-table")
    source = table if isinstance(table, pd.DataFrame) else Path(table)
    audit = outside.audit_table(read_table(source, ask.columns, with_others=True, untrimmed=variant), ask)
    if out:
        from socgym.gym.documents import write_report

        # A folder is known by its runs, however they were settled.
        asked = {key: value for key, value in ask.as_json().items() if key not in settled}
        runs = {name: {key: cell[key] for key in _RUNS} for name, cell in audit["cells"].items()}
        with open_stage(Path(out), "table", {"asked": asked, "runs": digest(runs)}) as stage:
            write_report(stage.finish({**audit, "pairs": outside.pairs_of_table(audit)}), Path(out))
    return summary(audit)
