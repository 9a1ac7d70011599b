"""`method replay`."""

from typing import Any

from xtask.cli import as_json, wording
from xtask.cli.invocation import Invocation
from xtask.commands import output
from xtask.commands.replay import Replayed, replay
from xtask.core import digest


def run(invocation: Invocation) -> None:
    args, root = invocation.args, invocation.workspace.root
    path = invocation.folder / args.output if args.output else None
    if path:
        output.check(root, path)
    texts: list[str] = []

    def show(invocation: Invocation, result: Replayed) -> None:
        texts.append(_as_text(result))
        invocation.console.result(texts[-1])
        if result.playback:
            invocation.record(result.playback)
        invocation.entry(result.cycle)["replay"] = _as_json(result)

    outcomes = replay(
        invocation.workspace,
        invocation.choice,
        invocation.options,
        revision=args.rev,
        base=args.base,
        runs=args.runs,
        seconds=args.budget,
        reviewer=args.name,
    )
    try:
        with invocation.reporting_errors():
            invocation.tell_each(outcomes, show)
            invocation.say_count()
    finally:
        # Also after an error, so that an earlier REPLAY-OK is never left standing in the file.
        if path:
            output.write(path, (invocation.as_json() if args.json else "\n\n".join(texts)) + "\n")


def _verdict(result: Replayed) -> str:
    if result.failures:
        return f"REPLAY-FAILED {result.commit}: {digest.visible(result.failures[0].summary)}"
    if result.frozen:
        return "frozen, not re-run; the document is as committed"
    return f"REPLAY-OK {result.commit} {result.reviewer} {result.time}"


def _as_text(result: Replayed) -> str:
    facts = {
        "cycle": result.cycle,
        "commit": result.commit,
        "base": result.base or "none, so no paths were checked",
        "diff": result.diff_digest and f"sha256:{result.diff_digest}",
        "tools": ", ".join(f"{tool} {version}" for tool, version in result.tools),
        "time": result.time,
        "runs": str(result.runs or ""),
    }
    table = wording.table([(name, value) for name, value in facts.items() if value])
    lines = [table, *wording.listed(result.failures, digests=True), _verdict(result)]
    return digest.visible("\n".join(lines), lines=True)


def _as_json(result: Replayed) -> dict[str, Any]:
    return {
        "ok": result.ok,
        "commit": result.commit,
        "base": result.base or None,
        "diff_digest": result.diff_digest or None,
        "tools": dict(result.tools),
        "time": result.time,
        "name": result.reviewer,
        "runs": result.runs,
        "failures": as_json.changes(result.failures),
        "verdict": _verdict(result),
    }
