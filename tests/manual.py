"""Writes the manual's generated tables from the code: `make docs`."""

import re
from pathlib import Path

from xtask.cli.arguments import COMMANDS, FLAGS
from xtask.core import limits
from xtask.discovery.paths import OUTSIDE_SOURCES, TEST_FOLDERS
from xtask.evidence import environment
from xtask.inputs import keys
from xtask.judge.gate import Reason

MANUAL = Path(__file__).resolve().parents[1] / "docs/method"
# A reason that is added to the gate must be worded here, or no page can be made.
HOLDS = {
    Reason.STALE_RECEIPT: "The receipt is lacking, or is of other tests or commands.",
    Reason.STALE_PAGE: "The page is out of date.",
    Reason.FAILING_QUESTION: "A question is `fail` or `no-evidence`.",
    Reason.OTHER_FAILURE: "The setup fails, or one of the cycle's other tests, which no question cites.",
    **dict.fromkeys(
        (Reason.PROOF_FAILED, Reason.PROOF_FORMAT, Reason.PROOF_LACKING, Reason.PROOF_BASE),
        "Without a trunk: the [stored proof](without-a-trunk.md#prove) failed, or a required one will not do.",
    ),
    Reason.UNCOVERED: "The scaffold lacks a question of the design.",
    Reason.FINDING: "A test is `failing`, or a question is `hollow`, `unproven` or cut short by the budget. Or a cycle cannot be read, or a record stands in a folder that is no cycle.",
    Reason.OBJECTION: "Somebody objects to a question.",
    Reason.CHANGE_OBJECTION: "A seat objects to the change.",
    Reason.SIGNATURE: "A seat has not approved a question's present evidence.",
    Reason.DELETED_OBJECTION: "In a cycle that falls short, an objection was deleted.",
    Reason.STRAY: "An approval or objection stands under no question.",
    Reason.WRONG_RECORD: "What `close` wrote is not the record of the cycle as it stands.",
    Reason.CHANGE_APPROVAL: "There is a cycle or any finding, and a seat has not approved this very change. Those seats are the `required_sponsors`, or else all.",
}


def table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def key_table(record):
    rows = [
        (
            f"`{key.name}`" + " *shared*" * key.shared,
            key.meaning,
            key.shown_default,
        )
        for key in record.keys.values()
    ]
    return table(("Key", "Meaning", "Default"), rows)


def commands():
    cycles = {"*": " [<cycle>…]", "?": " [<cycle>]", None: " <cycle>", "0": ""}
    more = {"tie": " <question_id>", "sign": " [<question_id>…]", "pr": " <number>"}
    rows = [
        (f"`{name}{cycles[each.cycles]}{more.get(name, '')}`", each.summary, listed(each.flags))
        for name, each in COMMANDS.items()
    ]
    return table(("Command", "Does", "Flags"), rows)


def limit_table():
    def mib(size):
        return f"{size // limits.MIB} MiB"

    refused = "exit 2"
    rows = [
        ("A design, scaffold or sign-off file", mib(limits.DOCUMENT_BYTES), refused),
        ("A test file, or a file to mutate", mib(limits.TEST_FILE_BYTES), refused),
        ("A receipt, proof or `playback.md`", mib(limits.RECORD_BYTES), refused),
        ("Nesting of YAML, Markdown or test suites", f"{limits.NESTING} deep", refused),
        ("Values in a YAML file, with aliases expanded", f"{limits.YAML_VALUES:,}", refused),
        ("A command's output, or a runner's report", mib(limits.OUTPUT_BYTES), "`error`"),
        (
            "Output shown",
            f"the first {limits.SHOWN_HEAD_LINES} and last {limits.SHOWN_TAIL_LINES} lines, {limits.SHOWN_LINE_LENGTH:,} characters of each",
            "shortened; the digest is of the whole",
        ),
        ("A diff in the report", f"{limits.SHOWN_DIFF_LINES:,} lines", "shortened"),
        ("An image in the report", mib(limits.IMAGE_BYTES), "named, not shown"),
    ]
    return table(("What", "Limit", "Past it"), rows)


def variables():
    pinned = (f"{name}={value}" for name, value in environment.PINNED.items())
    for_witnesses = (f"{name}={value}" for name, value in environment.FOR_WITNESSES.items())
    rows = [
        ("Inherited", listed(environment.INHERITED)),
        ("Pinned", listed(pinned)),
        ("Pinned for witnesses", listed(for_witnesses)),
        ("Also inherited by `install`", listed(environment.FOR_INSTALL)),
    ]
    return table(("Variables", "Names"), rows)


PARTS = {
    "commands": commands,
    "gate": lambda: "\n".join(dict.fromkeys(f"- {HOLDS[reason]}" for reason in Reason)),
    "flags": lambda: table(
        ("Flag", "Meaning"),
        [
            (f"`{name} {flag.get('metavar', '')}".strip() + "`", flag["help"])
            for name, flag in FLAGS.items()
        ],
    ),
    "cycle keys": lambda: key_table(keys.CYCLE),
    "question keys": lambda: key_table(keys.QUESTION),
    "witness keys": lambda: key_table(keys.WITNESS),
    "redact keys": lambda: key_table(keys.REDACTION),
    "runner keys": lambda: key_table(keys.RUNNER),
    "mutant keys": lambda: key_table(keys.MUTANT),
    "mutate keys": lambda: key_table(keys.MUTATE),
    "dismissal keys": lambda: key_table(keys.DISMISSAL),
    "limits": limit_table,
    "variables": variables,
    "test folders": lambda: table(
        ("Where", "Folders"),
        [("Anywhere", listed(TEST_FOLDERS)), ("Outside `src` and `lib`", listed(OUTSIDE_SOURCES))],
    ),
}


def regenerated(text):
    def part(found):
        return f"<!-- generated: {found[1]} -->\n\n{PARTS[found[1]]()}\n\n<!-- end -->"

    return re.sub(r"<!-- generated: ([\w ]+) -->.*?<!-- end -->", part, text, flags=re.S)


if __name__ == "__main__":
    for page in MANUAL.glob("*.md"):
        page.write_text(regenerated(page.read_text("utf-8")), "utf-8")
