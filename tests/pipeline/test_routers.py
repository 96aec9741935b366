"""The route stage's bytes are the router everywhere."""

import shutil
import sys

from reprlab.files import hash_path
from tests.pipeline.workspace import Workspace


def test_the_export_the_champion_and_the_runs_logged_model_have_the_stages_router(desk):
    desk.run("reprlab", "export", "best", "portable", "--labels")
    copies = [
        *desk.path.glob("mlartifacts/**/router.safetensors"),
        desk.path / "portable/saved/router.safetensors",
    ]
    assert len(copies) == 3 and set(map(hash_path, copies)) == {
        hash_path(desk.path / "artifacts/routers/words.safetensors")
    }
    assert "artifacts/routers" in [out["path"] for out in desk.locked()["route"]["outs"]]
    desk.run("reprlab", "stage", "publish")
    (logged,) = desk.mlflow().search_logged_models([desk.mlflow_runs()[0].info.experiment_id])
    script = f"""
import mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.register_model("models:/{logged.model_id}", "mine")
assert list(mlflow.pyfunc.load_model("models:/mine/1").predict(["hammer drill spade"])["label"]) == ["tools"]
"""
    desk.run(sys.executable, "-c", script)


def test_a_named_run_gets_a_router_and_a_clone_answers_from_what_it_has_pulled(workspace, tmp_path):
    advised = {path.stem for path in workspace.path.glob("artifacts/routers/*.safetensors")}
    named = min({"ppmi", "nade"} - advised)
    workspace.change_params(routers=[named])
    assert workspace.repro() == {"report", "route"}
    assert {path.stem for path in workspace.path.glob("artifacts/routers/*.safetensors")} == {*advised, named}
    (workspace.path / "new.txt").write_text("hammer drill spade")
    expected = workspace.run("reprlab", "predict", "best", "new.txt")
    pulled = Workspace(
        shutil.copytree(workspace.path, tmp_path / "clone", ignore=shutil.ignore_patterns(".reprlab"))
    )
    assert pulled.run("reprlab", "predict", "best", "new.txt") == expected
    assert len(list(pulled.path.glob(".reprlab/ready/*/router.safetensors"))) == 2
