"""Schedules and crashes."""

import os
import signal

import pytest

from benchmarks import drill
from tests.pipeline.servers import HOST, free_ports, listens
from tests.pipeline.workspace import CHAIN, eventually, read_until
from tests.samples import themed_rows, write_csv

pytestmark = pytest.mark.slow


def test_a_schedule_retrains_only_after_the_corpus_has_changed(workspace):
    from prefect.client.orchestration import SyncPrefectClient

    workspace.change_params(cooccurrence_runs={}, derived_runs={}, promotion={})
    write_csv(workspace.path / "themes.csv", themed_rows(241))
    (port,) = free_ports(1)
    workspace.environment = {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    workspace.keep_apart()
    client = SyncPrefectClient(f"http://{HOST}:{port}/api")

    with workspace.running("reprlab", "serve", "--interval", "8", "--port", str(port)) as served:
        first, second = (read_until(served, "publish: ") for _ in range(2))
        assert "Running stage 'train@unigram'" in first and "Running stage 'train" not in second
        artifacts = "".join(str(artifact.data) for artifact in client.read_artifacts())
        assert "| unigram |" in artifacts and "1 rows are new" in artifacts and "new champion" in artifacts
    eventually(lambda: not workspace.processes() and not listens(port))
    assert [run.info.run_name for run in workspace.mlflow_runs()[3:]] == ["unigram"]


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


def test_a_run_that_is_killed_in_training_recovers(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRLAB_OWNER", str(os.getpid()))  # its runs then share one warm process
    assert drill.run(tmp_path, 1, seed=0) == []
