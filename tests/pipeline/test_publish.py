import json
import sys

import numpy as np
import pytest

import reprlab
from reprlab.files import hash_path

pytestmark = pytest.mark.slow
TEXTS = ["apple pear", "", "zebra"]


def test_a_run_holds_its_settings_figures_curves_and_lineage(finished):
    client, runs = finished.mlflow(), {run.info.run_name: run for run in finished.mlflow_runs()}
    run = runs["nade"]
    assert client.get_experiment(run.info.experiment_id).name == "themes"
    assert {"model": "docnadee", "hidden": "8", "prior": "ppmi"}.items() <= run.data.params.items()
    stored = json.loads((finished.path / "results/nade/metrics.json").read_text())
    assert run.data.metrics["test_perplexity"] == stored["test"]["perplexity"]
    assert [point.step for point in client.get_metric_history(run.info.run_id, "validation_loss")] == [1, 2]
    tags = run.data.tags
    assert tags["reprlab.prior_run_id"] == runs["ppmi"].info.run_id
    assert tags["mlflow.source.git.commit"] == finished.run("git", "rev-parse", "HEAD").strip()
    assert tags["reprlab.data_hash"] == hash_path(finished.path / "artifacts/corpora/themes")
    artifacts = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert {"top_words.txt", "retrieval.png", "learning.png", "lineage.json"} <= artifacts


def test_a_deleted_run_or_a_lost_store_is_rebuilt_from_the_results(workspace):
    workspace.mlflow().delete_run(workspace.mlflow_runs()[0].info.run_id)
    assert "Logged 1 new" in workspace.run("reprlab", "stage", "publish")
    assert "already has every run" in workspace.run("reprlab", "stage", "publish")
    (workspace.path / "mlflow.db").unlink()
    assert workspace.repro() == set()
    assert [run.info.status for run in workspace.mlflow_runs()] == ["FINISHED"] * 3


def test_a_registered_model_encodes_in_a_new_process_as_the_saved_one_does(workspace, tmp_path):
    run = next(run for run in workspace.mlflow_runs() if run.info.run_name == "nade")
    script = f"""
import mlflow, numpy, pandas
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.register_model("runs:/{run.info.run_id}/model", "themes")
model = mlflow.pyfunc.load_model("models:/themes/1")
import reprlab
assert reprlab.__file__.endswith("code/reprlab/__init__.py")
numpy.save("served.npy", [model.predict(texts) for texts in ({TEXTS}, pandas.DataFrame({{"a": {TEXTS}}}))])
"""
    workspace.run(sys.executable, "-c", script)
    expected = reprlab.load(workspace.path / "artifacts/models/nade").encode(TEXTS)
    np.testing.assert_array_equal(np.load(workspace.path / "served.npy"), [expected, expected])
