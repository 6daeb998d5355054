"""Starting a training's processes, and following them. Only the caller holds the folder's lock and talks to W&B."""

import importlib.util
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from socgym.core import warden
from socgym.core.errors import Interrupted, SocgymError
from socgym.core.progress import say
from socgym.core.records import Json, write_json
from socgym.trainers.checkpoints import CHECKPOINTS, prepare_to_resume
from socgym.trainers.result_types import TrainResult
from socgym.trainers.settings import TrainSettings
from socgym.trainers.task import Tell, TrainingTask

TASK, NEWS, STOP, LOG = ".task.json", ".news.jsonl", ".stop", "workers.log"
_ERROR_LINE = re.compile(r"\b\w*(?:Error|Exception): .+|\b(?:oom.kill|Signal \d+ \(SIG).*", re.IGNORECASE)


@dataclass(frozen=True)
class Allocation:
    nodes: int = 1
    on_each_node: Sequence[str] = ()
    """What stands before a command so that it runs once on each node."""
    host: str = "127.0.0.1"
    """Where the other nodes reach this one."""
    must_stop: Callable[[], bool] = lambda: False


THIS_MACHINE = Allocation()


def require_compiler(settings: TrainSettings) -> None:
    """On a GPU, TRL's DPO runs Triton kernels, and Triton builds a launcher for them when they are first called."""
    has_compiler = any(map(shutil.which, filter(None, [os.environ.get("CC"), "gcc", "clang"])))
    if "dpo" in settings.method and importlib.util.find_spec("triton") and not has_compiler:
        raise SocgymError("DPO on a GPU needs a C compiler for Triton: load one, as with 'module load gcc', or set CC")


def require_deepspeed(settings: TrainSettings) -> None:
    if settings.zero and importlib.util.find_spec("deepspeed") is None:
        raise SocgymError(
            "train.zero needs the 'deepspeed' extra: in a socgym checkout, run pip install '.[deepspeed]'"
        )


def launch(task: TrainingTask, allocation: Allocation, tell: Tell) -> TrainResult:
    settings = task.settings
    require_deepspeed(settings)
    processes = allocation.nodes * settings.gpus_per_node
    layout = f"ZeRO-{settings.zero} in {processes} processes" if settings.zero else "no ZeRO"
    prepare_to_resume(task.folder / CHECKPOINTS, layout)
    say(f"The effective batch size is {settings.batch_size}" + f", over {processes} processes" * (processes > 1))
    if processes > 1 or settings.zero:
        return _in_other_processes(task, allocation, layout, tell)
    from socgym.models.local.memory import release_memory
    from socgym.trainers.fitting import fit

    result = fit(task, 1, layout, tell, allocation.must_stop)
    release_memory()
    return result


def _in_other_processes(task: TrainingTask, allocation: Allocation, layout: str, tell: Tell) -> TrainResult:
    folder = task.folder
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = {"nodes": allocation.nodes, "host": allocation.host, "port": free.getsockname()[1]}
    write_json(folder / TASK, {"task": task.as_json(), "layout": layout, **place})
    (folder / STOP).unlink(missing_ok=True)
    (folder / NEWS).write_text("")
    command = [*allocation.on_each_node, sys.executable, "-P", "-m", "socgym.trainers.node", str(folder)]
    outcome: Json = {}
    with (
        (folder / LOG).open("w") as log,
        subprocess.Popen(
            warden.command(command),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as workers,
    ):
        for news in _follow(folder, workers, allocation.must_stop):
            if "step" in news:
                tell(news)
            else:
                outcome |= news
    if "result" in outcome:
        return cast(TrainResult, outcome["result"])
    if "stopped" in outcome:
        raise Interrupted(outcome["stopped"])
    raise SocgymError(f"training failed: {_cause(folder / LOG)} (the whole log is {folder / LOG})")


def _follow(folder: Path, workers: subprocess.Popen[bytes], must_stop: Callable[[], bool]) -> Iterator[Json]:
    """Rank 0 runs on this node, so its writes are seen at once on a network file system too."""
    with (folder / NEWS).open("rb") as file:
        pending, running = b"", True
        while running:
            time.sleep(0.1)
            running = workers.poll() is None
            if must_stop():
                (folder / STOP).touch()
            *lines, pending = (pending + os.read(file.fileno(), os.fstat(file.fileno()).st_size)).split(b"\n")
            yield from map(json.loads, lines)


def _cause(log: Path) -> str:
    """Ours, or else the first error, since the later ones are the other ranks missing the one that failed."""
    lines = log.read_text(errors="replace").strip().splitlines()
    errors = [found[0] for line in lines if (found := _ERROR_LINE.search(line))]
    explained = [error.removeprefix("SocgymError: ") for error in errors if error.startswith("SocgymError: ")]
    return [*explained, *errors, " ".join(lines[-2:])][0][:600]
