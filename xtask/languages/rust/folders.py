"""Keeps cargo's builds inside a clone.

Cargo takes a build of the same package from another checkout as fresh, so through a shared folder
a clone and the user would run one another's code. Only a setting that leads out is overridden.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from xtask.core.errors import InputError
from xtask.core.model import Scaffold
from xtask.system import git

_CONFIG_NAMES = ("config", "config.toml")
_VARIABLES = {
    "CARGO_TARGET_DIR": "target-dir",
    "CARGO_BUILD_TARGET_DIR": "target-dir",
    "CARGO_BUILD_BUILD_DIR": "build-dir",
}
# `target-dir = "/a"`, `build.build-dir = '/a'`. Cargo reads a newer TOML than Python does.
_SETTING = re.compile(r"""^[^#\n]*?\b(target-dir|build-dir)["']?\s*=\s*["']+(.*?)["']""", re.M)


class CargoFolders(NamedTuple):
    """Cargo's folders for the clone at `top`, whose parent folder is ours too."""

    top: Path
    root: Path
    users_top: Path

    def check(self, scaffold: Scaffold) -> None:
        """Raises InputError for a shared folder in an `env`, which is evidence and must stand."""
        witnesses = [witness for question in scaffold.questions for witness in question.witnesses]
        settings = [(scaffold.env, None), *((witness.env, witness.line) for witness in witnesses)]
        for env, line in settings:
            for name in self.redirected(env):
                raise InputError(
                    f"`env` sets {name} to a folder outside the repository, where a clone's build "
                    "would replace yours. Make it relative, or hand it in through `pass_env`.",
                    scaffold.file,
                    line,
                )

    def redirected(self, env: Mapping[str, str]) -> dict[str, str]:
        """New values for those of the variables that name a shared folder."""
        return {
            name: self._private(key, env[name])
            for name, key in _VARIABLES.items()
            if name in env and self._is_shared(env[name], self.root)
        }

    def override_users_config(self, env: Mapping[str, str]) -> None:
        """Writes a config just above the clone, which outranks the user's and not the project's."""
        home = env.get("CARGO_HOME") or f"{env.get('HOME') or os.path.expanduser('~')}/.cargo"
        folders = [Path(home), *(parent / ".cargo" for parent in self.top.parent.parents)]
        shared = self._shared_in(folder / name for folder in folders for name in _CONFIG_NAMES)
        if shared:
            lines = [
                f"{key} = {json.dumps(new, ensure_ascii=False)}" for key, new in shared.items()
            ]
            (self.top.parent / ".cargo").mkdir(exist_ok=True)
            (self.top.parent / ".cargo/config.toml").write_text("\n".join(["[build]", *lines, ""]))

    def over_projects_config(self) -> dict[str, str]:
        """The variables that override the shared folders in the project's own configs."""
        patterns = (f":(glob)**/.cargo/{name}" for name in _CONFIG_NAMES)
        paths = git.paths(self.top, "ls-files", "-co", "--exclude-standard", "--", *patterns)
        shared = self._shared_in(self.top / path for path in paths)
        return {f"CARGO_BUILD_{key.upper().replace('-', '_')}": new for key, new in shared.items()}

    def _shared_in(self, configs: Iterable[Path]) -> dict[str, str]:
        return {
            key: self._private(key, value)
            for config in configs
            if os.path.isfile(config)
            for key, value in _SETTING.findall(config.read_text(errors="replace"))
            if self._is_shared(value, config.parent.parent)
        }

    def _is_shared(self, value: str, relative_to: Path) -> bool:
        place = relative_to / value.replace("{workspace-root}", str(self.root))
        is_ours = Path(os.path.realpath(place)).is_relative_to(self.top.parent)
        return "{cargo-cache-home}" in value or not is_ours

    def _private(self, key: str, value: str) -> str:
        real = Path(os.path.realpath(value))
        if os.path.isabs(value) and real.is_relative_to(self.users_top):
            return str(self.top / real.relative_to(self.users_top))
        return "{workspace-root}/target" if key == "build-dir" else str(self.root / "target")
