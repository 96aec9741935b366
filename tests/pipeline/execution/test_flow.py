"""The Prefect flow: its bytes, its curves, and its crashes."""

import os
import signal

import pytest

from benchmarks import drill
from tests.pipeline.workspace import CHAIN, TINY, eventually, read_until


@pytest.mark.drill
def test_curves_arrive_during_training_and_ending_the_flow_leaves_nothing_running(workspace):
    endless = CHAIN["derived_runs"]["nade"] | {"epochs": 10**7, "batch_size": 1, "patience": None}
    workspace.change_params(derived_runs={"endless": endless})
    workspace.keep_apart()

    def curve():
        runs = [run for run in workspace.mlflow_runs() if run.info.run_name == "endless"]
        return runs and runs[0].info.status == "RUNNING" and "train_loss" in runs[0].data.metrics

    with workspace.running("reprlab", "run") as flow:
        read_until(flow, "Running stage 'train_derived@endless'")
        eventually(curve)
        flow.send_signal(signal.SIGKILL)
        assert flow.communicate() and flow.returncode != 0
    eventually(lambda: not workspace.processes())


@pytest.mark.drill
def test_a_run_that_is_killed_in_training_recovers(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRLAB_OWNER", str(os.getpid()))  # its runs then share one warm process
    assert drill.run(tmp_path, 1, seed=0) == []


@pytest.mark.drill
def test_the_flow_gives_a_fresh_clone_the_same_bytes_though_another_run_diverges(finished, tmp_path):
    clone = finished.clone(tmp_path / "clone")
    clone.change_params(runs=CHAIN["runs"] | {"wild": {"model": "docnade", **TINY, "learning_rate": 1e30}})
    assert "Lower learning_rate" in clone.run("reprlab", "run", "--jobs", "2", succeeds=False)
    folders = ("artifacts/corpora", "artifacts/models", "artifacts/lineage", "results")
    assert clone.hashes(*folders) == finished.hashes(*folders)
    assert clone.leaderboard() == finished.leaderboard()
    assert [run.info.status for run in clone.mlflow_runs() if run.info.run_name != "wild"] == ["FINISHED"] * 3
