"""Sweeps, through the real command."""

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from reprlab.files import read_json
from tests.samples import themed_rows


@pytest.mark.drill
def test_a_sweep_resumes_and_never_depends_on_the_test_split(workspace):
    space = {"learning_rate": {"low": 0.001, "high": 0.3, "log": True}, "hidden": [4, [8, 4]]}
    workspace.change_params(sweep={"metric": "perplexity", "trials": 4, "spaces": {"nade": space}})
    # Rows are drawn by their text, so only a column keeps them in place when the test rows change.
    table = pd.read_csv(workspace.path / "themes.csv")
    table["split"] = np.resize(["train"] * 8 + ["validation", "test"], len(table))
    table.to_csv(workspace.path / "themes.csv", index=False)
    workspace.change_params(runs={})
    workspace.repro()
    workspace.run("reprlab", "sweep", "--trials", "2")
    resumed = workspace.run("reprlab", "sweep")
    assert "trial 1" not in resumed and "trial 3" in resumed
    runs = {run.info.run_name: run for run in workspace.mlflow_runs()}
    trials = [
        run
        for run in runs.values()
        if run.data.tags.get("mlflow.parentRunId") == runs["nade (sweep)"].info.run_id
    ]
    assert len(trials) == 4 and not any(key.startswith("test") for run in trials for key in run.data.metrics)
    best = min(trials, key=lambda run: run.data.metrics.get("validation_perplexity", np.inf))

    weights = workspace.hashes("artifacts/trained")
    tested = table["split"] == "test"
    table.loc[tested, "text"] = [f"{row[1]} novel" for row in themed_rows(300, seed=5)[-tested.sum() :]]
    table.loc[tested, "label"] = "tools"
    table.to_csv(workspace.path / "themes.csv", index=False)
    assert "train_derived@nade" in workspace.repro() and workspace.hashes("artifacts/trained") == weights
    scrambled = workspace.run("reprlab", "sweep", "--write")
    assert "trial 0" in scrambled
    assert scrambled.partition("params.yaml:")[2] == resumed.partition("params.yaml:")[2]
    histories = [
        [read_json(path) for path in sorted(folder.iterdir())]
        for folder in (workspace.path / ".reprlab/sweeps").iterdir()
    ]
    assert len(histories) == 2 and histories[0] == histories[1]
    entry = YAML(typ="safe").load(workspace.path / "params.yaml")["derived_runs"]["nade"]
    # The first trial is the run as it stands, which names no rate.
    assert str(entry.get("learning_rate", 0.01)) == best.data.params["learning_rate"]
