"""The steps of a study. Each leaves a finished stage, and arms share the runs and rows that they have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from socgym.audits.audit import audit
from socgym.audits.suite import Suite
from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.models.base import Backend
from socgym.core.models.opening import weights_of
from socgym.core.models.recorded import recording
from socgym.core.progress import say
from socgym.core.records import read_records, write_records
from socgym.core.stage import open_stage
from socgym.gym.config import LoopConfig, parse_loop
from socgym.gym.judge_checks import warn_about
from socgym.gym.loop import Loop
from socgym.gym.sources import Source
from socgym.gym.trial.examining import Examiner
from socgym.gym.trial.settings import UNTUNED, Split, Study
from socgym.judges.bench import open_bench
from socgym.judges.judging import judge_logs
from socgym.judges.rows import ROWS, write_rows
from socgym.sims.reference import find_reference
from socgym.trainers.training import train

TRANSFER = "transfer"


@dataclass(frozen=True)
class Steps:
    study: Study
    folder: Path

    def place(self, arm: str, seed: int = 0) -> Path:
        return self.folder / "arms" / arm / (f"seed-{seed}" if seed else "")

    def tune(self, arm: str, seed: int = 0) -> None:
        if self.study.is_trained(arm):
            config = self._loop(arm, seed)
            self._train(config, self._rows(config) / ROWS, None, self.place(arm, seed))

    def examine(self, arm: str, split: Split, seed: int = 0) -> None:
        from socgym.trainers.perplexity import perplexity

        base, exam, place = self.study.loop_of(UNTUNED), getattr(self.study, split), self.place(arm, seed) / split
        reference, control = find_reference(base.suite.scenario, base.reference), self.study.arms[arm]
        source = self._source(arm, seed)
        with source.open(self.folder) as backend:
            config = {
                "suite": base.suite.resolved(),
                "exam": exam.as_json(),
                "reference": reference and reference.digest,
                "model": backend.identity,
                "control": control.model_dump(include={"temperature", "average_over"}),
            }
            with open_stage(place, "exam", config, may_change=["exam"] * (split == "validation")) as stage:
                if stage.result():
                    return
                say(f"Measuring {arm} on the {split} wordings")
                with recording(backend, place) as model:
                    result = tasks.run_to_end(Examiner(model, base.suite, reference, control).examine(exam))
                backend.lead.close()
                weights = str(weights_of(source.model))
                stage.finish({**result, "perplexity": perplexity(weights, source.backend, source.adapter)})

    def audit(self, arm: str, seed: int = 0) -> None:
        self._audit(self.study.loop_of(UNTUNED).suite, self._source(arm, seed), self.place(arm, seed) / "audit")

    def audit_transfer(self, arm: str) -> None:
        assert self.study.transfer
        self._audit(self.study.transfer.suite, self._source(arm), self.folder / TRANSFER / f"audit-{arm}")

    def tune_on_both(self, arm: str) -> None:
        assert self.study.transfer
        own, place = self._loop(arm, 0), self.folder / TRANSFER / "both"
        second = parse_loop(self.study.transfer.loop, {"model": own.model, "backend": own.backend.as_json()}, TRANSFER)
        rows = list(read_records(self._rows(second) / ROWS))
        again = self.study.loop_of(arm, {"rows.count": len(rows), "rows.seed": -1})
        rows += [{**row, "group": -1 - row["group"]} for row in read_records(self._rows(again) / ROWS)]
        place.mkdir(parents=True, exist_ok=True)
        write_records(place / ROWS, rows)
        self._train(own, place / ROWS, self._source(arm), place)
        self._audit(self.study.transfer.suite, _tuned(own, place), place / "audit")

    def _loop(self, arm: str, seed: int) -> LoopConfig:
        return self.study.loop_of(arm, {"rows.seed": seed, "train.trl.seed": seed} if seed else {})

    def _source(self, arm: str, seed: int = 0) -> Source:
        config = self._loop(arm, seed)
        untuned = Source(model=config.model, backend=config.backend)
        return _tuned(config, self.place(arm, seed)) if self.study.is_trained(arm) else untuned

    def _train(self, config: LoopConfig, rows: Path, start: Source | None, place: Path) -> None:
        start = start or Source(model=config.model, backend=config.backend)
        train(rows, str(weights_of(start.model)), config.backend, start.adapter, config.train, place / "train")

    def _audit(self, suite: Suite, source: Source, place: Path) -> None:
        with source.open(self.folder) as backend:
            tasks.run_to_end(audit(suite, backend, place, f"Whole runs, {place.relative_to(self.folder)}"))

    def _rows(self, config: LoopConfig) -> Path:
        suite, pairs = config.suite, config.train.method == "dpo"
        panel = list(suite.wordings("seen").values())
        played = [suite.baseline.resolved(), suite.seen, config.collect.as_json(), config.model]
        loop = Loop(config, self.folder / "data" / digest(played)[:8])
        judged = loop.folder / f"judge-{digest([config.judge.as_json(), config.reference.as_json()])[:8]}"
        rows = judged.with_name(f"rows-{digest([judged.name, config.rows.as_json(), suite.seen_families, pairs])[:8]}")
        with self._in_turn(loop) as backend, open_bench(config.judge, self.folder) as bench:
            simulations = list(tasks.run_to_end(loop.simulate(1, backend)))
            tasks.run_to_end(judge_logs(simulations, backend, bench, panel, loop.reference(), judged))
            warn_about(bench, judged, loop.folder)
            write_rows(judged, config.rows, suite.seen_families, backend, pairs=pairs, folder=rows)
        return rows

    @contextmanager
    def _in_turn(self, loop: Loop) -> Iterator[Backend]:
        loop.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(loop.folder / ".lock"), loop.source_after(0).open(self.folder) as backend:
            yield backend


def _tuned(config: LoopConfig, place: Path) -> Source:
    tuned = place / "train" / config.train.product
    if config.train.lora is None:
        return Source(model=str(tuned.resolve()), backend=config.backend)
    return Source(model=config.model, adapter=tuned, backend=config.backend)
