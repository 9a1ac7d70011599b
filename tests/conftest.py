import compileall
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("histories", "support")

from histories import LANGUAGES, History  # noqa: E402
from support import PROJECT, Repo, environment, tool  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=150,
    # It measures the machine, and not the strategy.
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config):
    """Compiles once what the commands of the tests, which write no bytecode, would each compile."""
    if sys.dont_write_bytecode and not hasattr(config, "workerinput"):
        compileall.compile_dir(PROJECT / "xtask", quiet=1)
        with tempfile.TemporaryDirectory() as folder:
            # pytest rewrites the assertions of its plugins, and caches that apart.
            Repo(folder).write({"test_a.py": "def test_a(): pass"})
            argv = [sys.executable, "-m", "pytest"]
            subprocess.run(argv, cwd=folder, env=environment(), capture_output=True, check=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Go comes from conda, so its row of any table is `extended`."""
    for item in items:
        if item.name.endswith("[go]"):
            item.add_marker("extended")


@pytest.fixture
def repo(tmp_path):
    """A repository with the design of the cycle `c1`, and no git."""
    return Repo(tmp_path / "repo").write({"docs/design/c1/design.md": "# One\n"})


@pytest.fixture
def limiter(tmp_path):
    """A copy of the Rust and Node fixture."""
    return Repo.of_fixture(tmp_path / "limiter")


@pytest.fixture
def conda_bin(request):
    """The folder with a current Node, Python 3.13, nextest and actionlint."""
    assert request.node.get_closest_marker("extended"), "mark this test `extended`"
    return tool("conda/bin")


@pytest.fixture
def release(tmp_path):
    """A git repository with what it takes to install this checkout."""
    copy = Repo(tmp_path / "release")
    for name in ("xtask", "templates"):
        shutil.copytree(PROJECT / name, copy.root / name)
    for name in (
        "pyproject.toml",
        "README.md",
        ".gitignore",
        ".pre-commit-hooks.yaml",
        "action.yml",
    ):
        shutil.copy(PROJECT / name, copy.root)
    copy.commit()
    return copy


@pytest.fixture(params=LANGUAGES)
def history(request, tmp_path):
    """A bug at the base and its fix on top, in each language."""
    return History(tmp_path, request.param)


@pytest.fixture
def node(tmp_path):
    return History(tmp_path, "node")
