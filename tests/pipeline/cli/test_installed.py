import os
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.pipeline.workspace import ROOT, Workspace
from tests.samples import write_csv


@pytest.mark.drill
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
    # Every run is checked by the plan stage, and a few of each kind are trained.
    workspace.run("reprlab", "stage", "plan")
    field = YAML(typ="safe").load(workspace.path / "params.yaml")
    runs = {name: field["runs"][name] for name in ("ngrams", "hybrid", "docnade")}
    workspace.change_params(
        runs=runs, cooccurrence_runs={}, derived_runs={"fusion": field["derived_runs"]["fusion"]}
    )
    workspace.repro()
    rows = workspace.leaderboard()
    assert len(rows) == 4 and float(rows[0]["test_ir_precision"]) > 0.9
    assert "apple" in workspace.run("reprlab", "search", "best", "apple", "-n", "1")
