"""The product as users get it: installed outside the checkout."""

import subprocess
import sys

import pytest
from support import CARGO_TOML, environment

pytestmark = pytest.mark.extended


def call(*argv):
    done = subprocess.run(argv, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_installed_it_runs_beside_a_rust_xtask_crate(limiter, release, conda_bin, tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", release.root)
    python, [package] = conda_bin / "python3.13", (tmp_path / "dist").glob("*.whl")
    call(python, "-m", "venv", "--without-pip", tmp_path / "venv")
    installed = tmp_path / "venv/bin"
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        installed / "python",
        "install",
        "-q",
        "--no-compile",
        package,
    )
    limiter.write({"xtask/Cargo.toml": CARGO_TOML, "xtask/src/main.rs": "fn main() {}"})
    committed = limiter.snapshot()
    (limiter.root / limiter.document).unlink()
    limiter.playback(program=[installed / "python", "-m", "xtask"])
    assert limiter.snapshot() == committed
    limiter.run("report", "--output", "report.html", program=[installed / "xtask"])
