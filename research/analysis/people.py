"""Agents beside people: condition means, effect sizes and variances."""

import math
from functools import reduce

import numpy as np
import pandas as pd

from socgym.audits.verdicts import FEWEST_RUNS
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.core.tables import Table, read_table
from socgym.research.analysis.data import Question, label_key, levels, typed_rows
from socgym.research.analysis.findings import Effect, Unfit, standardised, varies
from socgym.research.analysis.means import Difference

_UNIT, _CONDITION = "\0unit", "\0condition"


def agreement(agents: Table, seed: str | None, people: Table, question: Question) -> Json:
    """A row of one table must be the like of a row of the other. The agents' intervals count runs, and not rows."""
    if not question.group:
        raise SocgymError("people's data are compared by condition, so a group is needed")
    asked, notes = Question(outcome=question.outcome, group=question.group, by=question.by), list[str]()
    sides = {"agents": _rows(agents, asked, seed, []), "people": _rows(people, asked, None, notes)}
    names = {side: list(rows[_CONDITION].unique()) for side, rows in sides.items()}
    shared = [name for name in names["agents"] if name in names["people"]]
    notes = [f"People's table: {note}" for note in notes]
    for side, own in names.items():
        if alone := [name for name in own if name not in shared]:
            notes.append(f"Only the {side} have {'; '.join(alone[:10])}, which is left out of the comparison.")
    if len(shared) < 2:
        listed = "; ".join(names["agents"][:10])
        raise SocgymError(f"{people.source} shares fewer than two conditions with the agents, who have: {listed}")
    for side, rows in sides.items():
        sides[side] = rows[rows[_CONDITION].isin(shared)]
        if (counts := sides[side].groupby(_CONDITION)[_UNIT].nunique()).min() < FEWEST_RUNS:
            raise SocgymError(f"the {side} have too few rows in '{counts.idxmin()}': {FEWEST_RUNS} or more are needed")
    means = {side: rows.groupby(_CONDITION)[asked.outcome].mean()[shared].to_numpy() for side, rows in sides.items()}
    variances = {side: _variance(rows, asked.outcome) for side, rows in sides.items()}
    can_correlate = len(shared) > 2 and all(map(varies, means.values()))
    return {
        "source": people.source,
        "outcome": asked.outcome,
        "rows": {side: len(rows) for side, rows in sides.items()},
        "means": {name: {s: float(means[s][n]) for s in sides} for n, name in enumerate(shared)},
        "correlation": float(np.corrcoef(means["agents"], means["people"])[0, 1]) if can_correlate else None,
        "mean_gap": float(np.abs(means["agents"] - means["people"]).mean()),
        "effects": _effects(sides, asked, {side: variance for side, (variance, _) in variances.items()}),
        "variance_ratio": _ratio(*variances.values()),
        "notes": notes,
    }


def check_people(people: Table, question: Question, conditions: pd.DataFrame) -> None:
    """Before there are runs: whether the table could be compared with agents in these conditions."""
    made_up = pd.concat([conditions.assign(**{question.outcome: number}) for number in range(FEWEST_RUNS)])
    agreement(read_table(made_up, question.columns), None, people, question)


def _rows(table: Table, asked: Question, seed: str | None, notes: list[str]) -> pd.DataFrame:
    rows = typed_rows(table, asked, seed, notes)
    if not pd.api.types.is_float_dtype(rows[asked.outcome]):
        raise SocgymError(f"{table.source}: to be compared, {asked.outcome} must hold numbers, or two kinds of answer")
    rows = rows.assign(**{name: rows[name].map(label_key) for name in asked.factors})
    condition = reduce(lambda one, other: one + ", " + other, (rows[name] for name in asked.factors))
    return rows.assign(**{_UNIT: rows[seed] if seed else rows.index, _CONDITION: condition})


def _variance(rows: pd.DataFrame, outcome: str) -> tuple[float, float]:
    """Pooled within conditions, and the variance of its logarithm from how units differ."""
    squares = (rows[outcome] - rows.groupby(_CONDITION)[outcome].transform("mean")) ** 2
    if not varies(np.sqrt(np.append(squares, 0)), 1e3 * float(rows[outcome].abs().max())):
        return 0.0, 0.0
    by_unit = (squares / squares.sum() - 1 / len(rows)).groupby(rows[_UNIT]).sum()
    return float(squares.sum()) / (len(rows) - rows[_CONDITION].nunique()), float(by_unit.var() * len(by_unit))


def _ratio(agents: tuple[float, float], people: tuple[float, float]) -> Json | None:
    if not people[0] or not agents[0]:
        return {"estimate": 0.0, "low": None, "high": None} if people[0] else None
    logged = standardised("", math.log(agents[0] / people[0]), agents[1] + people[1])
    return {end: math.exp(getattr(logged, end)) for end in ("estimate", "low", "high")}


def _effects(sides: dict[str, pd.DataFrame], asked: Question, variances: dict[str, float]) -> list[Json]:
    """Each level against the first, over the other factors."""
    found = []
    for factor in asked.factors:
        base, *others = levels(sides["agents"][factor])
        for level in others:
            row: Json = {"about": f"{factor}: {level} − {base}"}
            for side, rows in sides.items():
                units = rows.groupby([factor, _UNIT])[asked.outcome].mean()
                difference = Difference("", (units.loc[level].to_numpy(), units.loc[base].to_numpy()))
                try:
                    effect: Effect | None = difference.test().effects[0]
                except Unfit:
                    effect = None
                ends = {"estimate": difference.estimate, "low": effect and effect.low, "high": effect and effect.high}
                row[side] = ends | {"d": difference.estimate / math.sqrt(variances[side]) if variances[side] else None}
            found.append(row)
    return found
