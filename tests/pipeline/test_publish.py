import json

import pytest

from reprlab.files import hash_path

pytestmark = pytest.mark.slow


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


def test_a_lost_store_is_rebuilt_from_the_results(workspace):
    (workspace.path / "mlflow.db").unlink()
    assert workspace.repro() == set()
    assert [run.info.status for run in workspace.mlflow_runs()] == ["FINISHED"] * 3
