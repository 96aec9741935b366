"""Schedules and crashes."""

import os
import signal

import pytest

from benchmarks import drill
from tests.pipeline.servers import HOST, free_ports, listens
from tests.pipeline.workspace import CHAIN, eventually
from tests.samples import themed_rows, write_csv

pytestmark = pytest.mark.slow


def test_a_schedule_retrains_only_after_the_corpus_has_changed(workspace):
    from prefect.client.orchestration import SyncPrefectClient

    workspace.change_params(cooccurrence_runs={}, derived_runs={})
    write_csv(workspace.path / "themes.csv", themed_rows(241))
    (port,) = free_ports(1)
    workspace.environment = {
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_HOME": str(workspace.path.parent / "prefect"),
    }
    client = SyncPrefectClient(f"http://{HOST}:{port}/api")

    def completed():
        runs = sorted(
            (run for run in client.read_flow_runs() if run.state.is_completed()),
            key=lambda run: run.start_time,
        )
        return len(runs) >= 2 and runs

    def trains(run):
        return any(log.flow_run_id == run.id and "stage train" in log.message for log in client.read_logs())

    with workspace.running("reprlab", "serve", "--interval", "8", "--port", str(port)):
        eventually(lambda: listens(port))
        first, second, *_ = eventually(completed)
        assert trains(first) and not trains(second) and first.end_time <= second.start_time
        assert "| unigram |" in client.read_artifacts()[0].data
    eventually(lambda: not workspace.processes() and not listens(port))
    assert [run.info.run_name for run in workspace.mlflow_runs()[3:]] == ["unigram"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_curves_arrive_during_training_and_ending_the_flow_leaves_nothing_running(workspace, how):
    endless = CHAIN["derived_runs"]["nade"] | {"epochs": 10**7, "batch_size": 1, "patience": None}
    workspace.change_params(derived_runs={"endless": endless})

    def curve():
        runs = [run for run in workspace.mlflow_runs() if run.info.run_name == "endless"]
        return runs and runs[0].info.status == "RUNNING" and "train_loss" in runs[0].data.metrics

    with workspace.running("reprlab", "run") as flow:
        eventually(curve)
        flow.send_signal(how)
        assert flow.wait(120) != 0
    eventually(lambda: not workspace.processes(), 30)


def test_a_few_faults_of_the_drill(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRLAB_OWNER", str(os.getpid()))  # its runs then share one warm process
    monkeypatch.setenv("REPRLAB_JOBS", "1")
    assert drill.run(tmp_path, 3, seed=0) == []
