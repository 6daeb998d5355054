"""Digests and seeds that are the same on every machine."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

_SORTED = json.JSONEncoder(sort_keys=True, check_circular=False)


def digest(value: object) -> str:
    """Of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(_SORTED.encode(value).encode()).hexdigest()[:16]


def digest_files(paths: Iterable[Path]) -> str:
    """Of the files' contents, wherever they lie."""
    parts = []
    for path in sorted(paths):
        with path.open("rb") as file:
            parts.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(parts)


def derive_seed(*parts: object) -> int:
    """An independent 63-bit seed for each distinct list of parts."""
    return int(digest(parts), 16) >> 1
