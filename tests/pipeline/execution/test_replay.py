"""Rebuilding a run from what MLflow recorded."""

import pytest

from tests.samples import themed_rows, write_csv


@pytest.mark.drill
def test_a_restored_run_is_reproduced_until_its_corpus_changes(workspace):
    for name in ("mlflow.db", "dvc.lock", "artifacts/lineage/nade.json"):
        (workspace.path / name).unlink()
    assert "Stage 'train_derived@nade' is cached" in workspace.run("dvc", "repro")
    run_id = next(run.info.run_id for run in workspace.mlflow_runs() if run.info.run_name == "nade")
    assert "nade matches" in workspace.run("reprlab", "reproduce", run_id)
    write_csv(workspace.path / "themes.csv", themed_rows(260))
    output = workspace.run("reprlab", "reproduce", run_id, succeeds=False)
    assert (
        "themes.csv has other content" in output and "test_perplexity" in output and "the code" not in output
    )
