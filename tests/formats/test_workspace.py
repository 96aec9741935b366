"""A workspace that an earlier release left must open, compare, report, upgrade and rerun."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest

import reprlab
from reprlab.files import read_json
from stages.workspace import WORKSPACE_FORMAT
from tests.formats.make_workspace import HER_NOTE, NOTE, unpack
from tests.pipeline.workspace import ROOT


@pytest.fixture(params=[1, 2])
def released(request, tmp_path):
    return unpack(request.param, tmp_path / "released")


first_release = pytest.mark.parametrize("released", [1], indirect=True)


def figures(workspace):
    return {
        (run, metric, key): value
        for run, entry in workspace.standings().items()
        for metric, found in entry["figures"].items()
        for key, value in found.items()
        if key in ("validation", "test", "spread", "rank", "standing", "gap", "p")
    }


def test_its_results_compare_and_report_as_they_did(released):
    before, runs = figures(released), released.mlflow_runs()
    (row,) = json.loads(released.run("reprlab", "compare", "nade", "unigram", "--metric", "nmi", "--json"))
    assert row["first"] == before["nade", "nmi", "test"] and row["seeds"] == [2, 1]
    released.run("reprlab", "stage", "report")
    assert {key: figures(released)[key] for key in before} == pytest.approx(before)
    assert "is the champion, as version 1" in released.run("reprlab", "stage", "publish")
    assert "ranks first of" in (released.path / "reports/index.html").read_text()
    assert [run.info.run_id for run in released.mlflow_runs()] == [run.info.run_id for run in runs]
    gained = next(run for run in released.mlflow_runs() if run.info.run_name == "nade")
    assert (
        gained.data.tags["family"] == "docnade"
        and gained.inputs.dataset_inputs
        and gained.outputs.model_outputs
    )
    assert {"nade (seeds)", "nade (sweep)", "nade trial 1"} <= {run.info.run_name for run in runs}


def test_its_champion_and_its_sweep_open(released, tmp_path, monkeypatch):
    from pipeline.records import planned_jobs
    from pipeline.tuning.sweep import RunSweep
    from stages.planning.params import parse_params, read_yaml

    client = released.mlflow()
    run = client.get_run(client.get_model_version_by_alias("themes", "champion").run_id).info
    logged = reprlab.load(client.download_artifacts(run.run_id, f"model/data/{run.run_name}", str(tmp_path)))
    saved = reprlab.load(released.path / "artifacts/models" / run.run_name)
    np.testing.assert_array_equal(logged.encode(["apple pear"]), saved.encode(["apple pear"]))
    monkeypatch.chdir(released.path)
    settings = parse_params(read_yaml(released.path / "params.yaml")).sweep
    trials = RunSweep(planned_jobs()["nade"], settings, []).trials(2)
    assert [(trial["state"], trial["changes"]) for trial in trials] == [
        ("complete", {}),
        ("complete", {"hidden": 4}),
    ]


@pytest.mark.drill
def test_the_second_releases_export_outputs_kept_files_and_note_still_serve(tmp_path):
    released = unpack(2, tmp_path / "released")
    exported = runpy.run_path(str(released.path / "portable/model.py"))["Model"]()
    router = reprlab.load(released.path / "artifacts/models/router")
    assert exported.predict(["apple pear"]) == router.predict(["apple pear"])
    with pytest.raises(reprlab.InputError, match="cannot promise"):
        router.predict(["apple pear"], precision=0.8)
    for name, column, *command in (
        ("routed.csv", "predicted_label", "predict", "ppmi", "themes.csv"),
        ("hits.csv", "score", "search", "ppmi", "apple pear"),
        ("topics.csv", "documents", "topics", "themes"),
    ):
        before = pd.read_csv(released.path / name).rename(columns={"cosine": "score"})
        released.run("reprlab", *command, "-o", name)
        after = pd.read_csv(released.path / name)
        assert set(after) >= set(before) and len(after) == len(before)
        same = [
            new == pytest.approx(old, abs=1e-3)
            for new, old in zip(after[column], before[column], strict=True)
        ]
        assert sum(same) > 0.95 * len(same)
    released.run("reprlab", "stage", "publish")
    assert "Audit by ppmi" in (released.path / "reports/index.html").read_text()
    note = next(run for run in released.mlflow_runs() if run.info.run_name == "nade").data.tags[NOTE]
    assert note.endswith(HER_NOTE) and note.count("with seed 0") == note.count("On test: ") == 1


def test_the_third_releases_corrections_champions_and_export_open_whole(tmp_path):
    released = unpack(3, tmp_path / "released")
    (released.path / "texts.txt").write_text("apple pear plum\nzebra tiger otter")
    exported = runpy.run_path(str(released.path / "routing/model.py"))["Model"]()
    assert exported.predict(["apple pear plum"]) == {"label": [["fruit"]]}
    for model in ("best", "ngrams", "models:/themes@champion"):
        printed = released.run("reprlab", "predict", model, "texts.txt", "--precision", "0.8")
        assert printed.index("fruit") < printed.index("animals")
    assert "apple" in released.run("reprlab", "search", "models:/themes.search@champion", "apple")
    assert "zebra" in released.run("reprlab", "topics", "models:/themes.topics@champion")

    def labels():
        corpus = reprlab.Corpus.load(released.path / "artifacts/corpora/themes")
        return {
            id_: names
            for split in corpus.splits.values()
            for id_, names in zip(split.ids, split.labels(), strict=True)
        }

    before, runs = labels(), {run.info.run_id for run in released.mlflow_runs()}
    assert (before["d0"], before["n0"], before["n1"]) == (["animals"], ["tools"], ["animals"])
    released.change_params(extra_seeds=[], cooccurrence_runs={}, derived_runs={}, sweep=None)
    released.run("reprlab", "upgrade")
    assert "stays the champion" in released.run("reprlab", "repro")
    assert labels() == before and runs < {run.info.run_id for run in released.mlflow_runs()}


@first_release
@pytest.mark.drill
def test_it_reruns_before_and_after_an_upgrade_that_keeps_an_edit(released):
    then, old_runs = read_json(released.path / "results/nade/metrics.json"), released.mlflow_runs()
    released.edit("dvc.yaml", "  report:\n", "  mine:\n    cmd: echo hello\n\n  report:\n")
    graph = (released.path / "dvc.yaml").read_text()
    foretold = released.run("reprlab", "upgrade", "--dry-run")
    assert "Will retrain, because the code that trains them has changed: " in foretold
    assert (released.path / "dvc.yaml").read_text() == graph
    assert {"train@unigram", "train_derived@nade", "mine"} <= released.repro()
    now = read_json(released.path / "results/nade/metrics.json")
    # The rows are drawn anew.
    assert now["test"]["perplexity"] == pytest.approx(then["test"]["perplexity"], rel=0.1)
    assert {run.info.run_id for run in old_runs} < {run.info.run_id for run in released.mlflow_runs()}

    assert "Will retrain, because training now writes to" in released.run("reprlab", "upgrade")
    models = released.hashes("artifacts/models")
    upgraded = (released.path / "dvc.yaml").read_text()
    assert upgraded.replace("  mine:\n    cmd: echo hello\n\n", "") == (ROOT / "dvc.yaml").read_text()
    assert "echo hello" in upgraded and "topics@unigram" in released.repro()
    assert released.hashes("artifacts/models") == models
    assert "already in format 4.\nNothing will retrain." in released.run("reprlab", "upgrade")


@first_release
def test_an_upgrade_refuses_an_edit_that_clashes(released):
    released.edit("dvc.yaml", "params:\n  - params.yaml\n", "vars:\n  - mine: 1\nparams:\n  - params.yaml\n")
    graph = (released.path / "dvc.yaml").read_text()
    refusal = released.run("reprlab", "upgrade", succeeds=False)
    assert "nothing was changed" in refusal and "mine: 1" in refusal
    assert (released.path / "dvc.yaml").read_text() == graph


@first_release
def test_a_workspace_from_a_later_release_is_refused(released):
    released.edit("dvc.yaml", "params:\n", f"vars: [{{workspace_format: {WORKSPACE_FORMAT + 1}}}]\nparams:\n")
    assert "Upgrade reprlab" in released.run("reprlab", "stage", "plan", succeeds=False)
