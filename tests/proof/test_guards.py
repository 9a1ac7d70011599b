"""`allowed_paths` and `protected_paths`."""

import pytest

from xtask.cycle.workspace import Workspace
from xtask.proof import guards
from xtask.proof.clones import Origin

DESIGN = "docs/design/c1/design.md"


def guarded(repo, before, after, **keys):
    base = repo.write(before).commit()
    (repo.write(after).root / "docs/method/playback.yml").unlink(missing_ok=True)
    commit = repo.ask({"witness": "true"}, base=base, **keys).commit()
    return guards.check(Origin.of(repo.root), Workspace(repo.root).cycle("c1"), None, commit)


@pytest.mark.parametrize(
    ("path", "existed", "keys", "refused"),
    [
        ("ci/run", True, {"protected_paths": "{ci/run,Makefile}"}, True),
        ("ci/run", True, {"protected_paths": "ci", "design": "ci/run"}, True),
        ("ci/new.md", False, {"protected_paths": "ci", "design": "ci/new.md"}, True),
        ("ci/run", False, {"allowed_paths": "src", "design": "ci/run"}, True),
        ("README.md", True, {"allowed_paths": "src", "design": "README.md"}, True),
        ("rfcs/new.md", False, {"allowed_paths": "src", "design": "rfcs/new.md"}, False),
        (DESIGN, True, {"allowed_paths": "src", "protected_paths": "docs"}, False),
    ],
)
def test_a_changed_file(repo, path, existed, keys, refused):
    found = guarded(repo, {path: "# Old\n"} if existed else {}, {path: "# New\n"}, **keys)
    assert [change.summary.split()[0] for change in found.violations] == [path] * refused


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/method/playback.yml", "protected_paths: [ci]\n"),
        (DESIGN, "---\nplayback:\n  protected_paths: [ci]\n  questions: []\n---\n# One\n"),
    ],
)
def test_a_guard_at_the_base_counts_wherever_it_stood(repo, path, text):
    after = {path: "# None\n", "ci/run": "", "new.md": "# New\n"}
    [change] = guarded(repo, {path: text}, after, design="new.md").violations
    assert change.summary.startswith("ci/run")


def test_a_guard_that_matches_nothing_is_warned_of(repo):
    [warning] = guarded(repo, {"ci/run": ""}, {}, protected_paths=["ci", "cl/run"]).warnings
    assert "`cl/run`" in warning.message
