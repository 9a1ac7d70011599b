"""What `adopt` writes, and the action's own commands, run one by one as a runner would."""

import shutil
import subprocess

import github
import pytest
import yaml
from branches import Branch
from keys import DEFAULTS
from support import PROJECT, Repo, environment

WORKFLOW = ".github/workflows/xtask.yml"
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
PYTEST = {"tests/test_a.py": ""}
PIP = ".venv/bin/python -m pip install"


def adopted(repo, **settings):
    result = repo.run("adopt", "--json", **settings)
    return result, yaml.safe_load(repo.read(WORKFLOW))["jobs"]


def test_adopt_shows_what_it_wrote_and_overwrites_nothing(repo):
    repo.commit()
    repo.git("branch", "-m", "on")
    shown = repo.run("adopt").out
    assert all(
        line in shown for path in (DEFAULTS, WORKFLOW) for line in repo.read(path).split("\n")
    )
    policy = repo.read(DEFAULTS).replace("# accounts", "accounts")
    assert yaml.safe_load(policy) == {
        "trunk": "on",
        "sponsors": ["Human"],
        "accounts": {"Human": ["your-login"]},
    }
    before = repo.write({DEFAULTS: "timeout: 9\n", WORKFLOW: "jobs: {}\n"}).snapshot(".")
    result, _ = adopted(repo)
    assert (repo.snapshot("."), result.json["written"]) == (before, [])
    assert "until you add `trunk: 'on'`" in result.err


def test_adopt_warns_of_a_policy_that_git_ignores(repo):
    repo.write({".gitignore": "docs/\n"}).commit()
    assert f"{DEFAULTS}: Git ignores this" in repo.run("adopt").err


def test_adopt_keeps_the_seats_that_older_cycles_have_by_default(repo):
    repo.ask({"manual": True}).playback()
    repo.sign("q1")
    repo.commit()
    repo.run("adopt")
    assert repo.status().seats == {"q1": ["approved", "pending"]}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"web app/pnpm-lock.yaml": "", "fixtures/a/yarn.lock": ""}, "(cd './web app' && corepack enable && pnpm install --frozen-lockfile)"),
        ({"package.json": "{}", "package-lock.json": "", "pyproject.toml": "[tool.a]"}, "npm ci"),
        ({"package.json": "{}", "pnpm-lock.yaml": "lockfileVersion: '9.0'"}, "npm install --global pnpm@9 && pnpm install --frozen-lockfile"),
        ({"package-lock.json": "", "playwright.config.ts": ""}, "npm ci && npx playwright install --with-deps"),
        ({"Cargo.lock": ""}, "cargo fetch --locked"),
        (PYTEST | {"pyproject.toml": "[tool.ruff]", "requirements-dev.txt": "", "requirements-docs.txt": ""}, f"{PIP} -r requirements-dev.txt pytest"),
        (PYTEST | {"pyproject.toml": "[project.optional-dependencies]\ntests = []\ndev = []"}, f"{PIP} -e '.[tests]' pytest"),
        (PYTEST | {"pyproject.toml": "[dependency-groups]\ntest = []", "uv.lock": ""}, "pipx run uv sync --locked --group test"),
        ({"api/tests/test_a.py": "", "api/uv.lock": "", "pyproject.toml": "[tool.a]"}, "(cd ./api && pipx run uv sync --locked)"),
        ({"api/tests/test_a.py": "", "api/pyproject.toml": "[project]", "uv.lock": ""}, "pipx run uv sync --locked"),
        (PYTEST | {"pyproject.toml": "project = 1\ndependency-groups = 2"}, f"{PIP} -e . pytest"),
    ],
)  # fmt: skip
def test_the_workflow_installs_from_the_projects_own_files(repo, files, command):
    repo.write(files).commit()
    install = adopted(repo)[1]["check"]["steps"][-1]["with"]["install"]
    assert install.replace("python3 -m venv .venv\n", "") == f"{command}\n"


def test_the_workflow_takes_the_go_of_the_outermost_module(repo):
    repo.write({"api/a/go.mod": "", "tool/go.mod": ""}).commit()
    steps = adopted(repo)[1]["check"]["steps"]
    assert {"go-version-file": "tool/go.mod"} in [step.get("with") for step in steps]


def test_the_action_is_that_of_the_xtask_which_wrote_it(repo, tmp_path):
    source = '{"url": "https://me:secret@example.invalid/sample/xtask.git", "vcs_info": {"commit_id": "abc"}}'
    metadata = {"METADATA": "Name: xtask\nVersion: 9\n", "direct_url.json": source}
    Repo(tmp_path / "site/xtask-9.dist-info").write(metadata)
    repo.commit()
    _, jobs = adopted(repo, env={"PYTHONPATH": tmp_path / "site"}, umask=0o22)
    assert {job["steps"][-1]["uses"] for job in jobs.values()} == {"sample/xtask@abc"}


def test_only_the_job_that_runs_no_code_of_the_branch_can_write(repo):
    repo.commit()
    _, jobs = adopted(repo)
    assert yaml.safe_load(repo.read(WORKFLOW))["permissions"] == {"contents": "read"}
    assert "permissions" not in jobs["check"]
    assert jobs["check"]["steps"][0]["with"]["persist-credentials"] is False
    with_the_token = [step for step in ACTION["runs"]["steps"] if "github.token" in str(step)]
    assert [step["name"] for step in with_the_token] == ["Gate"]
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


@pytest.mark.extended
def test_the_workflow_and_the_action_pass_actionlint(repo, conda_bin):
    repo.write(PYTEST | {"package.json": "{}", ".nvmrc": "22"}).commit()
    repo.run("adopt")
    # To actionlint, an action's steps are those of a workflow that takes its inputs.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    repo.write({".github/workflows/steps.yml": yaml.safe_dump(steps, sort_keys=False)})
    uses = adopted(repo)[1]["gate"]["steps"][-1]["uses"]
    repo.edit(WORKFLOW, uses, "./action").write({"action/action.yml": yaml.safe_dump(ACTION)})

    def lint():
        return subprocess.run(conda_bin / "actionlint", cwd=repo.root, capture_output=True).stdout

    assert lint() == b""
    repo.edit(WORKFLOW, "install:", "instal:")
    assert b'"instal" is not defined' in lint()


@pytest.mark.extended
def test_the_steps_of_both_jobs_run(tmp_path, release, conda_bin):
    branch = Branch(tmp_path, "python")
    install = adopted(branch)[1]["check"]["steps"][-1]["with"]["install"]
    branch.edit(DEFAULTS, "# accounts", "accounts").edit(DEFAULTS, "your-login", github.SPONSOR)
    branch.onto_the_trunk().git("update-ref", "refs/remotes/origin/main", "main")
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    branch.write({f"{name}.py": trap for name in ("xtask", "venv", "sitecustomize", "requests")})
    temporary = tmp_path / "runner"
    temporary.mkdir()

    def step(name, **env):
        [found] = (each for each in ACTION["runs"]["steps"] if each.get("name") == name)
        assert found.get("env", {}).keys() <= env.keys()
        folder = temporary if "runner.temp" in found.get("working-directory", "") else branch.root
        runner = {"RUNNER_TEMP": temporary, "GITHUB_ACTION_PATH": release.root}
        argv = [shutil.which("bash"), "-eo", "pipefail", "-c", found["run"]]
        env = environment(**runner, **env, GITHUB_ACTIONS="true", PIP_NO_COMPILE="0")
        return subprocess.run(argv, cwd=folder, env=env).returncode

    trusted = {"TRUSTED": "refs/remotes/origin/main"}
    with github.started() as forge:
        forge.head = branch.commit()
        gate = {**forge.env, **trusted, "NUMBER": "7", "QUEUED": ""}
        assert step("Install xtask", PYTHON=conda_bin / "python3.13") == 0
        assert step("Gate", **gate) == 2
        assert not (tmp_path / "ran").exists()

        branch.git("rm", "-q", "xtask.py", "venv.py", "sitecustomize.py", "requests.py")
        forge.head = branch.code(double="n * 2", idle="n + 1").commit()
        assert step("Install what the tests need", INSTALL=f"{install}touch left-behind") == 0
        assert step("Check", BUDGET="900", **trusted) == 0
        assert step("Gate", **gate) == 1
        assert "**untested**" in forge.card
        forge.review("APPROVED")
        queued = {"NUMBER": "", "QUEUED": f"refs/heads/gh-readonly-queue/main/pr-7-{branch.base}"}
        assert step("Gate", **gate | queued) == 0
