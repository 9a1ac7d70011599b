"""`--all`, shards, frozen cycles, parallel runs, and `status`."""

import sys

from support import NODE_TEST, TIMEOUT_SECONDS

COUNTING = NODE_TEST + "test('a', () => require('fs').appendFileSync('runs', 'x'));"

NOTING_WHAT_IS_PARSED = """
import sys, tree_sitter
class Parser:
    def __init__(self, language, real=tree_sitter.Parser):
        self.real = real(language)
    def parse(self, data):
        with open("../parsed", "ab") as log:
            log.write(data)
        return self.real.parse(data)
tree_sitter.Parser = Parser
from xtask.cli import main
sys.exit(main(sys.argv[1:]))
"""


def names(result):
    return [each["cycle"] for each in result.json["cycles"]]


def test_a_file_runs_once_where_the_settings_agree(repo):
    repo.write({"a.test.js": COUNTING})
    for cycle in ("c1", "c2", "c3"):
        repo.ask({"tests": "a.test.js"}, {"tests": "a.test.js::a"}, cycle=cycle)
    repo.run("playback", "--all")
    assert repo.read("runs") == "x"
    repo.ask({"tests": "a.test.js"}, cycle="c4", env={"A": "b"}).run("playback", "--all")
    assert repo.read("runs") == "xxx"
    repo.run("verify", "c1", "c2")
    assert repo.read("runs") == "xxxxx"


def test_one_broken_cycle_does_not_stop_the_rest(repo):
    repo.ask({"witness": "true"}).ask({"witness": "false"}, cycle="c3")
    repo.ask({"witnes": "true"}, cycle="c2")
    result = repo.run("playback", "--all", "--json", code=2)
    assert "docs/method/playback/c2/scaffold.yaml:6: " in result.err
    assert [(each["cycle"], each["exit"]) for each in result.json["cycles"]] == [
        ("c1", 0),
        ("c3", 3),
    ]
    assert (repo.root / "docs/method/playback/c3/playback.md").exists()
    table = repo.run("status", code=2).out.split("\n")
    assert [row.split()[:3] for row in table[1:4]] == [
        ["c1", "1", "pass"],
        ["c2", "cannot", "be"],
        ["c3", "1", "fail"],
    ]


def test_out_of_date_outranks_failing(repo):
    repo.ask({"witness": "false"}).playback(code=3)
    repo.ask({"witness": "true"}, cycle="c2").run("playback", "--all", "--check", code=1)


def test_shards_part_the_cycles(repo):
    for number in range(1, 6):
        repo.ask({"witness": "true"}, cycle=f"c{number}")
    shards = [
        names(repo.run("playback", "--all", "--json", "--shard", f"{k}/3")) for k in (1, 2, 3)
    ]
    assert shards == [["c1", "c4"], ["c2", "c5"], ["c3"]]
    assert names(repo.run("playback", "--all", "--json", "--shard", "9/9")) == []
    repo.run("playback", "--all", "--shard", "4/3", code=2)


def test_a_frozen_cycle_is_checked_but_not_run(repo):
    question = {"tests": "a.test.js", "witness": "false"}
    assert "needs a receipt" in repo.ask(question, frozen=True).playback(code=2).err
    repo.write({"a.test.js": COUNTING}).ask(question).playback(code=3)
    (repo.root / "a.test.js").unlink()
    repo.ask(question, frozen=True).write({"docs/method/playback.yaml": "env: {NEW: x}\n"})
    repo.run("playback", "--all")
    assert "frozen, not re-run" in repo.run("playback", "--all", "--check").err
    repo.playback("--check", code=3)
    assert (
        "Sponsor 1 must sign q1" in repo.run("playback", "--all", "--check", "--gate", code=1).err
    )
    assert repo.read("runs") == "x"
    repo.edit(repo.document, "**fail**", "**pass**").run("playback", "--all", "--check", code=1)
    assert "stale" in repo.ask({"witness": "true"}, frozen=True).playback(code=1).err


def test_parallel_questions_overlap_and_give_the_serial_bytes(repo):
    def meet(name, other):
        return {
            "witness": [
                f"touch {name}; until test -e {other}; do sleep 0.01; done; echo {name}",
                "mktemp",
            ]
        }

    questions = [meet("a", "b"), meet("b", "a"), {"tests": "*.test.js"}]
    repo.write({"a.test.js": COUNTING, "b.test.js": COUNTING})
    repo.ask(*questions, parallel=True, timeout=TIMEOUT_SECONDS / 2).playback("--jobs", "2")
    repo.ask(*questions).playback("--check")


def test_status_says_what_is_recorded_stale_and_lacking(repo):
    repo.write(
        {
            "docs/design/c1/design.md": "# T\n\n## Playback Questions\n\n- Other?\n",
            "docs/design/c9.md": "# T\n",
        }
    )
    repo.ask({"witness": "true"})
    assert "result" not in repo.status().first
    assert "Nothing is recorded" in repo.status("--gate", code=1).err
    repo.playback()
    out = repo.ask({"witness": "echo"}).run("status").out
    assert "stale, lacks 1 of the design's questions" in out
    assert "1 design without a scaffold" in out
    assert "As last recorded" in out


def test_a_file_that_no_cycle_needs_is_never_parsed(repo):
    unneeded = NODE_TEST + "test('unneeded', () => {});"
    repo.write({"a.test.js": COUNTING, "b.test.js": unneeded})
    repo.write({"node_modules/x/a.js": f"// @playback c1/q9\n{unneeded}"})
    noting = [sys.executable, "-c", NOTING_WHAT_IS_PARSED]
    repo.ask({"tests": "a.test.js"}).playback(program=noting)
    assert repo.run("status", "--json", program=noting).json["problems"] == []
    assert COUNTING in repo.read("../parsed")
    assert "unneeded" not in repo.read("../parsed")
