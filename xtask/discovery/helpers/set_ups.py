"""Finds the files that a runner's settings load before the tests. No settings are executed."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from xtask.core import limits
from xtask.discovery.helpers.modules import Modules
from xtask.languages.python import outline as python
from xtask.parsing.language import Language
from xtask.system import files

# `jest.config.js`, `vitest.unit.config.ts`, `jest-e2e.json`
_JS_SETTINGS = re.compile(r"(?:jest|vite)[\w.-]*\.(?:[cm]?[jt]s|json)|package\.json|\.mocharc\.\w+")
_CONFIG_FLAG = re.compile(r"\b(?:jest|vitest)\b[^\"&|;]*? (?:--config|-c)[ =]([\w./-]+)")
# `: ['a', 'b']`, `": "a"`, or a list in YAML.
_VALUE = r"""["']?\s*:\s*(\[[^]]*|(?:-\s.*\s*)+|[^,\n]*,?[^,\n]*)"""
_SETUP_FILES = re.compile(rf"\b(?:setupFiles\w*|globalSetup){_VALUE}")
_MOCHA_FILES = re.compile(rf"\b(?:require|file){_VALUE}")
_ROOT = re.compile(r"""\b(?:rootDir|root)["']?\s*:\s*["']([^"']+)""")

_PYTEST_SETTINGS = re.compile(r"\.?pytest\.(?:ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg")
# `-p tests.plugin`, `"-p", "tests.plugin"`
_PLUGIN = re.compile(r"""(?<![\w-])-p["',\s]*([\w.]+)""")


class SetUps:
    def __init__(self, root: Path, modules: Modules) -> None:
        self._root, self._modules = root, modules
        self._found: dict[tuple[str, Language], list[str]] = {}

    def of(self, folder: str, language: Language) -> list[str]:
        """The setup files or plugins that the settings in and above the folder name."""
        if (folder, language) not in self._found:
            outer = self.of(posixpath.dirname(folder), language) if folder else []
            own = self._plugins if language is python.LANGUAGE else self._scripts
            self._found[folder, language] = list(dict.fromkeys([*outer, *own(folder)]))
        return self._found[folder, language]

    def _plugins(self, folder: str) -> Iterator[str]:
        for path in self._settings(folder, _PYTEST_SETTINGS):
            for name in _PLUGIN.findall(self._text(path)):
                yield from (file for file, _ in self._modules.python(name, (), folder))

    def _scripts(self, folder: str) -> Iterator[str]:
        flagged = _CONFIG_FLAG.findall(self._text(posixpath.join(folder, "package.json")))
        chosen = (self._modules.script(posixpath.join(folder, path)) for path in flagged)
        for path in (*self._settings(folder, _JS_SETTINGS), *filter(None, chosen)):
            text, own = self._text(path), posixpath.dirname(path)
            bases = [own, folder, *(posixpath.join(own, root) for root in _ROOT.findall(text))]
            for written in _listed_in(path, text):
                candidates = (posixpath.join(base, written) for base in dict.fromkeys(bases))
                yield from filter(None, map(self._modules.script, candidates))

    def _settings(self, folder: str, names: re.Pattern[str]) -> list[str]:
        found = sorted(filter(names.fullmatch, os.listdir(self._root / folder)))
        return [posixpath.join(folder, name) for name in found]

    def _text(self, path: str) -> str:
        if not self._modules.exists(path):
            return ""
        data = files.read_bytes(self._root, path, limits.TEST_FILE_BYTES)
        return files.decode_leniently(data or b"")


def _listed_in(path: str, text: str) -> Iterator[str]:
    """The paths that jest's, vitest's or mocha's settings give for their setup files."""
    for written in re.findall(r"""["'`]([^"'`\s]+)["'`]""", " ".join(_SETUP_FILES.findall(text))):
        yield written.removeprefix("<rootDir>/")
    # Elsewhere in a `package.json`, `require` names the code under test.
    mocha = text if ".mocharc" in path else " ".join(re.findall(r'"mocha"\s*:\s*\{([^}]*)', text))
    yield from re.findall(r"[\w.-]*[./][\w./-]*\w", " ".join(_MOCHA_FILES.findall(mocha)))
