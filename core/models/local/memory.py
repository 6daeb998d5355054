"""Handing freed memory back, so that one stage's leftovers do not add to the next one's peak."""

import ctypes
import gc
import platform

import torch


def trim_heap() -> None:
    """Tensors of ever different sizes fragment glibc's heap, which then only grows."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
    trim_heap()
