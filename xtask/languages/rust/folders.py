"""Keeps cargo's builds inside a clone.

Cargo takes a build of the same package from another checkout as fresh, so through a shared folder
a clone and the user would run one another's code. Only a setting that leads out is overridden.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from xtask.core.errors import InputError
from xtask.core.model import Scaffold
from xtask.languages.base import CloneFolders
from xtask.system import git

_CONFIG_NAMES = ("config", "config.toml")
_VARIABLES = {
    "CARGO_TARGET_DIR": "target-dir",
    "CARGO_BUILD_TARGET_DIR": "target-dir",
    "CARGO_BUILD_BUILD_DIR": "build-dir",
}
# `target-dir = "/a"`, `build.build-dir = '/a'`. Cargo reads a newer TOML than Python does.
_SETTING = re.compile(r"""^[^#\n]*?\b(target-dir|build-dir)["']?\s*=\s*["']+(.*?)["']""", re.M)


def redirect(clone: CloneFolders, caller: dict[str, str], added: dict[str, str]) -> None:
    """Overrides the shared folders in the caller's variables, and in the project's own configs."""
    caller |= _redirected(clone, caller)
    patterns = (f":(glob)**/.cargo/{name}" for name in _CONFIG_NAMES)
    paths = git.paths(clone.top, "ls-files", "-co", "--exclude-standard", "--", *patterns)
    shared = _shared_in(clone, (clone.top / path for path in paths))
    added |= {f"CARGO_BUILD_{key.upper().replace('-', '_')}": new for key, new in shared.items()}


def prepare(clone: CloneFolders, scaffold: Scaffold, caller: Mapping[str, str]) -> None:
    """Raises InputError for a shared folder in an `env`, which is evidence and must stand."""
    witnesses = [witness for question in scaffold.questions for witness in question.witnesses]
    settings = [(scaffold.env, None), *((witness.env, witness.line) for witness in witnesses)]
    for env, line in settings:
        for name in _redirected(clone, env):
            raise InputError(
                f"`env` sets {name} to a folder outside the repository, where a clone's build "
                "would replace yours. Make it relative, or hand it in through `pass_env`.",
                scaffold.file,
                line,
            )
    _override_users_config(clone, {**caller, **scaffold.env})


def _redirected(clone: CloneFolders, env: Mapping[str, str]) -> dict[str, str]:
    """New values for those of the variables that name a shared folder."""
    return {
        name: _private(clone, key, env[name])
        for name, key in _VARIABLES.items()
        if name in env and _is_shared(clone, env[name], clone.root)
    }


def _override_users_config(clone: CloneFolders, env: Mapping[str, str]) -> None:
    """Writes a config just above the clone, which outranks the user's and not the project's."""
    home = env.get("CARGO_HOME") or f"{env.get('HOME') or os.path.expanduser('~')}/.cargo"
    folders = [Path(home), *(parent / ".cargo" for parent in clone.top.parent.parents)]
    if shared := _shared_in(clone, (folder / name for folder in folders for name in _CONFIG_NAMES)):
        lines = [f"{key} = {json.dumps(new, ensure_ascii=False)}" for key, new in shared.items()]
        (clone.top.parent / ".cargo").mkdir(exist_ok=True)
        (clone.top.parent / ".cargo/config.toml").write_text("\n".join(["[build]", *lines, ""]))


def _shared_in(clone: CloneFolders, configs: Iterable[Path]) -> dict[str, str]:
    return {
        key: _private(clone, key, value)
        for config in configs
        if os.path.isfile(config)
        for key, value in _SETTING.findall(config.read_text(errors="replace"))
        if _is_shared(clone, value, config.parent.parent)
    }


def _is_shared(clone: CloneFolders, value: str, relative_to: Path) -> bool:
    place = relative_to / value.replace("{workspace-root}", str(clone.root))
    is_ours = Path(os.path.realpath(place)).is_relative_to(clone.top.parent)
    return "{cargo-cache-home}" in value or not is_ours


def _private(clone: CloneFolders, key: str, value: str) -> str:
    if (moved := clone.moved(value)) != value:
        return moved
    return "{workspace-root}/target" if key == "build-dir" else str(clone.root / "target")
