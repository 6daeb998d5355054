"""The main memory that this process may use. A job or a container may have far less than its machine."""

import os
from contextlib import suppress
from pathlib import Path

import psutil


def memory_limit() -> int:
    limits = [psutil.virtual_memory().total, int(os.environ.get("SLURM_MEM_PER_NODE", "0")) << 20]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return int(min(filter(None, limits)))


def free_memory() -> int:
    return int(min(psutil.virtual_memory().available, memory_limit() - psutil.Process().memory_info().rss))
