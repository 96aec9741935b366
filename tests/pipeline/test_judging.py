"""Seeds, comparisons, sweeps, replay and promotion, through the real commands."""

import json

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from reprlab.files import read_json
from tests.pipeline.workspace import CHAIN
from tests.samples import themed_rows, write_csv

pytestmark = pytest.mark.slow

OWN_MODEL = """
import numpy as np
from reprlab import Model
from reprlab.options import Options

class Noise(Model):
    options: Options

    def fit(self, data, context):
        self.arrays["table"] = np.random.default_rng(context.seed).standard_normal((self.schema.width, 2))

    def document_vectors(self, items):
        return items.to_sparse(self.schema.width) @ self.arrays["table"]
"""


def test_a_seed_trains_only_itself_and_joins_a_parent_run(workspace):
    (workspace.path / "mine.py").write_text(OWN_MODEL)
    (workspace.path / "topics.txt").write_text("apple pear plum\nzebra tiger otter\n")
    runs = {
        "unigram": CHAIN["runs"]["unigram"] | {"repeat": False},
        "mine": {"model": "mine.py:Noise", "corpus": "themes", "repeat": False},
        "theirs": {"model": "imported_topics", "corpus": "themes", "source": "topics.txt", "repeat": False},
    }
    workspace.change_params(extra_seeds=[1], runs=runs)
    trained = {name for name in workspace.repro() if name.startswith("train") and "_seed@" not in name}
    assert trained == {"train@mine", "train@theirs"}
    rows = [row for row in workspace.leaderboard() if row["run"] == "nade"]
    assert [row["seed"] for row in rows] == ["0", "1"] and len(workspace.leaderboard()) == 7
    values = [float(row["test_perplexity"]) for row in rows]
    logged = {run.info.run_name: run for run in workspace.mlflow_runs()}
    parent = logged["nade (seeds)"]
    assert {logged[name].data.tags["mlflow.parentRunId"] for name in ("nade", "nade.seed1")} == {
        parent.info.run_id
    }
    assert parent.data.metrics["test_perplexity"] == pytest.approx(np.mean(values))
    assert 0 < parent.data.metrics["test_perplexity_std"] == pytest.approx(np.std(values, ddof=1))

    standings = workspace.standings()
    assert 0.5 < standings["nade"]["figures"]["topic_stability"]["test"] <= 1
    assert standings["mine"]["figures"]["ir_precision"]["standing"] == "behind"
    assert standings["theirs"]["ranked_by"] == "topic_quality"
    found = json.loads(workspace.run("reprlab", "compare", "mine", "unigram", "--json"))[0]
    assert found["verdict"] == "unigram is better" and found["low"] < found["difference"] < found["high"] < 0
    assert "Did you mean 'nade'" in workspace.run("reprlab", "compare", "nad", "mine", succeeds=False)


def test_two_tokenisations_of_the_same_rows_share_a_leaderboard_but_no_likelihood(workspace):
    themes = {"source": "themes.csv", "label": "label", "validation_size": 60}  # enough to weigh views on
    runs = {
        "few": {"model": "unigram", "corpus": "few"},
        "fused": {"model": "fusion", "corpus": "few", "views": ["ngrams", "tfidf"]},
    }
    workspace.change_params(
        corpora={"themes": themes, "few": themes | {"vocabulary_size": 12}}, runs=CHAIN["runs"] | runs
    )
    assert "weighed on validation" in workspace.run("dvc", "repro")
    standings = workspace.standings()
    assert {entry["figures"]["accuracy"]["rank"] for entry in standings.values()} == {1, 2, 3, 4, 5}
    assert (
        standings["few"]["figures"]["perplexity"]["best"]
        == "few"
        != standings["unigram"]["figures"]["perplexity"]["best"]
    )
    rows = {
        row["metric"]: row
        for row in json.loads(workspace.run("reprlab", "compare", "few", "unigram", "--json"))
    }
    assert "difference" in rows["ir_precision"] and rows["perplexity"]["verdict"].startswith("not comparable")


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
    assert str(entry.get("learning_rate", 0.005)) == best.data.params["learning_rate"]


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


def test_the_champion_changes_only_when_it_is_beaten_on_todays_data(workspace):
    def champion():
        client = workspace.mlflow()
        return client.get_run(client.get_model_version_by_alias("themes", "champion").run_id).info

    def run(**options):
        return {"nade": {"model": "docnade", "corpus": "themes", "hidden": 8, **options}}

    rule = {"metric": "perplexity"}
    workspace.change_params(
        corpora={"themes": {"source": "themes.csv", "label": "label", "validation_size": 0.3}}
    )
    workspace.change_params(
        promotion=rule, runs=run(epochs=8, learning_rate=0.02), cooccurrence_runs={}, derived_runs={}
    )
    workspace.repro()
    first = champion()
    write_csv(workspace.path / "themes.csv", themed_rows(300))
    workspace.change_params(runs=run(epochs=1))
    assert (
        "version 1 stays the champion" in workspace.run("reprlab", "repro")
        and champion().run_id == first.run_id
    )
    workspace.change_params(runs=run(epochs=60, learning_rate=0.03))
    assert (
        "new champion, as version 2" in workspace.run("reprlab", "repro")
        and champion().run_id != first.run_id
    )
