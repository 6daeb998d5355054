"""The GPUs that there are, as far as that can be known without torch."""

import re
import subprocess
from contextlib import suppress
from functools import cache

LARGEST_GB = 288
# Where a card comes in several sizes, the largest, so that no job is refused wrongly.
_GB_BY_TYPE = {
    **{"t4": 16, "p100": 16, "v100": 32, "l4": 24, "a10": 24, "a10g": 24, "a30": 24, "3090": 24, "4090": 24},
    **{"a5000": 24, "a40": 48, "a6000": 48, "l40": 48, "l40s": 48, "a100": 80, "h100": 94, "h200": 141, "b200": 192},
}
_WITHOUT_BFLOAT16 = ("t4", "p100", "v100")


def gpu_memory_of(gpu_type: str | None) -> float | None:
    """In GB, from a cluster's name for it, such as a100, a100-40gb or nvidia_h200."""
    name = (gpu_type or "").casefold()
    if stated := re.search(r"(\d+)gb?(?![a-z\d])", re.sub(r"a10g|\dg\.", "", name)):
        return float(stated[1])
    return _GB_BY_TYPE.get(_known_as(name))


def half_type_of(gpu_type: str | None) -> str:
    return "float16" if _known_as((gpu_type or "").casefold()) in _WITHOUT_BFLOAT16 else "bfloat16"


def _known_as(name: str) -> str:
    return next((part for part in re.split(r"[\W_]+|rtx(?=\w)", name) if part in _GB_BY_TYPE), "")


@cache
def gpu_memory_here() -> float | None:
    """In GB, of this machine's smallest card."""
    with suppress(ValueError):
        return min(map(float, _ask_the_driver("memory.total"))) / 1024
    return None


def driver_version() -> str | None:
    return next(iter(_ask_the_driver("driver_version")), None)


def _ask_the_driver(what: str) -> list[str]:
    with suppress(OSError, subprocess.SubprocessError):
        command = ["nvidia-smi", f"--query-gpu={what}", "--format=csv,noheader,nounits"]
        return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout.split()
    return []
