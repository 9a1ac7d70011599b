"""Follows JavaScript's imports and mocks, and finds its setup files."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import product

from xtask.languages.linker import Chain, Linker, Target
from xtask.languages.listing import joined
from xtask.parsing.groups import grouped

EXTENSIONS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")

# How one export of a CommonJS module calls another: `module.exports.a()`, `this.a()`.
_OWN_EXPORTS = ("module", "exports", "this")
# `jest.config.js`, `vitest.unit.config.ts`, `jest-e2e.json`
_JS_SETTINGS = re.compile(r"(?:jest|vite)[\w.-]*\.(?:[cm]?[jt]s|json)|package\.json|\.mocharc\.\w+")
_CONFIG_FLAG = re.compile(r"\b(?:jest|vitest)\b[^\"&|;]*? (?:--config|-c)[ =]([\w./-]+)")
# `: ['a', 'b']`, `": "a"`, or a list in YAML.
_VALUE = r"""["']?\s*:\s*(\[[^]]*|(?:-\s.*\s*)+|[^,\n]*,?[^,\n]*)"""
_SETUP_FILES = re.compile(rf"\b(?:setupFiles\w*|globalSetup){_VALUE}")
_MOCHA_FILES = re.compile(rf"\b(?:require|file){_VALUE}")
_ROOT = re.compile(r"""\b(?:rootDir|root)["']?\s*:\s*["']([^"']+)""")


class JavaScriptLinker(Linker):
    SETUP_EXPORTS = ("setup", "teardown", "default", "mochaHooks", "mochaGlobalSetup")
    INSTALLS_A_HOOK = r"\b(?:before|after)(?:Each|All)?\("

    def imported(self, module: str, chain: Chain, folder: str) -> list[tuple[str, Chain]]:
        return [(file, chain) for file in self._files(module, folder)]

    def resolve(self, path: str, scope: int, chain: Chain, sure: bool) -> list[Target]:
        if chain[1:] and chain[0] in _OWN_EXPORTS:
            return self.resolver.resolve(path, scope, chain[1:], sure)
        return super().resolve(path, scope, chain, sure)

    def named(self, text: str, folder: str) -> list[str]:
        if text.startswith("."):
            return list(filter(self.listing.has, self._files(text, folder)))
        aliased = self._files(text, folder) if "/" in text else []
        return [*self._mocks.get(posixpath.basename(text), []), *aliased]

    def _files(self, specifier: str, folder: str) -> list[str]:
        """The files that an import may load, with the manual mock of one."""
        if specifier.startswith("node:"):
            return []
        if specifier.startswith("."):
            target = joined(folder, specifier.partition("?")[0])
            parent, name = posixpath.split(target)
            mock = posixpath.join(parent, "__mocks__", name)
            found = map(self._script, (target, mock))
            return [path for path in found if path and self.listing.is_test_code(path)]
        # An alias such as `@/test/utils`, `#helpers` or `@test/helpers`, by what the path ends in.
        whole = specifier.lstrip("@#~$/")
        tails = [whole, whole.partition("/")[2]] if whole != specifier else [whole]
        for tail in filter(None, tails):
            names = (*spellings(tail), *spellings(f"{tail}/src"))
            if paths := [path for name in names for path in self.listing.ending_in(name)]:
                return paths
        return []

    def setup_files(self, folder: str) -> Iterator[str]:
        flagged = _CONFIG_FLAG.findall(self.listing.text(posixpath.join(folder, "package.json")))
        chosen = (self._script(posixpath.normpath(posixpath.join(folder, p))) for p in flagged)
        for path in (*self.listing.settings(folder, _JS_SETTINGS), *filter(None, chosen)):
            text, home = self.listing.text(path), posixpath.dirname(path)
            bases = [home, folder, *(posixpath.join(home, root) for root in _ROOT.findall(text))]
            for written, base in product(_listed_in(path, text), dict.fromkeys(bases)):
                if file := self._script(posixpath.normpath(posixpath.join(base, written))):
                    yield file

    def _script(self, path: str) -> str:
        """The file that an import or a setting means by this path, if any. It may be any code."""
        return next(filter(self.listing.exists, spellings(path)), "")

    @cached_property
    def _mocks(self) -> dict[str, list[str]]:
        """The manual mocks, by the name of the module that each stands for."""
        mocks = (path for path in self.listing if "/__mocks__/" in f"/{path}")
        return grouped((posixpath.basename(path).rpartition(".")[0], path) for path in mocks)


def spellings(path: str) -> Iterator[str]:
    """The files that a JavaScript import of this path may mean. `a.js` may be `a.ts`."""
    yield path
    for stem in dict.fromkeys([path, re.sub(r"\.[cm]?jsx?$", "", path), f"{path}/index"]):
        yield from (stem + ending for ending in (*EXTENSIONS, ".json"))


def _listed_in(path: str, text: str) -> Iterator[str]:
    """The paths that jest's, vitest's or mocha's settings give for their setup files."""
    for written in re.findall(r"""["'`]([^"'`\s]+)["'`]""", " ".join(_SETUP_FILES.findall(text))):
        yield written.removeprefix("<rootDir>/")
    # Elsewhere in a `package.json`, `require` names the code under test.
    mocha = text if ".mocharc" in path else " ".join(re.findall(r'"mocha"\s*:\s*\{([^}]*)', text))
    yield from re.findall(r"[\w.-]*[./][\w./-]*\w", " ".join(_MOCHA_FILES.findall(mocha)))
