import json
import re

import pytest

import reprlab
from tests.pipeline.workspace import CHAIN, ROOT, stages_run


def test_stages_give_what_the_python_interface_gives(finished):
    corpus = reprlab.read_corpus(finished.path / "themes.csv", label="label")
    prior = reprlab.fit("ppmi_svd", corpus, hidden=4)
    expected = reprlab.evaluate(reprlab.fit("docnadee", corpus, prior=prior, hidden=8, epochs=2), corpus)
    stored = json.loads((finished.path / "results/nade/metrics.json").read_text())
    assert stored["test"] == pytest.approx(expected["test"], rel=1e-4)
    row = next(row for row in finished.leaderboard() if row["run"] == "nade")
    assert list(row)[:4] == ["run", "corpus", "model", "seed"]
    assert float(row["test_perplexity"]) == stored["test"]["perplexity"]


def test_a_second_run_does_nothing(workspace):
    assert workspace.repro() == set()
    assert len(workspace.mlflow_runs()) == 3
    assert "test.ir_precision" in workspace.run("dvc", "metrics", "show")
    workspace.run("dvc", "plots", "show")
    assert "retrieval on test" in (workspace.path / "dvc_plots/index.html").read_text()


@pytest.mark.drill
def test_an_option_reruns_its_dependents_and_changing_it_back_restores_them(workspace):
    before = workspace.hashes()
    workspace.edit("params.yaml", "hidden: 4", "hidden: 3")
    assert workspace.repro() == {
        "train_cooccurrence@ppmi",
        "topics_cooccurrence@ppmi",
        "evaluate_cooccurrence@ppmi",
        "train_derived@nade",
        "topics_derived@nade",
        "evaluate_derived@nade",
        "report",
        "route",
    }
    workspace.edit("params.yaml", "hidden: 3", "hidden: 4")
    assert workspace.repro() <= {"report", "route"}
    assert workspace.hashes() == before
    assert len(workspace.mlflow_runs()) == 5


@pytest.mark.drill
def test_editing_a_model_reruns_only_that_model_and_marks_the_tree_dirty(workspace):
    workspace.copy_code()
    tags = workspace.run("python", "-c", "from pipeline.tracking.provenance import tags; print(tags())")
    assert "'reprlab.git_dirty': 'false'" in tags
    workspace.edit("reprlab/models/nade/docnade.py", "# Cuts per", "# The cuts per")
    workspace.edit("reprlab/models/base.py", "What every model is", "What a model is")
    workspace.edit("reprlab/models/baselines/unigram.py", "+ self.options.smoothing", "+ 2.0")
    assert workspace.repro() == {"train@unigram", "topics@unigram", "evaluate@unigram", "report", "route"}
    old, new = (run.data.tags for run in workspace.mlflow_runs() if run.info.run_name.startswith("unigram"))
    assert new["reprlab.git_dirty"] == "true"
    assert old["reprlab.code_hash"] != new["reprlab.code_hash"]


@pytest.mark.drill
def test_editing_the_topic_readout_or_the_classifier_retrains_no_model(workspace):
    workspace.copy_code()
    workspace.edit("reprlab/topics/group.py", "NAME_PARTS = 3", "NAME_PARTS = 2")
    workspace.edit("reprlab/routing/linear.py", "USUAL = 100", "USUAL = 10")
    stages = workspace.repro()
    assert {"topics_derived@nade", "evaluate@unigram"} <= stages
    assert not any(stage.startswith("train") for stage in stages)


@pytest.mark.drill
def test_the_docs_model_and_task_work_as_one_file_each(workspace):
    model, task = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)
    workspace.copy_code()
    (workspace.path / "reprlab/models/projection.py").write_text(model)
    (workspace.path / "reprlab/evaluation/tasks/sparsity.py").write_text(task)
    workspace.change_params(runs=CHAIN["runs"] | {"random": {"model": "projection", "corpus": "themes"}})
    output = workspace.run("reprlab", "repro")
    assert {stage for stage in stages_run(output) if stage.startswith("train")} == {"train@random"}
    found = workspace.standings()["unigram"]["figures"]["sparsity"]
    assert 0.5 < found["low"] < found["test"] < found["high"] and found["standing"] == "best"
    assert "Sparsity" in workspace.run("reprlab", "leaderboard")
    assert "cells that are 0" in (workspace.path / "reports/index.html").read_text()
    logged = [run for run in workspace.mlflow_runs() if run.info.run_name == "unigram"][-1]
    assert logged.data.metrics["test_sparsity"] == pytest.approx(found["test"])


def test_editing_a_helper_of_the_users_model_retrains_it_unless_only_a_comment_changes(workspace):
    (workspace.path / "helper.py").write_text("FACTOR = 2")
    (workspace.path / "mine.py").write_text(
        "import helper\nfrom reprlab.models.baselines.tfidf import Tfidf\nclass Mine(Tfidf): pass"
    )
    workspace.change_params(runs=CHAIN["runs"] | {"mine": {"model": "mine.py:Mine", "corpus": "themes"}})

    def plan_after(helper):
        (workspace.path / "helper.py").write_text(helper)
        workspace.run("reprlab", "stage", "plan")
        return (workspace.path / "artifacts/plans/train/mine.json").read_text()

    assert plan_after("FACTOR = 2") == plan_after("FACTOR = 2  # twice") != plan_after("FACTOR = 3")


@pytest.mark.parametrize("flags", [[], pytest.param(["--temp"], marks=pytest.mark.drill)])
def test_an_experiment_overrides_an_option(workspace, flags):
    workspace.commit()
    output = workspace.run("dvc", "exp", "run", *flags, "-S", "+runs.unigram.smoothing=5")
    assert "train_derived@nade" not in stages_run(output)
    assert workspace.mlflow_runs()[-1].data.params["smoothing"] == "5.0"


def test_a_mistake_stops_the_run_before_any_training(workspace):
    workspace.edit("params.yaml", "hidden: 8", "hiden: 8")
    output = workspace.run("dvc", "repro", succeeds=False)
    assert "derived_runs.nade.hiden: unknown key. Did you mean 'hidden'?" in output
    assert stages_run(output) == set()
    assert "Traceback" not in output
