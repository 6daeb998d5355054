"""Opening text files as people save them."""

import codecs
from pathlib import Path

from socgym.core.errors import SocgymError


def check_file(path: Path, max_bytes: int) -> None:
    if not path.is_file():
        raise SocgymError(f"{path} is a folder, and a file is needed" if path.is_dir() else f"{path} does not exist")
    if path.stat().st_size > max_bytes:
        raise SocgymError(f"{path} is larger than the limit of {max_bytes >> 20} MB")


def encoding_of(path: Path) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark; failing those, what Western Windows programs write."""
    with path.open("rb") as file:
        start = file.read(4)
        if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
            return "utf-32"
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16"
        if start[1::2] == b"\0\0" or start[::2] == b"\0\0":
            return "utf-16-le" if start[0] else "utf-16-be"
        file.seek(0)
        try:
            for _ in codecs.iterdecode(iter(lambda: file.read(1 << 20), b""), "utf-8"):
                pass
        except UnicodeDecodeError:
            return "cp1252"
    return "utf-8-sig"


def read_text(path: Path, max_bytes: int) -> str:
    check_file(path, max_bytes)
    try:
        return path.read_text(encoding=encoding_of(path))
    except UnicodeError:
        raise SocgymError(f"{path} is not readable text; save it as UTF-8") from None
