"""The loop, the command line and the Python API.

The names in `__all__` are the public API. They load on first use, so that `socgym --help` stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from socgym.core.errors import Paused, SocgymError

if TYPE_CHECKING:
    from socgym.gym.api.analyze import analyze
    from socgym.gym.api.ask import ask
    from socgym.gym.api.audit import audit, compare, plan
    from socgym.gym.api.audit_function import audit_function
    from socgym.gym.api.audit_table import audit_table
    from socgym.gym.api.cluster import cancel, prefetch, status, submit, submit_audit, sync
    from socgym.gym.api.doctor import doctor
    from socgym.gym.api.export import export, report
    from socgym.gym.api.judge import import_logs, judge, judge_check
    from socgym.gym.api.probe import probe
    from socgym.gym.api.profiles import profiles
    from socgym.gym.api.proxy import proxy
    from socgym.gym.api.recipes import recipes
    from socgym.gym.api.resume import resume
    from socgym.gym.api.review import review
    from socgym.gym.api.run import run
    from socgym.gym.api.scenarios import check, new, scenarios
    from socgym.gym.api.serve import serve
    from socgym.gym.api.stages import simulate, train
    from socgym.gym.api.study import study
    from socgym.gym.api.wordings import wordings

__all__ = [
    "Paused",
    "SocgymError",
    "analyze",
    "ask",
    "audit",
    "audit_function",
    "audit_table",
    "cancel",
    "check",
    "compare",
    "doctor",
    "export",
    "import_logs",
    "judge",
    "judge_check",
    "new",
    "plan",
    "prefetch",
    "probe",
    "profiles",
    "proxy",
    "recipes",
    "report",
    "resume",
    "review",
    "run",
    "scenarios",
    "serve",
    "simulate",
    "status",
    "study",
    "submit",
    "submit_audit",
    "sync",
    "train",
    "wordings",
]

_HOMES = {
    "api.analyze": ("analyze",),
    "api.ask": ("ask",),
    "api.audit": ("audit", "compare", "plan"),
    "api.audit_function": ("audit_function",),
    "api.audit_table": ("audit_table",),
    "api.cluster": ("cancel", "prefetch", "status", "submit", "submit_audit", "sync"),
    "api.doctor": ("doctor",),
    "api.export": ("export", "report"),
    "api.judge": ("import_logs", "judge", "judge_check"),
    "api.probe": ("probe",),
    "api.profiles": ("profiles",),
    "api.proxy": ("proxy",),
    "api.recipes": ("recipes",),
    "api.resume": ("resume",),
    "api.review": ("review",),
    "api.scenarios": ("check", "new", "scenarios"),
    "api.serve": ("serve",),
    "api.stages": ("simulate", "train"),
    "api.run": ("run",),
    "api.study": ("study",),
    "api.wordings": ("wordings",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"socgym.gym.{module}"), name)
    raise AttributeError(f"module 'socgym.gym' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
