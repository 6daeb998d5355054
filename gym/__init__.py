"""The loop, the command line and the Python API.

The names in `__all__` are the public API. They load on first use, so that `socgym --help` stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from socgym.core.errors import SocgymError

if TYPE_CHECKING:
    from socgym.gym.stages import audit, compare, judge, report, run, simulate, train

__all__ = ["SocgymError", "audit", "compare", "judge", "report", "run", "simulate", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'socgym.gym' has no attribute '{name}'")
    return getattr(importlib.import_module("socgym.gym.stages"), name)
