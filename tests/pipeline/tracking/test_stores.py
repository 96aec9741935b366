"""MLflow's store as people really treat it: renamed, moved, shared, and registered by hand."""

import os

import pytest

from pipeline import environment
from pipeline.tracking import stores
from tests.pipeline.workspace import CHAIN, Workspace

TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"


def test_a_moved_workspace_finds_its_artifacts_also_under_a_renamed_experiment(workspace, tmp_path):
    workspace.change_params(promotion={"metric": "accuracy"})
    workspace.repro()
    workspace.mlflow().rename_experiment(workspace.mlflow_runs()[0].info.experiment_id, "Our desk")
    moved = Workspace(workspace.path.rename(tmp_path / "élse where"))
    assert "apple" in moved.run("reprlab", "search", "models:/themes@champion", "apple")
    client, here = moved.mlflow(), moved.path.as_uri()
    assert all(run.info.artifact_uri.startswith(here) for run in moved.mlflow_runs())
    assert client.get_model_version_download_uri("themes", "1").startswith(here)
    assert client.download_artifacts(moved.mlflow_runs()[0].info.run_id, "lineage.json", str(tmp_path))


def test_gc_spares_a_version_that_was_registered_without_a_run_id(workspace):
    client = workspace.mlflow()
    old = next(run.info.run_id for run in workspace.mlflow_runs() if run.info.run_name == "ppmi")
    client.create_registered_model("mine")
    assert not client.create_model_version("mine", f"runs:/{old}/model").run_id
    workspace.change_params(cooccurrence_runs={}, derived_runs={})
    workspace.repro()
    workspace.run("reprlab", "gc", "--yes")
    assert "apple" in workspace.run("reprlab", "search", "models:/mine/1", "apple", "themes.csv")


@pytest.mark.drill
def test_a_colleagues_runs_in_a_sql_store_stay_current(workspace, tmp_path):
    colleague = workspace.copy(tmp_path / "colleague")
    colleague.environment["MLFLOW_TRACKING_URI"] = f"sqlite:///{workspace.path / 'mlflow.db'}"
    workspace.run("reprlab", "stage", "publish")
    colleague.change_params(runs=CHAIN["runs"], cooccurrence_runs={}, derived_runs={})
    colleague.repro()
    assert {run.data.tags["current"] for run in workspace.mlflow_runs()} == {"true"}


def test_only_transfers_get_minutes_and_the_users_own_limit_stands(monkeypatch):
    monkeypatch.setenv(TIMEOUT, environment.DEFAULTS[TIMEOUT])
    with stores.transferring():
        assert int(os.environ[TIMEOUT]) >= 600
    assert os.environ[TIMEOUT] == environment.DEFAULTS[TIMEOUT]
    monkeypatch.setenv(TIMEOUT, "33")
    with stores.transferring():
        assert os.environ[TIMEOUT] == "33"
