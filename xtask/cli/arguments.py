"""The commands and their flags."""

import argparse
import json
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from xtask import __version__
from xtask.cli.envelope import envelope
from xtask.core import errors
from xtask.core.model import Problem


class Command(NamedTuple):
    """A command's usage. `cycles` is how many it takes, as argparse spells that."""

    summary: str
    cycles: str | None
    flags: tuple[str, ...]
    examples: tuple[str, ...]


def _checked(pattern: str, convert: Callable[[str], Any], remedy: str) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"`{text}` will not do: {remedy}")
        return convert(text)

    return read


_COUNT = _checked(r"[1-9][0-9]{0,5}", int, "give a whole number above 0")
_NUMBER = _checked(r"[1-9][0-9]{0,11}", int, "give its number alone, as in 12")
_SECONDS = _checked(r"(?=.*[1-9])[0-9]{0,8}\.?[0-9]{1,6}", float, "give seconds, above 0")
_SHARD = _checked(
    r"[1-9][0-9]{0,5}/[1-9][0-9]{0,5}",
    lambda text: tuple(map(int, text.split("/"))),
    "give K/N, as in 2/4",
)
_SWITCH = {"action": "store_true"}

FLAGS: dict[str, dict[str, Any]] = {
    "--all": {**_SWITCH, "help": "every cycle with a scaffold or a generated playback; for init, every design"},
    "--shard": {"type": _SHARD, "metavar": "K/N", "help": "with --all, only the Kth of N parts"},
    "--reword": {**_SWITCH, "help": "give a question the design's new words, where it seems to be reworded"},
    "--test": {"dest": "tests", "action": "append", "default": [], "metavar": "SELECTOR", "help": "a test to add, as FILE::NAME"},
    "--witness": {"dest": "witnesses", "action": "append", "default": [], "metavar": "COMMAND", "help": "a witness to add"},
    "--check": {**_SWITCH, "help": "write nothing; print a diff and exit 1 if the files differ"},
    "--no-run": {**_SWITCH, "help": "run nothing, and render from the receipt"},
    "--upgrade": {**_SWITCH, "help": "move to the newest format, which covers more; approvals stay current"},
    "--gate": {**_SWITCH, "help": "exit 1 unless every question passes, and all that needs approval has it"},
    "--allow-untied": {**_SWITCH, "help": "let an approval without an evidence id meet the gate"},
    "--trust": {"metavar": "REF", "help": "take the keys and the rules from REF, the branch being merged into"},
    "--jobs": {"type": _COUNT, "metavar": "N", "help": "commands at once in a parallel cycle (default: the cores); for prove and check, mutants at once"},
    "--as": {"dest": "seat", "metavar": "SPONSOR", "required": True, "help": "the seat that you sign for"},
    "--name": {"help": "your name (default: git's user.name)"},
    "--key": {"metavar": "FILE", "help": "the SSH key of a seat that has one (default: git's user.signingKey)"},
    "--change": {**_SWITCH, "help": "decide on the branch's change itself, as it is committed"},
    "--object": {"dest": "objection", "metavar": "REASON", "help": "record an objection, not an approval"},
    "--output": {"metavar": "FILE", "help": "the file to write"},
    "--result": {"metavar": "FILE", "required": True, "help": "what `check --json` printed for the pull request's last commit"},
    "--rev": {"help": "the commit to replay (default: HEAD)"},
    "--base": {"metavar": "REV", "help": "the commit before the change, in place of the scaffold's"},
    "--runs": {"type": _COUNT, "default": 2, "metavar": "N", "help": "how often to run (default: 2)"},
    "--budget": {"type": _SECONDS, "metavar": "SECONDS", "help": "give up after this long, with exit 1; check (default: 300) calls the rest unchecked"},
    "--json": {**_SWITCH, "help": "print one JSON object on stdout"},
}  # fmt: skip

_MANY = ("--all", "--shard")
_GATE = ("--gate", "--allow-untied", "--trust")
COMMANDS = {
    "check": Command(
        "Say what of this branch's change its tests vouch for. Needs no set-up, and writes no file.",
        "0", (*_GATE, "--budget", "--jobs", "--json"), ("", "--gate --trust origin/main --budget 900"),
    ),
    "next": Command(
        "Say the one next step, whose it is, and its command. Runs nothing.",
        "?", ("--json",), ("", "0031"),
    ),
    "init": Command(
        "Draft the scaffold from the design; later, add new questions and tie tests of their names.",
        "*", (*_MANY, "--reword", "--json"), ("0031", "--all"),
    ),
    "tie": Command(
        "Add tests or witnesses to one question.",
        "?", ("--test", "--witness", "--json"),
        ("q-001 --test tests/cache.rs::evicts", "0031 q-002 --witness 'cargo run -q'"),
    ),
    "playback": Command(
        "Run the tests and witnesses, and write the receipt and playback.md.",
        "*", (*_MANY, "--check", "--no-run", "--upgrade", *_GATE, "--jobs", "--json"),
        ("0031", "0031 --no-run", "--all --check --gate"),
    ),
    "verify": Command(
        "Run twice, and name whatever varies or differs from the files.",
        "*", (*_MANY, "--jobs", "--json"), ("0031",),
    ),
    "sign": Command(
        "Approve questions or the change for one seat; with neither, walk through what is open.",
        "?", ("--all", "--as", "--change", "--name", "--key", "--object", "--json"),
        ("--as Human", "0031 q-001 q-002 --change --as Human", "--all --as Human", '0031 q-003 --as Human --object "too slow"'),
    ),
    "adopt": Command(
        "Write the policy and the workflow that gate every change. Overwrites nothing.",
        "0", ("--json",), ("",),
    ),
    "pr": Command(
        "Gate a pull request by its reviews and the result of check, and keep its one comment current.",
        "0", ("--result", "--trust", "--json"), ("12 --result /tmp/result.json --trust origin/main",),
    ),
    "close": Command(
        "Run the gate, and if it is met, make the cycle a record that is never run again.",
        None, ("--allow-untied", "--trust", "--jobs", "--json"), ("0031",),
    ),
    "status": Command(
        "Show what passes and what is approved, as last recorded.",
        "?", (*_GATE, "--json"), ("", "0031 --gate"),
    ),
    "report": Command(
        "Write one self-contained HTML page for sponsors.",
        "?", ("--output",), ("--output report.html",),
    ),
    "replay": Command(
        "Repeat the playback in a clean clone of committed files.",
        "*", (*_MANY, "--rev", "--base", "--runs", "--budget", "--name", "--output", "--jobs", "--json"),
        ("0031", "0031 --rev origin/feature --budget 600"),
    ),
    "prove": Command(
        "Show that the evidence can fail: red at the base, before and after, mutants.",
        "*", (*_MANY, "--base", "--check", "--trust", "--budget", "--jobs", "--json"), ("0031", "--all --check"),
    ),
    "mcp": Command("Serve the commands, but for sign, to an agent over MCP on stdio.", "0", (), ("",)),
    "schema": Command("Print the scaffold's JSON Schema, for editors.", "0", ("--json",), ("> scaffold.schema.json",)),
}  # fmt: skip

_EVERYDAY = ("check", "next", "init", "tie", "playback", "sign", "status", "adopt")
# With no cycle named, these take the branch's.
_OF_THE_BRANCH = ("init", "playback", "prove")
_REQUIRED = (("report", "--output"), ("pr", "--trust"))
_NEEDS = (("shard", "all"), ("allow_untied", "gate"))


def parse(argv: Sequence[str]) -> argparse.Namespace:
    class Parser(argparse.ArgumentParser):
        def __init__(self, **settings: Any) -> None:
            formatter = argparse.RawDescriptionHelpFormatter
            super().__init__(formatter_class=formatter, allow_abbrev=False, **settings)
            folder = "run as if started in DIR"
            self.add_argument(
                "-C", dest="folder", metavar="DIR", default=argparse.SUPPRESS, help=folder
            )

        def error(self, message: str) -> NoReturn:
            if "--json" in argv:
                print(json.dumps(envelope([], [Problem(message)], [], errors.BAD_INPUT)))
            print(f"error: {message}\nRun `{self.prog} --help` for the usage.", file=sys.stderr)
            raise SystemExit(errors.BAD_INPUT)

    first = _examples(
        [
            ("check", ""),
            ("next", ""),
            ("init", "0031"),
            ("playback", "0031"),
            ("sign", "--as Human"),
        ]
    )
    about = "Generates METHOD playback documents from designs, tests and witness commands."
    others = [name for name in COMMANDS if name not in _EVERYDAY]
    listing = "\n\n".join(
        [_summaries("everyday commands", _EVERYDAY), _summaries("other commands", others), first]
    )
    top = Parser(prog="xtask", description=about, epilog=listing)
    top.add_argument("--version", action="version", version=f"xtask {__version__}")
    groups = top.add_subparsers(metavar="method", required=True)
    method = groups.add_parser("method", help="stands before each command", epilog=listing)
    commands = method.add_subparsers(
        dest="command", metavar="COMMAND", required=True, help="one of those below"
    )
    for name, command in COMMANDS.items():
        examples = _examples([(name, example) for example in command.examples])
        parser = commands.add_parser(name, description=command.summary, epilog=examples)
        _add_arguments(parser, name, command)
    args, rest = top.parse_known_args(argv)
    parser = commands.choices[args.command]
    # argparse gives a list of positionals only those that stand before the first flag.
    if args.command == "tie" and args.cycle is None and len(rest) == 1 and rest[0][:1] != "-":
        args.cycle, args.question_id = args.question_id, rest.pop()
    more = getattr(args, "ids" if args.command == "sign" else "cycles", None)
    if rest and (more is None or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognised arguments: {' '.join(rest)}")
    if args.command == "sign" and args.cycle is None and rest:
        args.cycle = rest.pop(0)
    if more is not None:
        more += rest
    _check(parser, args)
    return args


def _add_arguments(parser: argparse.ArgumentParser, name: str, command: Command) -> None:
    meaning = "a cycle's name, or an unambiguous prefix such as 0031"
    if command.cycles != "0":
        dest = "cycles" if command.cycles == "*" else "cycle"
        parser.add_argument(dest, nargs=command.cycles, metavar="cycle", help=meaning)
    if name == "tie":
        parser.add_argument("question_id")
    if name == "pr":
        parser.add_argument("number", type=_NUMBER, help="the pull request's number")
    if name == "sign":
        parser.add_argument("ids", nargs="*", default=[], metavar="question_id")
    for flag in command.flags:
        required: dict[str, Any] = {"required": True} if (name, flag) in _REQUIRED else {}
        parser.add_argument(flag, **FLAGS[flag], **required)


def _check(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    may_name_none = args.command in _OF_THE_BRANCH
    if "cycles" in args and bool(args.cycles) == args.all and (args.all or not may_name_none):
        parser.error("name one or more cycles, or give --all")
    if args.command == "sign" and args.all and (args.cycle is not None or args.change):
        parser.error("--all takes no cycle, id or --change. For the branch's, give none of them")
    if args.command in ("playback", "status") and args.trust is not None and not args.gate:
        parser.error("--trust needs --gate")
    if args.command == "sign" and args.all and args.objection is not None:
        parser.error("--object needs a cycle, and the ids of the questions that it is about")
    if args.command == "tie" and not (args.tests or args.witnesses):
        parser.error("give --test or --witness")
    if args.command == "prove" and args.trust is not None and not args.check:
        parser.error("--trust needs --check")
    for flag, other in _NEEDS:
        if getattr(args, flag, None) not in (None, False) and not getattr(args, other, True):
            parser.error(f"--{flag.replace('_', '-')} needs --{other}")
    if getattr(args, "gate", False) and not getattr(args, "check", True):
        parser.error("--gate needs --check")
    if (shard := getattr(args, "shard", None)) and shard[0] > shard[1]:
        parser.error("in --shard K/N, K runs from 1 to N")


def _summaries(title: str, names: Sequence[str]) -> str:
    lines = (
        textwrap.fill(
            COMMANDS[name].summary, 79, initial_indent=f"  {name:<10}", subsequent_indent=" " * 12
        )
        for name in names
    )
    return "\n".join([f"{title}:", *lines])


def _examples(lines: Sequence[tuple[str, str]]) -> str:
    return "examples:\n" + "\n".join(
        f"  xtask method {name} {rest}".rstrip() for name, rest in lines
    )
