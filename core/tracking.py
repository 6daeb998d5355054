"""A copy of the results in Weights & Biases. The run folder is the record, so nothing here may stop a job."""

import configparser
import importlib.util
import json
import netrc
import os
import re
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from socgym.core.errors import SocgymError, first_line
from socgym.core.hashing import digest
from socgym.core.keys import without_keys
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.core.settings import Settings

_BLOCK, _BLOCK_HEADER = 32768, 7


class TrackingSettings(Settings):
    mode: Literal["auto", "offline", "disabled"] = "auto"
    """`auto` is online if the user has logged in and W&B answers, and offline if not."""
    project: str = "socgym"
    """The W&B project that gets the runs."""
    entity: str | None = None
    """The W&B user or team. By default, your login's."""
    group: str | None = None
    """By default, the run folder's name and a digest of its path."""


def _base_url() -> str:
    """`wandb login --host` keeps it in a file of settings, which one in the working folder overrules."""
    stored, home = configparser.ConfigParser(interpolation=None), os.environ.get("WANDB_CONFIG_DIR", "~/.config/wandb")
    with suppress(configparser.Error):
        stored.read([Path(home).expanduser() / "settings", Path("wandb/settings")])
    return os.environ.get("WANDB_BASE_URL") or stored.get("default", "base_url", fallback="https://api.wandb.ai")


def is_logged_in() -> bool:
    if os.environ.get("WANDB_API_KEY") or os.environ.get("WANDB_IDENTITY_TOKEN_FILE"):
        return True
    try:
        return urlsplit(_base_url()).netloc in netrc.netrc(os.environ.get("NETRC")).hosts
    except (OSError, netrc.NetrcParseError):
        return False


def choose_mode(settings: TrackingSettings) -> str:
    asked = os.environ.get("WANDB_MODE")
    if "disabled" in (settings.mode, asked) or importlib.util.find_spec("wandb") is None:
        return "disabled"
    return "online" if settings.mode == "auto" and asked in (None, "online") and is_logged_in() else "offline"


class Tracker:
    """One W&B run, which begins with the first thing that is logged. Offline runs that share an id overwrite each
    other, so each attempt at a stage has its own."""

    def __init__(self, settings: TrackingSettings, folder: Path, stage: str, kind: str, config: Json) -> None:
        self._settings, self._folder, self._stage, self._kind, self._config = settings, folder, stage, kind, config
        self._group = settings.group or f"{folder.resolve().name}-{digest(str(folder.resolve()))[:6]}"
        self._mode = choose_mode(settings)
        self._run: Any = None
        self._axes: set[str] = set()

    @property
    def is_on(self) -> bool:
        return self._mode != "disabled"

    def log(self, section: str, values: Mapping[str, Any], along: str | None = None) -> None:
        """Sends the numbers in `values`, under keys such as `section/inner/name`. `along` names their x-axis."""
        with self._safely() as wandb:
            if wandb:
                if along and f"{section}/{along}" not in self._axes:
                    self._axes.add(f"{section}/{along}")
                    self._run.define_metric(f"{section}/*", step_metric=f"{section}/{along}")
                self._run.log(dict(_numbers(section, values)))

    def table(self, name: str, rows: Sequence[Json]) -> None:
        with self._safely() as wandb:
            if wandb and rows:
                columns = list(dict.fromkeys(key for row in rows for key in row))
                data = [[row.get(column) for column in columns] for row in rows]
                self._run.log({f"tables/{name}": wandb.Table(columns, data, allow_mixed_types=True)})

    def figure(self, name: str, figure: Any) -> None:
        with self._safely() as wandb:
            if wandb:
                with tempfile.TemporaryDirectory() as place:
                    figure.savefig(picture := f"{place}/figure.png", dpi=150)
                    self._run.log({f"figures/{_plain(name)}": wandb.Image(picture)})

    def artifact(self, name: str, kind: str, files: Sequence[Path], made_from: Sequence[str], upload: bool) -> None:
        """An offline run cannot use artifacts, so the lineage also stands in the metadata."""
        with self._safely() as wandb:
            if wandb:
                about = {"made_from": list(map(self._artifact_name, made_from)), "stage": self._stage}
                artifact = wandb.Artifact(self._artifact_name(name), kind, metadata=about)
                for path in files:
                    if upload:
                        artifact.add_file(str(path), policy="immutable", skip_cache=True)
                    else:
                        artifact.add_reference(path.resolve().as_uri(), checksum=False)
                logged = self._run.log_artifact(artifact)
                if self._mode == "online":
                    logged.wait(timeout=600)

    def uses(self, name: str) -> None:
        with self._safely() as wandb:
            if wandb:
                used = self._artifact_name(name)
                self._run.config.update({"uses": [*self._run.config.get("uses", []), used]}, allow_val_change=True)
                if self._mode == "online":
                    try:
                        self._run.use_artifact(f"{used}:latest")
                    except wandb.Error:
                        say(f"W&B does not have {used} yet, so its graph will lack that link")

    def finish(self, exit_code: int) -> None:
        if self._run:
            try:
                self._run.finish(exit_code=exit_code)
            except Exception as error:
                self._give_up(error)

    def _artifact_name(self, name: str) -> str:
        return f"{_plain(self._group)[-80:]}-{_plain(name)}"

    @contextmanager
    def _safely(self) -> Iterator[Any]:
        """The wandb module once the run is under way, or None."""
        try:
            wandb = self._begin() if self.is_on else None
        except Exception as error:
            wandb = None
            self._give_up(error)
        try:
            yield wandb
        except Exception as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        say(f"W&B failed, and the job goes on without it: {first_line(error)}")
        self._mode = "disabled"

    def _begin(self) -> Any:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        if self._run is None:
            try:
                self._run = self._init(wandb)
            except wandb.Error as error:
                if self._mode != "online":
                    raise
                say(f"W&B is out of reach ({first_line(error)}), so this run is offline: use socgym sync afterwards")
                self._mode = "offline"
                self._run = self._init(wandb)
        return wandb

    def _init(self, wandb: Any) -> Any:
        # Without console and machine capture, only what is logged here can reach W&B.
        private = {"console": "off", "x_disable_meta": True, "x_disable_stats": True, "disable_git": True}
        return wandb.init(
            project=self._settings.project,
            entity=self._settings.entity,
            group=self._group,
            name=self._stage,
            job_type=self._kind,
            id=uuid.uuid4().hex[:12],
            dir=self._folder,
            config=without_keys(self._config),
            mode=self._mode,
            reinit="create_new",
            settings=wandb.Settings(silent=True, init_timeout=30, finish_timeout=300, **private),
        )


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII)


def _numbers(key: str, value: object) -> Iterator[tuple[str, float]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _numbers(f"{key}/{name}", inner)
    elif isinstance(value, int | float):
        yield key, value


@contextmanager
def tracking(
    settings: TrackingSettings, folder: Path, stage: str, kind: str, config: Json, version: object = None
) -> Iterator[Tracker]:
    """A stage that was logged whole is not logged again, unless its `version` has changed."""
    logged = folder / "wandb" / "logged" / f"{_plain(stage)}-{digest(version)}"
    tracker = Tracker(TrackingSettings(mode="disabled") if logged.exists() else settings, folder, stage, kind, config)
    exit_code = 1
    try:
        yield tracker
        exit_code = 0
    finally:
        tracker.finish(exit_code)
    if tracker.is_on:
        logged.parent.mkdir(parents=True, exist_ok=True)
        logged.touch()


def sync_offline_runs(folder: Path) -> int:
    """Uploads the offline runs in and below `folder` that W&B has not had, and counts them."""
    waiting = [run for run in sorted(folder.rglob("wandb/offline-run-*/*.wandb")) if not _is_synced(run)]
    if not waiting:
        return 0
    for run in filter(_holds_a_key, waiting):
        raise SocgymError(
            f"{run} has a key in its settings, so nothing was sent: delete {run.parents[1]}, and give the command that "
            "made the folder again to log its results without the key"
        )
    if (is_missing := importlib.util.find_spec("wandb") is None) or not is_logged_in():
        raise SocgymError(f"syncing needs W&B and a login: {'pip install wandb, then ' * is_missing}wandb login")
    _require_an_answer()
    online = {name: value for name, value in os.environ.items() if name != "WANDB_MODE"}
    command = [sys.executable, "-P", "-m", "wandb", "sync", "--yes", *map(str, waiting)]
    subprocess.run(command, env={"WANDB_ERROR_REPORTING": "false", **online}, stdin=subprocess.DEVNULL, stdout=2)
    if left := [run for run in waiting if not _is_synced(run)]:
        raise SocgymError(f"W&B did not take {len(left)} of {len(waiting)} runs; they stay in {folder} for another try")
    return len(waiting)


def _holds_a_key(run: Path) -> bool:
    """The config stands in the file as JSON, within blocks that each begin with a header."""
    data = run.read_bytes()
    blocks = (data[start + _BLOCK_HEADER : start + _BLOCK] for start in range(0, len(data), _BLOCK))
    text = b"".join(blocks).decode(errors="replace")
    for found in re.finditer(r'"(extra_body|base_url|vllm)":\s*', text):
        with suppress(ValueError):
            value = json.JSONDecoder().raw_decode(text, found.end())[0]
            if without_keys(value, found[1]) != value:
                return True
    return False


def _require_an_answer() -> None:
    """`wandb sync` would try for ever."""
    try:
        urlopen(_base_url(), timeout=20).close()
    except HTTPError as answer:
        answer.close()
    except OSError as error:
        cause = getattr(error, "reason", error)
        raise SocgymError(f"cannot reach W&B at {_base_url()} ({cause}): sync from a machine that is online") from None


def _is_synced(run: Path) -> bool:
    return run.with_name(f"{run.name}.synced").exists()
