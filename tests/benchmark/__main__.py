"""Measures xtask as whole processes, in alternating pairs, and prints the manual's tables.

    cd tests && python -m benchmark [--pairs N] [--keep DIR] [WORD]

WORD picks the rows whose title holds it.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmark import commits, growth, loads, report
from benchmark.bench import Bench
from benchmark.measure import NotAtHand, compare, peak_mib

GROWTH_PAIRS = 3


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(*titles):
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_loads(bench, word, pairs):
    if chosen := [load for load in loads.LOADS if word in load.title]:
        print_head("Load", "Against", "Clock", "xtask", "Other", "Ratio", "Bound", "Peak memory")
    for load in chosen:
        try:
            ours, theirs = load.build(bench)
        except NotAtHand as remedy:
            print_row(load.title, f"Not measured: {remedy}.")
            continue
        mine, other, ratio = compare(ours, theirs, pairs, load.clock)
        figures = (f"{mine:.2f} s", f"{other:.2f} s", f"{ratio:.2f}")
        peak = f"{peak_mib(ours):.0f} MiB"
        print_row(load.title, load.against, load.clock, *figures, load.bound, peak)


def print_commits(bench):
    print_head("Commit", "`check`", "Its tests", "reprove")
    rows = []
    try:
        for name, row in commits.measured(bench):
            cells = (
                f"{row[key]:.2f} s" if key in row else "" for key in ("check", "tests", "reprove")
            )
            print_row(name, *cells)
            rows.append(row)
    except NotAtHand as remedy:
        print_row(f"Not measured: {remedy}.")
        return
    print_head("Real commits, against", "`check`", "Other", "Ratio", "Bound")
    for other, bound in (("tests", "5"), ("reprove", "0.6")):
        mine, theirs, ratio = commits.medians(rows, other)
        print_row(other, f"{mine:.2f} s", f"{theirs:.2f} s", f"{ratio:.2f}", bound)


def print_plain_path(bench):
    print_head("Commit", "`check`", "With no shortcut", "JSON")
    differences = []
    try:
        for name, seconds, difference in commits.beside_the_plain_path(bench):
            print_row(name, *(f"{s:.2f} s" for s in seconds), "differs" if difference else "same")
            differences += [f"{name}\n{difference}"] * bool(difference)
    except NotAtHand as remedy:
        print_row(f"Not measured: {remedy}.")
    if differences:
        sys.exit("\n".join(differences))


def print_growth(bench, word, pairs):
    if chosen := [title for title in growth.DIMENSIONS if word in f"growth: {title}"]:
        print_head("Growth", *(f"`{name}`" for name in growth.COMMANDS), "Peak memory")
    for title in chosen:
        build, size = growth.DIMENSIONS[title]
        large, small = (growth.commands(bench, build, count) for count in (10 * size, size))
        ratios = [compare(large[name], small[name], pairs, "CPU")[2] for name in growth.COMMANDS]
        peak = f"{max(map(peak_mib, large.values())):.0f} MiB"
        print_row(f"{size:,} to {10 * size:,} {title}", *(f"{r:.1f}" for r in ratios), peak)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument(
        "--keep", type=Path, help="build the projects here, and leave them to profile"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench((args.keep or Path(temporary)).resolve())
        print_loads(bench, args.word, args.pairs)
        if args.word in "real commits":
            print_commits(bench)
        if args.word in "the report":
            print_head("The report of", "Size", "To make", "To open", "To filter")
            print_row("300 cycles, 1,500 questions", *report.figures(bench, args.pairs))
        print_growth(bench, args.word, min(args.pairs, GROWTH_PAIRS))
        if args.word in "the plain path":
            print_plain_path(bench)


main()
