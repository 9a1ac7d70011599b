"""What the JavaScript runners share: packages, and the events that the modules in `js/` write."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from xtask.discovery.cases import Case, FileReport
from xtask.runners.base import Job, RunFailed, RunnerExit, nearest, read_report, reconciled

SCRIPTS = Path(__file__).parent / "js"


def node(job: Job) -> str:
    return job.which("node", "Install Node 20 or newer.")


def package_folder(job: Job, *configs: str) -> Path:
    """Where the project would run its tests: beside its runner's settings or its package.json."""
    found = nearest(job.root, job.file, *configs) if configs else None
    return found or nearest(job.root, job.file, "package.json") or job.root


def installed(job: Job, name: str) -> str:
    """A path under `node_modules`, looked for as Node does. Nothing is ever downloaded."""
    node(job)
    for folder in job.file.parents:
        if (found := folder / "node_modules" / name).exists():
            return str(found)
    raise job.not_installed(
        f"`{Path(name).name}` is not in node_modules",
        "Run `npm ci`, or put that under `setup` (under `install` for replay and prove).",
    )


def declared_runner(root: Path, path: str, names: Sequence[str]) -> str:
    """The runner that the nearest package.json runs, or else depends on."""
    for folder in (root / path).parents:
        package = manifest(folder)
        script = str(_table(package, "scripts").get("test", ""))
        words = re.findall(r"[\w@/-]+", script)
        needs = {**_table(package, "dependencies"), **_table(package, "devDependencies")}
        if re.search(r"\b(?:node|tsx)\b.*--test\b", script):
            return "node"
        for choices in (words, needs, package):
            if found := next((name for name in names if name in choices), ""):
                return found
        if folder == root:
            break
    return ""


def manifest(folder: Path) -> dict[str, Any]:
    try:
        package = json.loads((folder / "package.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        # Node itself reports a broken package.json, and says more about it.
        return {}
    return package if isinstance(package, dict) else {}


def read_events(report: Path, ran: RunnerExit, *, finished: bool = False) -> FileReport:
    """Reads one JSON object a line: a case, `{file_failed}`, `{unbuilt}` or `{finished}`."""
    cases, faults, unbuilt = [], [], False
    try:
        for line in read_report(report, ran).splitlines():
            event = json.loads(line)
            finished = finished or "finished" in event
            unbuilt = unbuilt or "unbuilt" in event
            faults += [str(event[key]) for key in ("file_failed", "unbuilt") if key in event]
            cases += [_case(event)] if "path" in event else []
    except (ValueError, KeyError, TypeError) as error:
        raise RunFailed(f"The runner's report is damaged ({error}).\n{ran.tail}") from None
    detail = "\n".join(faults) or ("" if finished else f"The run ended early.\n{ran.tail}")
    run = FileReport(
        cases=with_broken_hooks(cases),
        rest="error" if faults else "not-run",
        detail=detail,
        file_failed=bool(faults),
        cut_short=not finished and bool(cases),
        unbuilt=unbuilt,
    )
    return reconciled(run, ran)


def with_broken_hooks(cases: list[Case]) -> list[Case]:
    """What passed or was skipped inside a suite whose hook failed is an `error` too."""
    broken = {case.path: case.detail for case in cases if case.status == "error"}

    def judged(case: Case) -> Case:
        outer = (case.path[:depth] for depth in range(1, len(case.path)))
        cause = next((path for path in outer if path in broken), None)
        if cause is None or case.status == "fail":
            return case
        return case._replace(status="error", detail=broken[cause])

    return [judged(case) for case in cases]


def _case(event: dict[str, Any]) -> Case:
    position = (int(event["line"]), int(event["column"])) if event.get("line") else None
    path = tuple(map(str, event["path"]))
    suite = bool(event.get("suite"))
    return Case(path, event["status"], position, event.get("detail") or "", suite=suite)


def _table(package: dict[str, Any], key: str) -> dict[str, Any]:
    table = package.get(key)
    return table if isinstance(table, dict) else {}
