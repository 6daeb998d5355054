"""Leaving out missing outcomes may select on the result, so a verdict must not depend on what they were."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from socgym.audits.verdicts import MOST_FALLBACKS
from socgym.research.analysis.data import Data, runs_of

_MOST_LEVELS_TRIED = 8


def too_many_missing(data: Data) -> str | None:
    if data.lacking.empty:
        return None
    question = data.question
    rows = pd.concat([data.rows.assign(**{question.outcome: 0.0}), data.lacking.assign(**{question.outcome: 1.0})])
    conditions = [", ".join(names) for names in rows[question.factors].to_numpy()]
    shares = rows[question.outcome].groupby(conditions).mean()
    if shares.max() <= MOST_FALLBACKS:
        return None
    where = f" under '{shares.idxmax()}'" if question.factors else ""
    return f"{shares.max():.1%} of the rows{where} have no {question.outcome}, and the limit is {MOST_FALLBACKS:.0%}"


def at_their_worst(data: Data) -> Iterator[Data]:
    """With the missing outcomes at the extremes of the others, for and against each level, predictor and trend."""
    question, lacking = data.question, data.lacking
    if lacking.empty:
        return
    sides = [np.ones(len(lacking), bool)]
    for name in question.columns[1:]:
        if pd.api.types.is_float_dtype(column := lacking[name]):
            sides.append((column > data.rows[name].mean()).to_numpy())
        else:
            sides += [(column == level).to_numpy() for level in column.value_counts().index[:_MOST_LEVELS_TRIED]]
    known = data.rows[question.outcome]
    for is_high in np.unique([*sides, *(~side for side in sides)], axis=0):
        rows = pd.concat([data.rows, lacking.assign(**{question.outcome: np.where(is_high, known.max(), known.min())})])
        yield replace(data, rows=rows, runs=runs_of(rows, question, data.seed), lacking=lacking[:0])
