"""What several commands print of a change and its approvals."""

from collections.abc import Iterable, Sequence

from xtask.cli.console import Console
from xtask.commands.branch_gate import Judged
from xtask.core.findings import CheckedChange
from xtask.core.model import Difference
from xtask.render import card


def show_card(console: Console, change: CheckedChange, more: Sequence[str]) -> None:
    for line in card.as_text(change, more):
        if line.startswith("\t"):
            console.diff([line[1:]], indent="    ")
        else:
            console.result(line)


def show_all_since(console: Console, judged: Judged) -> None:
    for seat, differences in judged.since.items():
        show_since(console, seat, differences)


def show_since(console: Console, seat: str, differences: Sequence[Difference]) -> None:
    console.say(f"Since {seat} approved the change:")
    show_differences(console, differences)


def show_differences(console: Console, differences: Iterable[Difference]) -> None:
    for difference in differences:
        console.say(f"  {difference.summary}")
        console.diff(difference.diff, indent="    ", aside=True)
