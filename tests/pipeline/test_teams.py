"""A shared S3 remote, a remote MLflow server, and Dask workers."""

import pytest

from tests.pipeline import servers
from tests.pipeline.workspace import CHAIN, eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    if not servers.WEED:
        pytest.skip("needs SeaweedFS's `weed`")
    with servers.s3_server(tmp_path_factory.mktemp("s3")) as url:
        yield url


def use_remote(workspace, url, folder):
    workspace.environment |= servers.S3_KEYS
    workspace.run("dvc", "remote", "add", "--default", "team", f"s3://team/{folder}")
    workspace.run("dvc", "remote", "modify", "team", "endpointurl", url)


def test_after_a_pull_a_clone_trains_nothing_and_a_dead_server_catches_up(workspace, s3, tmp_path):
    use_remote(workspace, s3, "pull")
    workspace.run("dvc", "push")
    workspace.commit()
    clone, (port,) = workspace.clone(tmp_path / "clone"), servers.free_ports(1)
    clone.environment = servers.S3_KEYS | {"MLFLOW_TRACKING_URI": f"http://{servers.HOST}:{port}"}
    clone.run("dvc", "pull")
    output = clone.run("dvc", "repro")
    assert "does not answer" in output and "stage train" not in output
    assert clone.hashes() == workspace.hashes() and (clone.path / "reports/index.html").exists()
    with servers.mlflow_server(tmp_path / "mlflow", port):
        assert clone.repro() == set()
        runs = clone.mlflow_runs()
        assert [run.info.status for run in runs] == ["FINISHED"] * 3
        assert "model" in {file.path for file in clone.mlflow().list_artifacts(runs[0].info.run_id)}


def test_two_workers_give_a_serial_runs_models_though_one_is_killed(finished, s3, tmp_path):
    clone, (port,) = finished.clone(tmp_path / "clone"), servers.free_ports(1)
    use_remote(clone, s3, "dask")
    clone.change_params(
        **CHAIN,
        sweep={"metric": "perplexity", "trials": 2, "parallel": 2, "spaces": {"nade": {"hidden": [4]}}},
    )
    folders, address = [tmp_path / "first", tmp_path / "second"], f"tcp://{servers.HOST}:{port}"
    with (
        servers.dask_scheduler(tmp_path / "scheduler", port),
        servers.dask_worker(folders[0], port, **servers.S3_KEYS) as first,
        servers.dask_worker(folders[1], port, **servers.S3_KEYS) as second,
    ):
        with clone.running("reprlab", "run", "--dask", address) as flow:
            busy = eventually(lambda: [f for f in folders if any(f.glob("**/artifacts/corpora"))])[0]
            (first if busy == folders[0] else second).stdin.close()
            assert flow.wait(500) == 0, clone.path.with_suffix(".log").read_text()
        assert "trial 1: {'hidden': 4}" in clone.run("reprlab", "sweep", "--dask", address)
    assert clone.hashes("artifacts/models", "results") == finished.hashes("artifacts/models", "results")
    # The driver restored each model from the run cache, and trained none.
    assert len(clone.mlflow_runs()) == 6 and not (clone.path / ".reprlab/training").exists()
