"""Builds Rust test binaries, and learns from cargo exactly how each is to be started."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from xtask.languages.rust import crates
from xtask.languages.rust.crates import CargoTarget
from xtask.runners.base import Job, RunnerExit

# cargo starts this in place of each binary, which it would start in just this way.
_NOTE_THE_START = """\
import json, os, sys
with open(sys.argv[1], "a") as notes:
    print(json.dumps([sys.argv[2], os.getcwd(), dict(os.environ)]), file=notes)
"""


class Binary(NamedTuple):
    """How to start a target's tests. The harness's own flags follow `argv`."""

    argv: Sequence[str]
    folder: Path
    env: Mapping[str, str]


def build(job: Job, targets: Sequence[CargoTarget]) -> None:
    """Builds targets of one workspace together, as `cargo test` at its root would, if it can."""
    for target in targets:
        build_programs(job, target)
    known = _known(job)
    wanted = [target for target in targets if target.in_default_run and target not in known]
    if len(wanted) > 1:
        flags = [flag for group in dict.fromkeys(t.flags for t in wanted) for flag in group]
        known |= _note_starts(job, wanted, flags, wanted[0].workspace)


def binary(job: Job, target: CargoTarget) -> Binary:
    """The target's binary. If it could not be built, starting it says why."""
    known = _known(job)
    if target not in known:
        known[target] = _build_alone(job, target)
    return known[target]


def package_flags(job: Job, target: CargoTarget) -> list[str]:
    """What selects the target's package alone, with the features that the workspace gives it."""
    flags = ["-p", f"{target.package}@{target.version}"]
    if target.in_default_run and (features := _unified_features(job, target)):
        flags += ["--features", features]
    return flags


def build_programs(job: Job, target: CargoTarget) -> str:
    """Builds all that `cargo test` would, if a test might start a program that is not its own.

    For one target, cargo builds no example and no other package's binary, and leaves old ones.
    Returns why an old one is still there, if it is.
    """
    folder = target.workspace if target.in_default_run else target.folder
    return job.memo.get(("programs", folder, job.settings), lambda: _build_programs(job, folder))


def _build_programs(job: Job, folder: Path) -> str:
    every, cargo = crates.targets(job), crates.cargo(job)
    kinds = ("example", "bin") if len({target.folder for target in every}) > 1 else ("example",)
    programs = [target for target in every if target.kind in kinds]
    build_all = [cargo, "test", "--no-run", *job.settings.args]
    if not programs or not job.execute(build_all, folder).exit:
        return ""
    # What does not build may be another test, which is no reason to refuse this one.
    flags = ["--bins", "--examples", "--keep-going", "--message-format=json-render-diagnostics"]
    ran = job.execute([cargo, "build", *flags, *job.settings.args], folder)
    built = {key for _, key in _executables(ran)}
    for program in programs if ran.exit else ():
        name = f"examples/{program.name}" if program.kind == "example" else program.name
        is_there = any(program.build_folder.glob(f"*/{name}"))
        if is_there and (program.root_file, program.name) not in built:
            said = "\n".join(line for line in ran.output.split("\n") if not line.startswith("{"))
            return (
                f"`{name}` does not build, and a test might start its old build. Mend it, or run "
                f"`cargo clean`.\n{ran._replace(output=said).tail}"
            )
    return ""


def _known(job: Job) -> dict[CargoTarget, Binary]:
    return job.memo.get(("binaries", job.settings), dict)


def _build_alone(job: Job, target: CargoTarget) -> Binary:
    """Builds one target, so that the errors of others are not its own."""
    if target.in_default_run:
        started = _note_starts(job, [target], target.flags, target.workspace)
        if target in started:
            return started[target]
    flags = [*package_flags(job, target), *target.flags]
    # Through cargo itself, which also serves a project that has a `runner` of its own.
    return Binary([crates.cargo(job), "test", *flags, *job.settings.args, "--"], target.folder, {})


def _note_starts(
    job: Job, targets: Sequence[CargoTarget], flags: Sequence[str], folder: Path
) -> dict[CargoTarget, Binary]:
    notes = job.scratch.new() / "starts"
    notes.touch()
    runner = json.dumps(
        [sys.executable, "-I", "-S", "-c", _NOTE_THE_START, str(notes)], ensure_ascii=False
    )
    argv = [crates.cargo(job), "test", *flags, *job.settings.args]
    argv += ["--message-format=json", "--config", f'target."cfg(all())".runner={runner}']
    # Should a runner of the project's own win over ours, the binaries only list their tests.
    executables = dict(_executables(job.execute([*argv, "--", "--list"], folder)))
    starts = {}
    for line in notes.read_text().splitlines():
        executable, cwd, env = json.loads(line)
        variables = {name: env[name] for name in env if name not in ("TMPDIR", "XTASK_FILE", "PWD")}
        starts[executables.get(executable)] = Binary([executable], Path(cwd), variables)
    keys = {target: (target.root_file, target.name) for target in targets}
    return {target: starts[key] for target, key in keys.items() if key in starts}


def _executables(ran: RunnerExit) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each test binary that cargo says it has, with its target's root file and name."""
    for line in ran.output.split("\n"):
        if line.startswith('{"reason":"compiler-artifact"') and '"executable":null' not in line:
            artifact = json.loads(line)
            target = artifact["target"]
            yield artifact["executable"], (target["src_path"], target["name"])


def _unified_features(job: Job, target: CargoTarget) -> str:
    """The features that the package has when its whole workspace is built."""
    if "--no-default-features" in job.settings.args:
        return ""
    argv = [crates.cargo(job), "tree", "--quiet", "--prefix=none", "--depth=0", "--format={p} {f}"]
    ran = job.memo.get(("features", target.workspace), lambda: job.execute(argv, target.workspace))
    opening = f"{target.package} v{target.version} "
    lines = (line for line in ran.output.split("\n") if line.startswith(opening))
    return next(lines, "").rpartition(") ")[2].strip()
