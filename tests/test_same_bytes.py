"""One set of bytes, wherever and however a cycle is generated."""

import shutil

import pytest
from support import XTASK, Repo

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
