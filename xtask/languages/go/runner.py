"""go test. A package is one program, so all of its tests run, whichever of its files are cited."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xtask.core import limits
from xtask.languages.go.events import Result, Transcript
from xtask.languages.go.names import FileNames, Package
from xtask.parsing.cases import Case, FileReport
from xtask.runners.base import Job, Runner, RunnerExit
from xtask.system import files

# The flags that decide which files are built.
_CHOOSES_FILES = re.compile(r"--?(?:(tags|mod|modfile|overlay)|race|msan|asan)(=.*)?")
# Well within the system's limit on one argument.
_LONGEST_PATTERN = 100_000
# A mutant may make every test panic, and each panic costs a start.
_STARTS_FOR_SOME = 4
# A pointer in a subtest's name, as `%#v` prints it. It differs from run to run.
_ADDRESS, _MASK = r"(?<=\)\()0x[0-9a-f]{6,}(?=\))", "<address>"
_LEFT_OUT = (
    "Go leaves this file out, by a build constraint or by its name. "
    "Give any tags as `runners: {go: {args: -tags=NAME}}`."
)
_NOTHING_RAN = "`go test` ran no test of this package. Does `TestMain` call `m.Run`?"


def program(job: Job) -> str:
    return job.which("go", "Install Go.")


def run(jobs: Sequence[Job]) -> list[FileReport]:
    first = jobs[0]
    listing = _go(first, "list", "-e", "-find", *_list_flags(first.settings.args))
    built = _built_files(listing)
    if built is None:
        return [FileReport.broken(listing.tail, unbuilt=True)] * len(jobs)
    package = read_package(first, built)
    names = {
        job.file: FileNames(job.source, package) for job in jobs if job.file.name in package.files
    }
    wanted = {name for file in names.values() for name in file.starters}
    results, whole = _results(first, package, wanted) if wanted else ([], FileReport())
    cases = [_case(result, package) for result in results]

    def report(file: Path) -> FileReport:
        if file not in names:
            return FileReport(rest="skipped", detail=_LEFT_OUT, left_out=True)
        own = (case for case in cases if case.path[0] in names[file].starters)
        return whole._replace(cases=[tied for case in own for tied in names[file].tied(case)])

    return [report(job.file) for job in jobs]


def read_package(job: Job, names: Iterable[str]) -> Package:
    """These files of the job's folder."""
    folder = Path(job.source.path).parent
    read = {n: files.read_bytes(job.root, str(folder / n), limits.TEST_FILE_BYTES) for n in names}
    return Package({name: data or b"" for name, data in read.items()})


def _go(job: Job, *arguments: str) -> RunnerExit:
    folder = job.file.parent
    return job.execute([program(job), *arguments], folder, {"XTASK_FILE": str(folder)})


def _list_flags(args: Sequence[str]) -> Iterator[str]:
    yield "-json=Dir,TestGoFiles,XTestGoFiles,InvalidGoFiles"
    for index, word in enumerate(args):
        if flag := _CHOOSES_FILES.fullmatch(word):
            has_its_value_next = flag[1] and not flag[2]
            yield from args[index : index + (2 if has_its_value_next else 1)]


def _built_files(listing: RunnerExit) -> list[str] | None:
    """The test files that go takes, or fails on. None if it knows no package there."""
    found = re.search(r"^\{$.*^\}$", listing.output, re.M | re.S)
    if listing.exit or not found:
        return None
    listed = json.loads(found[0])
    kinds = ("TestGoFiles", "XTestGoFiles", "InvalidGoFiles")
    return [name for kind in kinds for name in listed.get(kind, ())]


def _results(job: Job, package: Package, wanted: set[str]) -> tuple[list[Result], FileReport]:
    """The tests' results, and what holds of the whole package.

    A crash takes the later tests with it, so those get a new start, while any is `wanted`.
    """
    results: list[Result] = []
    ended: set[str] = set()
    asked = sorted(job.only) if job.only else []
    functions = package.functions(*package.files)
    every = asked or functions
    wanted = {name.partition("/")[0] for name in asked} or wanted
    for _ in range(_STARTS_FOR_SOME if asked else len(every) + 1):
        flags = [f"-run={_pattern(asked)}", *(_flags_for_some(job) if job.only else ())]
        ran = _go(job, "test", "-json", "-count=1", "-failfast=false", *flags, *job.settings.args)
        transcript = Transcript(ran.output)
        new = [result for result in _judged(transcript) if result.path[0] not in ended]
        results += new
        ended |= {result.path[0] for result in new}
        failed = {result.path[0] for result in transcript.results if result.status == "fail"}
        if ran.exit and failed.isdisjoint([*functions, *wanted]):
            return results, _failure(transcript, ran, bool(results))
        if not (new and transcript.has_crashed and wanted - ended):
            break
        asked = [name for name in every if name.partition("/")[0] not in ended]
    return results, FileReport(detail="" if results else _NOTHING_RAN)


def _flags_for_some(job: Job) -> list[str]:
    """vet would refuse some mutants that build. A program that is kept is linked only once."""
    kept = job.memo.get(("go program", job.file.parent), job.scratch.new)
    return ["-vet=off", f"-o={kept / 'package.test'}"]


def _pattern(names: Sequence[str]) -> str:
    """What `-run` takes for these tests and their subtests, or for all."""
    exact = (re.sub(r"[\\.+*?()|[\]{}^$]", r"\\\g<0>", name) for name in names)
    pattern = "|".join(f"^{name.replace('/', '$/^')}$" for name in exact)
    pattern = pattern.replace(_MASK, "0x[0-9a-f]+")
    return pattern if len(pattern.encode(errors="replace")) <= _LONGEST_PATTERN else ""


def _judged(transcript: Transcript) -> list[Result]:
    """Without the tests that another's crash cut short, unless something in them had failed."""
    for result in [result for result in transcript.results if result.status == "fail"]:
        for outer in result.outwards():
            outer.status = outer.status or "fail"
    return [result for result in transcript.results if [*result.outwards()][-1].status]


def _failure(transcript: Transcript, ran: RunnerExit, has_run: bool) -> FileReport:
    said = ran._replace(output=transcript.said).tail
    if not has_run:
        opening = "\n".join(transcript.said.split("\n")[:40])
        return FileReport.broken(opening, unbuilt=transcript.is_unbuilt)
    detail = f"The runner exited {ran.exit}, though no test failed.\n{said}"
    return FileReport(rest="error", detail=detail, file_failed=True)


def _case(result: Result, package: Package) -> Case:
    path = tuple(re.sub(_ADDRESS, _MASK, name) for name in result.path)
    if result.status != "pass":
        status = result.status or "not-run"
        return Case(path, status, detail=result.detail, asserted=result.asserted)
    if found := package.method_of(result.path):
        suite = [*result.outwards()][-found[0]]
        if suite.status == "fail" and not suite.failed_children:
            # Its set-up or its teardown failed.
            return Case(path, "error", detail=suite.detail)
    return Case(path, "pass")


RUNNER = Runner(program, run, lambda job: job.file.parent)
