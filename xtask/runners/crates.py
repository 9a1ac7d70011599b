"""Where a Rust file stands: in which package and target, and under which module path."""

import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from xtask.core import limits
from xtask.discovery import rust
from xtask.discovery.cases import Case
from xtask.runners.base import Job, RunFailed, nearest

_SECTIONS = ("bin", "test", "example", "bench")


class Target(NamedTuple):
    package: str
    version: str
    folder: Path
    kind: str
    name: str
    root_file: str
    features: tuple[str, ...]
    harness: bool

    @property
    def flags(self) -> list[str]:
        which = ["--lib"] if self.kind == "lib" else [f"--{self.kind}", self.name]
        return ["-p", f"{self.package}@{self.version}", *which]

    @property
    def binary_id(self) -> str:
        """nextest's name for the target."""
        suffix = {"lib": "", "test": f"::{self.name}"}.get(self.kind, f"::{self.kind}/{self.name}")
        return self.package + suffix


class Step(NamedTuple):
    """One `mod` item on the way from the target's root: the file it is in, and where."""

    file: str
    start: int
    only_in_tests: bool


class Place(NamedTuple):
    """`children` are the modules below this file that other files hold."""

    target: Target
    file: str
    prefix: tuple[str, ...]
    steps: tuple[Step, ...]
    conditional: bool
    children: tuple[tuple[str, ...], ...] = ()

    def case(self, libtest_name: str) -> Case | None:
        """The test by its name in this file, if it is this file's."""
        path = tuple(part.removeprefix("r#") for part in libtest_name.split("::"))
        if path[: len(self.prefix)] != self.prefix or len(path) == len(self.prefix):
            return None
        if any(path[:-1][: len(child)] == child for child in self.children):
            return None
        return Case(path[len(self.prefix) :], "not-run")


class NoPackage(RunFailed):
    pass


def cargo(job: Job) -> str:
    return job.which("cargo", "Install Rust, as from rustup.rs.")


def places(job: Job) -> list[Place]:
    """One for each target that compiles the job's file."""
    folder = nearest(job.root, job.file, "Cargo.toml")
    if folder is None:
        raise NoPackage("No Cargo.toml stands above this file.")
    targets = job.memo.get(("targets", folder), lambda: _targets(job, folder))
    file = os.path.realpath(job.file)
    own = [target for target in targets if target.folder == folder]
    for candidates in (own, targets):
        found = [
            place for target in candidates for place in modules(job, target) if place.file == file
        ]
        if found:
            return found
    return []


def modules(job: Job, target: Target) -> list[Place]:
    return job.memo.get(("modules", target), lambda: list(_walk(target)))


def _targets(job: Job, folder: Path) -> list[Target]:
    ran = job.execute([cargo(job), "metadata", "--no-deps", "--format-version=1", "-q"], folder)
    line = next((line for line in ran.output.split("\n") if line.startswith("{")), None)
    if ran.exit or line is None:
        raise RunFailed(f"cargo cannot read the package.\n{ran.tail}")
    return [target for package in json.loads(line)["packages"] for target in _read(package)]


def _read(package: dict[str, Any]) -> Iterator[Target]:
    manifest = Path(package["manifest_path"])
    try:
        tables = tomllib.loads(manifest.read_text("utf-8-sig"))
    except ValueError:
        # cargo reads a newer TOML than Python does.
        tables = {}
    for target in package["targets"]:
        if target["kind"] == ["custom-build"]:
            continue
        kind = target["kind"][0] if target["kind"][0] in _SECTIONS else "lib"
        if kind == "lib":
            table = tables.get("lib", {})
        else:
            table = next((t for t in tables.get(kind, []) if t.get("name") == target["name"]), {})
        yield Target(
            package["name"],
            package["version"],
            manifest.parent,
            kind,
            target["name"],
            target["src_path"],
            tuple(target.get("required-features", ())),
            table.get("harness", True),
        )


def _walk(target: Target) -> Iterator[Place]:
    pending = [(Place(target, target.root_file, (), (), False), True)]
    while pending:
        place, owns_folder = pending.pop()
        circular = any(step.file == os.path.realpath(place.file) for step in place.steps)
        if circular or not os.path.isfile(place.file):
            continue
        file = os.path.realpath(place.file)
        small = os.path.getsize(file) <= limits.TEST_FILE_BYTES
        data = Path(file).read_bytes() if small else b""
        links = rust.module_links(place.file, data, owns_folder)
        children = []
        for link in links:
            prefix = (*place.prefix, *link.modules)
            children += [prefix] if link.modules != link.item.modules else []
            steps = (*place.steps, Step(file, link.item.start, link.only_in_tests))
            for child_file in link.files:
                child = Place(
                    target, child_file, prefix, steps, place.conditional or link.conditional
                )
                pending.append((child, link.owns_folder or child_file.endswith("/mod.rs")))
        yield place._replace(file=file, children=tuple(children))
