"""Follows Python's imports, and finds pytest's conftests and plugins."""

import posixpath
import re
from collections.abc import Iterator

from xtask.languages.linker import WHOLE_FILE, Chain, Gathered, Lead, Linker, Target
from xtask.languages.listing import above, joined
from xtask.parsing.definitions import TOP
from xtask.parsing.references import References, strings_in

_PYTEST_SETTINGS = re.compile(r"\.?pytest\.(?:ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg")
# `-p tests.plugin`, `"-p", "tests.plugin"`
_PLUGIN = re.compile(r"""(?<![\w-])-p["',\s]*([\w.]+)""")
# In a doc test: `from tests import a, b`, `import rig`.
_IMPORTED = re.compile(r"\b(?:from|import) ([\w.]+)(?: import \(?([\w, ]+))?")


class PythonLinker(Linker):
    def imported(self, module: str, chain: Chain, folder: str) -> list[tuple[str, Chain]]:
        named = tuple(filter(None, module.split(".")))
        levels = len(module) - len(module.lstrip("."))
        bases = [joined(folder, "../" * (levels - 1) or ".")] if levels else list(above(folder))
        whole = (*named, *chain)
        for length in range(len(whole), len(named) - 1, -1):
            stem = "/".join(whole[:length])
            names = [f"{stem}.py", f"{stem}/__init__.py"] if stem else ["__init__.py"]
            known = [path for name in names for path in self.listing.ending_in(name)]
            near = (joined(base, name) for base in bases for name in names)
            paths = [path for path in near if path in known]
            if not paths and not levels:
                # On a `pythonpath` that we do not know, which is never inside a package.
                paths = [
                    path
                    for name in names
                    for path in self.listing.ending_in(name)
                    if not self.listing.exists(path.removesuffix(name) + "__init__.py")
                ]
            if paths:
                return [(path, whole[length:]) for path in paths]
        return []

    def ambient(self, path: str) -> list[str]:
        folders = above(posixpath.dirname(path))
        conftests = filter(self.listing.exists, (joined(base, "conftest.py") for base in folders))
        found = [path, *conftests, *super().ambient(path)]
        for file in found:
            for name in self._plugins_listed_in(file):
                listed = self._files(name, posixpath.dirname(file))
                found += [plugin for plugin in listed if plugin not in found]
        return found[1:]

    def loaded_before(self, path: str) -> Iterator[str]:
        packages = (joined(base, "__init__.py") for base in above(posixpath.dirname(path)))
        return filter(self.listing.has, packages)

    def implied(self, reached: Gathered) -> Iterator[Lead]:
        """A fixture reads the globals of the test's file through `request.module`."""
        path = reached.scopes[0][0] if reached.scopes else ""
        for name in reached.members if "module" in reached.members and path.endswith(".py") else ():
            yield from ((Target(path, n), True) for n in self.resolver.code(path).named(TOP, name))

    def used_by_example(self, path: str, text: str, mentions: References) -> Iterator[Target]:
        for module, names in _IMPORTED.findall(text):
            for chain in ((), *zip(re.findall(r"\w+", names))):
                found = self.imported(module, chain, posixpath.dirname(path))
                yield from (Target(file, WHOLE_FILE) for file, _ in found)

    def run_by(self, flag: str, word: str, folder: str) -> list[str]:
        if flag not in ("-m", "-p"):
            return []
        return self._files(f"{word}.__main__", folder) or self._files(word, folder)

    def _files(self, module: str, folder: str) -> list[str]:
        return [path for path, _ in self.imported(module, (), folder)]

    def setup_files(self, folder: str) -> Iterator[str]:
        for path in self.listing.settings(folder, _PYTEST_SETTINGS):
            for name in _PLUGIN.findall(self.listing.text(path)):
                yield from self._files(name, folder)

    def _plugins_listed_in(self, path: str) -> Iterator[str]:
        code = self.resolver.code(path)
        for number in code.named(TOP, "pytest_plugins"):
            yield from sorted(strings_in(code.definitions[number].text))
