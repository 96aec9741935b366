"""Runs and experiments that are compared with each other."""

import json
from functools import partial

import pandas as pd
import pytest

from tests.pipeline.workspace import CHAIN, ROOT
from tests.samples import themed_rows, write_csv


@pytest.mark.drill
def test_two_tokenisations_of_the_same_rows_share_a_leaderboard_but_no_likelihood(workspace):
    themes = {"source": "themes.csv", "label": "label", "validation_size": 60}  # enough to weigh views on
    runs = {
        "few": {"model": "unigram", "corpus": "few"},
        "fused": {"model": "fusion", "corpus": "few", "views": ["ngrams", "tfidf"]},
    }
    workspace.change_params(
        corpora={"themes": themes, "few": themes | {"vocabulary_size": 12}}, runs=CHAIN["runs"] | runs
    )
    workspace.run("dvc", "repro")
    assert "weighed on validation" in workspace.run("reprlab", "leaderboard")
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


@pytest.mark.drill
def test_two_experiments_compare_whole_and_gc_keeps_what_they_need(workspace):
    run = partial(workspace.run, "reprlab")
    workspace.commit()
    write_csv(workspace.path / "themes.csv", themed_rows(280))
    workspace.run("dvc", "exp", "run", "--name", "narrow", "-S", "cooccurrence_runs.ppmi.hidden=1")
    run("gc", "--yes")
    found = json.loads(run("compare", "HEAD", "narrow", "--json"))
    assert found["changes"][0] == "ppmi.hidden: 4, then 1" and "themes, train: " in found["changes"][1]
    row = next(own for own in found["runs"] if (own["run"], own["metric"]) == ("ppmi", "ir_precision"))
    scores = pd.read_parquet(workspace.path / "results/ppmi/details/test.parquet")
    old_rows = scores["id"].str[1:].astype(int) < 240
    assert row["verdict"] == "HEAD is better" and row["second"] == pytest.approx(
        scores["ir_precision"][old_rows].mean(), abs=0.01
    )
    assert "ppmi has failed" in run("stage", "publish")
    experiments = [own.info.experiment_id for own in workspace.mlflow_runs()]
    assert len(workspace.mlflow().search_runs(experiments, "tags.dvc_experiments LIKE '%narrow%'")) == 3

    manual = (ROOT / "docs/comparing.md").read_text(encoding="utf-8")
    command = next(line for line in manual.splitlines() if line.startswith("dvc exp show"))
    heading = workspace.run("sh", "-c", f"{command} --csv").splitlines()[0].split(",")
    assert {"cooccurrence_runs.ppmi.hidden", "themes.routing_run"} <= set(heading) and len(heading) < 20

    # Going back brings the freed models back too.
    workspace.run("git", "checkout", "--", ".")
    run("repro", "--accept")
    first = workspace.mlflow_runs()[0]
    assert "apple" in run("search", f"runs:/{first.info.run_id}/model", "apple")
    assert "no model at" in run("search", "models:/themes@champion", "apple", succeeds=False)
