"""Does once, or shortens, what pytest does for each session, since every fork is one."""

from __future__ import annotations

import contextlib
from types import FunctionType, ModuleType
from typing import Any

import pluggy
import pytest
from _pytest.fixtures import FixtureManager

# The classes of pytest's own plugins that are large, and have no fixture.
_WITHOUT_FIXTURES = {
    "_pytest.capture.CaptureManager",
    "_pytest.config.Config",
    "_pytest.config.PytestPluginManager",
    "_pytest.fixtures.FixtureManager",
    "_pytest.logging.LoggingPlugin",
    "_pytest.main.Session",
    "_pytest.terminal.TerminalReporter",
}


def shorten(config: pytest.Config) -> None:
    if config.pluginmanager.hasplugin("debugging"):
        with contextlib.suppress(Exception):
            __import__("pdb")
    # It would be looked up among the installed packages, for each header.
    pluggy.__version__ = pluggy.__version__
    _narrow_the_search_for_fixtures(config)


def keep_no_history(config: pytest.Config) -> None:
    """Once tests are collected, these only write to the cache, which is thrown away."""
    for name in ("lfplugin", "nfplugin"):
        if config.pluginmanager.hasplugin(name):
            config.pluginmanager.unregister(name=name)


def _narrow_the_search_for_fixtures(config: pytest.Config) -> None:
    """pytest inspects each name in each of its own plugins for one."""
    for plugin in config.pluginmanager.get_plugins():
        if isinstance(plugin, ModuleType) and plugin.__name__.startswith("_pytest."):
            # Hooks must stay, for a test may start a pytest of its own.
            names = [
                name
                for name, value in vars(plugin).items()
                if name.startswith("pytest_") or not (name.startswith("__") or _is_plain(value))
            ]
            vars(plugin)["__dir__"] = names.copy
    search: Any = FixtureManager.parsefactories

    def narrowed(manager: FixtureManager, *args: Any, **named: Any) -> None:
        kind = type(args[0] if args else named.get("holder"))
        if f"{kind.__module__}.{kind.__name__}" not in _WITHOUT_FIXTURES:
            search(manager, *args, **named)
        elif kind is FixtureManager:
            # That is the last of them.
            FixtureManager.parsefactories = search  # type: ignore[method-assign]

    FixtureManager.parsefactories = narrowed  # type: ignore[method-assign,assignment]


def _is_plain(value: object) -> bool:
    """True of what cannot be a fixture."""
    if isinstance(value, FunctionType):
        return not vars(value)
    return isinstance(value, (type, ModuleType)) or type(value).__module__ in ("builtins", "typing")
