"""Finds the failed assertions in what a test raised. It runs in the project's own Python."""

from __future__ import annotations

from collections.abc import Iterator
from traceback import walk_tb
from types import CodeType

import pytest


def stacks(error: BaseException) -> Iterator[list[str]]:
    """For each assertion the files of its frames, innermost first, or none if it is the test's."""
    codes = [frame.f_code for frame, _ in walk_tb(error.__traceback__)][::-1]
    if members := _members(error):
        for member in members:
            yield from stacks(member)
    elif _is_a(error, "doctest.DocTestFailure"):
        yield []
    elif _is_assertion(error, codes):
        # A mock raises its `side_effect` where the code under test calls it.
        is_placed = codes and codes[0].co_name != "_execute_mock_call"
        in_an_example = codes and codes[0].co_filename.startswith("<doctest ")
        yield [code.co_filename for code in codes] if is_placed and not in_an_example else []


def _members(error: BaseException) -> list[BaseException]:
    """The exceptions that a group holds, or that doctest caught."""
    if _is_a(error, "builtins.BaseExceptionGroup", "exceptiongroup.BaseExceptionGroup"):
        return list(getattr(error, "exceptions", ()))
    if _is_a(error, "_pytest.doctest.MultipleDoctestFailures"):
        return list(getattr(error, "failures", ()))
    if _is_a(error, "doctest.UnexpectedException"):
        return list(getattr(error, "exc_info", ())[1:2])
    return []


def _is_assertion(error: BaseException, codes: list[CodeType]) -> bool:
    is_by_pytest = isinstance(error, pytest.fail.Exception)
    if not is_by_pytest and not isinstance(error, AssertionError):
        return False
    if any(code.co_filename.endswith("pytest_timeout.py") for code in codes[:2]):
        return False
    # `except Exception: fail()` says no more than that the code raised.
    is_a_plain_fail = is_by_pytest or any(code.co_name == "fail" for code in codes[:1])
    is_by_unittest = any(code.co_name.startswith("assert") for code in codes[1:])
    caught = error.__context__
    return (
        not is_a_plain_fail
        or is_by_unittest
        or caught is None
        or isinstance(caught, AssertionError)
    )


def _is_a(error: BaseException, *names: str) -> bool:
    """By name, since these classes are private, of a later Python, or slow to import."""
    return any(f"{base.__module__}.{base.__name__}" in names for base in type(error).__mro__)
