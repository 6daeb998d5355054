"""Run folders as tables, with one row a run, or a row for each step of a run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from socgym.audits.results import fallback_rate
from socgym.audits.verdicts import MOST_FALLBACKS
from socgym.core.errors import SocgymError
from socgym.core.records import Json, read_records
from socgym.core.stage import read_finished
from socgym.core.tables import Table, fold, read_table
from socgym.research.analysis.data import Question
from socgym.sims.decision import MAIN
from socgym.sims.simulation import DECISIONS, RUNS

SEED = "seed"


@dataclass(frozen=True)
class Played:
    """Finished simulations, each with the values of its condition."""

    source: str
    places: Mapping[Path, Json]

    @property
    def summaries(self) -> list[Json]:
        return [read_finished(place, "simulate")[1] for place in self.places]

    @property
    def withheld(self) -> str | None:
        rate, place = max(zip(map(fallback_rate, self.summaries), self.places, strict=True))
        why = (
            f"{rate:.1%} of the decisions in '{place.name}' got no usable reply, and the limit is {MOST_FALLBACKS:.0%}"
        )
        return why if rate > MOST_FALLBACKS else None

    def table(self, question: Question) -> Table:
        rows = [
            row
            for place in self.places
            for run in read_records(place / RUNS)
            for row in self._rows(place, run, question)
        ]
        if not rows:
            raise SocgymError(f"these runs hold no series by {question.time}")
        return self._as_table(rows, question)

    def answers(self, question: Question) -> Table:
        """A row for each main decision that has the outcome as a field of its answer, without fallbacks."""
        rows = [
            {**condition, SEED: record["run"], question.outcome: record["answer"][question.outcome]}
            for place, condition in self.places.items()
            for record in read_records(place / DECISIONS)
            if record["purpose"] == MAIN and question.outcome in record["answer"] and not record["fallback"]
        ]
        if not rows:
            raise SocgymError(f"no decision has an answer named '{question.outcome}', so compare people with runs")
        return self._as_table(rows, question)

    def _as_table(self, rows: list[Json], question: Question) -> Table:
        try:
            return Table(self.source, read_table(pd.DataFrame(rows), [*question.columns, SEED]).cells)
        except SocgymError as error:
            raise SocgymError(str(error).replace("the table", self.source, 1)) from None

    def _rows(self, place: Path, run: Json, question: Question) -> Iterator[Json]:
        known = {**self.places[place], SEED: run["run"]}
        if not question.time:
            yield run["metrics"] | known
            return
        steps: defaultdict[int, Json] = defaultdict(dict)
        for exhibit in run["exhibits"]:
            if exhibit["kind"] == "lines" and not exhibit["example"] and fold(exhibit["step"]) == fold(question.time):
                for name, line in exhibit["lines"].items():
                    for step, value in enumerate(line, exhibit["first_step"]):
                        steps[step][name] = value
        yield from (values | known | {question.time: step} for step, values in steps.items())


def of_audit(folder: Path, **more: str) -> dict[Path, Json]:
    cells = read_finished(folder, "audit")[1]["cells"]
    for name in (name for name, cell in cells.items() if not cell["by_run"]):
        raise SocgymError(f"no reply in {folder / 'cells' / name} was usable, so it has no runs to analyse")
    return {
        folder / "cells" / name: {"variant": cell["variant"], "setting": cell["setting"], **more}
        for name, cell in cells.items()
    }
