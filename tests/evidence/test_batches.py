"""Many files in one start of a runner give what each gives alone."""

import json

import pytest
from support import CARGO_TOML, NODE_TEST, path_with, tool

JS_IMPORTS = {
    "node": NODE_TEST + "const fs = require('fs'), os = require('os');",
    "vitest": "import { test } from 'vitest'; import fs from 'fs'; import os from 'os';",
    "jest": "const fs = require('fs'), os = require('os');",
    "tap": "const { test } = require('tap'), fs = require('fs'), os = require('os');",
    "tape": "const test = require('tape'), fs = require('fs'), os = require('os');",
}
# What one file leaves in its process and its TMPDIR, and how another might find it.
JS = {
    "pollutes": "globalThis.left = fs.left = process.env.LEFT = 'x'; fs.writeFileSync(`${os.tmpdir()}/left`, '');",
    "finds": "globalThis.left || fs.left || process.env.LEFT || fs.existsSync(`${os.tmpdir()}/left`)",
    "needs": "if (!(FINDS)) throw new Error();",
    "minds": "if (FINDS) throw new Error();",
    "crashes": "process.kill(process.pid, 'SIGKILL');",
    "exits": "process.exit(0);",
    "hangs": "for (;;) { fs.appendFileSync('CLOCK', '.'); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20); }",
    "unbuilt": "}}}",
    "knows": "if (!process.env.XTASK_FILE.includes('knows')) throw new Error();",
}
PYTHON = {
    "pollutes": "shared.left = os.environ['LEFT'] = 'x'; open(tempfile.gettempdir() + '/left', 'w').close()",
    "finds": "hasattr(shared, 'left') or 'LEFT' in os.environ or os.path.exists(tempfile.gettempdir() + '/left')",
    "needs": "assert FINDS",
    "minds": "assert not (FINDS)",
    "crashes": "os.kill(os.getpid(), 9)",
    "exits": "os._exit(0)",
    "hangs": "[(print(file=open('CLOCK', 'a'), flush=True), time.sleep(0.02)) for _ in iter(int, 1)]",
    "unbuilt": "}}}",
    "knows": "assert 'knows' in os.environ['XTASK_FILE']",
}
RUST = {
    "pollutes": 'std::env::set_var("LEFT", "x"); std::fs::write(std::env::temp_dir().join("left"), "").unwrap()',
    "finds": 'std::env::var("LEFT").is_ok() || std::env::temp_dir().join("left").exists()',
    "needs": "assert!(FINDS)",
    "minds": "assert!(!(FINDS))",
    "crashes": "std::process::abort()",
    "exits": "std::process::exit(0)",
    "hangs": 'loop { std::fs::File::options().append(true).open("CLOCK").and_then(|mut clock| std::io::Write::write(&mut clock, b".")).unwrap(); std::thread::sleep(std::time::Duration::from_millis(20)); }',
    "unbuilt": "unwritten()",
    "knows": 'assert!(std::env::var("XTASK_FILE").unwrap().contains("knows"))',
}
PASSING = ("pollutes", "minds", "knows")
BATCHED = ["node", "vitest", "jest", "pytest", "cargo"]


def write_files(repo, runner, kinds):
    """A file for each kind, named so that they sort in this order. Returns their paths."""
    bodies = {"pytest": PYTHON, "cargo": RUST}.get(runner, JS)
    files = {}
    for number, kind in enumerate(kinds):
        body, name = bodies[kind].replace("FINDS", bodies["finds"]), f"f{number}_{kind}"
        body = body.replace("CLOCK", str(repo.clock))
        if runner == "pytest":
            files[f"test_{name}.py"] = f"import os, tempfile, time, shared\ndef test_it(): {body}\n"
        elif runner == "cargo":
            files[f"{'tests' if kind == 'unbuilt' else 'src'}/{name}.rs"] = (
                f"#[test] fn it() {{ {body} }}"
            )
        else:
            files[f"{name}.test.js"] = f"{JS_IMPORTS[runner]} test('it', async () => {{ {body} }});"
    modules = "".join(f"mod {path[4:-3]};" for path in files if path.startswith("src/"))
    project = {
        "pytest": {"shared.py": ""},
        "cargo": {"Cargo.toml": CARGO_TOML, "src/lib.rs": modules},
        # In one process and in order, so that each file comes after the one that pollutes.
        "jest": {"package.json": '{"jest": {"maxWorkers": 1}}'},
    }
    repo.write(files | project.get(runner, {}))
    return list(files)


def together(repo, paths, **keys):
    """Runs one cycle for each file, all in one command. Returns that, and the files that passed."""
    for number, path in enumerate(paths):
        repo.ask({"tests": path}, cycle=f"k{number}", **keys)
    result = repo.run("playback", "--all", "--json", code=None)
    cycles = zip(paths, result.json["cycles"], strict=True)
    return result, [path for path, cycle in cycles if cycle["exit"] == 0]


def assert_as_alone(repo, runner, kinds):
    paths = write_files(repo, runner, kinds)
    result, passed = together(repo, paths)
    assert passed == [path for path, kind in zip(paths, kinds, strict=True) if kind in PASSING]
    for number in range(len(paths)):
        assert repo.run("playback", f"k{number}", "--check", "--json", code=None).cycle[
            "up_to_date"
        ]
    return result


def messages(result):
    return " ".join(
        warning["message"]
        for warning in result.json["warnings"]
        if "design" not in warning["message"]
    )


@pytest.mark.parametrize("runner", BATCHED)
def test_no_file_sees_what_another_left(repo, runner):
    result = assert_as_alone(
        repo.with_node_modules(), runner, ["pollutes", "needs", "minds", "knows"]
    )
    assert messages(result) == ""


@pytest.mark.extended
@pytest.mark.parametrize("runner", [*BATCHED, "tap", "tape"])
def test_a_crash_a_hang_an_exit_or_a_build_error_spoils_no_other_file(repo, runner):
    kinds = ["pollutes", "crashes", "needs", "exits", "unbuilt", "hangs", "minds"]
    assert_as_alone(repo.with_node_modules().with_clock(), runner, kinds)
    assert repo.clock.read_text(), "nothing hung"


@pytest.mark.extended
@pytest.mark.parametrize("runner", ["node", "vitest", "jest", "pytest"])
def test_other_versions_are_batched_too(repo, conda_bin, runner):
    (repo.root / "node_modules").symlink_to(tool("oldest/node_modules"))
    repo.env["PATH"] = path_with(conda_bin if runner == "node" else tool("oldest/python/bin"))
    assert messages(assert_as_alone(repo, runner, ["pollutes", "needs", "minds", "knows"])) == ""


def counting(repo, name, real):
    """Puts a program first on PATH that notes its first argument, and starts the real one."""
    path = f"bin/{name}" if name in ("cargo", "pytest", "node") else f"node_modules/.bin/{name}"
    repo.write({path: f'#!/bin/sh\necho "$1" >> {repo.root}/starts\nexec {real} "$@"\n'})
    (repo.root / path).chmod(0o755)
    repo.env["PATH"] = path_with(repo.root / "bin")


@pytest.mark.parametrize("runner", BATCHED)
def test_many_cycles_start_their_runner_once(repo, runner):
    paths = write_files(repo, runner, PASSING)
    if runner in ("vitest", "jest"):
        counting(repo, runner, tool(f"node_modules/.bin/{runner}"))
        (repo.root / "node_modules" / runner).symlink_to(tool(f"node_modules/{runner}"))
    else:
        counting(repo, runner, f"env PATH={path_with()} {runner}")
    if runner == "cargo":
        repo.write({"tests/more.rs": "#[test] fn it() {}"})
        paths.append("tests/more.rs")
    assert together(repo, paths)[1] == paths
    starts = repo.read("starts").split()
    assert starts == ["metadata", "test"] if runner == "cargo" else len(starts) == 1


SHARING = {
    "vitest without isolate": ("vitest", {"vitest.config.mjs": "export default { test: { isolate: false, maxWorkers: 1 } };"}, {}, "`isolate`"),
    "vitest's globalSetup": ("vitest", {"vitest.config.mjs": "export default { test: { globalSetup: 'up.mjs' } };", "up.mjs": "export default () => {};"}, {}, "`globalSetup`"),
    "jest's globalSetup": ("jest", {"package.json": json.dumps({"jest": {"globalSetup": "./up.js"}}), "up.js": "module.exports = () => {};"}, {}, "`globalSetup`"),
    "a conftest's own folder": ("pytest", {"conftest.py": "import tempfile\nFOLDER = tempfile.mkdtemp()\n"}, {}, "`conftest.py`"),
    "node's shards": ("node", {}, {"node": {"args": "--test-shard=1/1"}}, "`--test-shard`"),
}  # fmt: skip


@pytest.mark.parametrize("case", SHARING)
@pytest.mark.extended
def test_a_project_that_would_share_state_is_run_a_file_at_a_time(repo, case):
    runner, files, runners, why = SHARING[case]
    paths = write_files(repo.with_node_modules(), runner, ["pollutes", "needs"])
    result, passed = together(repo.write(files), paths, runners=runners)
    assert passed == paths[:1]
    assert "one at a time" in messages(result)
    assert why in messages(result)


def test_python_files_share_only_the_imports_that_each_would_make(repo):
    repo.write(
        {
            "app.py": "import os\nMODE = os.environ.get('MODE')\nwith open('imports', 'a') as log: print(file=log)\n",
            "modes/fast.py": "import os\nos.environ['MODE'] = 'fast'\n",
            "test_a.py": "import app\ndef test_it(): assert app.MODE is None\n",
            "test_b.py": "import json, app\ndef test_it(): assert app.MODE is None\n",
            "test_c.py": "from modes import fast\nimport app\ndef test_it(): assert app.MODE is None\n",
            "test_d.py": "import os\nos.environ['MODE'] = 'own'\nimport app\ndef test_it(): assert app.MODE is None\n",
        }
    )
    paths = [f"test_{name}.py" for name in "abcd"]
    assert together(repo, paths)[1] == paths[:2]
    # Once for a and b, and for each of the others in the batch and again alone.
    assert repo.read("imports").count("\n") == 5


LOGS = "import app, logging\ndef test_it(): assert logging.root.level == logging.INFO"
LEAVES = (
    "import app, os\ndef test_it(): assert {}os.path.exists(app.LEFT); open(app.LEFT, 'w').close()"
)
WRITES = "test('it', () => { expect(process.stdout.write.left).toBe(LEFT); process.stdout.write = Object.assign(() => true, { left: 1 }); });"
ONE_WORKER = {"package.json": '{"jest": {"maxWorkers": 1}}'}
# Projects in which the second file would pass only by way of the batch, and what passes alone.
LEAKS = {
    "an import that sets up logging": ({"test_a.py": LOGS, "test_b.py": LOGS, "app.py": "import logging\nlogging.basicConfig(level=logging.INFO)"}, 0),
    "a plugin that prepares the imports": ({
        **dict.fromkeys(["test_a.py", "test_b.py"], "import app\ndef test_it(): assert app.MODE is None"), "app.py": "import os\nMODE = os.environ.get('MODE')",
        "conftest.py": "pytest_plugins = ['rig']", "rig.py": "import os\ndef pytest_configure(): os.environ['MODE'] = 'test'"}, 0),
    "a remembered TMPDIR": ({"test_a.py": LEAVES.format("not "), "test_b.py": LEAVES.format(""), "app.py": "import tempfile\nLEFT = tempfile.gettempdir() + '/left'"}, 1),
    "a remembered XTASK_FILE": ({
        **dict.fromkeys(["test_a.py", "test_b.py"], "import conftest\ndef test_it(): assert conftest.FILE.endswith('a.py')"), "conftest.py": "import os\nFILE = os.environ['XTASK_FILE']"}, 1),
    "a seed": ({
        **dict.fromkeys(["test_a.py", "test_b.py"], "import random\ndef test_it(): assert random.random() != random.Random(1).random()"), "conftest.py": "import random\nrandom.seed(1)"}, 0),
    "a forgotten await, whose failure falls into the next file": ({
        "a.test.js": "test('it', () => new Promise((done) => setTimeout(done, 1500)));",
        "b.test.js": "test('it', () => { expect(new Promise((done) => setTimeout(done, 700, 1))).resolves.toBe(2); });", **ONE_WORKER}, 1),
    "a replaced stream": ({"a.test.js": WRITES.replace("LEFT", "undefined"), "b.test.js": WRITES.replace("LEFT", "1"), **ONE_WORKER}, 1),
    "a setup file's XTASK_FILE": ({
        **dict.fromkeys(["a.test.js", "b.test.js"], "test('it', () => expect(FILE).toMatch(/a.test.js/));"), "up.js": "globalThis.FILE = process.env.XTASK_FILE;",
        "package.json": '{"jest": {"maxWorkers": 1, "setupFiles": ["./up.js"]}}'}, 1),
}  # fmt: skip


@pytest.mark.extended
@pytest.mark.parametrize("case", LEAKS)
def test_no_file_passes_by_way_of_the_batch(repo, case):
    files, passing = LEAKS[case]
    paths = list(files)[:2]
    assert together(repo.with_node_modules().write(files), paths)[1] == paths[:passing]


def test_a_batch_leaves_a_plugins_tmpdir_alone_and_seeds_nothing(repo):
    notes = "import random\ndef test_it(): print(random.random(), file=open('numbers', 'a'))"
    files = {
        **dict.fromkeys(["test_a.py", "test_b.py"], notes),
        "pytest.ini": "[pytest]\naddopts = -p rig",
        "rig.py": "import os\nos.environ['TMPDIR'] = os.path.abspath('scratch')",
        "scratch/kept": "mine",
    }
    result, passed = together(repo.write(files), ["test_a.py", "test_b.py"])
    assert (len(passed), messages(result), repo.read("scratch/kept")) == (2, "", "mine")
    assert len(set(repo.read("numbers").split())) == 2


def test_each_file_of_a_batch_has_the_timeout_to_itself(repo):
    one_tick = f"def test_it(): print(file=open('{repo.with_clock().clock}', 'a'), flush=True)\n"
    files = dict.fromkeys(["test_a.py", "test_b.py", "test_c.py"], one_tick)
    counting(repo, "pytest", f"env PATH={path_with()} pytest")
    assert together(repo.write(files), list(files))[1] == list(files)
    assert len(repo.read("starts").split()) == 1


def test_a_test_that_only_fails_beside_others_is_named(repo):
    first_time = "const fs = require('fs'); test('it', () => { if (!fs.existsSync('tried')) throw fs.writeFileSync('tried', ''); });"
    files = {"a.test.js": NODE_TEST + first_time, "b.test.js": NODE_TEST + "test('b', () => {});"}
    result, passed = together(repo.write(files), list(files))
    assert passed == list(files)
    assert "`it` failed beside other files, and passed alone" in messages(result)


def test_a_runner_that_one_cycle_lacks_is_that_cycles_error(repo):
    for cycle, runner in (("c1", "node"), ("c2", "vitest"), ("c3", "node")):
        repo.write({f"{cycle}.test.js": f"{JS_IMPORTS[runner]} test('it', () => {{}});"})
        repo.ask({"tests": f"{cycle}.test.js"}, cycle=cycle)
    result = repo.run("playback", "--all", "--json", code=2)
    exits = {cycle["cycle"]: cycle["exit"] for cycle in result.json["cycles"]}
    assert exits == {"c1": 0, "c3": 0}
    [problem] = result.json["problems"]
    assert problem["file"] == "c2.test.js"
    assert "`vitest` is not in node_modules" in problem["message"]


def test_doc_tests_of_many_modules_start_pytest_once_and_stay_apart(repo):
    bodies = {"a.py": "bool(setattr(sys, 'left', 1))", "b.py": "hasattr(sys, 'left')"}
    repo.write({path: f'""">>> import sys; {body}\nFalse"""' for path, body in bodies.items()})
    repo.write({"conftest.py": "open('starts', 'a').write('.')"})
    repo.ask(*({"tests": f"{path}::module (doc)"} for path in bodies)).playback("--jobs", "1")
    assert repo.read("starts") == "."
