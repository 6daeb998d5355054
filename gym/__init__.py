"""The loop, the command line and the Python API.

The names in `__all__` are the public API. They load on first use, so that `socgym --help` stays quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from socgym.core.errors import Paused, SocgymError

if TYPE_CHECKING:
    from socgym.gym.analysing import analyze
    from socgym.gym.auditing import audit, compare
    from socgym.gym.authoring import check, new, scenarios
    from socgym.gym.checking import doctor
    from socgym.gym.cluster import cancel, prefetch, status, submit, submit_audit, sync
    from socgym.gym.interviewing import ask
    from socgym.gym.judging import import_logs, judge, judge_check
    from socgym.gym.outside import audit_function, audit_table
    from socgym.gym.populations import profiles
    from socgym.gym.previews import plan, wordings
    from socgym.gym.probing import probe
    from socgym.gym.publishing import export, report
    from socgym.gym.resuming import resume
    from socgym.gym.reviewing import review
    from socgym.gym.serving import serve
    from socgym.gym.stages import run, simulate, train
    from socgym.gym.studying import study
    from socgym.gym.trial.running import recipes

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
    "analysing": ("analyze",),
    "studying": ("study",),
    "interviewing": ("ask",),
    "resuming": ("resume",),
    "serving": ("serve",),
    "auditing": ("audit", "compare"),
    "authoring": ("check", "new", "scenarios"),
    "cluster": ("cancel", "prefetch", "status", "submit", "submit_audit", "sync"),
    "previews": ("plan", "wordings"),
    "checking": ("doctor",),
    "outside": ("audit_function", "audit_table"),
    "populations": ("profiles",),
    "probing": ("probe",),
    "publishing": ("export", "report"),
    "trial.running": ("recipes",),
    "judging": ("import_logs", "judge", "judge_check"),
    "reviewing": ("review",),
    "stages": ("run", "simulate", "train"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"socgym.gym.{module}"), name)
    raise AttributeError(f"module 'socgym.gym' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
