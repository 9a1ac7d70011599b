"""`method replay`."""

from typing import Any

from xtask.cli import as_json, findings, wording
from xtask.cli.invocation import Invocation
from xtask.core import digest, errors
from xtask.core.errors import OverBudget
from xtask.core.model import Change, CycleFiles, Problem
from xtask.cycles import store
from xtask.cycles.workspace import Workspace
from xtask.proof import clones, replay
from xtask.proof.clones import Origin
from xtask.proof.replay import Replayed
from xtask.system import git, interrupts


def run(invocation: Invocation) -> None:
    args, root = invocation.args, invocation.workspace.root
    reviewer = digest.one_line(args.name or git.ask(root, "config", "user.name") or "unnamed")
    output = invocation.output() if args.output else None
    texts: list[str] = []
    current = None
    try:
        with interrupts.budget(args.budget):
            origin = Origin.of(root)
            commit = replay.commit_to_replay(origin, args.rev)
            invocation.console.progress("listing the committed cycles")
            with clones.at_commit(origin, commit) as clone:
                names = invocation.chosen(Workspace(clone.root))
            for name in names:
                current = replay.started(name, commit)
                with invocation.boundary(name):
                    options = invocation.options
                    result = replay.replay(
                        origin, commit, name, options, runs=args.runs, base=args.base
                    )
                    texts.append(_tell(invocation, result, reviewer))
    except OverBudget:
        if current is None:
            raise
        with invocation.boundary(current.cycle):
            failure = Change(
                invocation.over_budget().message.removesuffix(".").replace("The", "the", 1)
            )
            texts.append(_tell(invocation, current._replace(failures=(failure,)), reviewer))
    finally:
        # Also after an error, so that an earlier REPLAY-OK is never left standing in the file.
        if output:
            store.write_output(
                output, (invocation.frame() if args.json else "\n\n".join(texts)) + "\n"
            )
    invocation.closing_count()


def _tell(invocation: Invocation, result: Replayed, reviewer: str) -> str:
    failures = result.failures
    if result.frozen and not invocation.args.all:
        failures += (
            Change("the cycle is frozen, not re-run: give `--rev` a commit from before that"),
        )
    invocation.warn(*result.warnings)
    if result.run and result.playback:
        findings.evidence(invocation, result.run, result.playback, errors.UNMET)
    if failures:
        problem = Problem(
            f"Not reproduced: {failures[0].summary}.", CycleFiles.of(result.cycle).document
        )
        invocation.fail(errors.UNMET, problem)
    if failures:
        verdict = f"REPLAY-FAILED {result.commit}: {digest.visible(failures[0].summary)}"
    elif result.frozen:
        verdict = "frozen, not re-run; the document is as committed"
    else:
        verdict = f"REPLAY-OK {result.commit} {reviewer} {result.time}"
    facts = [
        ("cycle", result.cycle),
        ("commit", result.commit),
        ("base", result.base or "none, so no paths were checked"),
        ("diff", result.diff_digest and f"sha256:{result.diff_digest}"),
        ("tools", ", ".join(" ".join(each) for each in result.tools)),
        ("time", result.time),
        ("runs", str(result.runs or "")),
    ]
    lines = [wording.table([each for each in facts if each[1]])]
    text = digest.visible(
        "\n".join([*lines, *wording.listed(failures, digests=True), verdict]), lines=True
    )
    invocation.console.result(text)
    if result.playback:
        invocation.record(result.playback)
    invocation.entry(result.cycle)["replay"] = _as_json(
        result._replace(failures=failures), reviewer, verdict
    )
    return text


def _as_json(result: Replayed, reviewer: str, verdict: str) -> dict[str, Any]:
    return {
        "ok": not result.failures and not result.frozen,
        "commit": result.commit,
        "base": result.base or None,
        "diff_digest": result.diff_digest or None,
        "tools": dict(result.tools),
        "time": result.time,
        "name": reviewer,
        "runs": result.runs,
        "failures": as_json.changes(result.failures),
        "verdict": verdict,
    }
