"""The product as users install it, run from outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from support.cohorts import QUICK_FLAGS
from support.processes import program, site
from support.rest import features_of_a_run

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_an_install_runs_the_same_job(source, tmp_path, study, expected_files):
    uv = program("uv", path=f"{os.environ['PATH']}{os.pathsep}{ROOT / '.tools/bin'}")
    copy, bin_ = tmp_path / "checkout", tmp_path / "venv/bin"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))

    def call(*words):
        subprocess.run(list(map(str, words)), cwd=tmp_path, check=True)

    if source == "wheel":
        call(uv, "build", "--quiet", copy, "--out-dir", "dist")
        [target] = tmp_path.glob("dist/*.whl")
    else:
        git = [
            program("git"),
            "-C",
            copy,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.org",
        ]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy", "--no-gpg-sign"]):
            call(*git, *words)
        target = f"git+{copy.as_uri()}"
    call(uv, "venv", "--quiet", "--python", sys.executable, "venv")
    call(
        uv,
        "pip",
        "install",
        "--quiet",
        "--python",
        bin_ / "python",
        "-c",
        ROOT / "requirements.lock",
        target,
    )
    shutil.rmtree(copy)

    call(bin_ / "elmscreen", "run", study[0], "--labels", study[1], *QUICK_FLAGS, "--out", "out")
    assert (tmp_path / "out/features.csv").read_bytes() == expected_files["features.csv"]
    with site(tmp_path, command=[bin_ / "elmscreen"], workers=1) as running:
        assert features_of_a_run(running.api, *study) == expected_files["features.csv"]
        for page in ("sign-in", "static/site.css", "static/plotly.min.js"):
            assert httpx.get(f"{running.url}/{page}", trust_env=False).status_code == 200
