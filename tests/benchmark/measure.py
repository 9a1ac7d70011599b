"""Times commands, and reads xtask's peak memory."""

import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from support import environment

# Reports the peak of xtask's own process. The system's figure would be that of its largest child.
WITH_PEAK = """
import resource, sys
from xtask.cli import main
main(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak / (1 << 20 if sys.platform == "darwin" else 1 << 10))
"""


class NotAtHand(Exception):
    """A load needs something that is no part of this repository."""


class Command(NamedTuple):
    """`prepare` puts its folder back as it was, and is not timed."""

    folder: Path
    argv: Sequence
    prepare: Callable[[], object] = lambda: None
    exits: Sequence[int] = (0,)


def run(command):
    """Runs a command with no cache of an earlier run, as in CI. Returns its output and times."""
    command.prepare()
    with tempfile.TemporaryDirectory() as temporary:
        env = environment(TMPDIR=temporary, PYTHONDONTWRITEBYTECODE="1", NO_COLOR="1")
        wall, cpu = time.perf_counter(), children_cpu()
        done = subprocess.run(
            command.argv, cwd=command.folder, env=env, capture_output=True, text=True
        )
        times = {"wall": time.perf_counter() - wall, "CPU": children_cpu() - cpu}
    assert done.returncode in command.exits, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout, times


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(ours, theirs, pairs, clock):
    """The median seconds of each, and the median of the pairs' ratios."""
    mine, other = [], []
    for pair in range(pairs):
        turns = [(ours, mine), (theirs, other)]
        for command, seconds in reversed(turns) if pair % 2 else turns:
            seconds.append(run(command)[1][clock])
    ratios = [one / two for one, two in zip(mine, other, strict=True)]
    return statistics.median(mine), statistics.median(other), statistics.median(ratios)


def peak_mib(command):
    python, _, _, *args = command.argv
    output, _ = run(command._replace(argv=[python, "-c", WITH_PEAK, *args], exits=(0,)))
    return float(output.split()[-1])
