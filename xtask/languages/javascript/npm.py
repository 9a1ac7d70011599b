"""What the JavaScript runners share: packages, their scripts, and their installed programs."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from xtask.languages.javascript.linker import spellings
from xtask.parsing.cases import FileReport
from xtask.runners.base import Job, folders_above, nearest

SCRIPTS = Path(__file__).parent / "js"

_INSTALL_COMMANDS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
}
# Well within the system's limit on one argument.
_PATTERN_LENGTH = 30_000
_CONFIG_EXTENSIONS = ("js", "ts", "mjs", "mts", "cjs", "cts", "json")
# `--config a.js`, `--config=a.js`, `-c 'a b.js'`
_CONFIG_FLAG = r"""\s(?:--config|-c)[ =]\s*(?:"([^"]+)"|'([^']+)'|([^\s;&|]+))"""


class Start(NamedTuple):
    """One way in which a project starts its runner: a folder, and the flags that name settings."""

    folder: Path
    flags: tuple[str, ...] = ()


def node(job: Job) -> str:
    return job.which("node", "Install Node 20 or newer.")


def package_folder(job: Job) -> Path:
    return nearest(job.root, job.file, "package.json") or job.root


def installed(job: Job, name: str) -> str:
    """A path under `node_modules`, looked for as Node does. Nothing is ever downloaded."""
    node(job)
    for folder in job.file.parents:
        if (found := folder / "node_modules" / name).exists():
            return str(found)
    locks = (lock for lock in _INSTALL_COMMANDS if nearest(job.root, job.file, lock))
    install = _INSTALL_COMMANDS.get(next(locks, ""), "npm ci")
    remedy = f"Run `{install}`, or put that under `setup` (for a copy, under `install`)."
    if nearest(job.root, job.file, ".pnp.cjs", ".pnp.js"):
        remedy = (
            "Yarn's Plug'n'Play makes no such folder. Give the runner a `command` that runs it "
            "through `yarn` and writes JUnit, or set `nodeLinker: node-modules` in .yarnrc.yml."
        )
    raise job.not_installed(f"`{Path(name).name}` is not in node_modules", remedy)


def declared_runner(root: Path, path: str, names: Sequence[str]) -> str:
    """The runner that the nearest package.json runs, or else depends on."""
    for folder in folders_above(root, root / path):
        package = manifest(folder)
        script = str(_table(package, "scripts").get("test", ""))
        words = re.findall(r"[\w@/-]+", script)
        if re.search(r"\b(?:node|tsx)\b.*--test\b", script):
            return "node"
        for choices in (words, _needs(package), package):
            if found := next((name for name in names if name in choices), ""):
                return found
    return ""


def depends_on(root: Path, path: str, name: str) -> bool:
    """True if a package round the file does."""
    return any(name in _needs(manifest(folder)) for folder in folders_above(root, root / path))


def manifest(folder: Path) -> dict[str, Any]:
    try:
        package = json.loads((folder / "package.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        # Node itself reports a broken package.json, and says more about it.
        return {}
    return package if isinstance(package, dict) else {}


def runs_by_itself(folder: Path, runner: str) -> bool:
    """True if the `test` script of the package in the folder starts this runner."""
    script = str(_table(manifest(folder), "scripts").get("test", ""))
    return runner in re.findall(r"[\w@-]+", script)


def test_scripts(folder: Path) -> dict[str, str]:
    """The package's `test` script and its `test:*` ones, by name."""
    scripts = _table(manifest(folder), "scripts").items()
    return {name: str(script) for name, script in scripts if name.partition(":")[0] == "test"}


def script_at(path: Path) -> Path | None:
    """The file that an import of this path loads."""
    return next(map(Path, filter(os.path.isfile, spellings(os.path.normpath(path)))), None)


def config_files(folder: Path, *stems: str) -> list[Path]:
    """The folder's settings files, such as `jest.config.ts` for the stem `jest.config`."""
    paths = (folder / f"{stem}.{extension}" for stem in stems for extension in _CONFIG_EXTENSIONS)
    return [path for path in paths if path.is_file()]


def starts(job: Job, runner: str, settings_in: Callable[[Path], str | None]) -> tuple[Start, ...]:
    """The ways in which the project may run the job's file, the likeliest first.

    `settings_in` gives the text of the runner's settings in a folder, if it has any.
    """

    def find() -> tuple[Start, ...]:
        found: list[Start] = []
        settled = False
        for folder in folders_above(job.root, job.file):
            settings = settings_in(folder)
            usual, others = _scripted_starts(folder, runner)
            if not usual and settings is not None:
                usual = [Start(folder)]
            if re.search(r"\b(?:projects|workspace)[\"']?\s*[:,}]", settings or ""):
                # A monorepo's root runs its packages, each with the root's settings around it.
                found = [*usual, *found, *others]
            elif not settled:
                found += [*usual, *others]
            settled = settled or settings is not None
        return tuple(dict.fromkeys([*found, Start(package_folder(job))]))

    if re.search(_CONFIG_FLAG, " " + " ".join(job.settings.args)):
        folders = folders_above(job.root, job.file)
        homes = (folder for folder in folders if config_files(folder, f"{runner}.config"))
        return (Start(next(homes, package_folder(job))),)
    return job.memo.get(("starts", runner, job.file.parent), find)


def run_in_turn(
    ways: Sequence[Start],
    jobs: Sequence[Job],
    run: Callable[[Start, Sequence[Job]], list[FileReport | None]],
    left_out: str,
) -> list[FileReport]:
    """Runs each file in the first way that takes it. `run` gives None for any other."""
    reports: dict[Path, FileReport] = {}
    for way in ways:
        if rest := [job for job in jobs if job.file not in reports]:
            pairs = zip(rest, run(way, rest), strict=True)
            reports |= {job.file: report for job, report in pairs if report}
    absent = FileReport.broken(left_out)._replace(left_out=True)
    return [reports.get(job.file) or absent for job in jobs]


def name_filter(flag: str, names: Iterable[str]) -> list[str]:
    """The flag with a pattern for these tests, whose suites a runner may join with spaces."""
    either = "|".join(escaped(name).replace(" > ", "(?: >)? ") for name in sorted(names))
    return [f"{flag}=^ ?(?:{either})$"] if is_usable(either) else []


def escaped(text: str) -> str:
    """The text as part of a regular expression of JavaScript."""
    return re.sub(r"[][\\/^$.*+?(){}|]", r"\\\g<0>", text)


def is_usable(pattern: str) -> bool:
    """True if a runner can be given it as an argument."""
    return 0 < len(pattern) < _PATTERN_LENGTH and pattern.isprintable()


def _scripted_starts(folder: Path, runner: str) -> tuple[list[Start], list[Start]]:
    """How the package's `test` script names the runner's settings, and how its `test:*` ones do."""
    usual: list[Start] = []
    others: list[Start] = []
    for name, script in test_scripts(folder).items():
        for quoted in re.findall(rf"\b{runner}\b[^;&|]*?{_CONFIG_FLAG}", script):
            if (folder / (config := "".join(quoted))).is_file():
                (usual if name == "test" else others).append(Start(folder, ("--config", config)))
    return usual, others


def _needs(package: dict[str, Any]) -> dict[str, Any]:
    return {**_table(package, "dependencies"), **_table(package, "devDependencies")}


def _table(package: dict[str, Any], key: str) -> dict[str, Any]:
    table = package.get(key)
    return table if isinstance(table, dict) else {}
