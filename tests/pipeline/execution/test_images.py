import numpy as np
import pytest
from matplotlib.image import imread

from tests.pipeline.workspace import Workspace


@pytest.mark.drill
def test_images_go_through_the_same_stages_and_are_pictured(tmp_path):
    corpora = {"bars": {"source": "bars.npy", "label_file": "bars.txt", "values": "binary"}}
    runs = {"rbm": {"model": "rbm", "corpus": "bars", "hidden": 4, "epochs": 2}}
    workspace = Workspace.create(tmp_path, corpora=corpora, runs=runs)
    places = np.arange(60) % 4
    np.save(tmp_path / "bars.npy", np.eye(4)[places][:, :, None].repeat(5, axis=2))
    (tmp_path / "bars.txt").write_text("".join(f"$row {place}\\$\n" for place in places))
    workspace.repro()
    (row,), (run,) = workspace.leaderboard(), workspace.mlflow_runs()
    assert row["likelihood_kind"] == "ais" and 0 < float(row["test_nll"]) < 20
    logged = {file.path for file in workspace.mlflow().list_artifacts(run.info.run_id)}
    assert {"filters.png", "samples.png", "reconstructions.png", "map.png"} <= logged
    for name in ("drawn.npy", "drawn.png"):
        workspace.run("reprlab", "sample", "rbm", "-n", "4", "-o", name)
    assert np.load(tmp_path / "drawn.npy").shape == (4, 4, 5) and imread(tmp_path / "drawn.png").std() > 0
    assert len(workspace.run("reprlab", "encode", "rbm", "drawn.npy").splitlines()) == 4
    workspace.edit("params.yaml", "model: rbm", "model: docnade")
    assert "docnade cannot take binary data. These can:" in workspace.run("dvc", "repro", succeeds=False)
