"""The manual is true: its tables come from the code, and its examples run as written."""

import re
import subprocess

import manual
import pytest
from branches import Branch
from support import CARGO_TOML, PROJECT, Repo, environment

PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(manual.MANUAL.glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (PROJECT / page).read_text(), re.S | re.M)


def shell(repo, script):
    done = subprocess.run(
        ["bash", "-ec", script], cwd=repo.root, env=environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text()
    assert manual.regenerated(text) == text, "run `make docs`"
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([\w-]+))?\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
        ]


def test_each_generated_table_stands_on_exactly_one_page():
    text = "".join(page.read_text() for page in PAGES)
    assert sorted(re.findall(r"<!-- generated: (.*) -->", text)) == sorted(manual.PARTS)


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", readme.read_text(), re.M)
    assert sorted(PROJECT / path for path in listed) == sorted(others)


@pytest.mark.extended
def test_the_tutorial_as_written(tmp_path):
    (tmp_path / "settings").write_text("[user]\nname = Sample\nemail = sample@example.invalid\n")
    script = "".join(blocks("docs/method/tutorial.md", "sh"))
    said = shell(Repo(tmp_path), f"export GIT_CONFIG_GLOBAL={tmp_path}/settings\n{script}")
    assert "q-001, pass and proven" in said and said.endswith("The gate is met.\n")


def test_the_manual_stays_short():
    pages = [page.read_text() for page in manual.MANUAL.glob("*.md")]
    assert len(pages) <= 14 and sum(len(page.split()) for page in pages) <= 17_000
    assert (manual.MANUAL / "concepts.md").read_text().count("\n- **") <= 20


def test_the_version_is_the_changelogs(repo):
    [newest, *_] = re.findall(r"^## (.*)", (PROJECT / "CHANGELOG.md").read_text(), re.M)
    assert shell(repo, "xtask --version") == f"xtask {newest}\n"


def test_the_readme_shows_a_real_card(tmp_path):
    branch = Branch(tmp_path).code(double="n * 3", halve="n / 2")
    branch.tested_by(branch.test("doubles", "assert.ok(fee.double(3) > 3);"))
    assert blocks("README.md", "console")[-1] == branch.run("check", code=1).out


def test_the_readme_shows_the_fixtures_own_scaffold_and_page():
    fixture = Repo(PROJECT / "fixtures/limiter", "0001-limiter")
    assert blocks("README.md", "yaml")[0] in fixture.read(fixture.scaffold)
    shown = re.search(
        r"^````markdown\n(.*?)^````$", (PROJECT / "README.md").read_text(), re.S | re.M
    )[1]
    assert all(part in fixture.read(fixture.document) for part in shown.split("…\n"))


def test_the_cargo_shim(repo):
    [alias], [shim] = blocks("docs/method/ci.md", "toml"), blocks("docs/method/ci.md", "rust")
    repo.write(
        {".cargo/config.toml": alias, "xtask/Cargo.toml": CARGO_TOML, "xtask/src/main.rs": shim}
    )
    repo.ask({"witness": "false"}).playback(program=["cargo", "xtask"], code=3)
