"""What a command sees of the caller's environment."""

import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from xtask.core import digest
from xtask.core.errors import InputError
from xtask.core.model import Scaffold

INHERITED = (
    "PATH", "HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "NVM_DIR", "VOLTA_HOME",
    "FNM_DIR", "PNPM_HOME", "COREPACK_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR",
    "PYENV_ROOT", "PYENV_VERSION", "VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOROOT", "GOPATH",
    "SDKROOT", "DEVELOPER_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
    "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "GOCACHE", "GOMODCACHE",
)  # fmt: skip
PINNED = {
    "LANG": "C.UTF-8",
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
    "COLUMNS": "80",
    "LINES": "24",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "CARGO_TERM_COLOR": "never",
    "PYTHONUNBUFFERED": "1",
    "PYTHONHASHSEED": "0",
    # Python trusts a cached module whose source has the same size and second, as a mutant may.
    "PYTHONDONTWRITEBYTECODE": "1",
}
FOR_WITNESSES = {"RUST_TEST_THREADS": "1"}
FOR_INSTALL = ("*_PROXY", "*_proxy", "PIP_*", "UV_*", "npm_config_*", "NPM_CONFIG_*", "*_CA_BUNDLE")

# The variable that lists the `identity` of each cycle whose commands are running.
ACTIVE = "XTASK_ACTIVE"
# A glob in `pass_env` never brings these: they break git or Node, or change what runners print.
_ONLY_BY_NAME = re.compile(
    r"GIT_(DIR|INDEX_FILE|WORK_TREE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)|CI|GITHUB_ACTIONS"
    r"|FORCE_COLOR|CLICOLOR_FORCE|RUST_BACKTRACE|RUST_TEST_THREADS|LC_\w+"
)
_NEVER = ("NODE_TEST_CONTEXT", "TMPDIR", "PWD", ACTIVE)
# The name of a variable that holds a secret: `NPM_TOKEN`, `API_KEY`, but not `KEYBOARD`.
_SECRET = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|COOKIE|APIKEY|AUTHORIZATION"
    r"|(?:^|_)(?:KEYS?|PASS|PWD|PAT|AUTH|DSN|SESSION)(?:$|_)",
    re.I,
)


def for_commands(caller: Mapping[str, str], scaffold: Scaffold, active: str) -> dict[str, str]:
    """The environment in which a cycle's commands run. `active` is that cycle's `identity`."""
    inherited = {name: caller[name] for name in INHERITED if name in caller}
    marks = " ".join([*caller.get(ACTIVE, "").split(), active])
    chosen = {**PINNED, **_passed(caller, scaffold), **scaffold.env, ACTIVE: marks}
    return {"PATH": os.defpath, **inherited, **chosen}


def outside_pre_commit(caller: Mapping[str, str]) -> dict[str, str]:
    """The environment as it was before pre-commit put the hook's own Python first in it."""
    hook = Path(caller.get("VIRTUAL_ENV", ""))
    if "PRE_COMMIT" not in caller or not any(hook.glob(".install_state_*")):
        return dict(caller)
    folders = [f for f in caller.get("PATH", "").split(os.pathsep) if Path(f) != hook / "bin"]
    restored = {name: value for name, value in caller.items() if name != "VIRTUAL_ENV"}
    if folders and (Path(folders[0]).parent / "pyvenv.cfg").exists():
        restored["VIRTUAL_ENV"] = str(Path(folders[0]).parent)
    # Last, for a command that runs xtask itself.
    return restored | {"PATH": os.pathsep.join([*folders, str(hook / "bin")])}


def secrets(caller: Mapping[str, str], scaffold: Scaffold) -> tuple[str, ...]:
    """The values among the passed variables that must be masked in output."""
    passed = _passed(caller, scaffold)
    whole = [value for name, value in passed.items() if _SECRET.search(name)]
    # The password in `https://user:password@host`.
    in_urls = re.findall(r"://[^/:@\s]*:([^/@\s]+)@", "\n".join(passed.values()))
    # A value of a few characters would be found everywhere, and hide the output it stood in.
    lines = (line.strip() for value in (*whole, *in_urls) for line in value.splitlines())
    return tuple(sorted({line for line in lines if len(line) >= 4}))


def identity(root: Path, cycle: str) -> str:
    """A short digest that names one cycle of one checkout."""
    return digest.of_text(f"{root}\0{cycle}")[:16]


def refuse_recursion(root: Path, cycle: str) -> None:
    """Raises InputError if this process was started by one of the cycle's own commands."""
    if identity(root, cycle) in os.environ.get(ACTIVE, "").split():
        raise InputError(
            f"The playback of `{cycle}` was started by one of its own commands. "
            "A witness may run other cycles, but not its own."
        )


def _passed(caller: Mapping[str, str], scaffold: Scaffold) -> dict[str, str]:
    """The caller's variables that `pass_env` lets through."""

    def wanted(name: str) -> bool:
        if name in scaffold.pass_env:
            return True
        by_glob = any(fnmatchcase(name, pattern) for pattern in scaffold.pass_env)
        return by_glob and name not in PINNED and not _ONLY_BY_NAME.fullmatch(name)

    names = caller if scaffold.pass_env else ()
    return {name: caller[name] for name in names if name not in _NEVER and wanted(name)}
