"""What one player does: every suite's audit, one after another."""

import gc
from dataclasses import dataclass
from pathlib import Path

from socgym.audits.audit import NoUsableReply, audit, audit_shard, is_audited
from socgym.audits.design import Design
from socgym.audits.plan import price_of
from socgym.audits.price import Price
from socgym.audits.screen_stage import is_screened, screen
from socgym.audits.screening import Screening
from socgym.core import tasks
from socgym.core.hashing import digest
from socgym.core.inputs import with_originals
from socgym.core.progress import say
from socgym.core.records import write_json
from socgym.core.stage import FORMAT, read_versioned
from socgym.core.tracking import tracking
from socgym.gym import logbook
from socgym.gym.documents import write_report
from socgym.gym.graph.steps import Site
from socgym.gym.grid.request import AnyAudit, GridRequest, Listed
from socgym.models.lineup import Lineup
from socgym.models.source import MODEL
from socgym.sims.shards import Shard

NO_RESULT = "no-result.json"


@dataclass(frozen=True)
class Work:
    asked: AnyAudit
    folder: Path
    key: str
    """The player's folder."""

    def place(self, one: Listed) -> Path:
        return self.folder / self.key / one.folder

    def is_done(self) -> bool:
        if self.asked.probe_only:
            return all(is_screened(one.suite, self.place(one)) for one in self.asked.suites)
        return all(is_audited(one.suite, self.place(one)) or self._had_no_result(one) for one in self.asked.suites)

    def price(self) -> Price:
        return sum(map(self.price_of, self.asked.suites), Price())

    def price_of(self, one: Listed) -> Price:
        prices = self.asked.players[self.key].source.backend.prices
        if self.asked.probe_only:
            return Screening(Design(one.suite)).price(prices)
        return price_of(Design(one.suite), prices)

    def play_shard(self, model: Lineup, shard: Shard) -> None:
        for one in self.asked.suites:
            tasks.run_to_end(audit_shard(one.suite, model, self.place(one), shard))

    def audit_all(self, site: Site) -> None:
        asked, player = self.asked, self.asked.players[self.key]
        source = site.pinned(player.source).as_json()
        if not isinstance(asked, GridRequest):
            self._audit(asked.suites[0], site.model, f"Audit of {asked.names[self.key]}" if self.key else "Audit")
            write_json(self.folder / self.key / MODEL, source)
            return
        (self.folder / self.key).mkdir(exist_ok=True)
        write_json(self.folder / self.key / MODEL, source)
        for one in asked.suites:
            label = f"{one.name} on {player.name}"
            try:
                if asked.probe_only:
                    tasks.run_to_end(screen(one.suite, site.model, self.place(one), label))
                else:
                    say(f"{label}:")  # its findings name neither
                    self._audit(one, site.model, label)
            except NoUsableReply as error:
                say(f"{label}: {error}")
                write_json(self.place(one) / NO_RESULT, {"format": FORMAT, "suite": _hash(one), "why": str(error)})
            gc.collect()  # figures hold themselves in circles, and would pile up

    def _audit(self, one: Listed, model: Lineup, label: str) -> None:
        result = tasks.run_to_end(audit(one.suite, model, self.place(one), label))
        write_report(result, self.place(one))
        about = {part: result[part] for part in ("suite", "model")}
        run = "-".join(filter(None, ["audit", self.key, one.folder]))
        with tracking(self.asked.wandb, self.folder, run, "audit", about, about) as tracker:
            logbook.log_audit(tracker, result)

    def _had_no_result(self, one: Listed) -> bool:
        return (note := self.place(one) / NO_RESULT).exists() and read_versioned(note)["suite"] == _hash(one)


def _hash(one: Listed) -> str:
    return digest(with_originals(one.suite.resolved()))
