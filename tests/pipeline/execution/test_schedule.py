"""Schedules and deployments, on a real Prefect server."""

import json
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from pipeline.execution.schedule import deployment_name
from tests.pipeline.servers import HOST, free_ports, listens
from tests.pipeline.workspace import ROOT, Workspace, eventually, read_until
from tests.samples import themed_rows, write_csv


@pytest.mark.drill
def test_prefect_deploys_the_workspaces_folder_from_anywhere_and_a_busy_one_is_skipped(workspace, tmp_path):
    shutil.copyfile(ROOT / "prefect.yaml", workspace.path / "prefect.yaml")
    script = """
import json, os, subprocess
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from pipeline.execution.flow import pipeline
with get_client(sync_client=True) as client:
    client.create_work_pool(WorkPoolCreate(name="reprlab", type="process"))
    command = ["prefect", "--no-prompt", "deploy", "--all", "--prefect-file", "work space/prefect.yaml"]
    subprocess.run(command, check=True, env=os.environ | {"PREFECT_API_URL": str(client.api_url)})
    (found,) = client.read_deployments()
    state = pipeline(**found.parameters, return_state=True)
print(json.dumps([found.parameters["workspace"], found.pull_steps, state.name, found.name]))
"""
    outside = Workspace(tmp_path)
    with FileLock(workspace.path / ".reprlab/flow.lock"):
        printed = outside.run("python", "-c", script)
    folder, steps, state, name = json.loads(
        next(line for line in printed.splitlines() if line.startswith('["'))
    )
    assert (folder, state) == (str(workspace.path), "Cancelled") and str(workspace.path) in str(steps)
    assert name == f"nightly-{deployment_name(workspace.path)}"


def test_workspaces_with_one_folder_name_keep_their_own_schedules():
    names = [deployment_name(Path(folder)) for folder in ("/a/desk", "/b/desk", "/a/2025-tickets")]
    assert len(set(names)) == 3 and names[2].startswith("2025-tickets")


@pytest.mark.drill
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
