"""A shared S3 remote, a remote MLflow server, and Dask workers."""

from contextlib import ExitStack

import psutil
import pytest

from pipeline.environment import tool
from pipeline.execution.cluster import _work
from tests.pipeline import servers
from tests.pipeline.workspace import ROOT, eventually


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


@pytest.mark.drill
def test_after_a_pull_a_clone_trains_nothing_and_loses_nothing_to_a_dead_server(workspace, s3, tmp_path):
    use_remote(workspace, s3, "pull")
    workspace.run("dvc", "push")
    workspace.commit()
    clone, (port,) = workspace.clone(tmp_path / "clone"), servers.free_ports(1)
    clone.environment = servers.S3_KEYS | {"MLFLOW_TRACKING_URI": f"http://{servers.HOST}:{port}"}
    clone.run("dvc", "pull")
    output = clone.run("dvc", "repro")
    assert "does not answer" in output and "stage train" not in output
    assert clone.hashes() == workspace.hashes() and (clone.path / "reports/index.html").exists()
    del clone.environment["MLFLOW_TRACKING_URI"]
    assert clone.repro() == set() and [run.info.status for run in clone.mlflow_runs()] == ["FINISHED"] * 3


@pytest.fixture
def cluster(tmp_path):
    """Its address, and each worker by its folder."""
    (port,) = servers.free_ports(1)
    with ExitStack() as stack:
        stack.enter_context(servers.dask_scheduler(tmp_path / "scheduler", port))
        workers = {
            folder: stack.enter_context(servers.dask_worker(folder, port, **servers.S3_KEYS))
            for folder in (tmp_path / "first", tmp_path / "second")
        }
        yield f"tcp://{servers.HOST}:{port}", workers


@pytest.mark.drill
def test_two_workers_give_a_serial_runs_models_though_one_is_killed(finished, s3, cluster, tmp_path):
    clone, (address, workers) = finished.clone(tmp_path / "clone"), cluster
    use_remote(clone, s3, "dask")
    clone.change_params(runs={}, derived_runs={})
    with clone.running("reprlab", "run", "--dask", address) as flow:
        busy = eventually(lambda: [folder for folder in workers if any(folder.glob("**/artifacts/corpora"))])[
            0
        ]
        workers[busy].stdin.close()
        printed = flow.stdout.read()
        assert flow.wait() == 0, printed
    folders = ["artifacts/models/ppmi", "results/ppmi"]
    assert clone.hashes(*folders) == finished.hashes(*folders)
    # The driver restored each model from the run cache, and trained none.
    assert len(clone.mlflow_runs()) == 1 and not (clone.path / ".reprlab/training").exists()


@pytest.mark.drill
def test_workers_run_a_sweeps_trials(workspace, s3, cluster):
    use_remote(workspace, s3, "sweep")
    spaces = {"nade": {"hidden": [4]}}
    workspace.change_params(sweep={"metric": "perplexity", "trials": 2, "parallel": 2, "spaces": spaces})
    assert "trial 1: {'hidden': 4}" in workspace.run("reprlab", "sweep", "--dask", cluster[0])
    assert any(file for folder in cluster[1] for file in folder.glob("**/dvc-cache/files"))


def test_the_documented_worker_listens_on_loopback_and_does_not_hold_stages_to_one_thread(tmp_path):
    from distributed import Client

    (port,) = servers.free_ports(1)
    manual = (ROOT / "docs/operations.md").read_text(encoding="utf-8").replace(":8786", f":{port}")
    command = next(line for line in manual.splitlines() if line.startswith("dask worker")).split()
    files = {
        "dvc.yaml": "stages: {show: {cmd: env}}",
        ".dvc/config": f"[core]\nremote = team\n['remote \"team\"']\nurl = {tmp_path / 'remote'}\n",
    }
    with (
        servers.dask_scheduler(tmp_path / "scheduler", port),
        servers.server(tool(*command), tmp_path / "worker") as worker,
        Client(f"tcp://{servers.HOST}:{port}") as client,
    ):
        printed, _ = client.submit(_work, "show", [], files, {}).result(timeout=120)
        family = psutil.Process(worker.pid).children(recursive=True)
        hosts = {c.laddr.ip for p in family for c in p.net_connections() if c.status == psutil.CONN_LISTEN}
    assert (hosts, "DVC_STAGE=show" in printed, "OMP_NUM_THREADS=" in printed) == (
        {servers.HOST},
        True,
        False,
    )
