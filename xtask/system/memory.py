"""Gives freed memory back to the system."""

import ctypes


def release() -> None:
    """glibc keeps the small blocks that a C library has freed, where Python cannot reuse them."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
