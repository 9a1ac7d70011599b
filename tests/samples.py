"""A project with a cycle in each state that the report tells apart, and one with a change."""

from gated import DESIGN, Gated
from keys import SIGNERS, Key
from support import NODE_TEST, Repo

SCRIPT = "</pre><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><script>top.ran = 1</script></svg>'
LONG_SEAT = "The committee that meets on every second Thursday of a month with an R in it"
RIG = (
    "const assert = require('assert');\nexports.same = (a, b) => {\n"
    + "  // Both must be equal, and no less will do.\n" * 10
    + "  assert.equal(a, b);\n};\n"
)
TESTS = f"""const {{ same }} = require('./rig');
test('adds', () => {{
  same(require('../add')(2, 3), 5); // {SCRIPT}
}});
test('fails', () => {{ throw new Error(`{SCRIPT}`); }});
test('idles', () => {{ require('../idle')(); }});
"""


def every_state(folder):
    repo, key = Repo(folder / "repo"), Key(folder / "key")
    base = repo.write(
        {"package.json": '{"name": "sample-project"}', SIGNERS: f"Keyed {key.public}"}
    ).commit()
    repo.write(
        {
            "said": f"{SCRIPT}\nold\n",
            "shot.svg": IMAGE,
            "add.js": "module.exports = (a, b) => a + b;\n",
        }
    )
    repo.write({"idle.js": f"module.exports = () => {{\n  String(`{SCRIPT}`);\n  String();\n}};\n"})
    repo.write({"test/rig.js": RIG, "test/a.test.js": NODE_TEST + TESTS})
    adds, true = {"tests": "test/a.test.js::adds"}, {"witness": "true"}
    hidden = {
        "run": "echo 12 ms",
        "redact": {"pattern": r"\d+|`", "with": "N"},
        "sort": True,
        "expect": "ms",
        "cwd": "test",
    }
    cycles = {
        "c1": ([{"question": SCRIPT, "witness": "cat said", "files": "shot.svg"}, adds], {}),
        "c2": ([{"question": "هل يعمل؟", "witness": hidden}], {"sponsors": "Agent"}),
        "c3 é": ([{"tests": "test/a.test.js::fails"}], {}),
        "c4": ([adds, true, true], {"sponsors": ["Keyed", LONG_SEAT]}),
        "closed": ([true], {"sponsors": "Keyed"}),
        "hollow": ([{"tests": "test/a.test.js::idles"}], {"sponsors": "Agent", "base": base, "mutate": {"files": "idle.js"}}),
        "lacking": ([true], {"sponsors": "Agent"}),
        "objected": ([true], {}),
        "partial": ([{"witness": "false"}], {"sponsors": "Agent", "outcome": "partial", "outcome_reason": "Out of time."}),
        "setup": ([true], {"sponsors": "Agent", "setup": "echo no database; false"}),
    }  # fmt: skip
    for name, (questions, keys) in cycles.items():
        repo.ask(*questions, cycle=name, **{"sponsors": ["Human", "Agent"], **keys})
    repo.write({"docs/design/lacking.md": "# A\n\n## Playback Questions\n\n- Is this asked?\n"})
    repo.run("playback", "--all", code=3)
    survivor = repo.run("prove", "hollow", "--json", code=1).cycle["generated"][1]["id"]
    questions, keys = cycles["hollow"]
    repo.ask(
        *questions, cycle="hollow", **keys, dismissed={"id": survivor, "reason": "Only a sample."}
    )
    repo.run("playback", "hollow")
    repo.run("prove", "hollow", code=1)
    repo.sign("q1", "q2", seat="Human")
    repo.run("sign", "c2", "q1", "--as", "Agent", "--name", SCRIPT)
    Repo(repo.root, "objected").sign("q1", "--object", "Not yet", seat="Human")
    Repo(repo.root, "closed").sign("q1", "--key", key.file, seat="Keyed")
    repo.run("close", "closed")
    repo.commit()
    repo.edit("said", "old", "new").edit("test/a.test.js", "(2, 3), 5", "(2, 2), 4")
    repo.run("playback", "--all", code=3)
    repo.ask({"witnes": "true"}, cycle="typo").run("report", "--output", "report.html", code=2)
    repo.report, repo.key = repo.root / "report.html", key
    return repo


def a_branch(folder):
    """A checked change with a hollow question, edited since one of two seats approved it."""
    policy = "trunk: main\nsponsors: [Human, Lead]\naccounts: {Lead: [sample-login]}\n"
    branch = Gated(folder, policy).with_a_feature()
    idle = branch.test("runs", "require('../src/more.js').more(1);")
    branch.tested_by(idle, file="test/idle.test.js")
    branch.write({"docs/design/c1.md": DESIGN + "- runs\n", "settings.ini": f"{SCRIPT}\nold\n"})
    branch.run("init")
    branch.run("playback")
    branch.approve()
    branch.edit("settings.ini", "old", "new").commit()
    branch.check(code=1)
    branch.report = folder / "report.html"
    branch.run("report", "--output", str(branch.report))
    return branch
