"""What every request compiles to. `here.py` runs it in this process, and `jobs.py` as SLURM jobs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from socgym.audits.price import Price
from socgym.models.lineup import Lineup
from socgym.models.source import Source
from socgym.sims.shards import Shard
from socgym.slurm.profile import Stage
from socgym.trainers.launch import THIS_MACHINE, Allocation
from socgym.trainers.settings import TrainSettings


@dataclass(frozen=True)
class Site:
    """What a step is told about the place that it runs in."""

    opened: Lineup | None = None
    pinned: Callable[[Source], Source] = lambda source: source
    """A hub model can change between two jobs, so a step that loads one itself takes its source through this."""
    allocation: Callable[[], AbstractContextManager[Allocation]] = lambda: nullcontext(THIS_MACHINE)
    claim: Callable[[], AbstractContextManager[Any]] = nullcontext
    """The graph's, for a step that finishes the folder. A command holds it all along, and a job takes it then."""

    @property
    def model(self) -> Lineup:
        assert self.opened, "the step names no model"
        return self.opened


@dataclass(frozen=True)
class Spread:
    """Runs that an array of jobs may play beforehand, so that the step finds their calls made."""

    name: str
    stage: Stage
    runs: int
    play: Callable[[Lineup, Shard], object]


@dataclass(frozen=True)
class Load:
    """The models that a step holds, the one under study first, and how it tunes that."""

    models: Sequence[Source] = ()
    train: TrainSettings | None = None
    classifier: str | None = None
    """The entailment verifier's model."""

    @property
    def gpus(self) -> int:
        """On each node. Its models share them."""
        if self.train:
            return self.train.gpus_per_node * (self.models[0].backend.device != "cpu")
        return max((one.gpus for one in self.models), default=0)

    def on_a_processor(self) -> "Load":
        return replace(self, models=[one.on_a_processor() for one in self.models])


@dataclass(frozen=True)
class Step:
    """Its work must be safe to repeat, and talks to other steps only through the folder."""

    name: str
    stage: Stage
    work: Callable[[Site], object]
    after: tuple[str, ...] = ()
    model: Source | None = None
    """It is opened for the step, and stays open for the next one if that names the same."""
    loads: Load = Load()
    """What it opens itself."""
    spread: Spread | None = None
    has_its_result: Callable[[], bool] | None = None
    """Without it, a job's own note says whether it has finished."""
    price: Callable[[], Price] = Price

    @property
    def load(self) -> Load:
        return replace(self.loads, models=[*filter(None, [self.model]), *self.loads.models])

    def within(self, part: str) -> Self:
        """As a step of one part of a larger graph."""
        spread = self.spread and replace(self.spread, name=f"{part}.{self.spread.name}")
        after = tuple(f"{part}.{name}" for name in self.after)
        return replace(self, name=f"{part}.{self.name}", after=after, spread=spread)


@dataclass(frozen=True)
class Graph:
    folder: Path
    steps: Sequence[Step]
    """Each after those that it waits for."""
    models: Sequence[Source] = ()
    """Those that exist before any step. They are looked at first, and jobs are held to the revision found."""
    check: Callable[[], object] = lambda: None
    """What else can be found wrong before anything is spent. It may need torch."""
    claim: Callable[[], AbstractContextManager[object]] = field(default=nullcontext)
    """Refuses a folder that holds another experiment, and records the settings."""
    is_shared: bool = False
    """Whether several commands may work in the folder at once, and share out the steps."""
