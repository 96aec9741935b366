"""From a finished workspace to decisions, through the real commands."""

import json
import sys

import pandas as pd
import pytest

from reprlab import Corpus
from tests.pipeline.workspace import CHAIN
from tests.samples import themed_rows

pytestmark = pytest.mark.slow


def test_any_run_predicts_suggests_audits_drifts_searches_and_exports(workspace):
    def reprlab(*arguments, **more):
        return workspace.run("reprlab", *arguments, **more)

    new = pd.DataFrame([*themed_rows(60, seed=7), ("x", "", "")], columns=["id", "Text", "label"])
    new.to_excel(workspace.path / "new.xlsx", index=False)
    assert "covers 100.0%" in reprlab(
        "predict", "unigram", "new.xlsx", "-o", "routed.xlsx", "--precision", "0.9"
    )
    routed = pd.read_excel(workspace.path / "routed.xlsx", keep_default_na=False)
    assert list(routed) == [*new, "predicted_label", "confidence", "runner_up"]
    assert list(routed["predicted_label"]) == list(new["label"])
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
    assert "does not export" in reprlab("export", "unigram", "nothing", succeeds=False)


def test_predict_uses_the_classifier_that_the_leaderboard_scored(workspace):
    def predicted():
        return pd.DataFrame(json.loads(workspace.run("reprlab", "predict", "ppmi", "test.txt", "--json")))

    texts = Corpus.load(workspace.path / "artifacts/corpora/themes").test.texts
    (workspace.path / "test.txt").write_text("\n".join(texts))
    scored, found = pd.read_parquet(workspace.path / "results/ppmi/details/test.parquet"), predicted()
    assert list(found["label"]) == [labels[0] for labels in scored["predicted"]]
    assert list(found["confidence"]) == pytest.approx(list(scored["confidence"]), abs=1e-4)
    # Without the file, as in results of an earlier release, the same classifier is fitted.
    (workspace.path / "results/ppmi/details/classifier.safetensors").unlink()
    pd.testing.assert_frame_equal(predicted(), found)


def test_a_served_probe_predicts_and_old_runs_compare_by_id_or_by_experiment(workspace):
    workspace.commit()
    old = next(run.info.run_id for run in workspace.mlflow_runs() if run.info.run_name == "ppmi")
    before = workspace.standings()["ppmi"]["figures"]["nmi"]["test"]
    router = {"model": "probe", "corpus": "themes", "prior": "none", "init_from": "unigram"}
    workspace.change_params(derived_runs=CHAIN["derived_runs"] | {"router": router})
    workspace.run("dvc", "exp", "run", "--name", "narrow", "-S", "cooccurrence_runs.ppmi.hidden=1")
    after = workspace.standings()["ppmi"]["figures"]["nmi"]["test"]
    for names in (("ppmi", old), ("narrow:ppmi", "HEAD")):
        (row,) = json.loads(workspace.run("reprlab", "compare", *names, "--metric", "nmi", "--json"))
        assert (row["first"], row["second"]) == (after, before) and row["high"] < 0
    served = next(run.info.run_id for run in workspace.mlflow_runs() if run.info.run_name == "router")
    script = f"""
import mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
model = mlflow.pyfunc.load_model("runs:/{served}/model")
assert model.metadata.signature.outputs.input_names() == ["label", "confidence", "runner_up"]
assert len(model.predict(model.input_example)) == 1
routed = model.predict({{"text": ["apple pear", "zebra"]}}, params={{"precision": 0.9}})
assert list(routed["label"]) == ["fruit", "animals"]
"""
    workspace.run(sys.executable, "-c", script)
