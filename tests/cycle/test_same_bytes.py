"""One set of bytes, wherever and however a cycle is generated."""

import json
import shutil
from dataclasses import replace

import pytest
from support import XTASK, Repo, path_with

from xtask.core import digest
from xtask.core.formats import Output
from xtask.store import codec, records

WITNESSES = [
    "pwd; mktemp -d; echo $HOME",
    "date -d @0 2>/dev/null || date -r 0",
    "printf 'b\\nB\\né\\na\\n' | sort; echo $COLUMNS ${CI:-no CI}",
    'python -c \'print({"a", "b", "c", "d"})\'',
    "touch $TMPDIR/a; ls -l $TMPDIR/a | cut -c1-10",
    "cat web/retry.js",
    "cargo test --test limiter",
    "node --test web/test/retry.test.js",
]


@pytest.mark.extended
def test_one_set_of_bytes_under_every_condition(limiter, tmp_path):
    extra = "".join(f"      - |\n        {each}\n" for each in WITNESSES)
    limiter.edit(
        limiter.scaffold,
        "    tests: retry\n",
        f"    tests: retry\n    files: web/retry.js\n    witness:\n{extra}",
    )
    limiter.playback()
    limiter.commit()
    limiter.commit()
    generated = (limiter.document, limiter.receipt)
    expected = [limiter.read(path) for path in generated]

    def clone(name, *flags):
        limiter.git("clone", "-q", *flags, limiter.root.as_uri(), str(tmp_path / name))
        return Repo(tmp_path / name, limiter.cycle)

    (tmp_path / "link").symlink_to(limiter.root)
    (tmp_path / "tmp").mkdir()
    crlf, gitless = clone("crlf", "-c", "core.autocrlf=true"), clone("gitless")
    shutil.rmtree(gitless.root / ".git")
    assert "\r\n" in crlf.read("src/lib.rs")
    crlf.playback("--check")
    conditions = {
        "a warm build": (limiter, {}),
        "a cold build, in a folder with spaces": (clone("é and spaces"), {}),
        "a subfolder": (limiter, {"cwd": limiter.root / "web"}),
        "a symlinked root": (
            limiter,
            {"cwd": tmp_path / "link", "env": {"PWD": tmp_path / "link"}},
        ),
        "an ASCII locale": (
            limiter,
            {"env": {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}},
        ),
        "a time zone": (limiter, {"env": {"TZ": "Asia/Kathmandu"}}),
        "width and colour": (
            limiter,
            {"env": {"COLUMNS": "33", "FORCE_COLOR": "1", "CARGO_TERM_COLOR": "always"}},
        ),
        "a umask": (limiter, {"umask": 0o077}),
        "CI": (limiter, {"env": {"CI": "true", "GITHUB_ACTIONS": "true", "RUST_BACKTRACE": "1"}}),
        "a hash seed": (limiter, {"env": {"PYTHONHASHSEED": "7"}}),
        "another TMPDIR": (limiter, {"env": {"TMPDIR": tmp_path / "tmp"}}),
        "a CRLF checkout": (crlf, {}),
        "a shallow clone": (clone("shallow", "--depth=1"), {}),
        "no git": (gitless, {}),
    }
    for condition, (repo, settings) in conditions.items():
        for path in generated:
            (repo.root / path).unlink()
        repo.playback(program=XTASK, **settings)
        assert [repo.read(path) for path in generated] == expected, condition


NODE_FAILURES = [
    "node -p 'require(\"./new.js\")'",
    "node new.js",
    "node --input-type=module -e 'import \"./new.js\"'",
    'node -e \'require("fs").promises.readFile("new.js")\'',
    'node -e \'require("assert").ok(fs.existsSync("new.js"), "absent")\'',
]
PYTHON_FAILURES = [
    "python -c 'import new'",
    "python new.py",
    "python -m load",
    "python -c 'import importlib; importlib.import_module(\"new\")'",
    'python -c \'import glob; glob.glob("new.py") or exec("from json import new")\'',
]
LOAD = "import json, os\nprint(json.loads(\n    '1' * os.path.exists('new.py')) + 1)\n"


def prove_new_files(repo, witnesses):
    """Proves witnesses at a base that lacks `new.js` and `new.py`. Gives what they printed there."""
    base = repo.write({"load.py": LOAD}).commit()
    repo.write({"new.js": "", "new.py": ""}).ask({"witness": witnesses}, base=base).playback()
    repo.run("prove", "c1")
    before = json.loads(repo.read(repo.proof))["questions"][0]["before"]
    return ["\n".join(witness["output"]["head"]) for witness in before]


def assert_same_proof(repo, **env):
    expected = repo.snapshot()
    repo.run("prove", "c1", env=env, program=XTASK)
    assert repo.snapshot() == expected


def at_the_base(command):
    return f"test -e new.js || {command}"


@pytest.mark.parametrize("name", ["long/" * 12, "with some spaces/" * 4, "link"])
def test_a_proof_is_the_same_in_any_tmpdir(repo, tmp_path, name):
    (tmp_path / ("real" * 12)).mkdir()
    (tmp_path / "link").symlink_to("real" * 12)
    (tmp_path / name).mkdir(parents=True, exist_ok=True)
    repo.write({"check.py": "import new"})
    witnesses = [
        NODE_FAILURES[0],
        at_the_base("node -p '({ a: { folders: [process.cwd()] }, b: os.tmpdir() })'"),
        at_the_base(f"{{ seq 200; {NODE_FAILURES[0]} || seq 200; }}"),
        at_the_base('dirname "$PWD"'),
        at_the_base("python -m pytest -q -p no:cacheprovider check.py"),
        {"run": NODE_FAILURES[0], "sort": True},
    ]
    assert "Cannot find module './new.js'" in prove_new_files(repo, witnesses)[0]
    assert_same_proof(repo, TMPDIR=tmp_path / name)


def test_a_proof_is_the_same_in_a_checkout_of_any_name(repo, tmp_path):
    repo.commit()
    project = Repo(repo.root / "project").write({"docs/design/c1/design.md": "# One\n"})
    project.commit = repo.commit
    prove_new_files(project, [NODE_FAILURES[0], at_the_base("(cd ..; pwd)")])
    assert_same_proof(Repo(repo.root.rename(tmp_path / ("long" * 15)) / "project"))


@pytest.mark.extended
@pytest.mark.parametrize("witnesses", [NODE_FAILURES, PYTHON_FAILURES], ids=["node", "python"])
def test_a_proof_is_the_same_under_another_runtime(repo, conda_bin, witnesses):
    prove_new_files(repo, witnesses)
    assert_same_proof(repo, PATH=path_with(conda_bin))


def test_a_proof_holds_no_place_in_rusts_library(repo):
    repo.write({"a.rs": "fn main() { let _ = Vec::<u8>::with_capacity(usize::MAX); }"})
    run = at_the_base('{ rustc -g a.rs -o "$TMPDIR/a"; RUST_BACKTRACE=1 "$TMPDIR/a"; }')
    [printed] = prove_new_files(repo, [run])
    assert "panicked at <rust>:\ncapacity overflow\nstack backtrace:\n      a::main" in printed
    assert "library" not in printed


def test_output_without_internals_is_stored_as_it_was_printed(repo):
    text = '{\n  "at": "<root>"\n}\n    at f (a.js:1:1) {\n  a: 1\n}\nsee node:fs\n  ^^^'
    assert prove_new_files(repo.write({"text": text}), [at_the_base("cat text")]) == [text]


@pytest.mark.parametrize(("function", "code"), [("readFileSync", 0), ("statSync", 1)])
def test_an_invariant_is_judged_by_its_whole_stack_trace(repo, function, code):
    script = "try { require('fs').%s('no') } catch (e) { console.log(e.stack.replace(/.*/, '')) }"
    base = repo.write({"a.js": script % "readFileSync"}).commit()
    repo.write({"a.js": script % function})
    repo.ask({"witness": "node a.js", "invariant": True}, base=base).playback()
    repo.run("prove", "c1", code=code)
    assert ("it gave the same" in repo.read(repo.document)) == (code == 0)


@pytest.mark.parametrize(("module", "code"), [("new", 0), ("other", 1)])
def test_a_stored_stack_trace_is_checked_without_its_internals(repo, module, code):
    prove_new_files(repo, ["python -c 'import new'"])
    lines = [
        "Traceback (most recent call last):",
        '  File "<frozen runpy>", line 88, in _run_code',
        '  File "<string>", line 1, in <module>',
        f"ModuleNotFoundError: No module named '{module}'",
    ]
    output = Output(digest.of_text("\n".join([*lines, ""])), tuple(lines))
    proof = records.read_proof(repo.root, "c1")
    [question] = proof.questions
    question = replace(question, before=(replace(question.before[0], output=output),))
    repo.write({repo.proof: codec.dumps(replace(proof, questions=(question,)))}).playback()
    repo.run("prove", "c1", "--check", code=code)
