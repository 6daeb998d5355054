"""Finding and fetching a model's files. This needs no torch."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import is_offline_mode, snapshot_download
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError, RevisionNotFoundError
from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

from socgym.core.errors import SocgymError, first_line
from socgym.core.hashing import digest_files
from socgym.core.progress import say
from socgym.core.records import Json
from socgym.models.settings import BackendSettings

_SMALL_FILES = ["*.json", "*.jinja", "*.txt", "*.model"]
_WEIGHTS = ["*.safetensors"]
ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    revision: str
    """The hub's commit, or a digest of a local folder."""

    def identity(self, settings: BackendSettings, adapter: Path | None) -> Json:
        return {
            "name": self.folder.resolve().name if Path(self.name).is_dir() else self.name,
            "revision": self.revision,
            **settings.model_dump(include={"dtype", "cpu_bfloat16", "cpu_int8"}),
            "adapter": adapter_digest(adapter) if adapter else None,
        }

    def fetch_weights(self) -> None:
        if not Path(self.name).is_dir():
            if not any(self.folder.glob(_WEIGHTS[0])):
                say(f"Downloading {self.name}")
            _download(self.name, self.revision, _SMALL_FILES + _WEIGHTS)


def find_model(name: str, revision: str | None) -> ModelFiles:
    """Fetches all but the weights, which a finished stage never needs."""
    disable_progress_bars()
    folder = Path(name)
    if not folder.is_dir():
        folder = _download(name, revision, _SMALL_FILES)
        return ModelFiles(name, folder, folder.name)
    if (folder / ADAPTER_CONFIG).exists():
        raise SocgymError(f"{name} is an adapter: give it as --adapter, and its base model as --model")
    if not (folder / "config.json").exists():
        raise SocgymError(f"{name} is not a model folder: it has no config.json")
    files = [path for pattern in _SMALL_FILES + _WEIGHTS for path in folder.glob(pattern)]
    return ModelFiles(name, folder, digest_files(files))


def config_file(name: str, revision: str | None) -> Path:
    disable_progress_bars()
    return _download(name, revision, ["config.json"]) / "config.json"


def _download(name: str, revision: str | None, patterns: list[str]) -> Path:
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=patterns, ignore_patterns=["*/*"]))
    except HFValidationError:
        raise SocgymError(f"the model '{name}' is neither a folder nor a hub name") from None
    except GatedRepoError:
        raise SocgymError(f"{name} is gated: accept its licence on the hub, and run 'hf auth login'") from None
    except RevisionNotFoundError:
        raise SocgymError(f"{name} has no revision '{revision}'") from None
    except RepositoryNotFoundError:
        raise SocgymError(f"unknown model '{name}': no such folder, and the hub has none that you may read") from None
    except Exception as error:  # the hub client passes on errors of its HTTP library
        cause = first_line(error.__cause__ or error)
        if is_offline_mode():
            raise SocgymError(
                f"cannot download the model '{name}', since this node is offline: run socgym prefetch first"
            ) from None
        raise SocgymError(f"cannot download the model '{name}'; check its name and the network ({cause})") from error


def adapter_digest(adapter: Path) -> str:
    for name in (ADAPTER_CONFIG, ADAPTER_WEIGHTS):
        if not (adapter / name).is_file():
            raise SocgymError(f"{adapter} is not a PEFT adapter: it has no {name}")
    return digest_files([adapter / ADAPTER_CONFIG, adapter / ADAPTER_WEIGHTS])
