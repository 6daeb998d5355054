"""What is submitted to a cluster, as it is stored in `slurm/request.json` for the jobs to read."""

from itertools import product
from pathlib import Path
from typing import Any, Literal

from socgym.audits.suite import Suite
from socgym.core.errors import SocgymError
from socgym.core.hashing import digest
from socgym.core.inputs import restored, with_originals
from socgym.core.keys import without_keys
from socgym.core.records import Json
from socgym.core.settings import Settings, Versioned
from socgym.core.stage import read_versioned
from socgym.core.tracking import TrackingSettings
from socgym.gym.config import LoopConfig, read_loop_config
from socgym.gym.sources import PathLike, Source
from socgym.slurm.jobs import HOME
from socgym.slurm.profile import Profile

REQUEST = "request.json"
_MOST_IN_A_SWEEP = 200


class AuditRequest(Settings):
    suite: Suite
    source: Source
    checkpoints: dict[str, Path | None]
    """By folder. A single audit is in the run folder itself, and has an empty name."""
    digests: list[str]
    wandb: TrackingSettings


class Request(Versioned):
    kind: Literal["loop", "sweep", "audit", "study"]
    cluster: Profile
    loops: dict[str, LoopConfig] = {}
    """By folder, as for `checkpoints`."""
    audit: AuditRequest | None = None
    study: Json | None = None
    """Checked when it was submitted."""

    @property
    def purpose(self) -> str:
        return digest(with_originals(self.model_dump(mode="json", exclude={"cluster"})))


def read_request(folder: Path) -> Request:
    """With the folder's copies of any files that have been edited or moved since."""
    if not (path := folder / HOME / REQUEST).is_file():
        raise SocgymError(f"nothing has been submitted from {folder}: it has no {HOME}/{REQUEST}")
    return Request.parse(restored(path.parent, read_versioned(path)), str(path))


def swept_loops(config: PathLike, overrides: Json, sweep: dict[str, list[Any]]) -> dict[str, LoopConfig]:
    """One loop for each combination. DPO's beta means nothing to SFT, so those combinations fall together."""
    count = 1
    for key, values in sweep.items():
        if not isinstance(values, list) or not values:
            raise SocgymError(f"the sweep over {key} needs a list of values")
        if key.split(".")[0] not in ("train", "rows", "judge", "collect", "reference", "rounds"):
            raise SocgymError(f"a sweep varies how one model is tuned for one suite, so it cannot vary {key}")
        count *= len(values)
    if count > _MOST_IN_A_SWEEP:
        raise SocgymError(f"the sweep has {count:,} combinations, and the limit is {_MOST_IN_A_SWEEP}")
    loops: dict[str, LoopConfig] = {}
    for combination in product(*sweep.values()):
        changes = without_keys(dict(zip(sweep, combination, strict=True)))
        loop = read_loop_config(config, overrides | changes)
        if loop.train.method == "sft":
            changes.pop("train.trl.beta", None)
            trl = {key: value for key, value in loop.train.trl.items() if key != "beta"}
            loop = loop.model_copy(update={"train": loop.train.model_copy(update={"trl": trl})})
        label = "_".join(f"{key.rpartition('.')[2]}-{value}" for key, value in changes.items()) or "sft"
        name = "".join(c if c.isascii() and (c.isalnum() or c in "._-") else "_" for c in label)[:80]
        if loop not in loops.values():
            loops[f"{name}-{digest(changes)[:6]}" if name in loops else name] = loop
    return loops
