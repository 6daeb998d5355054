"""Opening text files as people save them."""

import codecs
from pathlib import Path
from typing import IO

from socgym.core.errors import SocgymError


def check_file(path: Path, max_bytes: int) -> None:
    if not path.is_file():
        raise SocgymError(f"{path} is a folder, and a file is needed" if path.is_dir() else f"{path} does not exist")
    if path.stat().st_size > max_bytes:
        raise SocgymError(f"{path} is larger than the limit of {max_bytes >> 20} MB")


def encoding_of(path: Path, *, per_line: bool = False) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark; failing those, what Western Windows programs write.

    With `per_line`, the caller deals with a damaged line, so one that is not UTF-8 does not outvote those that are.
    """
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
            file.seek(0)
            return "utf-8-sig" if per_line and _is_mostly_utf8(file) else "cp1252"
    return "utf-8-sig"


def _is_mostly_utf8(file: IO[bytes]) -> bool:
    whole = broken = 0
    for text in codecs.iterdecode(iter(lambda: file.read(1 << 20), b""), "utf-8", "replace"):
        broken += text.count("\ufffd")
        whole += len(text) - len(text.encode("ascii", "ignore"))
    return whole > 2 * broken


def read_text(path: Path, max_bytes: int) -> str:
    check_file(path, max_bytes)
    try:
        return path.read_text(encoding=encoding_of(path))
    except UnicodeError:
        raise SocgymError(f"{path} is not readable text; save it as UTF-8") from None
