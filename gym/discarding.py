"""Removing the folder of a start that came to nothing."""

import shutil
from pathlib import Path

from socgym.core.activity import ACTIVITY
from socgym.core.copies import KEPT
from socgym.core.errors import SocgymError
from socgym.core.stage import CONFIG, claimed
from socgym.gym.api.resume import last_request
from socgym.models.source import MODEL
from socgym.models.usage import USAGE, read_usage

CONSOLE = "console.log"
_BOOKKEEPING = (ACTIVITY, CONFIG, MODEL, CONSOLE, ".mode", "vllm-*.log", f"{USAGE}/*.jsonl")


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


def discard(folder: Path) -> None:
    last_request(folder)  # refuses one that is running, is another user's, or was not made by a command
    with claimed(folder):
        if not holds_nothing(folder):
            raise SocgymError(f"{folder.name} holds results, paid calls or files of yours, so it is not discarded")
        # On NFS, a folder cannot go while its lock is open.
        aside = folder.rename(folder.with_name(f".{folder.name}.discarded-{folder.stat().st_ino}"))
    shutil.rmtree(aside)
