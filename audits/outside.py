"""Audits of results made elsewhere: a table with one row a run, or several rows for each seed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from socgym.audits import verdicts
from socgym.audits.results import assess, assess_claim
from socgym.core.errors import SocgymError, unknown
from socgym.core.records import Json
from socgym.core.settings import Settings
from socgym.core.stage import FORMAT
from socgym.core.tables import Table, fold

MOST_VARIANTS, MOST_GROUPS = 500, 5000
CONTROL_NAMES = {"control", "baseline", "0", "false", "no", "none", "off", "placebo", "untreated"}


class TableAudit(Settings):
    outcome: str
    variant: str
    seed: str | None = None
    by: list[str] = []
    treatment: str | None = None
    control: str | None = None
    """The treatment column's value for the control arm."""
    direction: Literal["higher", "lower"] | None = None
    range: tuple[float, float] | None = None
    margin: float | None = Field(default=None, gt=0)

    @property
    def columns(self) -> list[str]:
        named = [self.outcome, self.variant, *self.by, *filter(None, [self.treatment, self.seed])]
        if len(set(map(fold, named))) < len(named):
            raise SocgymError(f"one column is given for two purposes: {', '.join(named)}")
        return named


def audit_table(table: Table, ask: TableAudit) -> Json:
    values = table.numbers(ask.outcome)
    if np.isnan(values).all():
        raise SocgymError(f"{table.source}: the column {ask.outcome} is empty")
    audit: Json = {"format": FORMAT, "kind": "table", "alpha": verdicts.ALPHA, "paired": bool(ask.seed), "cells": {}}
    audit |= {"source": table.source, "outcome": _scale(table, values, ask), "groups": {}, "notes": []}
    runs = _runs(table, values, ask, audit["notes"])
    keys = [*ask.by, *filter(None, [ask.treatment])]
    grouped = runs.groupby(keys or np.zeros(len(runs)), sort=False)
    if grouped.ngroups > MOST_GROUPS:
        raise SocgymError(f"{' and '.join(keys)} make {grouped.ngroups:,} groups, and the limit is {MOST_GROUPS:,}")
    for _, rows in grouped:
        _add_group(audit, {key: rows[key].iloc[0] for key in keys}, rows, ask)
    groups = list(audit["groups"].values())
    if all(group["verdict"] == "withheld" for group in groups):
        raise SocgymError(f"{table.source}: {groups[0]['why']}")
    audit["claims"] = list(_claims(audit, ask, ask.treatment)) if ask.treatment else []
    return {**audit, "verdict": verdicts.combined([group["verdict"] for group in groups])}


def summary(audit: Json) -> Json:
    """Without the single runs."""
    outcome = audit["outcome"]
    return {
        "outcome": outcome["name"],
        "range": [outcome["low"], outcome["high"]],
        "margin": outcome["margin"],
        **{key: audit[key] for key in ("verdict", "paired", "claims", "notes")},
        "results": [
            {key: value for key, value in group.items() if key != "cells"} for group in audit["groups"].values()
        ],
    }


def _scale(table: Table, values: np.ndarray, ask: TableAudit) -> Json:
    least, most = float(np.nanmin(values)), float(np.nanmax(values))
    low, high = ask.range or ((0.0, 1.0) if least >= 0 and most <= 1 else (least, most))
    if low >= high:
        raise SocgymError(
            "the range must run from low to high" if ask.range else f"every {ask.outcome} is {low:g}: give its range"
        )
    if (outside := (values < low) | (values > high)).any():
        first = int(outside.argmax())
        raise table.error(table.cells.index[first], f"{values[first]:g} is outside the range of {low:g} to {high:g}")
    if ask.margin and ask.margin >= high - low:
        raise SocgymError(
            f"the margin is in the outcome's units, and {ask.margin:g} exceeds its range of {low:g} to {high:g}"
        )
    return {"name": ask.outcome, "low": low, "high": high, "margin": ask.margin or (high - low) / 10}


def _runs(table: Table, values: np.ndarray, ask: TableAudit, notes: list[str]) -> pd.DataFrame:
    """One row a run. A run whose outcome is missing stays as NaN, so that its variant cannot vanish unseen."""
    labels = ask.columns[1:]
    for column in labels:
        if (blank := table.cells[column] == "").any():
            raise table.error(blank.idxmax(), f"{column} is empty; fill it in, or delete the row if it is no run")
        spellings = defaultdict(list)
        for label in table.cells[column].unique() if column != ask.seed else ():
            spellings[label.casefold()].append(label)
        if alike := next((found for found in spellings.values() if len(found) > 1), None):
            notes.append(f"In {column}, '{alike[0]}' and '{alike[1]}' differ only in letter case, and are kept apart.")
    runs = table.cells[labels].assign(**{ask.outcome: values})
    if missing := int(np.isnan(values).sum()):
        first = table.cells.index[int(np.isnan(values).argmax())]
        notes.append(f"{missing:,} rows have no {ask.outcome} and are left out (the first is row {first}).")
    if not ask.seed:
        return runs
    codes, seeds = pd.factorize(runs[ask.seed])
    runs[ask.seed] = pd.factorize(np.array([re.sub(r"^(\d+)[.,]0*$", r"\1", seed) for seed in seeds], dtype=object))[0][
        codes
    ]
    merged = runs.groupby(labels, sort=False, as_index=False)[[ask.outcome]].mean()
    if len(merged) < len(runs):
        notes.append(
            f"Rows that share a variant and a seed are averaged: {len(runs):,} rows make {len(merged):,} runs."
        )
    return merged


def _add_group(audit: Json, by: dict[str, str], rows: pd.DataFrame, ask: TableAudit) -> None:
    name = ", ".join(f"{key}={value}" for key, value in by.items())
    grouped = rows.groupby(ask.variant, sort=False)
    if grouped.ngroups > MOST_VARIANTS:
        raise SocgymError(f"{ask.variant} has {grouped.ngroups:,} different values, and the limit is {MOST_VARIANTS}")
    cells: dict[str, Json] = {}
    for variant, runs in grouped:
        present = runs.dropna(subset=ask.outcome)
        seeds = present[ask.seed] if ask.seed else present.index
        cells[f"{variant} ({name})" if name else str(variant)] = {
            "variant": variant,
            "setting": name,
            "values": present[ask.outcome].tolist(),
            "seeds": seeds.tolist(),
        }
    audit["cells"] |= cells
    where = f" in {name}" if name else ""
    sizes = {cell["variant"]: len(cell["values"]) for cell in cells.values()}
    if len(set(sizes.values())) > 1:
        audit["notes"].append(
            f"The variants{where} have unequal numbers of runs, from {min(sizes.values())} to {max(sizes.values())}."
        )
    if ask.seed and (unshared := int((rows.dropna(subset=ask.outcome)[ask.seed].value_counts() < len(cells)).sum())):
        audit["notes"].append(
            f"{unshared:,} seeds{where} are missing from some variants; runs are paired where they can be."
        )
    if rows[ask.outcome].nunique() == 1:
        audit["notes"].append(
            f"Every run{where} has the same outcome. A model that ignores its input looks stable too."
        )
    means = {cell["variant"]: float(np.mean(cell["values"])) if cell["values"] else None for cell in cells.values()}
    audit["groups"][name] = {
        "by": by,
        **assess(audit, list(cells)),
        "means": means,
        "runs": sizes,
        "cells": list(cells),
    }


def _arms(levels: Sequence[str], ask: TableAudit) -> tuple[str, list[str]]:
    if len(levels) < 2:
        raise SocgymError(f"{ask.treatment} has the one value '{levels[0]}', and a claim needs two")
    named = [level for level in levels if fold(level) in ({fold(ask.control)} if ask.control else CONTROL_NAMES)]
    if ask.control and not named:
        raise SocgymError(unknown("control arm", ask.control, levels))
    if len(named) != 1 and (ask.direction or len(levels) > 2):
        raise SocgymError(
            f"say which value of {ask.treatment} is the control, with --control: {', '.join(levels[:10])}"
        )
    control = named[0] if len(named) == 1 else min(levels)
    return control, [level for level in levels if level != control]


def _claims(audit: Json, ask: TableAudit, treatment: str) -> Iterator[Json]:
    """Without a stated direction, the data choose it, and pay for that with half of alpha."""
    by_arm: defaultdict[tuple[str, ...], dict[str, Json]] = defaultdict(dict)
    for group in audit["groups"].values():
        cells = {audit["cells"][name]["variant"]: name for name in group["cells"]}
        by_arm[tuple(group["by"][key] for key in ask.by)][group["by"][treatment]] = cells
    control, treated_arms = _arms(list(dict.fromkeys(arm for arms in by_arm.values() for arm in arms)), ask)
    alpha, smallest = verdicts.ALPHA / (1 if ask.direction else 2), audit["outcome"]["margin"]
    for values, arms in by_arm.items():
        for treated in treated_arms:
            about = {"by": dict(zip(ask.by, values, strict=True)), "smallest_effect": smallest}
            one, other = arms.get(treated, {}), arms.get(control, {})
            if (lacking := one.keys() ^ other.keys()) or not one:
                why = f"'{min(lacking, default=treated)}' has no runs in one of the two arms"
                yield {**about, "higher": treated, "lower": control, "verdict": "withheld", "why": why, "effects": {}}
                continue
            rising = assess_claim(audit, {v: (one[v], other[v]) for v in one}, smallest, alpha)
            falls = sum(effect["estimate"] for effect in rising["effects"].values()) < 0
            if ask.direction == "lower" or (falls and not ask.direction):
                falling = assess_claim(audit, {v: (other[v], one[v]) for v in one}, smallest, alpha)
                yield {**about, "higher": control, "lower": treated, **falling}
            else:
                yield {**about, "higher": treated, "lower": control, **rising}
