"""`check` works in a checkout as people have it, and says plainly where it cannot."""

import subprocess
import sys
import sysconfig

import pytest
from branches import Branch, found, notes
from support import Repo


@pytest.fixture
def branch(tmp_path):
    return Branch(tmp_path)


def test_on_the_trunk_with_nothing_changed_all_is_well(branch):
    branch.git("checkout", "-q", "main")
    assert "Nothing has changed since main" in branch.run("check").out


def test_what_the_trunk_gained_meanwhile_is_not_the_authors(branch):
    before = branch.write({"README.md": "Fees.\n"}).check().json["change"]
    branch.commit()
    branch.git("checkout", "-q", "main")
    branch.code(double="n * 2", idle="n + 1").commit()
    branch.git("checkout", "-q", "work")
    assert branch.check().json["change"] == before


def test_without_a_trunk_the_flag_is_named(branch):
    branch.git("branch", "-m", "main", "develop")
    assert "--trust REF" in branch.check(code=2).err
    assert branch.check("--trust", "develop").json["change"]["trunk"] == "develop"


def test_the_shared_key_names_the_trunk(branch):
    branch.write({"docs/method/playback.yaml": "trunk: develop\n"}).onto_the_trunk()
    branch.git("branch", "-m", "main", "develop")
    assert branch.check().json["change"]["trunk"] == "develop"


def test_a_shallow_clone_is_told_to_fetch(branch, tmp_path):
    branch.code(double="n + n").commit()
    branch.git("clone", "-q", "--depth=1", f"file://{branch.root}", str(tmp_path / "shallow"))
    assert "--unshallow" in Repo(tmp_path / "shallow").run("check", code=2).err


def test_without_tests_there_is_one_message(branch):
    (branch.root / branch.test_file).unlink()
    [problem] = branch.onto_the_trunk().code(double="n + n").check(code=2).json["problems"]
    assert "No test was found" in problem["message"]


def test_a_missing_runner_gets_one_message_with_its_remedy(tmp_path):
    branch = Branch(tmp_path, "typescript")
    (branch.root / "node_modules").unlink()
    [problem] = branch.code(double="n + n").check(code=2).json["problems"]
    assert "npm ci" in problem["message"]


def test_code_that_an_unknown_runner_may_run_is_unchecked_and_not_untested(branch):
    e2e = {
        "e2e/package.json": '{"scripts": {"test": "ava"}}',
        "e2e/a.test.js": "test('a', () => {});",
    }
    branch.write(e2e).onto_the_trunk().code(double="n * 2", rider="n + 1")
    assert ("unchecked", "rider") in found(branch.check())


def test_an_ignored_file_is_lent_and_never_changed(branch):
    test = branch.test(
        "rewrites", "require('fs').writeFileSync('src/made.js', require('../src/made.js'));"
    )
    branch.write({".gitignore": "made.js\n", "src/made.js": "module.exports = 'made';\n"})
    assert found(branch.tested_by(branch.doubles, test).check()) == [("unchecked", ".gitignore")]


def test_a_workspaces_package_is_the_copys(branch):
    branch.write({"packages/lib/index.js": "exports.f = (n) => n + 1;\n"})
    branch.tested_by(branch.test("f", "assert.equal(require('@sample/lib').f(1), 2);"))
    (branch.root / "node_modules/@sample").mkdir(parents=True)
    (branch.root / "node_modules/@sample/lib").symlink_to("../../packages/lib")
    branch.onto_the_trunk().write({"packages/lib/index.js": "exports.f = (n) => 1 + n;\n"})
    assert found(branch.check()) == []


@pytest.mark.extended
@pytest.mark.parametrize("name", [".venv", "env"])
def test_an_editable_install_in_the_checkouts_environment_leads_to_the_copy(tmp_path, name):
    branch = Branch(tmp_path, "python")
    folder = branch.write({".gitignore": f"{name}/\n"}).root / name
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [site] = folder.glob("lib/*/site-packages")
    (site / "sample.pth").write_text(f"{branch.root / 'lib'}\n{sysconfig.get_path('purelib')}\n")
    (site / "only_here.py").touch()
    (folder / "bin/pytest").write_text(
        f"#!{folder}/bin/python\nimport pytest\nexit(pytest.console_main())\n"
    )
    (folder / "bin/pytest").chmod(0o755)
    (branch.root / "src").rename(branch.root / "lib")
    branch.source = "lib/fee/__init__.py"
    branch.tested_by("import only_here\n", branch.doubles).onto_the_trunk()
    assert found(branch.code(double="n + n").check()) == []


def test_a_submodule_that_is_not_checked_out_stops_nothing(branch):
    branch.write({".gitmodules": '[submodule "lib"]\n\tpath = lib\n\turl = ./nowhere\n'})
    (branch.root / "lib").mkdir()
    branch.git("update-index", "--add", "--cacheinfo", f"160000,{branch.base},lib")
    branch.onto_the_trunk().tested_by(branch.test("doubles", branch.equal("double", 2, 4)))
    assert found(branch.code(double="n + n").check()) == [("unchecked", "doubles")]


@pytest.mark.extended
@pytest.mark.parametrize(
    ("opening", "test"),
    [
        ("const { test } = require('@jest/globals');", "test('a', () => expect(VALUE).toBe(6));"),
        ("const t = require('tap');", "t.test('a', async (t) => t.equal(VALUE, 6));"),
        ("const test = require('tape');", "test('a', async (t) => t.equal(VALUE, 6));"),
    ],
    ids=["jest", "tap", "tape"],
)
def test_each_runner_serves_beside_others_in_one_repository(branch, opening, test):
    test = test.replace("VALUE", "require('../src/more.js').f(3)")
    branch.with_node_modules().onto_the_trunk().code(double="n + n")
    branch.write(
        {"src/more.js": "exports.f = (n) => n * 2;\n", "test/more.test.js": opening + test}
    )
    branch.write({"more.py": "def f():\n    return 1\n", "test_more.py": "import more\ndef test_f(): more.f()\n"})  # fmt: skip
    [finding] = branch.check(code=1).json["change"]["findings"]
    assert (finding["kind"], finding["file"]) == ("hollow", "more.py")


def test_a_test_cannot_write_to_the_checkouts_packages(branch):
    write = "try { require('fs').writeFileSync('node_modules/lib/a.js', ''); } catch {}"
    branch.write({"node_modules/lib/a.js": "mine"}).tested_by(
        branch.doubles, branch.test("w", write)
    )
    assert found(branch.check()) == []
    assert branch.read("node_modules/lib/a.js") == "mine"


def test_on_the_trunk_what_is_not_pushed_is_the_change(branch):
    branch.git("update-ref", "refs/remotes/origin/main", "main")
    branch.git("checkout", "-q", "main")
    branch.code(double="n * 3").commit()
    assert found(branch.check(code=1))[0] == ("failing", "doubles")


def test_a_file_that_the_runner_leaves_out_is_not_said_to_fail(branch):
    idle = "const { test } = require('@jest/globals');\ntest('a', () => {});\n"
    settings = "module.exports = { testMatch: ['**/none.js'] };\n"
    branch.write({"test/idle.test.js": idle, "jest.config.js": settings})
    branch.with_node_modules().onto_the_trunk()
    said = notes(branch.code(double="n + n").check())
    assert "1 test here did not run on the trunk either" in said and "failed" not in said
