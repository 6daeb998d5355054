"""Copies of frozen dataclasses, for code that runs once a decision."""

from typing import TypeVar

T = TypeVar("T")


def changed(original: T, **fields: object) -> T:
    """`dataclasses.replace` in a tenth of the time, since it skips `__init__`."""
    copy = object.__new__(type(original))
    vars(copy).update(vars(original), **fields)
    return copy
