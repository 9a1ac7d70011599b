"""Runs a cycle's own commands: setup, witnesses, and those of replay and prove."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from xtask.core.errors import InputError
from xtask.core.formats import Output, WitnessRecord, WitnessStatus
from xtask.core.model import Scaffold, Witness
from xtask.evidence import environment, normalise
from xtask.evidence.masks import Masks
from xtask.evidence.redaction import RedactionFailed, redacted
from xtask.system import files, process, room
from xtask.system.scratch import Scratch

_BROKEN_PIPE = 141
_PROBE_SECONDS = 60
# A condition that another statement follows: `[[ -e a ]]; b`, but not `if [[ -e a ]]; then b`.
_BARE_CONDITION = re.compile(r"(?:\]\]|(?<!\$)\(\([^()]*\)\))[ \t]*[;\n]\s*(?!(?:then|do)\b)\S")


class CommandFailed(Exception):
    """A setup, install or precheck command did not exit 0. `output` is the end of what it said."""

    def __init__(self, summary: str, output: str) -> None:
        self.summary, self.output = summary, output
        super().__init__(f"{summary}\n{output}".rstrip())


class Portable(NamedTuple):
    """Collects each witness's output as it would be on any machine, with more `paths` masked."""

    paths: Mapping[str, str]
    outputs: dict[Output, Output]


class Shell(NamedTuple):
    """Runs commands for one cycle. Each gets a private TMPDIR."""

    root: Path
    scaffold: Scaffold
    env: Mapping[str, str]
    masks: Masks
    scratch: Scratch
    portable: Portable | None = None

    def run(self, command: str, extra_env: Mapping[str, str] | None = None) -> None:
        """Runs a command whose output is not recorded. Raises CommandFailed unless it exits 0."""
        env = {**(extra_env or {}), **self.env}
        with self._running(command, self.root, env, self.scaffold.timeout) as done:
            if done.exit != 0:
                said = normalise.normalise(done.tail(), self.masks, command)
                ending = done.fault or f"exited {done.exit}"
                raise CommandFailed(f"`{command}` {ending}.", said.rstrip())

    def witness(self, witness: Witness) -> WitnessRecord:
        env = {**environment.FOR_WITNESSES, **self.env, **witness.env}
        cwd = files.inside(self.root, witness.cwd)
        timeout = witness.timeout or self.scaffold.timeout
        rules = self.scaffold.redact + witness.redact
        redact = partial(redacted, rules=rules, scratch=self.scratch, timeout=timeout)
        known = witness_settings(witness, self.scaffold)
        with self._running(witness.run, cwd, env, timeout, witness.exit) as done:
            if done.fault:
                said = normalise.normalise(done.tail(), self.masks, witness.run)
                return WitnessRecord(witness.run, "error", known, reason=done.fault, detail=said)
            capture = partial(
                normalise.capture, done.output, redact=redact if rules else None, sort=witness.sort
            )
            try:
                seen = capture(self.masks, witness.run, expect=witness.expect)
                if self.portable and witness.record:
                    masks = self.masks.with_paths(self.portable.paths)
                    again = capture(masks, witness.run, portable=True)
                    self.portable.outputs[seen.output] = again.output
            except RedactionFailed as failure:
                return WitnessRecord(
                    witness.run, "error", known, reason=failure.fault, detail=str(failure)
                )
        reason, detail = "", "\n".join(seen.output.lines[-30:])
        if done.exit != witness.exit:
            reason = f"exit {witness.exit} was expected"
        elif seen.lacks:
            reason = "the expected text is missing"
            detail += "".join(f"\nIt does not contain: {text}" for text in seen.lacks)
        elif seen.ran_no_tests and done.exit == 0:
            reason = "it ran no test"
        if done.exit == _BROKEN_PIPE:
            detail += (
                "\nExit 141 is a broken pipe: `head` or `grep -q` closed it while the command "
                "before was still writing. Use `sed -n 1,10p`, which reads to the end."
            )
        output = seen.output if witness.record else None
        status: WitnessStatus = "fail" if reason else "pass"
        return WitnessRecord(
            witness.run, status, known, done.exit, reason, output, detail.strip("\n")
        )

    @contextmanager
    def _running(
        self, command: str, cwd: Path, env: Mapping[str, str], timeout: float, expected: int = 0
    ) -> Iterator[process.CompletedCommand]:
        env = {"TMPDIR": str(self.scratch.new()), **env, "PWD": str(cwd)}
        if _BARE_CONDITION.search(command) and not _stops_at_a_condition(self.root, env):
            raise InputError(
                f"This bash goes on after a failing `[[ ]]` or `(( ))`, so `{command}` could pass "
                "by mistake. Put `|| exit 1` after it, or bash 4.1 or newer first on PATH.",
                self.scaffold.file,
            )
        with process.run(process.shell(command), cwd, env, timeout) as done:
            said = done.tail().decode(errors="replace") if done.exit != expected else ""
            room.require(self.scratch.folder, said)
            yield done


def _stops_at_a_condition(folder: Path, env: Mapping[str, str]) -> bool:
    """False under the bash 3.2 of macOS."""
    with process.run(process.shell("[[ a == b ]]; true"), folder, env, _PROBE_SECONDS) as done:
        return done.exit != 0


def witness_settings(witness: Witness, scaffold: Scaffold | None) -> dict[str, Any]:
    """The settings that are part of the evidence, with the cycle's if `scaffold` is given.

    Defaults are left out, so that a key added in a later release changes no evidence id.
    """
    redact = (*(scaffold.redact if scaffold else ()), *witness.redact)
    values = {
        "exit": witness.exit,
        "expect": list(witness.expect),
        "cwd": "" if witness.cwd == "." else witness.cwd,
        "env": dict(sorted({**(scaffold.env if scaffold else {}), **witness.env}.items())),
        "redact": [{"pattern": rule.pattern, "with": rule.replacement} for rule in redact],
        "sort": witness.sort,
    }
    chosen: dict[str, Any] = {key: value for key, value in values.items() if value}
    return chosen if witness.record else {**chosen, "record": False}
