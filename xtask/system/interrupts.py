"""Ends work early: on a signal, when the time budget runs out, or when another thread asks.

Signals are never masked, because every command that we start would inherit the mask.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from xtask.core.errors import OverBudget

Item = TypeVar("Item")
Value = TypeVar("Value")

# For each open `held` block of the main thread, whether a signal came during it.
_pending: list[bool] = []
_deadline = ContextVar("deadline", default=math.inf)
_stop_requests = ContextVar[tuple[threading.Event, ...]]("stop_requests", default=())


@contextmanager
def handled() -> Iterator[None]:
    """Turns SIGINT, SIGTERM and SIGHUP into KeyboardInterrupt, and puts the old handlers back."""
    if not _in_main_thread():
        yield
        return
    handlers: dict[int, Any] = {signal.SIGINT: _on_signal, signal.SIGTERM: _on_signal}
    # Under `nohup` a hang-up is ignored, and should stay so.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        handlers[signal.SIGHUP] = _on_signal
    # While SIGCHLD is ignored the system discards exit codes, and every command seems to exit 0.
    handlers[signal.SIGCHLD] = signal.SIG_DFL
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def held() -> Iterator[None]:
    """Holds a signal back until the block is done."""
    if not _in_main_thread():
        yield
        return
    _pending.append(False)
    try:
        yield
    finally:
        if _pending.pop():
            _on_signal()


@contextmanager
def deadline(moment: float) -> Iterator[None]:
    """Makes `check` raise OverBudget in the block, once the monotonic clock passes the moment."""
    token = _deadline.set(moment)
    try:
        yield
    finally:
        _deadline.reset(token)


def check() -> None:
    """Raises if this thread's work should end. Whatever waits for long calls it often."""
    if time.monotonic() > _deadline.get():
        raise OverBudget
    if any(request.is_set() for request in _stop_requests.get()):
        raise KeyboardInterrupt


def map_in_threads(work: Callable[[Item], Value], items: Sequence[Item], jobs: int) -> list[Value]:
    """The results in the order of the items. An error or an interrupt ends all of the work."""
    if jobs == 1 or len(items) < 2:
        return [work(item) for item in items]
    stop = threading.Event()
    context = copy_context()
    context.run(_stop_requests.set, (*_stop_requests.get(), stop))
    pool = ThreadPoolExecutor(jobs)
    try:
        return list(pool.map(lambda item: context.copy().run(work, item), items))
    finally:
        with held():
            stop.set()
            pool.shutdown(cancel_futures=True)


def _on_signal(*_details: object) -> None:
    if not _pending:
        raise KeyboardInterrupt
    _pending[-1] = True


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
