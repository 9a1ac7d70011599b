"""`init` run again, `tie`, `next` and `mcp`: from a design to a playback without editing YAML."""

import asyncio
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from support import NODE_TEST, environment

DESIGN = "docs/design/c1/design.md"
OPENING = "questions:\n  - question_id: q1\n    question: Q?"


def design(*questions):
    return {
        DESIGN: "# One\n\n## Playback Questions\n\n### Human\n\n"
        + "".join(f"- {q}\n" for q in questions)
    }


def node_tests(*names):
    return {"a.test.js": NODE_TEST + "".join(f"test({name!r}, () => {{}});\n" for name in names)}


def paste(repo, line, code=0, **env):
    done = subprocess.run(
        line, shell=True, cwd=repo.root, env=environment(**env), capture_output=True, text=True
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def is_kept(old, new):
    rest = iter(new)
    return all(character in rest for character in old)


@pytest.mark.parametrize(
    "scaffold",
    [
        OPENING,
        f"{OPENING}\n    witness:\n      - # a - b\n        run: echo\n",
        f"{OPENING}\n    # tests:\n\n  - {{question_id: q2, question: R?, witness: x}}\n",
        f"{OPENING}\n    tests:\n    witness: echo a, b\n    # why\n",
        f"{OPENING}\n    tests: []\n    witness: |\n      echo\n\n    note: n\n",
        f"{OPENING}\n    tests: [a.test.js::old,]\n    witness:\n      run: echo\n      sort: true\n",
        f"{OPENING}\n    tests:\n    - a.test.js::old # why\n    witness:\n      - run: echo\n".replace(
            "\n", "\r\n"
        ),
        '{"questions": [{"question_id": "q1", "question": "Q?", "witness": {"run": "echo"}}]}',
        "\ufeffquestions:\n  question_id: q1\n  question: >\n    Q é?\n  tests:\n    'a.test.js::old'",
    ],
)
def test_tie_adds_to_any_layout_and_keeps_all_else(repo, scaffold):
    repo.write({**node_tests("old", "new: #1"), repo.scaffold: scaffold.encode()})
    flags = ("--test", "a.test.js::new: #1", "--witness", "echo 'a: b' \"c\"")
    question = repo.run("tie", "c1", "Q1", *flags, "--json").first
    assert "new: #1" in [test["name"] for test in question["tests"]]
    assert question["witnesses"][-1]["run"] == flags[-1]
    tied = repo.read(repo.scaffold)
    assert is_kept(scaffold.replace("  run:", "run:"), tied)
    assert ("\r\n" in scaffold) == ("\n" not in tied.replace("\r\n", "") and "\n" in tied)
    repo.run("tie", "c1", "q1", *flags)
    assert repo.read(repo.scaffold) == tied


def test_tie_refuses_and_changes_nothing(repo):
    shared = (
        f"{OPENING}\n    tests: &t [a.test.js]\n  - {{question_id: q2, question: R?, tests: *t}}"
    )
    before = repo.write({**node_tests("greets by name"), repo.scaffold: shared}).snapshot()
    for arguments, said in (
        (("q9", "--witness", "true"), "no question `q9`"),
        (("q1", "--test", "a.test.js::greets by name"), "by hand"),
        (("q1",), "--test or --witness"),
    ):
        assert said in repo.run("tie", "c1", *arguments, code=2).err
    assert repo.snapshot() == before
    repo.write({repo.scaffold: OPENING})
    assert "only a comment" in repo.run("tie", "c1", "q1", "--witness", "# later", code=2).err
    assert (
        "mean `a.test.js::greets by name`"
        in repo.run("tie", "c1", "q1", "--test", "a.test.js::greet name", code=2).err
    )
    assert repo.read(repo.scaffold) == OPENING


def test_init_again_ties_adds_and_flags_and_keeps_what_was_typed(repo):
    first = (
        "Does it keep `a`'s name?",
        "Does it accept an empty name?",
        "Is it gone?",
        "Is a burst refused?",
    )
    repo.write(design(*first)).run("init", "c1")
    typed = repo.edit(repo.scaffold, "questions:\n", "questions: # Mine.\n").read(repo.scaffold)
    repo.write(design(first[0], "Does it accept a short name?", first[3], "What of new things?"))
    result = repo.write(node_tests(first[0], "refuses a large burst")).run("init", "c1", "--json")
    assert (result.cycle["tied"], result.cycle["added"]) == (["q-001"], ["q-005"])
    assert "reworded q-002" in result.err
    assert "does not ask q-003" in result.err
    assert is_kept(typed, repo.read(repo.scaffold))
    assert result.questions["q-004"]["tests"] == []
    [offer] = [line for line in repo.playback(code=3).err.split("\n") if "tie c1 q-004" in line]
    paste(repo, offer)
    questions = repo.run("init", "c1", "--reword", "--json").questions
    assert questions["q-002"]["question"] == "Does it accept a short name?"
    assert questions["q-004"]["tests"][0]["name"] == "refuses a large burst"


def test_the_placeholder_gives_way_to_the_first_real_question(repo):
    assert (
        "Fill in its section `Playback Questions`"
        in repo.write(design("TBD")).run("init", "c1").err
    )
    repo.write(design("Does it greet?") | node_tests("does it greet")).run("init", "c1")
    assert repo.playback().seats == {"q-001": ["pending"]}


def test_init_deletes_nothing_that_was_typed(repo):
    repo.write(design("TBD")).run("init", "c1")
    repo.write(
        {repo.scaffold: repo.read(repo.scaffold) + "    note: Mine\n", **design("Is it one two?")}
    )
    assert repo.run("init", "c1", "--json").first["note"] == "Mine"
    repo.write({repo.scaffold: f"{OPENING}\n    covers: >- # Mine\n      Is it one three?\n"}).run(
        "init", "c1", "--reword"
    )
    assert repo.read(repo.scaffold) == f'{OPENING}\n    covers: "Is it one two?" # Mine\n'


def test_following_next_leads_from_a_design_to_a_closed_cycle(repo):
    repo.write(design("Does it greet?", "Is a burst refused?")).commit()

    def follow():
        verbs = []
        while (step := repo.run("next", "--json", code=None).json["next"]) and step[
            "who"
        ] == "author":
            if not step["command"]:
                return [*verbs, "edit"]
            verbs.append(shlex.split(step["command"].partition(" method ")[2])[0])
            paste(repo, step["command"])
            assert len(verbs) < 9
        return [*verbs, step and step["seat"]]

    assert follow() == ["init", "edit"]
    repo.write(node_tests("does it greet", "refuses a large burst"))
    assert follow() == ["init", "tie", "playback", "Human"]
    before = repo.snapshot(".")
    assert "a sponsor's" in repo.run("next", "c1", code=1).out
    assert repo.snapshot(".") == before
    repo.sign("q-001", "q-002", seat="Human")
    assert follow() == ["close", None]
    assert "Nothing is left" in repo.run("next").out


def test_a_hint_is_spelt_as_the_command_was_and_a_page_never(repo):
    program = Path(sys.executable).with_name("xtask")
    repo.write(design("Q?"))
    assert "`xtask method playback c1`" in paste(repo, "xtask method init c1")
    assert f"`{program} -C docs method playback c1`" in paste(
        repo, f"{program} -C docs method init c1", PATH="/usr/bin"
    )
    assert "`python -m xtask method playback c1`" in paste(
        repo, "python -m xtask method playback c1", code=3
    )
    assert "python" not in repo.read(repo.document) + repo.read(repo.scaffold)


def test_pages_without_the_repositorys_front_matter_are_noticed_and_header_reaches_both(repo):
    repo.write({DESIGN: "---\ntitle: One\n---\n# One\n"}).ask({"witness": "true"})
    assert "`header`" in repo.playback().err
    repo.sign("q1")
    repo.write({"docs/method/playback.yaml": 'header: "---\\ntitle: A\\n---"\n'})
    assert repo.playback().seats["q1"][0] == "approved"
    assert [repo.read(path)[:13] for path in (repo.signoffs, repo.document)] == [
        "---\ntitle: A\n"
    ] * 2
    repo.edit("docs/method/playback.yaml", "title: A", "title: B")
    assert "does not start with the `header`" in repo.playback().err


def test_the_mcp_server_with_the_sdks_own_client(repo):
    repo.write(design("Does it greet?"))
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "xtask", "method", "mcp"],
        cwd=repo.root,
        env=environment(),
    )

    async def talk():
        async with Client(server) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            calls = [
                ("init", {"cycle": "c1"}),
                (
                    "tie",
                    {"cycle": "c1", "question_id": "q-001", "witnesses": ["echo --hello; false"]},
                ),
                ("playback", {}),
                ("next", {}),
                ("status", {"cycle": "--gate"}),
            ]
            return names, [await client.call_tool(*call) for call in calls]

    names, (*_, played, step, refused) = asyncio.run(talk())
    assert [name for name in names if "sign" in name] == []
    assert played.structured_content["exit"] == 3
    assert "--hello" in played.structured_content["messages"]
    assert "Make q-001 pass" in step.structured_content["next"]["why"]
    assert refused.is_error
    assert "no cycle `--gate`" in refused.content[0].text
