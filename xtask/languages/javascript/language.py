"""The record of JavaScript and TypeScript, and the choice among their runners."""

from collections.abc import Set
from pathlib import Path

from xtask.languages.base import Language
from xtask.languages.javascript import (
    graft,
    jest,
    mocha,
    mutations,
    node,
    noise,
    npm,
    playwright,
    tap,
    tape,
    vitest,
    workflow,
)
from xtask.languages.javascript.definitions import define
from xtask.languages.javascript.linker import EXTENSIONS, JavaScriptLinker
from xtask.languages.javascript.outline import outline
from xtask.parsing.declarations import SourceFile

# Where a file or a package names several, the earlier wins.
_RUNNERS = {
    "vitest": vitest.RUNNER,
    "jest": jest.RUNNER,
    "node": node.RUNNER,
    "tap": tap.RUNNER,
    "tape": tape.RUNNER,
    "mocha": mocha.RUNNER,
    "playwright": playwright.RUNNER,
}
# Those that are not built in are known too, so that their files are not handed to node:test.
# A package's runner gets the files that import none, which Playwright's never are.
_BY_PACKAGE = (*(name for name in _RUNNERS if name not in ("node", "playwright")), "ava", "jasmine")


def _detect_runner(root: Path, source: SourceFile, commanded: Set[str]) -> str:
    imported = (name for name, runner in _RUNNERS.items() if runner.module in source.imports)
    if found := next(imported, ""):
        return found
    usual = npm.declared_runner(root, source.path, _BY_PACKAGE) or "node"
    claiming = (name for name, runner in _RUNNERS.items() if runner.claims(root, source))
    # A `command` may be how a cycle runs such a file, and its digests hold that.
    return usual if usual in commanded else next(claiming, usual)


LANGUAGE = Language(
    extensions=EXTENSIONS,
    outline=outline,
    define=define,
    name_chain=r"(?<![\w.$])(?!\d)[\w$]+(?:\??\.[\w$]+)*",
    # `test-helpers.js`, `render.test_util.tsx`
    test_file_name=r".*test[-_.](?:helper|util)s?\.[cm]?[jt]sx?",
    build_error=r"^SyntaxError: |error TS\d+:",
    mention=r"\.[cm]?[jt]sx?\b|\bn(?:ode|p[mx])\b",
    runner_settings=(
        r"(?:vite|vitest|jest)\.(?:config|workspace|projects)\.\w+|\.taprc|\.mocharc\.\w+"
        r"|playwright[\w.-]*\.config\.\w+"
    ),
    manifest=r"package\.json",
    tools=("node",),
    linker=JavaScriptLinker,
    mutator=mutations.JavaScriptMutator(),
    runners=_RUNNERS,
    detect_runner=_detect_runner,
    noise=noise.DIALECTS,
    graft_text=graft.grafted,
    workflow_setup=workflow.setup,
    package_caches={"node_modules": {".cache", ".vite", ".vite-temp", ".vitest", ".tmp"}},
)
