"""A copy of the results in Weights & Biases. The run folder is the record, so nothing here may stop a job."""

import importlib.util
import netrc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from socgym.core.errors import first_line
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.core.settings import Settings


class TrackingSettings(Settings):
    mode: Literal["auto", "offline", "disabled"] = "auto"
    """`auto` is online if the user has logged in, and offline if not."""
    project: str = "socgym"
    entity: str | None = None


def is_logged_in() -> bool:
    if os.environ.get("WANDB_API_KEY") or os.environ.get("WANDB_IDENTITY_TOKEN_FILE"):
        return True
    host = urlsplit(os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")).netloc
    try:
        return host in netrc.netrc(os.environ.get("NETRC")).hosts
    except (OSError, netrc.NetrcParseError):
        return False


def choose_mode(settings: TrackingSettings) -> str:
    asked = os.environ.get("WANDB_MODE")
    if "disabled" in (settings.mode, asked) or importlib.util.find_spec("wandb") is None:
        return "disabled"
    return "online" if settings.mode == "auto" and asked in (None, "online") and is_logged_in() else "offline"


class Tracker:
    def __init__(self) -> None:
        self.run: Any = None

    def log(self, section: str, values: Mapping[str, Any]) -> None:
        """Sends the numbers in `values`, under keys such as `section/inner/name`."""
        if self.run:
            with self.never_failing():
                self.run.log(dict(_numbers(section, values)))

    @contextmanager
    def never_failing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            say(f"W&B failed, and the job goes on without it: {first_line(error)}")
            self.run = None


def _numbers(key: str, value: object) -> Iterator[tuple[str, float]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _numbers(f"{key}/{name}", inner)
    elif isinstance(value, int | float):
        yield key, value


@contextmanager
def tracking(settings: TrackingSettings, folder: Path, config: Json) -> Iterator[Tracker]:
    """Each command is a run with an id of its own, since offline runs that share one overwrite each other."""
    tracker = Tracker()
    mode: Any = choose_mode(settings)
    if mode != "disabled":
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        with tracker.never_failing():
            import wandb

            # Without console and machine capture, only what is logged here can reach W&B.
            private = wandb.Settings(
                silent=True, console="off", x_disable_meta=True, x_disable_stats=True, disable_git=True, init_timeout=30
            )
            tracker.run = wandb.init(
                project=settings.project,
                entity=settings.entity,
                group=folder.resolve().name,
                dir=folder,
                config=config,
                mode=mode,
                settings=private,
            )
    exit_code = 1
    try:
        yield tracker
        exit_code = 0
    finally:
        if tracker.run:
            with tracker.never_failing():
                tracker.run.finish(exit_code=exit_code)
