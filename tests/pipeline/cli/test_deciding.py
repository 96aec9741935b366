"""From a finished workspace to decisions, through the real commands."""

import json
import shutil
import sys

import pandas as pd
import pytest

from reprlab import Corpus, fit
from reprlab.routing.predict import route
from tests.pipeline.workspace import CHAIN
from tests.samples import themed_rows


def test_any_run_predicts_suggests_audits_drifts_searches_and_exports(workspace):
    def reprlab(*arguments, **more):
        return workspace.run("reprlab", *arguments, **more)

    new = pd.DataFrame([*themed_rows(60, seed=7), ("x", "", "")], columns=["id", "Text", "label"])
    new.to_excel(workspace.path / "new.xlsx", index=False)
    assert "covers 100.0%" in reprlab(
        "predict", "unigram", "new.xlsx", "-o", "routed.xlsx", "--precision", "0.9"
    )
    routed = pd.read_excel(workspace.path / "routed.xlsx", keep_default_na=False)
    assert list(routed) == [
        *new,
        "predicted_label",
        "confidence",
        "runner_up",
        "reason",
        "guess",
        "check",
        "accept",
        "reprlab",
    ]
    assert (routed["predicted_label"] == new["label"]).mean() > 0.9 and routed["reason"].iloc[
        -1
    ] == "no known word"
    assert len(json.loads(reprlab("suggest", "ppmi", "new.xlsx", "-n", "4", "--json"))) == 4
    assert "near-duplicates" in reprlab("audit", "ppmi") and (workspace.path / "reports/audit.xlsx").exists()
    new.head(10).to_csv(workspace.path / "few.csv")
    assert "needs at least 20" in reprlab("drift", "ppmi", "few.csv", succeeds=False)
    assert "No change was found" in reprlab("drift", "ppmi", "new.xlsx")
    assert "does not know: qqq" in reprlab("search", "ppmi", "apple qqq")
    reprlab("search", "ppmi", "new.xlsx", "--queries", "-n", "2", "-o", "hits.csv")
    assert len(pd.read_csv(workspace.path / "hits.csv")) == 120
    reprlab("export", "nade", "portable", "--labels")
    assert "fruit" in (workspace.path / "portable/export.json").read_text()
    advised = json.loads((workspace.path / "reports/standings.json").read_text())["advised"]["themes"]
    for job, *command in (("routing", "predict", "new.xlsx"), ("search", "search", "apple")):
        assert reprlab(command[0], "best", command[1]) == reprlab(command[0], advised[job], command[1])
    hits = json.loads(reprlab("search", "best", "big red", "--where", "label=Tools", "-n", "500", "--json"))
    assert {hit["label"] for hit in hits} == {"tools"} and len({hit["id"] for hit in hits}) == len(hits) > 10


def test_predict_uses_the_router_that_python_fits_to_every_label(workspace):
    def predicted():
        return pd.DataFrame(
            json.loads(
                workspace.run("reprlab", "predict", "ppmi", "test.txt", "--json").partition("\n]")[0] + "]"
            )
        )

    corpus, texts = (
        Corpus.load(workspace.path / "artifacts/corpora/themes"),
        ["apple pear", "red zebra drill"],
    )
    (workspace.path / "test.txt").write_text("\n".join(texts))
    router = fit("probe", corpus, init_from=workspace.path / "artifacts/models/ppmi")
    expected = route(router, texts)
    assert router.router.columns[0].labelled_rows == 240
    pd.testing.assert_frame_equal(predicted()[list(expected)], expected, check_dtype=False, atol=1e-3)
    # Without the scored probe, as in results of an earlier release, the same one is fitted first.
    (workspace.path / "results/ppmi/details/classifier.safetensors").unlink()
    shutil.rmtree(workspace.path / ".reprlab/ready")
    shutil.rmtree(workspace.path / ".reprlab/computed")
    pd.testing.assert_frame_equal(predicted()[list(expected)], expected, check_dtype=False, atol=1e-3)


@pytest.mark.drill
def test_a_served_probe_predicts_and_old_runs_compare_by_id_or_by_experiment(workspace):
    workspace.commit()
    old = next(run.info.run_id for run in workspace.mlflow_runs() if run.info.run_name == "ppmi")
    before = workspace.standings()["ppmi"]["figures"]["nmi"]["test"]
    router = {"model": "probe", "corpus": "themes", "prior": "none", "init_from": "unigram"}
    runs = CHAIN["runs"] | {"finder": {"model": "hybrid", "corpus": "themes", "encoder": "none"}}
    workspace.change_params(runs=runs, derived_runs=CHAIN["derived_runs"] | {"router": router})
    workspace.run("dvc", "exp", "run", "--name", "narrow", "-S", "cooccurrence_runs.ppmi.hidden=1")
    after = workspace.standings()["ppmi"]["figures"]["nmi"]["test"]
    for names in (("ppmi", old), ("narrow:ppmi", "HEAD")):
        (row,) = json.loads(workspace.run("reprlab", "compare", *names, "--metric", "nmi", "--json"))
        assert (row["first"], row["second"]) == (after, before) and row["high"] < 0
    served = next(run.info.run_id for run in workspace.mlflow_runs() if run.info.run_name == "router")
    finder = next(run.info.run_id for run in workspace.mlflow_runs() if run.info.run_name == "finder")
    script = f"""
import os, mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
model = mlflow.pyfunc.load_model("runs:/{served}/model")
assert model.metadata.signature.outputs.input_names() == ["label", "confidence", "runner_up", "reason"]
assert len(model.predict(model.input_example)) == 1
routed = model.predict({{"text": ["apple pear plum", "zebra otter tiger"]}}, params={{"precision": 0.9}})
assert list(routed["label"]) == ["fruit", "animals"]
os.environ["REPRLAB_DOCUMENTS"] = "themes.csv"
finder = mlflow.pyfunc.load_model("runs:/{finder}/model")
for searching in (model, finder):
    hits = searching.predict(["big apple"], params={{"hits": 3, "where": ["label=tools"]}})
    assert list(hits["label"]) == ["tools"] * 3
"""
    workspace.run(sys.executable, "-c", script)
