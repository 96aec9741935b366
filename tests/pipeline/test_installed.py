import os
import subprocess
import sys

import pytest

from tests.pipeline.workspace import ROOT, Workspace
from tests.samples import write_csv

pytestmark = pytest.mark.slow


def test_a_built_wheel_takes_a_corpus_to_a_leaderboard_without_git(tmp_path):
    site, pip = tmp_path / "site packages", [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, ROOT], check=True)
    subprocess.run([*pip, "install", *offline, "--target", site, *tmp_path.glob("*.whl")], check=True)
    write_csv(tmp_path / "my tickets.csv")
    outside, workspace = Workspace(tmp_path), Workspace(tmp_path / "work space")
    outside.environment = workspace.environment = {
        "PYTHONPATH": str(site),
        "PATH": f"{site / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    outside.forks = workspace.forks = False
    assert str(site) in outside.run(sys.executable, "-c", "import pipeline; print(pipeline.__file__)")
    outside.run("reprlab", "init", "work space", "--corpus", "my tickets.csv", "--label", "label", "--no-git")
    (workspace.path / "pipeline.py").write_text("raise SystemExit('a file of the user shadowed ours')")
    workspace.repro()
    rows = workspace.leaderboard()
    assert len(rows) == 15 and float(rows[0]["test_ir_precision"]) > 0.9
    assert "apple" in workspace.run("reprlab", "search", "tfidf", "apple", "-n", "1")
