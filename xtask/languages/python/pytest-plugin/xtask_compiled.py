"""Hands what one fork of a pytest has compiled to the later ones, since Python keeps no bytecode.

Code is found by its whole source, and never by a time or a size, which a mutant may share.
"""

from __future__ import annotations

import contextlib
import marshal
import os
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

import xtask_forks
from _pytest.assertion import rewrite

# By path, and whether its assertions are rewritten: the source, and its code.
_kept: dict[tuple[str, bool], tuple[bytes, CodeType]] = {}


def use(log: str) -> None:
    """In a fork: takes what is kept, and adds to the log what is not."""
    to_code: Any = SourceFileLoader.source_to_code
    rewrite_test = rewrite._rewrite_test

    def compiled(key: tuple[str, bool], source: bytes, make: Callable[[], CodeType]) -> CodeType:
        __tracebackhide__ = True
        if key in _kept and _kept[key][0] == source:
            return _kept[key][1]
        code = make()
        with contextlib.suppress(OSError, ValueError):
            xtask_forks.append_bytes(log, marshal.dumps((key, (source, code))))
        return code

    def kept_code(loader: Any, data: Any, path: Any, *args: Any, **settings: Any) -> Any:
        __tracebackhide__ = True
        if settings or not isinstance(data, bytes):
            return to_code(loader, data, path, *args, **settings)
        return compiled((str(path), False), data, lambda: to_code(loader, data, path, *args))

    def kept_test(path: Path, config: Any) -> Any:
        __tracebackhide__ = True
        key, source = (str(path), True), path.read_bytes()
        if not sys.dont_write_bytecode:
            return rewrite_test(path, config)
        # The first of the pair only serves to write bytecode.
        return None, compiled(key, source, lambda: rewrite_test(path, config)[1])

    SourceFileLoader.source_to_code = kept_code  # type: ignore[method-assign,assignment]
    rewrite._rewrite_test = kept_test  # type: ignore[assignment]


def keep(log: str) -> None:
    """Takes over what the last fork has compiled."""
    with contextlib.suppress(OSError, EOFError, ValueError), open(log, "rb") as entries:
        os.unlink(log)
        while True:
            key, entry = marshal.load(entries)
            _kept[key] = entry
