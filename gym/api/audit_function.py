"""Auditing a function that runs another simulator."""

import inspect
import numbers
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from socgym.core import tasks
from socgym.core.copies import KEPT
from socgym.core.errors import SocgymError, unknown
from socgym.core.hashing import digest
from socgym.core.progress import progress, say
from socgym.core.records import Json, RecordLog, read_records
from socgym.core.settings import PathLike
from socgym.core.stage import is_finished, open_stage
from socgym.gym.api.audit_table import audit_table

_SAVED, _RUNS = Path(KEPT, "function"), "runs.jsonl"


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

    `wordings` is a list, or a mapping from names to whatever the function takes. With `out`, each run is saved as it
    ends, and the same call goes on from there.
    """
    pairs = list(wordings.items() if isinstance(wordings, Mapping) else ((str(one), one) for one in wordings))
    seeds = _seed_list(seeds)
    if len(dict(pairs)) < max(len(pairs), 2) or len(set(seeds)) < max(len(seeds), 3):
        raise SocgymError("an audit needs two or more different wordings and three or more different seeds")
    named = {str(name) if str(name).strip() else repr(name): wording for name, wording in pairs}
    rows = list[Json]()

    def kept() -> str:
        return f". The runs are saved in {out}" if out else _saved_for_now(rows)

    with (
        _saving(out, simulate, named, seeds) as (earlier, save),
        progress("Simulating", len(pairs) * len(seeds)) as advance,
    ):
        for seed in seeds:  # seed by seed, so that drift in a server cannot look like wording
            for name, wording in named.items():
                if (metrics := earlier.get((name, seed))) is None:
                    save({"wording": name, "seed": seed, "metrics": (metrics := _run(simulate, wording, seed))})
                metrics = metrics if isinstance(metrics, dict) else {outcome or "outcome": metrics[0]}
                if outcome is None and len(metrics) != 1:
                    raise SocgymError(f"the function returns {', '.join(metrics)}: name one as outcome")
                if (outcome := outcome or next(iter(metrics))) not in metrics:
                    raise SocgymError(unknown("outcome", outcome, metrics))
                rows.append({"wording": name, "seed": seed, outcome: (value := metrics[outcome])})
                if not (range or margin) and isinstance(value, numbers.Real) and abs(float(value) - 0.5) > 0.5:
                    raise SocgymError(
                        f"{outcome} is {value} at seed {seed}, which does not show its scale: give its range as "
                        f"range=(low, high), or the gap that matters as margin{kept()}"
                    )
                advance(1)
    columns: Json = {"outcome": outcome, "variant": "wording", "seed": "seed", "spellings": "keep"}
    try:
        return audit_table(pd.DataFrame(rows), **columns, range=range, margin=margin, out=out)
    except SocgymError as error:
        raise SocgymError(f"{error}{kept()}") from None


def _run(simulate: Callable[[Any, int], Any], wording: Any, seed: int) -> Json | list[object]:
    """The metrics by name, or a lone value in a list."""
    found = simulate(wording, seed)
    found = tasks.run_to_end(found) if inspect.iscoroutine(found) else found
    return {str(name): _plain(one) for name, one in found.items()} if isinstance(found, Mapping) else [_plain(found)]


def _plain(value: Any) -> object:
    value = value.item() if hasattr(value, "item") and not getattr(value, "ndim", 0) else value
    if value is None or isinstance(value, bool | int | str):
        return value
    return float(value) if isinstance(value, numbers.Real) and abs(float(value)) != float("inf") else str(value)[:200]


@contextmanager
def _saving(
    out: PathLike | None, simulate: object, wordings: Json, seeds: list[int]
) -> Iterator[tuple[Mapping[tuple[str, int], Any], Callable[[Json], None]]]:
    """Mending what broke off an audit often changes the function. Once it has finished, that is another experiment."""
    if not out:
        yield {}, lambda _: None
        return
    folder = Path(out)
    config = {"wordings": {name: _digest(one) for name, one in wordings.items()}, "function": _identity(simulate)}
    may_change = () if is_finished(folder) else ("function", "seeds")
    with open_stage(folder / _SAVED, "function", {**config, "seeds": seeds}, may_change=may_change):
        earlier = {(run["wording"], run["seed"]): run["metrics"] for run in read_records(folder / _SAVED / _RUNS)}
        if earlier:
            say(f"Taking {len(earlier):,} runs from {folder}")
        with RecordLog(folder / _SAVED / _RUNS) as log:
            yield earlier, log.append


def _digest(value: object) -> str:
    shown = sorted(map(repr, value)) if isinstance(value, set | frozenset) else repr(value)
    return digest(re.sub(r" at 0x\w+", "", str(shown)))


def _identity(function: Any) -> str:
    """Its source, and the texts and fractions that it takes from around it, such as a model's name or a temperature."""
    parts: list[object] = [getattr(function, "__qualname__", type(function).__qualname__)]
    if isinstance(function, partial):
        parts += [_identity(function.func), function.args, function.keywords]
    with suppress(OSError, TypeError, ValueError):
        around = inspect.getclosurevars(function)
        parts += [
            one for one in (*around.nonlocals.items(), *sorted(around.globals.items())) if type(one[1]) in (str, float)
        ]
        parts.append(inspect.getsource(function))
    return _digest(parts)


def _saved_for_now(rows: list[Json]) -> str:
    """The end of an error message. The runs may have been paid for."""
    if len(rows) == 1:
        return ""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="socgym-runs-", suffix=".csv", delete=False) as file:
        pd.DataFrame(rows).to_csv(file, index=False, lineterminator="\n")
    return f". The runs are saved in {file.name}"


def _seed_list(seeds: int | Iterable[int]) -> list[int]:
    return list(range(seeds) if isinstance(seeds, int) else map(int, seeds))
