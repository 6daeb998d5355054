"""Questions to agents, of which none may keep the others waiting."""

import threading
from pathlib import Path

from socgym import gym
from socgym.core.errors import SocgymError
from socgym.core.records import Json
from socgym.models.of_folder import player_settings
from socgym.models.opening import weights_of
from socgym.models.source import Source

_SECONDS_FOR_A_SERVER, _SECONDS_FOR_A_TURN, _MOST_AT_ONCE = 120, 20, 16
_loading = threading.Lock()  # two models at once might not fit
_places = threading.BoundedSemaphore(_MOST_AT_ONCE)  # each holds a thread, and the pages need some


def answer_to(question: str, folder: Path, record: Json) -> Json:
    """The agent's `answer` after the decision in `record`, or `why` there is none."""
    if not _places.acquire(blocking=False):
        return {"question": question, "why": f"{_MOST_AT_ONCE} questions are waiting for answers: ask again later"}
    try:
        return _ask(question, folder, record)
    except SocgymError as error:
        return {"question": question, "why": str(error)}
    finally:
        _places.release()


def _ask(question: str, folder: Path, record: Json) -> Json:
    source = Source.parse(player_settings(folder, None), "settings")
    # A run must outlast an outage, but a person would rather be told.
    patience = {"backend.timeout": min(source.backend.timeout, _SECONDS_FOR_A_SERVER), "backend.retries": 0}
    is_loaded_here = any(weights_of(name) for name in (source.model, record["model"]) if name)
    if is_loaded_here and not _loading.acquire(timeout=_SECONDS_FOR_A_TURN):
        raise SocgymError("a model on this machine is answering another question: ask again in a moment")
    try:
        where = {"agent": record["actor"], "seed": record["run"], "step": record["step"]}
        return gym.ask(folder, question, **where, overrides=patience)
    finally:
        if is_loaded_here:
            _loading.release()
