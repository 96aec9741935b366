"""Champions in a real registry."""

from functools import partial

import pytest

from benchmarks import weeks
from tests.evaluation.test_contest import frame
from tests.pipeline.workspace import Workspace
from tests.samples import themed_rows, write_csv


@pytest.mark.drill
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


@pytest.mark.drill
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
    run, new = partial(desk.run, "reprlab"), [frame(800, seed) for seed in range(1, 9)]
    played = list(
        weeks.play(
            desk.path, run, new, frame(2000, 9), scrambled=4, precision=0.8, night=lambda week: "repro"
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


def test_a_champion_that_has_failed_is_replaced_without_a_contest(desk):
    run = {"model": "lsa", "corpus": "themes", "hidden": 4}
    blind = {"model": "docnade", "corpus": "themes", "hidden": 1, "epochs": 1, "learning_rate": 1e-9}
    desk.change_params(runs={"lsa": run, "blind": blind}, promotion=None)
    assert "blind has failed" in desk.run("reprlab", "repro")
    client, failed = desk.mlflow(), next(r.info for r in desk.mlflow_runs() if r.info.run_name == "blind")
    client.create_registered_model("themes.topics")
    version = client.create_model_version("themes.topics", f"{failed.artifact_uri}/model", failed.run_id)
    client.set_registered_model_alias("themes.topics", "champion", version.version)
    desk.change_params(promotion={"jobs": ["topics"]})
    assert "lsa is the new champion, as version 2. Version 1 has failed" in desk.run("reprlab", "repro")
