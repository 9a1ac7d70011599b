"""A pytest that stays started gives each run what a new one would."""

import os
from contextlib import closing, contextmanager

import pytest
from support import environment, is_running

from xtask.cycle.workspace import Workspace
from xtask.evidence.batches import Batcher, FileTask
from xtask.evidence.session import Options, open_session
from xtask.runners.base import Shortcuts
from xtask.runners.warm import Warm
from xtask.system.sandbox import Sandbox

# Each run notes which process started it.
NOTE = "import os\nopen('parents', 'a').write(f'{os.getppid()} ')\n"


@contextmanager
def runs(repo, env=None, **settings):
    """A function that runs a file, and gives the state of each of its tests."""
    plain = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    repo.ask({"witness": "true"}, env=plain | (env or {}))
    workspace, options = Workspace(repo.root), Options(lambda _: None, 1, environment())
    with (
        Sandbox([repo.root], repo.root.with_name("tmp")).entered(),
        open_session(workspace.discovery, options) as session,
        closing(Warm(**settings)) as warm,
    ):
        shell = session.shell("c1", workspace.cycle("c1").scaffold)

        def run(path, **job_settings):
            runner, job = session.task(shell, path)
            task = FileTask(runner, job._replace(warm=warm, **job_settings))
            tested = Batcher(shell.masks, 1, options.progress).run([task])[path]
            return "unbuilt" if tested.report.unbuilt else [t.record.status for t in tested.tests.tests]  # fmt: skip

        yield run


def starts(repo):
    return len(set(repo.read("parents").split()))


def rewrite(repo, path, text):
    """With the time that it had, by which Python's own cache would go."""
    before = (repo.root / path).stat()
    repo.write({path: text})
    os.utime(repo.root / path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_each_run_has_the_code_as_it_stands_and_nothing_of_an_earlier_run(repo):
    test = f"""{NOTE}import a, sys, tempfile
def test_value(where):
    assert (a.N, where) == (1, os.path.dirname(os.environ['XTASK_FILE'])[-1])
def test_fresh():
    assert not (os.listdir(tempfile.gettempdir()) or hasattr(sys, 'seen') or os.read(0, 1))
    sys.seen = tempfile.mkdtemp()
"""
    fixture = "import a, pytest\n@pytest.fixture\ndef where(): return '{}'\n"
    repo.write({"a.py": "N = 1", "x/test_a.py": test, "y/test_b.py": test})
    repo.write({f"{folder}/conftest.py": fixture.format(folder) for folder in "xy"})
    with runs(repo) as run:
        assert run("x/test_a.py") == run("y/test_b.py") == ["pass", "pass"]
        rewrite(repo, "a.py", "N = 2")
        assert run("x/test_a.py") == ["fail", "pass"]
        rewrite(repo, "x/test_a.py", test.replace("(1,", "(2,"))
        assert run("x/test_a.py") == ["pass", "pass"]
        rewrite(repo, "a.py", "N = (")
        assert run("x/test_a.py") == "unbuilt"
    assert starts(repo) == 1


def test_a_source_is_compiled_once(repo):
    hook = "import sys\nsys.addaudithook(lambda event, args: event == 'compile' and isinstance(args[0], bytes) and open('compiled', 'a').write(f'{args[1]}\\n'))"
    repo.write({"conftest.py": hook, "a.py": "N = 1", "test_a.py": "import a\ndef test_a(): assert a.N"})  # fmt: skip
    with runs(repo) as run:
        assert run("test_a.py") == run("test_a.py") == ["pass"]
    assert [repo.read("compiled").count(name) for name in ("/a.py", "/test_a.py")] == [1, 1]


@pytest.mark.parametrize("cause", ["plugin", "setup"])
def test_pytest_starts_anew_where_it_could_keep_old_code(repo, cause):
    repo.write({"a.py": "N = 1", "test_a.py": f"{NOTE}import a\ndef test_a(): assert a.N == 1"})
    env = {"PYTEST_ADDOPTS": "-p a"} if cause == "plugin" else {}
    with runs(repo, env, has_setup=cause == "setup") as run:
        assert run("test_a.py") == ["pass"]
        rewrite(repo, "a.py", "N = 2")
        assert run("test_a.py") == ["fail"]
    assert starts(repo) == 2


def test_no_process_outlives_its_run(repo):
    test = f"""{NOTE}import subprocess
def test_a():
    child = subprocess.Popen(['sleep', '200'], start_new_session=os.path.exists('pid'))
    open('pid', 'w').write(str(child.pid))
"""
    with runs(repo.write({"test_a.py": test})) as run:
        for _ in ("in its group", "outside it"):
            assert run("test_a.py") == ["pass"]
            assert not is_running(repo.read("pid"))
    assert starts(repo) == 1


def test_only_an_assertion_of_a_test_ends_a_run_early(repo):
    bodies = ["a.guard()", "1 / 0", "pass", "assert 0", "pass", "pass"]
    tests = "".join(f"def test_{n}(): {body}\n" for n, body in enumerate(bodies))
    repo.write({"a.py": "def guard(): assert 0", "test_a.py": f"import a\n{tests}"})
    only = frozenset(f"test_{n}" for n in range(6))
    with runs(repo) as run:
        assert run("test_a.py", only=only, shortcuts=Shortcuts(only, True))[3:] == [
            "fail",
            "pass",
            "not-run",
        ]
        assert run("test_a.py", only=only)[3:] == ["fail", "pass", "pass"]


def test_a_test_can_start_a_pytest_of_its_own(repo):
    test = "import pytest\ndef test_a(): assert pytest.main(['inner.py']) == 0"
    with runs(repo.write({"test_a.py": test, "inner.py": "def test_b(): pass"})) as run:
        assert run("test_a.py") == ["pass"]


def test_a_run_has_every_fixture_of_pytest_and_of_a_plugin_that_is_an_object(repo):
    plugin = """
import pytest
class Session:
    @pytest.fixture
    def answer(self): return 42
def pytest_configure(config): config.pluginmanager.register(Session())
"""
    test = """
def test_a(answer, cache, tmpdir, tmp_path, capsys, caplog, monkeypatch, pytestconfig, recwarn):
    cache.set("sample/key", answer)
    assert cache.get("sample/key", 0) == 42
"""
    with runs(repo.write({"conftest.py": plugin, "test_a.py": test})) as run:
        assert run("test_a.py") == ["pass"]
