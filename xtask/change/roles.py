"""Says what each changed file is, and what can be said of it without a run."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from xtask.core import globs
from xtask.core.findings import Account, Finding
from xtask.core.model import DEFAULTS_FILE, REVOKED_FILE, SIGNERS_FILE, CycleFiles
from xtask.discovery.paths import is_test_code
from xtask.discovery.scope import Discovery
from xtask.discovery.source import named_like_a_test, read_source
from xtask.history.change import cycle_of, is_a_record
from xtask.history.diff import ABSENT, FileChange
from xtask.languages.registry import LANGUAGES, language_of

Role = Literal["policy", "cycle", "exempt", "tests", "code", "settings", "other"]

_POLICY = (DEFAULTS_FILE, DEFAULTS_FILE.replace(".yaml", ".yml"), SIGNERS_FILE, REVOKED_FILE)
_PROSE_OR_IMAGE = re.compile(
    r".*\.(?:md|markdown|rst|adoc|png|jpe?g|gif|webp|avif|svg|ico)"
    r"|(?:LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|README)(?:-\w+)?(?:\.txt)?",
    re.I,
)
_SETTINGS = re.compile("|".join(f"{each.runner_settings}|{each.manifest}" for each in LANGUAGES))
_WHY_UNCHECKED = {
    "policy": "This is the policy by which a change is judged.",
    "settings": "This holds settings of a build or a test runner, for which no test vouches.",
    "other": "No test can be shown to depend on this file, which is no code that xtask parses.",
}


def of(file: FileChange, exempt: Sequence[str] | None, discovery: Discovery) -> Role:
    """Without `exempt` globs, prose and images are exempt, unless they are a test's data."""
    path, name = file.path, posixpath.basename(file.path)
    if path in _POLICY:
        return "policy"
    if path == CycleFiles.of(cycle_of(path)).scaffold or is_a_record(path):
        return "cycle"
    if exempt is not None and globs.covered(path, exempt):
        return "exempt"
    if path.startswith("../"):
        return "exempt" if exempt is None and _PROSE_OR_IMAGE.fullmatch(name) else "other"
    if _SETTINGS.fullmatch(name):
        return "settings"
    if is_test_code(path) or _holds_only_tests(file, discovery):
        return "tests"
    if exempt is None and _PROSE_OR_IMAGE.fullmatch(name):
        return "exempt"
    is_regular = all(side.mode.startswith(("100", "000")) for side in (file.old, file.new))
    is_code = language_of(path).mutator and file.is_text and is_regular
    return "code" if is_code and not _new_syntax_error(file) else "other"


def unchecked(file: FileChange, role: Role) -> Iterator[Finding]:
    if role in ("other", "tests") and (line := _new_syntax_error(file)):
        message = "xtask cannot parse this line, so it cannot tell what changed in the file."
        yield Finding("unchecked", file.path, "", message, line, file.shown())
    elif role in _WHY_UNCHECKED:
        yield Finding("unchecked", file.path, "", _WHY_UNCHECKED[role], diff=file.shown())
    elif role != "exempt" and len({file.old.mode, file.new.mode} - {ABSENT}) > 1:
        message = f"Its mode went from {file.old.mode} to {file.new.mode}."
        yield Finding("unchecked", file.path, "", message)


def _new_syntax_error(file: FileChange) -> int | None:
    if not (language_of(file.path).is_parsed and file.is_text):
        return None
    old, new = (read_source(file.path, side.data).warnings for side in (file.old, file.new))
    return new[0].line if new and not old else None


def _holds_only_tests(file: FileChange, discovery: Discovery) -> bool:
    if not (language_of(file.path).is_parsed and file.is_text):
        return False
    if language_of(file.path).has_inline_tests:
        return file.new.exists and discovery.helpers.holds_only_tests(file.path)
    sides = (file.old, file.new) if named_like_a_test(file.path) else ()
    declared = (each for side in sides for each in read_source(file.path, side.data).declarations)
    # A suite alone may be no more than an imported name.
    return any(each.kind != "suite" for each in declared)


def accounts(
    by_role: Mapping[str, Role], findings: Iterable[Finding]
) -> Iterator[tuple[str, Account]]:
    """How each changed file is accounted for."""
    named = {file for f in findings for file in (f.file, *(file for file, _ in f.others))}
    usual: dict[Role, Account] = {"code": "tested", "tests": "tests", "cycle": "tests"}
    for path, role in by_role.items():
        # A finding of no one file, as of the budget, leaves all that needs a run in doubt.
        is_named = path in named or ("" in named and role in ("code", "tests"))
        yield path, "finding" if is_named else usual.get(role, "exempt")
