"""Turns signals and the time budget into exceptions, which a block can hold back until it is done.

Signals are not masked for this, because every command that we start would inherit the mask.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from xtask.core.errors import OverBudget

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)
_holding: list[list[BaseException]] = []


@contextmanager
def handled() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    # Under `nohup` a hang-up is ignored, and should stay so.
    ignored = [signal.SIGHUP] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else []
    before = {each: signal.signal(each, _raise) for each in _SIGNALS if each not in ignored}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def held() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _holding.append([])
    try:
        yield
    finally:
        for interrupt in _holding.pop()[:1]:
            _deliver(interrupt)


@contextmanager
def budget(seconds: float | None) -> Iterator[None]:
    """Raises OverBudget in the block once the seconds have passed."""
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _raise(number: int, _frame: object) -> None:
    _deliver(OverBudget() if number == signal.SIGALRM else KeyboardInterrupt())


def _deliver(interrupt: BaseException) -> None:
    if not _holding:
        raise interrupt
    _holding[-1].append(interrupt)
