"""`adopt`: writes the policy and the workflow that gate every change. It overwrites nothing."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import yaml

from xtask.core.errors import InputError
from xtask.core.model import DEFAULTS_FILE
from xtask.cycle.workspace import Workspace
from xtask.history import trunk
from xtask.languages.registry import LANGUAGES
from xtask.proof.clones import Origin
from xtask.render import templates
from xtask.store import writer
from xtask.system import git

WORKFLOW_FILE = ".github/workflows/xtask.yml"
UNKNOWN_ACTION = "OWNER/xtask@COMMIT"
_SEAT = "Human"
# A lock file in such a folder is a sample's, or another project's.
_NOT_OURS = re.compile(r"(?:^|/)(?:\w*fixtures?\w*|examples?|testdata|vendor|docs?|templates?)/")


class Adopted(NamedTuple):
    """A file with the text that it should have, and whether it was `written` or there already."""

    path: str
    text: str
    written: bool
    is_ignored: bool


def adopt(root: Path) -> tuple[Adopted, Adopted]:
    """The policy and the workflow."""
    origin = Origin.of(root)
    workspace = Workspace(root)
    name = workspace.repository.trunk or trunk.usual_name(root)
    policy = _render("playback.yaml.j2", trunk=name, seats=_seats(workspace))
    listing = git.paths(origin.top, "ls-files", "--cached", "--others", "--exclude-standard")
    paths = sorted(path for path in listing if not _NOT_OURS.search(path))
    setups = [language.workflow_setup(origin.top, paths) for language in LANGUAGES]
    workflow = _render(
        "workflow.yml.j2",
        action=_action(),
        folder=origin.prefix,
        actions=[action for setup in setups for action in setup.actions],
        commands=[command for setup in setups for command in setup.commands],
    )
    in_the_root = origin.from_root(WORKFLOW_FILE)
    return (
        _create(root, DEFAULTS_FILE, policy),
        _create(origin.top, WORKFLOW_FILE, workflow)._replace(path=in_the_root),
    )


def _create(folder: Path, path: str, text: str) -> Adopted:
    if is_new := not os.path.lexists(folder / path):
        writer.create(folder, path, text.encode())
    return Adopted(path, text, is_new, bool(git.ask(folder, "check-ignore", "--", path)))


def _seats(workspace: Workspace) -> Sequence[str]:
    """Those that older cycles have by default, whose signatures must go on counting, or one."""
    repository = workspace.repository
    for name in workspace.loader.adopted():
        with suppress(InputError):
            if workspace.cycle(name).scaffold.sponsors == repository.defaults.sponsors:
                return repository.defaults.sponsors
    return list(dict.fromkeys(signer.seat for signer in repository.signers.allowed)) or [_SEAT]


def _action() -> str:
    """The repository and the commit from which this xtask was installed, if pip recorded them."""
    with suppress(metadata.PackageNotFoundError):
        source = json.loads(metadata.distribution("xtask").read_text("direct_url.json") or "{}")
        url, commit = source.get("url", ""), source.get("vcs_info", {}).get("commit_id")
        if url.startswith("file:") and (clone := Path(unquote(urlsplit(url).path))).is_dir():
            url = git.ask(clone, "remote", "get-url", "origin")
            commit = commit or git.ask(clone, "merge-base", "HEAD", "origin/HEAD")
        remote = re.fullmatch(r"(?:(?:https?|ssh)://[^/]+/|\w+@[^/:]+:)([\w.-]+/[\w.-]+)/?", url)
        if remote and commit:
            return f"{remote[1].removesuffix('.git')}@{commit}"
    return UNKNOWN_ACTION


def _render(template: str, **values: object) -> str:
    return templates.load(template, scalar=_scalar).render(values)


def _scalar(text: str) -> str:
    """Text as YAML, quoted only where it must be."""
    return yaml.safe_dump([text], default_flow_style=True, allow_unicode=True, width=1000)[1:-2]
