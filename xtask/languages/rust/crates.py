"""Where a Rust file stands: in which package and target, and under which module path."""

import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from xtask.core import limits
from xtask.languages.rust import outline
from xtask.parsing.cases import Case
from xtask.runners.base import Job, RunFailed, nearest

_SECTIONS = ("bin", "test", "example", "bench")


class CargoTarget(NamedTuple):
    """A crate to test. It is `in_default_run` if a plain `cargo test` at `workspace` takes it."""

    package: str
    version: str
    folder: Path
    kind: str
    name: str
    root_file: str
    features: tuple[str, ...]
    harness: bool
    workspace: Path
    in_default_run: bool
    build_folder: Path

    @property
    def flags(self) -> tuple[str, ...]:
        """What selects it among its package's targets."""
        return ("--lib",) if self.kind == "lib" else (f"--{self.kind}", self.name)

    @property
    def binary_id(self) -> str:
        """nextest's name for the target."""
        suffix = {"lib": "", "test": f"::{self.name}"}.get(self.kind, f"::{self.kind}/{self.name}")
        return self.package + suffix


class ModStep(NamedTuple):
    """One `mod` item on the way from the target's root: the file it is in, and where."""

    file: str
    start: int
    only_in_tests: bool


class Place(NamedTuple):
    """A file as one target compiles it. `children` are its modules that other files hold."""

    target: CargoTarget
    file: str
    prefix: tuple[str, ...]
    steps: tuple[ModStep, ...]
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
    """The file belongs to no package."""


def cargo(job: Job) -> str:
    return job.which("cargo", "Install Rust, as from rustup.rs.")


def places(job: Job) -> list[Place]:
    """The job's file in each target that compiles it."""
    folder, file, every = _package_folder(job), os.path.realpath(job.file), targets(job)
    for candidates in ([target for target in every if target.folder == folder], every):
        found = [
            place for target in candidates for place in modules(job, target) if place.file == file
        ]
        if found:
            return found
    return []


def targets(job: Job) -> list[CargoTarget]:
    """Every target of the workspace that the job's file is in. cargo is asked once for each."""
    folder = _package_folder(job)
    known: dict[Path, list[CargoTarget]] = job.memo.get("workspaces", dict)
    if folder not in known:
        found = _ask_cargo(job, folder)
        known |= dict.fromkeys([folder, *(target.folder for target in found)], found)
    return known[folder]


def modules(job: Job, target: CargoTarget) -> list[Place]:
    return job.memo.get(("modules", target), lambda: list(_walk(target)))


def read_file(file: Path) -> bytes:
    is_readable = os.path.isfile(file) and os.path.getsize(file) <= limits.TEST_FILE_BYTES
    return file.read_bytes() if is_readable else b""


def _package_folder(job: Job) -> Path:
    folder = nearest(job.root, job.file, "Cargo.toml")
    if folder is None:
        raise NoPackage("No Cargo.toml stands above this file.")
    return folder


def _ask_cargo(job: Job, folder: Path) -> list[CargoTarget]:
    ran = job.execute([cargo(job), "metadata", "--no-deps", "--format-version=1", "-q"], folder)
    line = next((line for line in ran.output.split("\n") if line.startswith("{")), None)
    if ran.exit or line is None:
        raise RunFailed(f"cargo cannot read the package.\n{ran.tail}")
    metadata = json.loads(line)
    return [target for package in metadata["packages"] for target in _read(package, metadata)]


def _read(package: dict[str, Any], metadata: dict[str, Any]) -> Iterator[CargoTarget]:
    manifest, workspace = Path(package["manifest_path"]), Path(metadata["workspace_root"])
    # A package with cargo settings of its own gets them only when cargo starts in its folder.
    in_default_run = package["id"] in metadata.get("workspace_default_members", ()) and (
        manifest.parent == workspace or not (manifest.parent / ".cargo").exists()
    )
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
        yield CargoTarget(
            package["name"],
            package["version"],
            manifest.parent,
            kind,
            target["name"],
            target["src_path"],
            tuple(target.get("required-features", ())),
            table.get("harness", True),
            workspace,
            in_default_run,
            Path(metadata["target_directory"]),
        )


def _walk(target: CargoTarget) -> Iterator[Place]:
    pending = [(Place(target, target.root_file, (), (), False), True)]
    while pending:
        place, owns_folder = pending.pop()
        circular = any(step.file == os.path.realpath(place.file) for step in place.steps)
        if circular or not os.path.isfile(place.file):
            continue
        file = os.path.realpath(place.file)
        links = outline.module_links(place.file, read_file(Path(file)), owns_folder)
        children = []
        for link in links:
            prefix = (*place.prefix, *link.modules)
            if link.modules != link.item.modules:
                children.append(prefix)
            steps = (*place.steps, ModStep(file, link.item.start, link.only_in_tests))
            for child_file in link.files:
                child = Place(
                    target, child_file, prefix, steps, place.conditional or link.conditional
                )
                pending.append((child, link.owns_folder or child_file.endswith("/mod.rs")))
        yield place._replace(file=file, children=tuple(children))
