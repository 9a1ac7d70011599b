"""`prove` with generated mutants, beside the tools that only mutate. One worker each."""

import os
import shutil
import subprocess
from pathlib import Path

from benchmark.measure import Command, NotAtHand, run
from support import PROJECT, Repo

# A module of 100 lines in three languages, whose `evict` test is hollow. It is not in this
# repository.
QUOTA = Path(os.environ.get("QUOTA", PROJECT.parent / "shared/quota"))
TOPICS = ("parse", "refuse", "refill", "evict")


def project(bench, name, language):
    if not QUOTA.is_dir():
        raise NotAtHand("set `QUOTA` to the module's folder")
    repo = Repo(bench.folder / name).write({"docs/design/c1.md": "# Quota\n"})
    base = repo.write({".gitignore": "node_modules\n"}).commit()
    shutil.copytree(QUOTA / language, repo.root, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return repo, base


def proof(bench, repo):
    run(bench.xtask(repo, "playback", "c1"))
    return bench.xtask(repo, "prove", "c1", "--jobs", "1")._replace(exits=(1,))


def against_stryker(bench, tests, settings):
    shutil.rmtree(bench.folder / f"quota-{tests}", ignore_errors=True)
    repo, base = project(bench, f"quota-{tests}", "js")
    subprocess.run(["npm", "install", "--silent", "--no-package-lock"], cwd=repo.root, check=True)
    questions = [{"tests": f"{tests}/quota.test.js::{topic} *"} for topic in TOPICS]
    # An `install` is not what is measured, so the copies share one.
    modules = bench.folder / f"modules-{tests}/node_modules"
    shutil.rmtree(modules, ignore_errors=True)
    shutil.copytree(repo.root / "node_modules", modules, symlinks=True)
    install = f"ln -s {modules} node_modules"
    repo.ask(*questions, base=base, mutate={"files": "src"}, install=install)
    return proof(bench, repo), Command(repo.root, ["node_modules/.bin/stryker", "run", settings])


def node(bench):
    return against_stryker(bench, "test", "stryker.tap.json")


def vitest(bench):
    return against_stryker(bench, "vtest", "stryker.vitest.json")


def pytest(bench):
    shutil.rmtree(bench.folder / "quota-py", ignore_errors=True)
    repo, base = project(bench, "quota-py", "py")
    tools = bench.folder / "mutmut"
    subprocess.run([bench.bin / "python", "-m", "venv", tools], check=True)
    subprocess.run(
        [tools / "bin/pip", "install", "-q", "pytest==9.2.0", "mutmut==3.10.*"], check=True
    )
    questions = [{"tests": f"tests/test_quota.py::test_{topic}_*"} for topic in TOPICS]
    repo.ask(*questions, base=base, mutate=True, env={"PATH": f"{tools}/bin:/usr/bin:/bin"})

    def forget():
        shutil.rmtree(repo.root / "mutants", ignore_errors=True)

    mutmut = Command(repo.root, [tools / "bin/mutmut", "run", "--max-children", "1"], forget)
    return proof(bench, repo)._replace(prepare=forget), mutmut
