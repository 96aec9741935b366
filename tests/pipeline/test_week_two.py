"""Corrections go in, a better champion comes out, and the commands answer all the while."""

import json
import shutil
from functools import partial

import pandas as pd
import pytest

from benchmarks import weeks
from tests.pipeline.workspace import CHAIN, ROOT, Workspace, read_until
from tests.routing.test_contest import frame
from tests.samples import themed_rows, write_csv

pytestmark = pytest.mark.slow


def test_eight_weeks_raise_the_champion_and_a_rollback_and_gc_keep_it(tmp_path):
    desk = Workspace.create(
        tmp_path / "desk",
        corpora={"tickets": {"source": "tickets.csv", "label": "label", "corrections": "corrections"}},
        runs={"words": {"model": "tfidf", "corpus": "tickets"}},
        promotion={"jobs": ["routing"]},
        evaluation={"skip": ["search", "few_labels", "clustering", "pictures"]},
    )
    (desk.path / "corrections").mkdir()
    frame(400, 0).to_csv(desk.path / "tickets.csv", index=False)
    run, new = partial(desk.run, "reprlab"), [frame(400, seed) for seed in range(1, 9)]
    played = list(
        weeks.play(
            desk.path, run, new, frame(2000, 9), scrambled=4, precision=0.7, night=lambda week: "repro"
        )
    )
    assert weeks.faults(played, 4) == [] and "no drift" in played[1]["news"]["data"][-1]
    assert f"{played[1]['typed']} rows are new" in played[1]["news"]["data"][0]
    client = desk.mlflow()
    last = client.get_model_version_by_alias("tickets", "champion")
    assert "neither has learned from" in last.description and {"test_f1_macro", "reprlab.data_hash"} <= set(
        last.tags
    )

    client.set_registered_model_alias("tickets", "champion", "1")
    assert "version 1 stays the champion" in run("repro")
    assert str(client.get_model_version_by_alias("tickets", "champion").version) == "1"

    before, scores = weeks.megabytes(desk.path), [own.data.metrics for own in desk.mlflow_runs()]
    assert "Nothing was removed" in run("gc") and weeks.megabytes(desk.path) > 0.98 * before
    assert "Freed" in run("gc", "--yes") and [own.data.metrics for own in desk.mlflow_runs()] == scores
    assert weeks.megabytes(desk.path) < 0.7 * before and desk.repro() == set()
    assert "class" in run("predict", f"models:/tickets/{last.version}", "../new.csv")


def test_best_answers_while_a_retrain_is_under_way_and_after_it_was_killed(workspace):
    def answers():
        commands = (("predict", "best", "new.txt"), ("search", "best", "apple"), ("topics", "nade"))
        return [workspace.run("reprlab", *command) for command in commands]

    (workspace.path / "new.txt").write_text("apple pear\nzebra")
    before, endless = answers(), CHAIN["derived_runs"]["nade"] | {"epochs": 10**7, "patience": None}
    write_csv(workspace.path / "themes.csv", themed_rows(300, seed=3))
    workspace.change_params(
        derived_runs={"nade": endless, "later": CHAIN["derived_runs"]["nade"] | {"prior": "nade"}}
    )
    with workspace.running("reprlab", "repro") as process:
        workspace.forks = True
        read_until(process, "Running stage 'train_derived@nade'")
        assert answers() == before
        process.kill()
    shutil.rmtree(workspace.path / "artifacts/corpora")
    assert answers() == before
    assert "has not been trained yet" in workspace.run("reprlab", "topics", "later", succeeds=False)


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
