"""Tells whose teardown failed: that of a class, a module, a package or the session.

pytest books such a failure on whichever test came last or comes next, and no hook names its scope.
The teardowns of unittest are fixtures to pytest, and so are seen too.
"""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pytest
import xtask_assertions
from _pytest.fixtures import FixtureDef


class Failed(NamedTuple):
    scope: pytest.Collector
    detail: str
    assertions: list[Any]


def watch() -> list[Failed]:
    """A list to which each failure is added as it happens."""
    failed: list[Failed] = []
    finish, add_finalizer = FixtureDef.finish, pytest.Collector.addfinalizer

    @contextlib.contextmanager
    def noting(node: object) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except BaseException as error:
            if isinstance(node, pytest.Collector) and not isinstance(error, pytest.skip.Exception):
                stacks = list(xtask_assertions.stacks(error))
                failed.append(Failed(node, traceback.format_exc(limit=-2), stacks))
            raise

    def watched_finish(fixture: FixtureDef[Any], request: Any) -> None:
        __tracebackhide__ = True
        with noting(request.node):
            finish(fixture, request)

    def add_watched_finalizer(node: pytest.Collector, fin: Callable[[], object]) -> None:
        def finalizer() -> None:
            __tracebackhide__ = True
            with noting(node):
                fin()

        add_finalizer(node, finalizer)

    # A fixture also ends before its scope does, when its next parameter is due.
    FixtureDef.finish = watched_finish  # type: ignore[method-assign,assignment]
    pytest.Collector.addfinalizer = add_watched_finalizer  # type: ignore[method-assign,assignment]
    return failed
