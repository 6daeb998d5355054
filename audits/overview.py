"""One finished simulation, as its report shows it."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import NotRequired

from socgym.audits.cells import doubts_of
from socgym.audits.persona_types import ByPersona
from socgym.audits.personas import personas_in_simulation
from socgym.audits.result_types import Overview
from socgym.core.records import Json, read_records
from socgym.core.stage import FORMAT, read_stage
from socgym.sims.simulation import RUNS, finished_simulation, model_decisions
from socgym.stats.interval import StoredInterval, mean_interval

MOST_DECISIONS_BY_PERSONA = 250_000
"""A page waits while the log is read."""


class WholeOverview(Overview):
    by_persona: NotRequired[list[ByPersona] | None]
    """None if the log is too long."""


def overview(folder: Path) -> WholeOverview:
    result, config = finished_simulation(folder), read_stage(folder).config
    by_run: list[Json] = []
    exhibits: defaultdict[str, list[Json]] = defaultdict(list)
    for run in read_records(folder / RUNS):
        by_run.append({"run": run["run"], "metrics": run["metrics"]})
        for exhibit in (one for one in run["exhibits"] if one["kind"] not in ("places", "traits")):
            if len(by_run) == 1 or not (exhibit["kind"] == "map" or exhibit.get("example")):
                exhibits[exhibit["title"]].append(exhibit)
    is_in_doubt = result["fallbacks"] or result.get("retries") or result.get("option_share") not in (None, 1)
    seeds = [run["run"] for run in by_run]
    unknown = doubts_of(folder, seeds)["unknown"] if is_in_doubt else [0.0] * len(seeds)
    return {
        "format": FORMAT,
        "kind": "simulation",
        **result,
        "modes": result["modes"] if "modes" in result else Counter(one["mode"] for one in model_decisions(folder)),
        "condition": config["condition"],
        "model": config["model"],
        "by_run": by_run,
        "intervals": {
            name: None
            if result["metrics"][name] is None
            else _interval([run["metrics"][name] for run in by_run], unknown, *ends)
            for name, ends in result["ranges"].items()
        },
        "exhibits": [_pooled(same) for same in exhibits.values()],
        "by_persona": personas_in_simulation(folder) if result["decisions"] <= MOST_DECISIONS_BY_PERSONA else None,
    }


def _interval(values: list[float | None], unknown: list[float], low: float, high: float) -> StoredInterval | None:
    """It covers the worst that is unknown. None if the runs do not differ: no width would claim certainty."""
    runs = [(value, share) for value, share in zip(values, unknown, strict=True) if value is not None]
    if len(runs) < 2 or (len({value for value, _ in runs}) < 2 and not any(share for _, share in runs)):
        return None
    found = [mean_interval([value + share * (end - value) for value, share in runs]) for end in (low, high)]
    return mean_interval([value for value, _ in runs]).covering(*found).within(low, high).as_json()


def _pooled(same: list[Json]) -> Json:
    """A bar holds every run's value, and a step of a line its lowest, mean and highest."""
    first = same[0]
    if first["kind"] == "map":
        return first
    values: defaultdict[str, defaultdict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for exhibit in same:
        for name, line in exhibit[first["kind"]].items():
            for place, value in enumerate(line if first["kind"] == "lines" else [line]):
                values[name][place] += [] if value is None else [value]
    if first["kind"] == "bars":
        return first | {"bars": {name: one[0] for name, one in values.items()}}
    lines = {name: [[min(v), fmean(v), max(v)] if v else None for v in one.values()] for name, one in values.items()}
    return first | {"lines": lines}
