"""What the command line prints for people to paste and for programs to read."""

import shlex
import sys
from pathlib import Path

import pytest
from support import XTASK

from xtask.cli import arguments
from xtask.core.commands import command


@pytest.mark.parametrize("name", ["R&D", "it's $HOME", "-x", "--x y"])
def test_a_printed_command_is_read_back_as_it_was_meant(name):
    for cycle, seat in ((name, "Human"), ("c1", name)):
        args = arguments.parse(shlex.split(command("sign", cycle, "q1", "--as", seat))[3:])
        assert (args.cycle, args.ids, args.seat) == (cycle, ["q1"], seat)
    args = arguments.parse(shlex.split(command("playback", name, "--no-run"))[3:])
    assert (args.cycles, args.no_run) == ([name], True)


def test_the_gate_quotes_its_command(repo):
    repo.ask({"manual": True}, sponsors="R&D")
    assert "sign c1 q1 --as 'R&D'\n" in repo.playback("--check", "--gate", code=1).err


def test_a_usage_error_has_the_whole_envelope(repo):
    said = repo.playback("--nonsense", code=2).json
    assert (said["exit"], said["warnings"], len(said["problems"])) == (2, [], 1)


def test_annotations_of_failing_evidence_come_first_across_cycles(repo):
    repo.ask({"manual": True}).ask({"witness": "false"}, cycle="c2")
    env = {"GITHUB_ACTIONS": "true"}
    out = repo.run("playback", "--all", "--check", "--gate", env=env, code=1).out
    errors = [line for line in out.split("\n") if line.startswith("::error")]
    assert "witness `false`" in errors[0]
    assert "must make q1 pass" in errors[1]
    assert len(errors) == 8


@pytest.mark.parametrize("program", [XTASK, [Path(sys.executable).with_name("xtask")]])
def test_an_interrupt_during_start_up_prints_no_traceback(repo, program):
    repo.write({"slow/jinja2.py": "import signal; signal.raise_signal(signal.SIGINT)"})
    result = repo.status(program=program, env={"PYTHONPATH": repo.root / "slow"}, code=130)
    assert result.err == "Interrupted.\n"
