"""Where a run folder keeps its copies of the user's files, and which files are never copied."""

import os
import re
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

from socgym.core.hashing import digest, digest_files
from socgym.core.records import read_json, replacing

KEPT, INDEX = "made-from", "index.json"
_MOST_BYTES = 100 << 20
_WEIGHTS = (".safetensors", ".gguf", ".bin", ".pt", ".pth", ".ckpt", ".onnx", ".h5")
_SECRET_NAME = re.compile(
    r"^\.|\.(env|pem|p12|key)$|(^|[\W_])(secrets?|credentials?|passwords?|(api)?keys?|token)(\.(?!csv|xlsx)\w+)?$"
)
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_SECRET_TEXT = re.compile(
    rb"""PRIVATE KEY-----|\b(sk-|hf_|ghp_|AIza)[\w-]{20}|"""
    rb"""(?i:(api[_-]?key|secret|password|_token)["']?[ \t]*[:=][ \t]*["']?(?=[\w+/-]*\d)[\w+/-]{12})"""
)
_SHORTEST_SECRET = 8


def copy_in(folder: Path, name: str | Path) -> Path:
    """Copies lie as their originals did, so that code finds the files beside it."""
    return Path(folder, KEPT, *Path(os.path.normpath(name)).parts[1:])


def keeper_of(path: Path) -> Path | None:
    """The run folder of which this is a copy."""
    return next((one.parent for one in path.parents if one.name == KEPT and (one / INDEX).is_file()), None)


def original_of(path: Path) -> Path:
    return Path(path.anchor, path.relative_to(folder / KEPT)) if (folder := keeper_of(path)) else path


def working_folder(folder: Path) -> Path:
    """What stands, among the copies, for the folder that the command was given in."""
    return copy_in(folder, read_json(folder / KEPT / INDEX)["cwd"])


def open_copy(folder: Path, cwd: Path, file: Any, *args: Any, **options: Any) -> Any:
    """`open` for a copy of the user's code, which may name a file by its whole path."""
    if isinstance(file, str | Path):
        copy = copy_in(folder, cwd / file)
        file = copy if copy.is_file() else file
    return open(file, *args, **options)  # noqa: PTH123


def is_listing(path: Path) -> bool:
    """`folder/*.txt` stands for which such files there are."""
    return path.stem == "*"


def listed(listing: Path) -> list[Path]:
    return sorted(one for one in listing.parent.glob("[!.]*") if one.suffix == listing.suffix and one.is_file())


def version_of(path: Path) -> object:
    """Changes with every edit, and is None if there is no such file."""
    if is_listing(path):
        return content_of(path)
    try:
        state = path.stat()
    except OSError:
        return None
    return state.st_mtime_ns, state.st_ctime_ns, state.st_size, state.st_ino


def content_of(path: Path) -> str | None:
    if is_listing(path):
        return digest([one.name for one in listed(path)])
    return _content(path, version_of(path)) if path.is_file() else None


@lru_cache(4096)
def _content(path: Path, version: object) -> str:
    return digest_files([path])


def copy_file(path: Path, folder: Path, name: str) -> None:
    """Unless it is large, or may hold a secret. The stages within a run share one copy on disk."""
    copy, content = copy_in(folder, name), content_of(path)
    if is_listing(path) or content_of(copy) == content or not _may_copy(path, version_of(path)):
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shared = next((one for home in folder.parents if content_of(one := copy_in(home, name)) == content), None)
    try:
        copy.hardlink_to(shared or "")
    except OSError:  # there is none to share, or the file system has no links
        with path.open("rb") as source, replacing(copy) as target:
            shutil.copyfileobj(source, target)


@lru_cache(4096)
def _may_copy(path: Path, version: object) -> bool:
    if path.stat().st_size > _MOST_BYTES or path.suffix.lower() in _WEIGHTS or _SECRET_NAME.search(path.name.lower()):
        return False
    contents = path.read_bytes()
    secrets = (os.fsencode(value) for name, value in os.environ.items() if _SECRET_VARIABLE.search(name.upper()))
    return not (
        _SECRET_TEXT.search(contents) or any(len(one) >= _SHORTEST_SECRET and one in contents for one in secrets)
    )
