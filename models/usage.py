"""What servers have been asked for one run folder, over all the commands that worked in it, and the caps on that."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from socgym.core.progress import count_spending, spend_for
from socgym.core.records import Json, RecordLog, read_records
from socgym.models.settings import BackendSettings

USAGE = "usage"
BACKEND, JUDGE = "backend", "judge"
"""Accounts, each with caps of its own, and named for the settings that hold those."""
_TOTALS = ("calls", "prompt_tokens", "reply_tokens", "cost")


def read_usage(folder: Path, account: str = "*") -> Json | None:
    """None if no server has answered."""
    totals: dict[str, float] = dict.fromkeys(_TOTALS, 0)
    faults, models = Counter[str](), Counter[str]()
    for record in _records(folder, account):
        totals = {name: total + record[name] for name, total in totals.items()}
        faults.update(record["faults"])
        models.update(filter(None, [record["model"]]))
    return {**totals, "faults": dict(faults), "models": dict(models)} if totals["calls"] else None


def _records(folder: Path, account: str) -> Iterator[Json]:
    for path in sorted((folder / USAGE).glob(f"{account}-*.jsonl")):
        yield from read_records(path)


class Traffic:
    """The calls under way at all of a command's servers, since a stop at one must not lose another's replies."""

    def __init__(self) -> None:
        self.under_way = 0
        self.stopping: str | None = None
        self._landings: list[asyncio.Future[None]] = []

    def land(self) -> None:
        self.under_way -= 1
        while self._landings:
            with suppress(asyncio.InvalidStateError):
                self._landings.pop(0).set_result(None)

    async def next_landing(self) -> None:
        self._landings.append(landing := asyncio.get_running_loop().create_future())
        await landing


class Meter:
    def __init__(self, settings: BackendSettings, folder: Path | None, account: str = BACKEND) -> None:
        self._settings, self.folder, self._account = settings, folder, account
        self.traffic, self._files = Traffic(), ExitStack()
        self._faults = Counter[str]()
        self._calls_under_way, self._cost_under_way = 0, 0.0
        if folder:
            spend_for(folder)

    def cap_in_the_way(self, most_cost: float) -> str | None:
        """Calls under way count at the most that they can cost, so that they cannot overshoot together."""
        settings, spent = self._settings, self._spent
        if settings.max_calls is not None and spent["calls"] + self._calls_under_way >= settings.max_calls:
            return f"{self._account}.max_calls={settings.max_calls}, after {spent['calls']:,} calls"
        if settings.max_cost is not None and spent["cost"] + self._cost_under_way + most_cost > settings.max_cost:
            return f"{self._account}.max_cost={settings.max_cost:g}, having spent {spent['cost']:.4g}"
        return None

    def reserve(self, most_cost: float) -> None:
        self._calls_under_way += 1
        self._cost_under_way += most_cost
        self._show_spending()

    def release(self, most_cost: float) -> None:
        self._calls_under_way -= 1
        self._cost_under_way -= most_cost

    def fault(self, kind: str) -> None:
        self._faults[kind] += 1

    def add(self, prompt_tokens: int, reply_tokens: int, asked_for: str, snapshot: str | None, cost: float) -> None:
        """One answered call."""
        self._spent["calls"] += 1
        self._spent["cost"] += cost
        self._show_spending()
        is_kept = snapshot and self.snapshots.setdefault(asked_for, snapshot) == snapshot
        self._write((1, prompt_tokens, reply_tokens, cost), snapshot, asked_for if is_kept else None)

    def close(self) -> None:
        with self._files:
            if self._faults and "_log" in vars(self):
                self._write((0, 0, 0, 0), None)

    def _show_spending(self) -> None:
        if self.folder:
            count_spending(self._account, self._spent["calls"], self._spent["cost"])

    def _write(self, totals: tuple[float, ...], model: str | None, asked_for: str | None = None) -> None:
        if self._log:
            names = {"model": model, "asked_for": asked_for}
            self._log.append({**dict(zip(_TOTALS, totals, strict=True)), **names, "faults": self._faults})
        self._faults.clear()

    @cached_property
    def snapshots(self) -> dict[str, str]:
        """By the name that was asked for, the snapshot that first answered to it in this folder."""
        records = _records(self.folder, self._account) if self.folder else ()
        return {record["asked_for"]: record["model"] for record in records if record.get("asked_for")}

    @cached_property
    def _spent(self) -> Json:
        return (read_usage(self.folder, self._account) if self.folder else None) or {"calls": 0, "cost": 0.0}

    @cached_property
    def _log(self) -> RecordLog | None:
        """Each command has a file of its own, since the jobs of an array write at once."""
        if self.folder is None:
            return None
        (self.folder / USAGE).mkdir(parents=True, exist_ok=True)
        return self._files.enter_context(
            RecordLog(self.folder / USAGE / f"{self._account}-{uuid.uuid4().hex[:12]}.jsonl")
        )
