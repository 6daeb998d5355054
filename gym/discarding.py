"""A start that came to nothing: its folder may be removed, or begun afresh with any settings."""

import shutil
from pathlib import Path

from socgym.core.activity import ACTIVITY, own_activity
from socgym.core.copies import KEPT
from socgym.core.errors import SocgymError
from socgym.core.stage import CONFIG, claimed
from socgym.gym.folder_status import is_slurms
from socgym.models.source import MODEL
from socgym.models.usage import USAGE, read_usage
from socgym.sims.simulation import DECISIONS

CONSOLE = "console.log"
# Where no call is logged, the decisions are those of rules, such as an opponent's first move, and cost nothing.
_BOOKKEEPING = (ACTIVITY, CONFIG, MODEL, CONSOLE, DECISIONS, ".mode", "vllm-*.log", f"{USAGE}/*.jsonl")


def holds_nothing(folder: Path) -> bool:
    """No result, no answered call, and no file of the user's. Whatever is not known as bookkeeping counts."""
    return all(
        not path.is_symlink()
        and (
            path.is_dir()
            or not path.stat().st_size
            or KEPT in path.relative_to(folder).parts
            or any(map(path.relative_to(folder).match, _BOOKKEEPING))
        )
        and not (path.name == USAGE and read_usage(path.parent))
        for path in folder.rglob("*")
    )


def clear_if_unanswered(folder: Path) -> None:
    """Or a few moves by rules would hold the folder to a model that has never answered."""
    with claimed(folder):
        for log in list(folder.rglob(DECISIONS)) if holds_nothing(folder) else ():
            if KEPT not in log.relative_to(folder).parts:
                log.unlink()


def discard(folder: Path) -> None:
    if not (noted := own_activity(folder)) or is_slurms(folder):
        raise SocgymError(f"{folder.name} is no experiment that was started on this machine, so it is not discarded")
    if noted["state"] == "running":
        raise SocgymError(f"{folder.name} is still running: stop it first")
    with claimed(folder):
        if not holds_nothing(folder):
            raise SocgymError(f"{folder.name} holds results, paid calls or files of yours, so it is not discarded")
        # On NFS, a folder cannot go while its lock is open.
        aside = folder.rename(folder.with_name(f".{folder.name}.discarded-{folder.stat().st_ino}"))
    shutil.rmtree(aside)
