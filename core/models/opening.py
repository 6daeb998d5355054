"""From a `--model` name to a back end."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from socgym.core.errors import SocgymError, require_train_extra, unknown
from socgym.core.models.base import Backend, BackendSettings
from socgym.core.models.scripted import ScriptedModel


def is_local(name: str) -> bool:
    return ":" not in name or Path(name).is_dir()


@contextmanager
def open_model(name: str, settings: BackendSettings, adapter: Path | None = None) -> Iterator[Backend]:
    kind, _, rest = name.partition(":")
    backend: Backend
    if is_local(name):
        require_train_extra(f"the model {name}")
        from socgym.core.models.local.backend import LocalModel

        backend = LocalModel(name, settings, adapter)
    elif kind != "scripted":
        raise SocgymError(f"{name}: {unknown('kind of model', kind, ['scripted'])} A hub name or folder has no prefix")
    elif adapter:
        raise SocgymError(f"{name} cannot take an adapter")
    else:
        backend = ScriptedModel(rest)
    with closing(backend):
        yield backend
