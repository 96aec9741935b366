"""What the tools underneath really do, when a workspace is moved, changed or refused."""

import json
import shutil
import sqlite3
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from filelock import FileLock

from pipeline.execution.schedule import deployment_name
from reprlab.files import read_json
from tests.pipeline.workspace import CHAIN, ROOT, Workspace
from tests.samples import write_csv

pytestmark = pytest.mark.slow


def test_a_new_setting_that_gives_the_same_result_is_published(workspace):
    workspace.change_params(extra_seeds=[1], cooccurrence_runs={}, derived_runs={})
    workspace.repro()
    corpora = {"themes": {"source": "themes.csv", "label": "label", "vocabulary_size": 10000}}
    workspace.change_params(extra_seeds=[1, 2], corpora=corpora)
    workspace.repro()
    (group,) = (run for run in workspace.mlflow_runs() if run.info.run_name == "unigram (seeds)")
    assert group.data.tags["reprlab.seeds"] == "[0, 1, 2]"


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(self.server.status)

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (401, "401"),
        (403, "MLFLOW_TRACKING_TOKEN"),
        (500, "500"),
        ("files", "file"),
        ("old", "mlflow db upgrade"),
    ],
)
def test_the_report_is_written_whatever_mlflow_says(workspace, tmp_path, fault, cause):
    (workspace.path / "reports/index.html").unlink()
    with HTTPServer(("127.0.0.1", 0), Refusing) as server, ExitStack() as stack:
        server.status = fault
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        if fault == "old":
            with closing(sqlite3.connect(workspace.path / "mlflow.db")) as store, store:
                store.execute("update alembic_version set version_num = '97727af70f4d'")
        else:
            address = (
                (tmp_path / "mlruns").as_uri()
                if fault == "files"
                else f"http://127.0.0.1:{server.server_port}"
            )
            workspace.environment["MLFLOW_TRACKING_URI"] = address
        printed = workspace.run("reprlab", "stage", "publish")
    assert cause in printed.partition("Warning: ")[2] and "Traceback" not in printed
    assert (workspace.path / "reports/index.html").exists()


def test_a_second_training_of_one_run_leaves_the_firsts_checkpoints_alone(workspace):
    folder = (
        workspace.path
        / ".reprlab/training"
        / read_json(workspace.path / "artifacts/lineage/nade.json")["fingerprint"]
    )
    folder.mkdir(parents=True)
    (folder / "phase1").write_text("the first one's")
    before = workspace.hashes("artifacts/models")
    with FileLock(folder.with_suffix(".lock")):
        workspace.run("reprlab", "stage", "train", "nade")
    assert (folder / "phase1").read_text() == "the first one's" and workspace.hashes(
        "artifacts/models"
    ) == before


def test_a_name_that_dvc_cannot_override_and_a_size_that_cannot_fit_are_met_at_the_start(workspace):
    workspace.change_params(runs={"20ng": CHAIN["runs"]["unigram"]})
    assert "cannot reach 20ng" in workspace.run("reprlab", "stage", "plan")
    workspace.edit("params.yaml", "hidden: 8", "hidden: 1000000000")
    assert "derived_runs.nade.hidden: " in workspace.run("reprlab", "stage", "plan", succeeds=False)


def test_a_corpus_that_is_copied_in_reaches_a_clone(tmp_path):
    outside, source = Workspace(tmp_path), write_csv(tmp_path / "train.csv")
    assert "--copy" in outside.run("reprlab", "init", "loose", "--corpus", "train.csv")
    outside.run("reprlab", "init", "work", "--corpus", "train.csv", "--copy")
    work = Workspace(tmp_path / "work")
    work.run("dvc", "remote", "add", "--default", "team", str(tmp_path / "remote"))
    work.run("dvc", "push", "data/train.csv")
    work.start_git()
    text, clone = source.read_bytes(), work.clone(tmp_path / "far/clone")
    source.unlink()
    clone.run("dvc", "pull", "data/train.csv")
    assert (clone.path / "data/train.csv").read_bytes() == text and clone.run(
        "reprlab", "stage", "plan"
    ) == ""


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
