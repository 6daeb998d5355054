"""One training, as it is handed to the processes that do it."""

from collections.abc import Callable, Iterator
from pathlib import Path

from socgym.core.records import Json, read_records
from socgym.core.settings import Settings
from socgym.models.settings import BackendSettings
from socgym.trainers.limit import Watched
from socgym.trainers.settings import TrainSettings

Tell = Callable[[Json], None]
"""Takes news of a training: `{"step", "steps"}` as it moves, and `{"step", "loss"}` for each logged loss."""


class TrainingTask(Settings):
    rows: Path
    validation: Path | None
    anchor: Path | None = None
    anchor_weight: float = 0
    model: str
    backend: BackendSettings
    start_from: Path | None
    settings: TrainSettings
    folder: Path
    watched: Watched | None = None


def rows_for(method: str, path: Path) -> Iterator[Json]:
    """Rows name their method only where a file holds those of both."""
    return (row for row in read_records(path) if row.get("method", method) == method)
