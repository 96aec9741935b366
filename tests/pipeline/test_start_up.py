"""Forking, looking ahead and the idle shortcut may change the time that a run takes, and nothing else."""

import shutil

import pytest

from pipeline.execution import ahead, cores
from reprlab.files import hash_path, write_json
from stages import paths
from tests.pipeline.workspace import eventually

FOLDERS = ("artifacts/corpora", "artifacts/models", "artifacts/lineage", "results")


@pytest.mark.slow
def test_looking_ahead_without_forking_gives_the_same_bytes_and_leaves_nothing(finished, workspace):
    for name in ("artifacts/models", "artifacts/lineage", "results", ".dvc/cache/runs"):
        shutil.rmtree(workspace.path / name)
    (workspace.path / "dvc.lock").write_text("schema: '2.0'\nstages:\n  plan:\n    cm")
    workspace.forks = False
    workspace.environment = {"REPRLAB_WARM": "0", "REPRLAB_JOBS": "2", "REPRLAB_OWNER": None}
    log = workspace.path.with_suffix(".log")
    with workspace.running("reprlab", "repro") as process:
        eventually(lambda: any(workspace.path.glob(".reprlab/ahead/*/*/.receipt.json")) or process.poll())
        assert process.wait(300) == 0, log.read_text()
    assert "dvc.lock was damaged" in log.read_text()
    assert workspace.hashes(*FOLDERS) == finished.hashes(*FOLDERS)
    eventually(lambda: not workspace.processes() and not any(workspace.path.glob(".reprlab/ahead/*")), 30)

    idle = workspace.run("reprlab", "repro")
    assert "Nothing has changed" in idle and "Running stage" not in idle and "ranks first" in idle
    workspace.forks, workspace.environment = True, {}
    (workspace.path / "results/nade/metrics.json").unlink()
    assert "Nothing has changed" not in workspace.run("reprlab", "repro")
    assert workspace.hashes(*FOLDERS) == finished.hashes(*FOLDERS)


@pytest.mark.parametrize("is_current", [True, False])
def test_outputs_are_taken_over_only_if_their_inputs_still_stand(tmp_path, monkeypatch, is_current):
    monkeypatch.chdir(tmp_path)
    step, plan = ahead.Step(1, "evaluate", paths.Job("run")), paths.plan("evaluate")
    write_json(plan, "then")
    write_json(step.folder / "results/run/metrics.json", {})
    write_json(step.receipt, {"inputs": {str(plan): hash_path(plan)}, "printed": ""})
    write_json(plan, "then" if is_current else "now")
    assert ahead._take_over(step) == (tmp_path / "results/run/metrics.json").exists() == is_current


@pytest.mark.parametrize(
    ("size", "asked", "threads", "side_by_side"),
    [(1, "", 1, 4), (cores.SMALL_CORPUS_BYTES, "", None, 1), (1, "4", 4, 2)],
)
def test_the_corpus_decides_the_threads(tmp_path, monkeypatch, size, asked, threads, side_by_side):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr(cores.costs, "cores", lambda: 8)
    write_json(paths.plan("train", "run"), {"corpus": "c"})
    (paths.CORPORA / "c").mkdir(parents=True)
    (paths.CORPORA / "c/train.tokens.npy").write_bytes(bytes(size))
    assert (cores.threads_for("run"), cores.side_by_side("run")) == (threads, side_by_side)
