"""What is asked of a table, and the table made ready for it: typed, with one row a run and every exclusion stated."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from socgym.core.errors import SocgymError, unknown
from socgym.core.settings import Settings
from socgym.core.tables import LARGEST, Table, fold, is_in_per_cent, label_key
from socgym.stats.conventions import CONTROL_NAMES, FEWEST_RUNS
from socgym.stats.interval import Array
from socgym.stats.methods.findings import varies

Kind = Literal["continuous", "ordinal", "binary", "categorical"]
Plot = Literal["dots", "interaction", "scatter", "lines", "shares"]
Label = Annotated[str, BeforeValidator(lambda value: label_of(value))]
MOST_LEVELS, MOST_FOR_ALL_PAIRS = 200, 8
_MOST_ORDINAL_LEVELS = 7
PAIRED_SHARE = 0.8
_NO_LABEL = ["", "na", "n/a", "#n/a", "nan", "<na>"]


def label_of(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else str(value) if isinstance(value, int | float) else value


class Question(Settings):
    outcome: str
    """The column to explain. In a study, by default the study's own."""
    group: str | None = None
    """The column whose values are compared."""
    by: list[str] = Field(default=[], max_length=3)
    """Further factors, crossed with the group."""
    predictors: list[str] = Field(default=[], max_length=50)
    """Columns to regress the outcome on."""
    time: str | None = None
    """The column along which to test for a trend."""
    control: Label | None = None
    """The group that the others are compared with."""
    against: float | None = None
    """A value to compare the mean with."""
    margin: float | None = Field(default=None, gt=0)
    """The smallest difference that matters, in the outcome's units."""
    method: str | None = None
    """The test to use. By default, it is chosen by the variables' types."""
    plot: Plot | None = None
    """The figure to draw. By default, it is chosen by the variables' types."""
    asks: str | None = Field(default=None, max_length=2000)
    """The question in words."""

    @property
    def factors(self) -> list[str]:
        return [self.group, *self.by] if self.group else []

    @property
    def columns(self) -> list[str]:
        return [self.outcome, *self.factors, *self.predictors, *filter(None, [self.time])]

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if len(set(map(fold, self.columns))) < len(self.columns):
            raise ValueError(f"one column is given for two purposes: {', '.join(self.columns)}")
        if (self.by or self.control) and not self.group:
            raise ValueError("by and control need a group")
        if self.control and (self.time or self.against is not None):
            raise ValueError("with time or against, each group is tested alone, so a control has no use")
        if self.time and (self.by or self.predictors):
            raise ValueError("a trend over time takes a group, and no further factors or predictors")
        return self


@dataclass(frozen=True)
class Doubts:
    """How much of each row's outcome could have been anything between `ends`, and why."""

    shares: "pd.Series[float]" = field(default_factory=lambda: pd.Series(dtype=float))
    why: str = ""
    ends: tuple[float, float] | None = None


@dataclass(frozen=True)
class TableOfRuns(Table):
    doubts: Doubts = field(default_factory=Doubts)


@dataclass(frozen=True)
class Data:
    question: Question
    seed: str | None
    rows: pd.DataFrame
    """As they were given, less the exclusions."""
    runs: pd.DataFrame
    lacking: pd.DataFrame
    """The rows that have all but the outcome."""
    kinds: dict[str, Kind]
    notes: list[str]
    doubts: Doubts

    @property
    def kind(self) -> Kind:
        return self.kinds[self.question.outcome]

    @property
    def outcome(self) -> Array:
        return self.runs[self.question.outcome].to_numpy(dtype=float)

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        """Without a group column, all runs stand under an empty name."""
        if not (column := self.question.group):
            return {"": self.runs}
        found = {str(name): runs for name, runs in self.runs.groupby(column, sort=False)}
        return {name: found[name] for name in levels(self.runs[column])}

    def values(self, group: str) -> Array:
        return self.groups[group][self.question.outcome].to_numpy(dtype=float)

    @cached_property
    def control(self) -> str | None:
        found = control_among(self.groups, given := self.question.control)
        if given and not found:
            raise SocgymError(unknown("control group", given, self.groups))
        return found

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each is the first minus the second: against the control, or else all pairs if those are few."""
        if self.control is not None:
            return [(name, self.control) for name in self.groups if name != self.control]
        every = combinations(self.groups, 2) if len(self.groups) <= MOST_FOR_ALL_PAIRS else ()
        return [(later, earlier) for earlier, later in every]

    @cached_property
    def shares_seeds(self) -> bool:
        return bool(self.seed and self.runs[self.seed].duplicated().any())

    @cached_property
    def is_paired(self) -> bool:
        """Most seeds were played in every condition."""
        if not (self.seed and self.shares_seeds and (factors := self.question.factors)):
            return False
        played = self.runs.drop_duplicates([self.seed, *factors])[self.seed].value_counts()
        return bool((played == len(self.runs.drop_duplicates(factors))).mean() >= PAIRED_SHARE)

    def count_runs(self, rows: pd.DataFrame) -> int:
        """The steps of a series are one run."""
        if not self.question.time:
            return len(rows)
        keys = [*filter(None, [self.seed]), *self.question.factors]
        return len(rows.drop_duplicates(keys)) if keys else 1

    def differences(self, first: str, second: str) -> Array:
        one, other = (self.groups[name].set_index(self.seed)[self.question.outcome] for name in (first, second))
        return np.asarray((one - other).dropna(), dtype=float)


def control_among(names: Collection[str], given: str | None) -> str | None:
    wanted = {fold(label_key(given))} if given else CONTROL_NAMES
    named = [given] if given in names else [name for name in names if fold(label_key(name)) in wanted]
    return named[0] if len(named) == 1 else None


def levels(column: "pd.Series[Any]") -> list[str]:
    """Numbers in their order, and words as they first appear."""
    names = [str(name) for name in column.unique()]
    try:
        return sorted(names, key=float)
    except ValueError:
        return names


def prepare(table: Table, question: Question, seed: str | None) -> Data:
    if seed and fold(seed) in map(fold, question.columns):
        raise SocgymError(f"one column is given for two purposes: {seed}")
    notes: list[str] = []
    typed = _typed(table, question, seed, notes)
    rows = _complete(table, typed, question, seed, notes)
    if len(runs := runs_of(rows, question, seed)) < len(rows):
        keys = " and ".join([*filter(None, [seed]), *question.columns[1:]])
        notes.append(f"Rows that share {keys} are averaged: {len(rows):,} rows make {len(runs):,}.")
    lacking = typed[typed[question.outcome].isna()].dropna(subset=typed.columns[1:])
    if question.time:  # a series may begin later than others
        lacking = lacking[lacking[question.time].isin(rows[question.time])]
    kinds = {name: "categorical" if name in question.factors else _kind(runs[name]) for name in question.columns}
    data = Data(
        question, seed, rows, runs, lacking, kinds, notes, table.doubts if isinstance(table, TableOfRuns) else Doubts()
    )
    _check_enough(table.source, data)
    return data


def runs_of(rows: pd.DataFrame, question: Question, seed: str | None) -> pd.DataFrame:
    keys, outcome = [*filter(None, [seed]), *question.columns[1:]], question.outcome
    if not ((seed or question.time) and rows.duplicated(keys).any()):
        return rows
    if not _is_numeric(rows[outcome]):
        raise SocgymError(f"a run has several values of {outcome}, which cannot be averaged: code one as 1 or 0")
    return rows.groupby(keys, sort=False, as_index=False)[[outcome]].mean()


def typed_rows(table: Table, question: Question, seed: str | None, notes: list[str]) -> pd.DataFrame:
    return _complete(table, _typed(table, question, seed, notes), question, seed, notes)


def _typed(table: Table, question: Question, seed: str | None, notes: list[str]) -> pd.DataFrame:
    rows = pd.DataFrame(index=table.cells.index)
    for name in [*question.columns, *filter(None, [seed])]:
        if name in (seed, *question.factors) or not (name == question.time or table.holds_numbers(name)):
            rows[name] = _labels(table, name, notes, is_factor=name in question.factors)
        else:
            in_per_cent = name == question.outcome and is_in_per_cent(None, question.margin)
            rows[name] = table.numbers(name, in_per_cent=in_per_cent)
            if (huge := rows[name].abs() > LARGEST).any():
                raise table.error(huge.idxmax(), f"{name} is beyond the limit of {LARGEST:g}")
    return rows


def _complete(table: Table, rows: pd.DataFrame, question: Question, seed: str | None, notes: list[str]) -> pd.DataFrame:
    for name in rows.columns:
        if (missing := rows[name].isna()).all():
            raise SocgymError(f"{table.source}: no row has {name}, together with the other columns asked for")
        if missing.any():
            count, first = int(missing.sum()), missing.idxmax()
            words = ", ".join(f"'{word}'" for word in table.cells.loc[rows.index[missing], name].unique() if word)
            notes.append(f"Left out for lack of {name}: {count:,} of {len(rows):,} rows (the first is row {first}).")
            notes += [f"In {name}, this was taken to mean a missing value: {words}."] * bool(words)
            kept = rows[~missing]
            for lost in set(rows[question.group].dropna()) - set(kept[question.group]) if question.group else ():
                notes.append(f"That leaves out the whole group '{lost}'.")
            rows = kept
    for name in (name for name in rows.columns if name != seed and not _is_numeric(rows[name])):
        if (count := rows[name].nunique()) > MOST_LEVELS:
            raise SocgymError(f"{name} has {count:,} different values, and the limit for categories is {MOST_LEVELS}")
    if not _is_numeric(outcome := rows[question.outcome]) and outcome.nunique() == 2:
        first, second = sorted(outcome.unique(), key=str.casefold)
        counted = second if fold(first) in CONTROL_NAMES else first
        rows = rows.assign(**{question.outcome: (outcome == counted).astype(float)})
        notes.append(f"In {question.outcome}, '{counted}' counts as 1, so a mean is its share.")
    return rows


def _labels(table: Table, name: str, notes: list[str], *, is_factor: bool) -> "pd.Series[Any]":
    """A group may be called `none`, and a measure or a seed that says so is missing."""
    cells = table.cells[name]
    cells = cells.where(~cells.str.casefold().isin(_NO_LABEL) if is_factor else ~table.missing(name))
    spellings: dict[str, str] = {}
    merged = {}
    for label in cells.dropna().unique():
        merged[label] = spellings.setdefault(label_key(label), normalize("NFC", label))
    if other := next(
        (label for label, kept in merged.items() if label.casefold() == kept.casefold() != "" and label != kept), None
    ):
        notes.append(f"In {name}, values that differ only in letter case, such as '{other}', are taken as one.")
    return cells.map(merged)


def _is_numeric(column: "pd.Series[Any]") -> bool:
    return pd.api.types.is_float_dtype(column)


def _kind(column: "pd.Series[Any]") -> Kind:
    if not _is_numeric(column):
        return "categorical"
    distinct = column.unique()
    if set(distinct[:3]) <= {0, 1}:
        return "binary"
    is_scale = len(distinct) <= min(_MOST_ORDINAL_LEVELS, len(column) / 3) and (distinct == distinct.round()).all()
    return "ordinal" if is_scale else "continuous"


def _check_enough(source: str, data: Data) -> None:
    question = data.question
    for name, runs in data.groups.items():
        count = runs[data.seed].nunique() if data.seed and not question.time else len(runs)
        if count < FEWEST_RUNS:
            where = f"the group '{name}' has" if name else "there are"
            raise SocgymError(f"{source}: too few runs: {where} {count}, and {FEWEST_RUNS} or more are needed")
    for name in question.columns:
        column = data.runs[name]
        if not (varies(column.to_numpy()) if _is_numeric(column) else column.nunique() > 1):
            value = column.iloc[0]
            shown = f"{value:g}" if isinstance(value, float) else f"'{value}'"
            raise SocgymError(f"{source}: {name} is constant ({shown} in every run), so there is nothing to test")
    compares = not question.time and question.against is None
    if data.control and not question.control and compares:
        data.notes.append(f"By its name, '{data.control}' is taken as the control group.")
    if len(data.groups) > MOST_FOR_ALL_PAIRS and not data.pairs and compares and not question.by:
        data.notes.append("With this many groups, pairs are compared only if you name a control.")
