"""What a generated mutant can and cannot touch. Each aims only at folders that its test made."""

import os
import signal

import pytest
from changes import EACH_LANGUAGE, Change, prove, states, verdicts
from support import XTASK, is_running, wait_for, without_landlock

# Removes the note in the folder that it is given, or else in HOME. Its test gives a folder.
CLEARS = {
    "javascript": (
        "const fs = require('fs');\nexports.clear = function (folder) {\n  if (!folder) folder = process.env.HOME;\n  fs.unlinkSync(folder + '/note');\n};\n",
        "const d = require('os').tmpdir(); fs.writeFileSync(d + '/note', ''); a.clear(d); assert(!fs.existsSync(d + '/note'));",
    ),
    "python": (
        "import os\ndef clear(folder):\n    if not folder:\n        folder = os.environ['HOME']\n    os.unlink(f'{folder}/note')\n",
        "(tmp_path / 'note').touch(); a.clear(tmp_path); assert not (tmp_path / 'note').exists()",
    ),
    "rust": (
        'pub fn clear(mut folder: String) {\n    if folder.is_empty() {\n        folder = std::env::var("HOME").unwrap();\n    }\n    std::fs::remove_file(folder + "/note").unwrap();\n}\n',
        'let d = std::env::temp_dir(); std::fs::write(d.join("note"), "").unwrap(); a::clear(d.display().to_string()); assert!(!d.join("note").exists());',
    ),
}  # fmt: skip


def at_home(tmp_path, language):
    """A change whose HOME holds a note, and links to the real toolchains."""
    change, home = Change(tmp_path, language), tmp_path / "home"
    home.mkdir()
    (home / "note").write_text("mine")
    for variable, name in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")):
        (home / name).symlink_to(os.environ.get(variable) or os.path.expanduser(f"~/{name}"))
    change.env |= {"HOME": home, "CARGO_HOME": None, "RUSTUP_HOME": None}
    return change, home


@pytest.mark.parametrize("language", EACH_LANGUAGE)
def test_a_mutant_cannot_delete_a_file_in_home(tmp_path, language):
    change, home = at_home(tmp_path, language)
    result = prove(change.made("", *CLEARS[language]))
    assert (home / "note").read_text() == "mine"
    assert verdicts(result) == ["proven"]
    assert "refused" in states(result).values()
    assert "less confined" not in result.err


@pytest.mark.parametrize("language", EACH_LANGUAGE)
def test_without_the_kernel_a_mutant_gets_a_throwaway_home(tmp_path, language):
    change, home = at_home(tmp_path, language)
    result = prove(change.made("", *CLEARS[language]), program=without_landlock(XTASK))
    assert (home / "note").read_text() == "mine"
    assert verdicts(result) == ["proven"]
    assert result.err.count("less confined") == 1


def test_a_refused_write_that_the_code_swallows_is_no_assertion(tmp_path):
    change, _ = at_home(tmp_path, "javascript")
    old = "const save = (file) => { try { require('fs').writeFileSync(file, ''); return true; } catch { return false; } };\n"
    new = "exports.keep = function (folder) {\n  if (!folder) folder = process.env.HOME;\n  return save(folder + '/note');\n};\n"
    test = "try { fs.writeFileSync(process.env.HOME + '/.last', ''); } catch {} assert(a.keep(require('os').tmpdir()));"
    result = prove(change.made(old, old + new, test))
    assert states(result)["if (true) folder = process.env.HOME;"] == "refused"


def test_code_that_needs_another_folder_is_told_the_key_that_grants_it(tmp_path):
    change, home = at_home(tmp_path, "javascript")
    (home / "cache").mkdir()
    source = "exports.f = () => 1 + 2;\n"
    test = "fs.writeFileSync(process.env.HOME + '/cache/a', ''); assert.equal(a.f(), 3);"
    said = prove(change.made("", source, test), code=1).err
    assert "~/cache/a" in said and "writable" in said
    assert verdicts(prove(change.made("", source, test, mutate={"writable": "~/cache"}))) == ["proven"]  # fmt: skip


def test_borrowed_packages_are_read_only(tmp_path):
    change, packages = Change(tmp_path, "javascript"), tmp_path / "packages"
    (packages / "lib").mkdir(parents=True)
    (packages / "lib/note").write_text("mine")
    (change.root / "node_modules").symlink_to(packages)
    source, test = CLEARS["javascript"]
    prove(change.made("", source.replace("process.env.HOME", "'node_modules/lib'"), test))
    assert (packages / "lib/note").read_text() == "mine"


@pytest.mark.parametrize("target", [".", "node_modules"])
def test_a_proof_goes_on_after_a_mutant_destroys_its_copy(tmp_path, target):
    change = Change(tmp_path, "javascript")
    change.write({".gitignore": "node_modules/\n"})
    old = "const empty = (d) => { for (const f of require('fs').readdirSync(d)) require('fs').rmSync(`${d}/${f}`, { recursive: true }); };\n"
    new = f"exports.clean = function (name) {{\n  if (!name) name = '{target}';\n  empty(name);\n  return 1 + 2;\n}};\n"
    test = "require('dep'); fs.mkdirSync('out/a', { recursive: true }); assert.equal(a.clean('out'), 3); assert(!fs.existsSync('out/a')); fs.rmdirSync('out');"
    install = "mkdir -p node_modules && touch node_modules/dep.js"
    change.write({"node_modules/dep.js": ""}).made(old, old + new, test, install=install)
    found = states(prove(change))
    assert found[f"if (true) name = '{target}';"] == "refused"
    assert found["return 1 - 2;"] == "killed"


@pytest.mark.extended
def test_a_mutant_is_stopped_before_it_takes_much_more_memory_than_the_code(tmp_path):
    change, state = Change(tmp_path, "python"), tmp_path / "state"
    state.mkdir()
    # It ends by itself at 2 GB, and says so.
    old = f"def page(out):\n    if len(out) == 200: open({str(state / 'large')!r}, 'w'); raise SystemExit\n    return b'x' * 10_000_000\n"
    new = "def pages(queue):\n    out = []\n    while queue:\n        out += [page(out)]\n        queue.pop()\n    return len(out)\n"
    test = "import time; time.sleep(1); assert a.pages([1, 2]) == 2"
    change.made(old, old + new, test, mutate={"writable": str(state), "limit": 4})
    assert states(prove(change))["without queue.pop()"] == "timeout"
    assert not (state / "large").exists()


def killed_in_a_loop(tmp_path):
    """A project whose `prove` got SIGKILL while a mutant waited, and that mutant's process id."""
    change, state = Change(tmp_path, "javascript"), tmp_path / "state"
    state.mkdir()
    note = f"fs.writeFileSync('{state}/new', `${{process.pid}}`); fs.renameSync('{state}/new', '{state}/pid');"
    test = f"if (a.f() !== 3 && !fs.existsSync('{state}/pid')) {{ {note} setTimeout(() => {{}}, 200000); }} assert.equal(a.f(), 3);"
    change.made("", "exports.f = () => 1 + 2;\n", test, mutate={"writable": str(state)})
    with change.start("prove", "c1") as process:
        wait_for((state / "pid").exists)
        process.send_signal(signal.SIGKILL)
    return change, int((state / "pid").read_text())


def test_a_mutant_ends_when_xtask_is_killed(tmp_path):
    _, pid = killed_in_a_loop(tmp_path)
    wait_for(lambda: not is_running(pid))


def test_a_later_run_removes_the_copies_that_a_killed_one_left(tmp_path):
    change, pid = killed_in_a_loop(tmp_path)
    wait_for(lambda: not is_running(pid))
    assert list(change.temporary.iterdir())
    prove(change)
