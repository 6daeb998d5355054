"""A run folder's jobs, and the notes that they leave in `slurm/`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from socgym.core.hashing import digest
from socgym.core.records import Json, write_json
from socgym.core.stage import FORMAT, read_versioned
from socgym.slurm.profile import Profile, Resources, Stage

HOME = "slurm"


@dataclass(frozen=True)
class Task:
    """What a job's work is told about the place that it runs in."""

    index: int
    count: int
    nodes: int
    on_each_node: list[str]
    host: str
    saving_first: Callable[[], AbstractContextManager[Callable[[], bool]]]
    """Within it, a warning does not interrupt the work, which must ask whether one has come."""


@dataclass(frozen=True)
class Job:
    name: str
    stage: Stage
    work: Callable[[Task], object]
    after: tuple[str, ...] = ()
    gpus: int = 0
    nodes: int = 1
    tasks: int = 1
    has_its_result: Callable[[], bool] = lambda: False
    leaves_a_result: bool = True
    """If not, its own note says whether it has finished."""
    usual: Callable[[], Json] = lambda: {"cpus": 4, "time": "4:00:00"}
    """The resources that it asks for where the profile names none."""


@dataclass(frozen=True)
class Plan:
    folder: Path
    jobs: list[Job]
    """Each after those that it waits for."""
    profile: Profile
    purpose: str
    """A digest of what is asked for. A note that was left for another does not count."""

    def resources(self, job: Job) -> Resources:
        asked = self.profile.resources(job.stage)
        return asked.model_copy(
            update={key: value for key, value in job.usual().items() if getattr(asked, key) is None}
        )

    def queue_name(self, job: Job) -> str:
        """The queue is searched by this, so that a job is found even if its id was never written down."""
        return f"{job.name}.{self._place}"

    @property
    def _place(self) -> str:
        return digest(str(self.folder))[:8]

    def script(self, job: Job) -> Path:
        return self.folder / HOME / f"{job.name}.sbatch"

    def log(self, job: Job, index: int | str) -> Path:
        return self.folder / HOME / "logs" / (f"{job.name}.{index}.log" if job.tasks > 1 else f"{job.name}.log")

    def note(self, job: Job, index: int) -> Json:
        return self._read(self._note_path(job, index))

    def _read(self, path: Path) -> Json:
        """In a copy of a folder, the original's jobs count only for what they had done."""
        note = read_versioned(path) if path.exists() else {}
        return note if note.get("place", self._place) == self._place or note.get("state") == "done" else {}

    def leave_note(self, job: Job, index: int, slurm_id: str, state: str, detail: str = "") -> None:
        about = {"format": FORMAT, "purpose": self.purpose, "place": self._place, "tasks": job.tasks, "id": slurm_id}
        write_json(self._note_path(job, index), {**about, "state": state, "detail": detail})

    @property
    def was_submitted(self) -> bool:
        """With any settings. A dry run leaves no note."""
        return any(self._note_path(self.jobs[0], 0).parent.glob("*.json"))

    def submitted_id(self, job: Job, index: int) -> str | None:
        return self._read(self._note_path(job, f"{index}.id")).get("id")

    def record_id(self, job: Job, index: int, slurm_id: str) -> None:
        """Apart from the note, which the job may be writing already."""
        write_json(self._note_path(job, f"{index}.id"), {"format": FORMAT, "place": self._place, "id": slurm_id})

    def unfinished(self) -> Iterator[tuple[Job, list[int]]]:
        """Each job, with the indices of its tasks that are still to be done."""
        waiting: set[str] = set()
        for job in self.jobs:
            stale = not waiting.isdisjoint(job.after)
            indices = [index for index in range(job.tasks) if stale or not self._noted_done(job, index)]
            indices = [] if job.has_its_result() else indices
            if indices or stale:
                waiting.add(job.name)
            yield job, indices

    def _noted_done(self, job: Job, index: int) -> bool:
        done = {"state": "done", "purpose": self.purpose, "tasks": job.tasks}
        return not job.leaves_a_result and done.items() <= self.note(job, index).items()

    def _note_path(self, job: Job, index: int | str) -> Path:
        return self.folder / HOME / "notes" / f"{job.name}.{index}.json"
